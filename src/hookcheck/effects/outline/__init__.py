"""The tasks of Ansible code as they are written, with the variables that each reads and defines."""
