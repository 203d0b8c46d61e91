- ansible.builtin.command: kubectl get nodes
  changed_when: false
  environment:
    KUBECONFIG: /etc/kubernetes/admin.conf
