"""The releases that the tables describe, and their files."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from hookcheck.drivers.images import mirrors, pypi

CACHE = Path(tempfile.gettempdir(), "hookcheck-ansible-packages")
BUILTIN = "ansible.builtin"
# ansible-core with the `ansible` package: the last of each series, and what day-2 nodes have.
RELEASES = (
    *(("2.12.10", "5.10.0"), ("2.13.13", "6.7.0"), ("2.14.18", "7.7.0"), ("2.15.13", "8.7.0"), ("2.16.3", "8.3.0")),
    *(("2.16.20", "9.13.0"), ("2.17.14", "10.7.0"), ("2.18.19", "11.13.0"), ("2.19.15", "12.3.0")),
    *(("2.20.10", "13.8.0"), ("2.21.6", "14.5.0"), ("2.22.0", "15.0.0")),
)
CHECKSUMS = {
    "ansible-core-2.12.10.tar.gz": "feb1df61738cfc1f5e893b42a2ec1a7de32977d67e86707b45eb63d0c5c3c236",
    "ansible_core-2.13.13-py3-none-any.whl": "f50220254b8e13a79b68e68e759f5bf89f3f3584c907737985a017c699b1c3b6",
    "ansible_core-2.14.18-py3-none-any.whl": "5219ab3f415790ad63e1485532ce9911c669c934a20e8ee4fb869ee9e2c28e10",
    "ansible_core-2.15.13-py3-none-any.whl": "e7f50bbb61beae792f5ecb86eff82149d3948d078361d70aedb01d76bc483c30",
    "ansible-core-2.16.3.tar.gz": "76a8765a8586064ef073a299562e308fa2c180a75b5f7569bbd0f61d4171cdb3",
    "ansible_core-2.16.20-py3-none-any.whl": "7a6fcaba5fbc002013ddbd2053f35c5b1b03aa7fb9e9cec55b620dc61e560158",
    "ansible_core-2.17.14-py3-none-any.whl": "34a49582a57c2f2af17ede2cefd3b3602a2d55d22089f3928570d52030cafa35",
    "ansible_core-2.18.19-py3-none-any.whl": "00f53c10d97ce001f6e49857820901b3e8d2f234cb9f5fd9fdf8092c14109fa0",
    "ansible_core-2.19.15-py3-none-any.whl": "076385c72c2a9f721b9f293e9c3cfac8106d7e130d17aadce6952634db50ffff",
    "ansible_core-2.20.10-py3-none-any.whl": "2c7a88ff9bf36a9cfb3bc3838fa6222ea54feedf7f7d94ef9a2ae7591345bfdc",
    "ansible_core-2.21.6-py3-none-any.whl": "c1fc3cbe821176ba4227b1cae8c748e1d28d42dde605e807d23c58f71b6d1a74",
    "ansible_core-2.22.0-py3-none-any.whl": "8285d4cc81c3e3eb2d954e75531724fe0ae154d228475638123451f034a74657",
    "ansible-5.10.0.tar.gz": "c77f556a7c3d9948f86639c5742aa885be25a7cdbda3bfb41a8314b60a3341e8",
    "ansible-6.7.0-py3-none-any.whl": "3cda6e67b1d42516f64ce376bb94c5186ff33d215d155432be5b3c2ec60bf112",
    "ansible-7.7.0-py3-none-any.whl": "4f8d346db1b6cec0f30b77935b3dce5633d76881186da839b58b34b48a089b92",
    "ansible-8.3.0-py3-none-any.whl": "f36b6f809743a4bca4c969178c7f4e0a960b2922c6c93ae12c08846e3acddc5a",
    "ansible-8.7.0-py3-none-any.whl": "fa7d3bc2dfdb0ab031df645814ff86b15cb5ec041bfbee4041f795abfa5646ca",
    "ansible-9.13.0-py3-none-any.whl": "b64c6e8cad0171576e0ed4b1fd48a5dc551128580dbb979d0e8b4cd85b969074",
    "ansible-10.7.0-py3-none-any.whl": "0089f08e047ceb70edd011be009f5c6273add613fbe491e9697c0556c989d8ea",
    "ansible-11.13.0-py3-none-any.whl": "7f1c9c6a6026ff214d9240647e4d2b019b2a9d4c7a2bc733932bcf92af80ab04",
    "ansible-12.3.0-py3-none-any.whl": "cd156f82fa87f7a899212b0efa9f7ca3a24d609212de9f78428a572eb01e5414",
    "ansible-13.8.0-py3-none-any.whl": "daf9c9a2850bbc6c098ba3368aeba99d4ae37c90bca47f974dc19342c0571361",
    "ansible-14.5.0-py3-none-any.whl": "245623ccc2d31d0f6f4bdb63168d550cad305fb032cc43d96e8f61ce8ab0ba84",
    "ansible-15.0.0-py3-none-any.whl": "c15fa794d926523f0794625ccc4021fe5d799eed1fd60be110e20922fc9086e1",
}
_PATH = re.compile(r"(?:[^/]+/lib/ansible|ansible|(?:[^/]+/)?ansible_collections/(\w+)/(\w+))/(.+)")
_ALWAYS = re.compile(r"MANIFEST\.json|meta/runtime\.yml|config/ansible_builtin_runtime\.yml")
_CODE = re.compile(r"(?:modules|playbook|plugins)/.+\.(?:py|ps1|yml)|module_utils/(?:yumdnf|urls)\.py")


def collections_in(core, package, detailed):
    """The files of each collection by path. Those of which only the name matters are left empty."""
    found = defaultdict(dict)
    for project, version in (("ansible-core", core), ("ansible", package)):
        for name, read in _members(_download(project, version)):
            if match := _PATH.fullmatch(name):
                collection, path = f"{match[1]}.{match[2]}" if match[1] else BUILTIN, match[3]
                if _ALWAYS.fullmatch(path):
                    found[collection][path] = read()
                elif _CODE.fullmatch(path):
                    found[collection][path] = read() if collection in detailed else b""
    return found


def _download(project, version):
    name = next(name for name in CHECKSUMS if re.match(rf"{project}-{version}[-.]", name.replace("_", "-")))
    path = CACHE / name
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != CHECKSUMS[name]:
        CACHE.mkdir(exist_ok=True)
        path.write_bytes(pypi.download(pypi.Pinned(project, name, CHECKSUMS[name]), mirrors.python_index(os.environ)))
    return path.read_bytes()


def _members(content):
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            yield from ((name, lambda name=name: wheel.read(name)) for name in wheel.namelist())
        return
    with tarfile.open(fileobj=io.BytesIO(content)) as source:
        links = []
        for each in source:
            if each.isfile():
                yield each.name, lambda each=each: source.extractfile(each).read()
            elif not each.isdir():
                links.append(each)
        yield from ((each.name, lambda each=each: source.extractfile(each).read()) for each in links)
