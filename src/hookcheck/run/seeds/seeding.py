"""Clears the cluster, and gives it a case's images, storage classes, other bundles and objects, in that order."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager

from hookcheck.checking import CheckContext
from hookcheck.harness.trace import Round
from hookcheck.lint.discovery.seeds import name_of, seed_bundles
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.model.settings import Case
from hookcheck.run.background import in_background
from hookcheck.run.checks.wording import Wording
from hookcheck.run.cluster import volumes
from hookcheck.run.cluster.lease import Lease
from hookcheck.run.nodes.testbed import Testbed
from hookcheck.run.platforms import platform_for
from hookcheck.run.report.masking import Mask, conceal
from hookcheck.run.seeds import objects, workloads

# Plays a bundle's first round on nodes of its own, which last while it is open.
Install = Callable[[Bundle, Case], AbstractContextManager[tuple[Round, Testbed]]]


class Seeding:
    """For one lane. The cluster is cleared in the background, so that a node can be readied meanwhile.

    What goes wrong with a seed is a `HookcheckError`, and so no failure of the bundle.
    """

    def __init__(self, context: CheckContext, lease: Lease) -> None:
        self.lease = lease
        self.secrets: list[str] = []  # Those of the other bundles.
        self._project, self._case = context.project, context.case
        self._bundles = seed_bundles(context.bundle, context.case, context.project, context.services.plugins)
        every = [*(case.prepare for _, case in self._bundles), context.case.prepare]
        self._images = {name: local for each in every for name, local in each.images.items()}
        self._classes = sorted({name for each in every for name in each.storage_classes})
        self._manifests = {each.objects: objects.read(each.objects, context.project) for each in every}
        self._phrases = list(self._described())
        self._has_seeds = False
        self._account = in_background(lease.open_account)
        self._renewal = in_background(self._renew)

    def close(self) -> None:
        wait([self._renewal])  # The lease must outlast it.

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._phrases))

    def kubeconfig(self) -> str:
        """That of the hooks' account."""
        return self._account.result()

    def await_renewal(self) -> None:
        """Returns once the cluster is cleared and its guard is proved."""
        self._renewal.result()

    def install_bundles(self, install: Install) -> None:
        for bundle, case in self._bundles:
            self.await_renewal()
            name = name_of(bundle, self._project)
            try:
                self._install(bundle, case, install)
            except HookcheckError as error:
                cause = f"the seed {name} could not be installed: {error.cause}"
                remedy = error.remedy or f"It runs with its own first case. Correct that, or {name}."
                raise HookcheckError(Mask([case.secret_values, self.secrets]).text(cause), remedy) from None
            phrases = platform_for(bundle, self._project, case).stand_ins()
            self._phrases += (f"for the seed {name}: {phrase}" for phrase in phrases)

    def apply_objects(self, case: Case, node: Node) -> None:
        """Those of the case, or of one of its bundles' cases. Returns when all that is seeded so far runs."""
        lease = self.lease
        if manifests := self._manifests[case.prepare.objects]:
            self.await_renewal()
            objects.apply(manifests, node, lease.api)
        if manifests or self._has_seeds:
            self._phrases += workloads.await_running(lease.api, lease.built_in, lease.has_image)
            lease.check_guard()

    def _renew(self) -> None:
        self._account.result()
        self.lease.renew(self._images)
        for name in self._classes:
            volumes.define_class(self.lease.api, name)

    def _install(self, bundle: Bundle, case: Case, install: Install) -> None:
        with install(bundle, case) as (played, testbed):
            [round_], secrets = conceal([played], [case.secret_values, testbed.secret_data])
        self.secrets += secrets
        self._has_seeds = True
        wording = Wording(self._project.cwd)
        faults = (f"{wording.hook(each.hook)} {each.fault}" for run in round_.steps for each in run.waits if each.fault)
        if failure := wording.failure(round_) or "\n".join(faults):
            raise HookcheckError(failure)

    def _described(self) -> Iterator[str]:
        seeded: dict[str, Sequence[str]] = {
            "storage classes of the case": self._classes,
            "bundles installed before the case": [name_of(bundle, self._project) for bundle, _ in self._bundles],
            "objects seeded by the case": [self._project.display(path) for paths in self._manifests for path in paths],
            "copies of the test cluster's kubeconfig": self._case.prepare.kubeconfigs,
        }
        yield from (f"{what}: {', '.join(names)}" for what, names in seeded.items() if names)
        yield from (f"the image {local} in place of {name}" for name, local in self._images.items())
