import subprocess

import pytest

from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.image_facts import BUSYBOX
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.options import RunOptions

SERVE = "echo served > /tmp/index.html && exec httpd -f -p 8080 -h /tmp"
# Debian's BusyBox crashes on `wget -T`.
FETCH = "for name in web web.default.svc.cluster.local; do until timeout 3 wget -qO- $name; do sleep 0.5; done; done"


@pytest.mark.node
@pytest.mark.cluster
def test_a_job_reaches_a_service_by_its_names(tmp_path, shared_cluster):
    def kubectl(*arguments):
        options = [f"--kubeconfig={shared_cluster.kubeconfig}", f"--cache-dir={tmp_path}"]
        argv = [shared_cluster.programs / "kubectl", *options, *arguments]
        return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout

    clusters = Clusters(KindDriver(), RunOptions("kind", 60, print))
    try:
        with clusters.lease() as lease:
            lease.renew()
            kubectl("run", "web", f"--image={BUSYBOX}", "--", "sh", "-c", SERVE)
            kubectl("expose", "pod/web", "--port=80", "--target-port=8080")
            kubectl("create", "job", "fetch", f"--image={BUSYBOX}", "--", "sh", "-c", FETCH)
            kubectl("wait", "job/fetch", "--for=condition=Complete", "--timeout=60s")

            assert kubectl("logs", "job/fetch").splitlines().count("served") == 2
    finally:
        clusters.close()
