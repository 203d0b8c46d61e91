kubeadm_plugins_dir: "{{ inventory_dir }}/kubeadm.plugins.d"
