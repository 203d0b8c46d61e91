kube_cp_group: masters
