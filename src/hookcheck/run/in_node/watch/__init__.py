"""The watcher: one process that asks the kernel and systemd what happens on the node. It judges nothing."""
