import subprocess

import pytest

from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.image_facts import BUSYBOX
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.options import RunOptions

SERVE = "echo served > /tmp/index.html && exec httpd -f -p 8080 -h /tmp"
FETCH = """
until nc -zw1 web 80; do sleep 0.2; done
wget -T 3 -qO- web
wget -qT3 -O - web.default.svc.cluster.local
wget --timeout=3 --tries=1 --spider http://web.default
nslookup web.default.svc.cluster.local
nc -vz web http -w 2
if nc -z 127.0.0.1 1 || wget -T 1 http://127.0.0.1:1 || nslookup absent.default.svc.cluster.local; then exit 1; fi
nc -l -p 8081 -e sleep 9 &
until netstat -ltn | grep -q 8081; do sleep 0.1; done
wget -T 1 http://127.0.0.1:8081 2>&1 | grep 'timed out'
nohup flock /tmp/lock printenv HOME
pgrep sh
"""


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
            kubectl("create", "job", "fetch", f"--image={BUSYBOX}", "--", "sh", "-ec", FETCH)
            kubectl("wait", "job/fetch", "--for=condition=Complete", "--timeout=60s")

            assert kubectl("logs", "job/fetch").splitlines().count("served") == 2
    finally:
        clusters.close()
