- ansible.builtin.debug:
    msg: Primary is {{ cp_node }}
