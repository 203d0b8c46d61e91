"""Ways in which ansible-kubeadm skips, refuses or misreads a plugin."""
