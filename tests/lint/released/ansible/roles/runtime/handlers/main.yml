- name: Restart containerd
  ansible.builtin.systemd: {name: containerd, state: restarted}
