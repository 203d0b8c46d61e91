from types import SimpleNamespace

from hookcheck.harness.cluster.api import Stored
from hookcheck.harness.state import CLUSTER, Difference, Kind, Subject
from hookcheck.run.checks.wording import differences
from hookcheck.run.cluster.normalise import is_automatic, is_transient, normalise
from hookcheck.run.cluster.objects import ObjectObserver, entry


def stored(kind, metadata=None, **fields):
    return Stored("", {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", **(metadata or {})}, **fields})


def written_by(manager, **fields):
    return {"managedFields": [{"manager": manager, "fieldsV1": {"f:spec": {f"f:{name}": {} for name in fields}}}]}


def test_status_and_server_metadata_are_not_state():
    noisy = stored(
        "ConfigMap", {"uid": "1", "annotations": {"deployment.kubernetes.io/revision": "2"}}, status={"a": 1}
    )
    assert normalise(noisy) == normalise(stored("ConfigMap"))
    assert normalise(stored("ConfigMap", {"labels": {"a": "b"}})) != normalise(stored("ConfigMap"))


def test_an_address_is_state_only_if_it_was_asked_for():
    spec = {"clusterIP": "10.96.0.7"}
    assert normalise(stored("Service", written_by("helm"), spec=spec))["spec"] == {}
    assert normalise(stored("Service", written_by("helm", clusterIP=True), spec=spec))["spec"] == spec


def test_what_controllers_own_or_make_is_told_from_what_hooks_make():
    assert is_transient(stored("Pod", {"ownerReferences": [{"controller": True}]}))
    assert not is_transient(stored("Pod"))
    assert is_automatic(stored("ConfigMap", written_by("kube-controller-manager")))
    assert not is_automatic(stored("ConfigMap", written_by("kubectl-create")))


def test_a_secret_is_shown_only_as_changed():
    applied = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "b2xk"}}
    old, new = (entry(normalise(stored("Secret", applied, data={"key": value}))) for value in ("b2xk", "bmV3"))
    subject = Subject(CLUSTER, Kind.OBJECT, "Secret a")
    assert differences([Difference(subject, old, new)], "before", "after") == "  Secret a: data.key changed"
    assert "b2xk" not in differences([Difference(subject, None, old)], "before", "after")


def state(*objects):
    api = SimpleNamespace(everything=lambda: {each.key: each for each in objects})
    return ObjectObserver(api, (), lambda _: False).snapshot()


def job(name, **spec):
    return stored("Job", {"name": name, "generateName": "seed-", "labels": {"job-name": name}}, spec=spec)


def test_names_that_the_server_drew_are_not_state_but_their_number_is():
    first = state(job("seed-bbbbb", parallelism=1), job("seed-ccccc", parallelism=2))
    assert first == state(job("seed-xxxxx", parallelism=2), job("seed-zzzzz", parallelism=1))
    assert first != state(job("seed-xxxxx", parallelism=1), job("seed-zzzzz", parallelism=1))
    assert [subject.name for subject in first] == ["Job seed-*", "Job seed-* (number 2)"]


def test_what_is_about_to_go_is_not_state():
    deleted = stored("PersistentVolumeClaim", {"deletionTimestamp": "now", "finalizers": ["kubernetes.io/protection"]})
    assert not state(deleted, job("seed-bbbbb", ttlSecondsAfterFinished=0))
    assert state(job("seed-bbbbb", ttlSecondsAfterFinished=3600))


def test_an_early_reading_is_never_taken_for_the_state():
    readings = iter([job("seed-bbbbb", parallelism=count)] for count in (1, 2, 3, 3))
    api = SimpleNamespace(everything=lambda: {each.key: each for each in next(readings)})
    observer = ObjectObserver(api, (), lambda _: False)
    observer.read_early()
    assert observer.snapshot() == state(job("seed-bbbbb", parallelism=3))
