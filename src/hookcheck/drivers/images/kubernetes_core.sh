# Replaces kubernetes.core with the one in the Ansible wheel on standard input.
python3 -B -c '
import io, shutil, sys, sysconfig, zipfile
site, collection = sysconfig.get_path("purelib"), "ansible_collections/kubernetes/core/"
wheel = zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read()))
shutil.rmtree(f"{site}/{collection}")
wheel.extractall(site, [name for name in wheel.namelist() if name.startswith(collection)])
'
