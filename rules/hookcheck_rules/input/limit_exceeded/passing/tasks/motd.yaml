- ansible.builtin.debug:
    msg: []
