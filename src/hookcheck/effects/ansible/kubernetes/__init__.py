"""What is wrong with a Kubernetes task, wherever the walk reaches it."""

from hookcheck.effects.ansible.kubernetes.expectations import expects_no_change
from hookcheck.effects.ansible.kubernetes.names import check_name, is_kubernetes_module
from hookcheck.effects.ansible.kubernetes.namespaces import Namespaces
from hookcheck.effects.ansible.kubernetes.review import Review, report, review_of

__all__ = ["Namespaces", "Review", "check_name", "expects_no_change", "is_kubernetes_module", "report", "review_of"]
