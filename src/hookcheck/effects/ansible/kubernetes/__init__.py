"""What is wrong with a Kubernetes task, wherever the walk reaches it.

`review` is slow to import, and is left to those who meet such a task.
"""

from hookcheck.effects.ansible.kubernetes.expectations import expects_no_change
from hookcheck.effects.ansible.kubernetes.names import check_name, is_kubernetes_module
from hookcheck.effects.ansible.kubernetes.namespaces import Namespaces

__all__ = ["Namespaces", "check_name", "expects_no_change", "is_kubernetes_module"]
