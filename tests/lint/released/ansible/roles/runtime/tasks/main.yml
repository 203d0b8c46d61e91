- name: Configure
  ansible.builtin.copy: {dest: /etc/crictl.yaml, content: "debug: false"}
  notify: Restart containerd
- name: Limit
  ansible.builtin.copy: {dest: /etc/limits, content: "1"}
  notify: Restart containerd
