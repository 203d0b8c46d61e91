"""The parts of scripts/ansible-modules. They read Ansible's packages as data, and run nothing of them."""
