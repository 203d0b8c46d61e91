import pytest

from hookcheck.harness.cluster.images import waits_for

WEB = {"kind": "Deployment", "metadata": {"name": "web", "creationTimestamp": "1970-01-01T00:01:40Z"}}
DURING, EARLIER = 99, 101  # When a task began, if the Deployment was made during it or earlier.


@pytest.mark.parametrize(
    ("arguments", "since", "waits"),
    [
        ({"wait": True, "src": "web.yml"}, DURING, True),
        ({"src": "web.yml"}, DURING, False),
        ({"wait": True, "src": "job.yml"}, EARLIER, False),
        ({"wait": "yes", "kind": "Deployment", "name": "web"}, EARLIER, True),
        ({"wait": True, "definition": {"kind": "Deployment", "metadata": {"name": "web"}}}, EARLIER, True),
        ({"wait": True, "kind": "Job", "name": "web"}, EARLIER, False),
        ({"wait": True, "kind": "Deployment", "name": "web", "state": "absent"}, EARLIER, False),
        ({"_raw_params": "kubectl -n a rollout status deploy/web"}, EARLIER, True),
        ({"_raw_params": "kubectl -n web wait job/seed deploy/web-2 --for=create"}, EARLIER, False),
        ({"cmd": "helm upgrade --install shop chart --wait"}, DURING, True),
        ({"cmd": "helm upgrade --install shop chart --wait"}, EARLIER, False),
        ({"cmd": "kubectl apply -f web.yml && sleep 20"}, DURING, False),
    ],
)
def test_only_a_task_that_waits_for_the_workload_is_ended(arguments, since, waits):
    assert waits_for({"action": "any", "arguments": arguments, "since": since}, WEB) is waits
