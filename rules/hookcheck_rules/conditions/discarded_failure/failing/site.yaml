- hosts: all
  tasks:
    - name: Join the cluster
      ansible.builtin.command:
        cmd: kubeadm join --config /etc/kubernetes/join.yaml
        creates: /etc/kubernetes/kubelet.conf
      ignore_errors: true
