"""The hook wanted a part of the kernel that the stand-in lacks."""

import re

from hookcheck.run.causes.failure import Failure, Slip
from hookcheck.run.causes.privileges import REAL_MACHINE
from hookcheck.run.observe.refused_writes import has_stand_in_kernel

_NO_MODULE = re.compile(r"Module ([\w-]+) not found in directory")
_NO_KEY = re.compile(r"cannot stat (/proc/sys/[\w./-]+): No such file")
_READ_ONLY = re.compile(r"(/sys/[^\s'\"]+?)['\"]?: Read-only file system")
_NO_LIST = re.compile(r"(?i)/proc/modules.*no such file|no such file.*/proc/modules")


def explain(failure: Failure) -> str:
    if not has_stand_in_kernel(failure.node):
        return ""
    said = failure.last_words
    if found := _NO_MODULE.search(said):
        line = f'prepare.files."/etc/modprobe.d/{found[1]}-stand-in.conf" = "install {found[1]} /bin/true"'
        told = (
            f"The test node knows the modules of a stock kernel, and `{found[1]}` is not one. Correct the name. "
            f"If your real nodes get it from a vendor or from DKMS, {failure.paste(line)}"
        )
        return told if failure.is_given(found[1]) else Slip(told)
    if found := _NO_KEY.search(said):
        told = (
            f"The test node has the usual sysctls, and {found[1]} is not one. Correct the key. "
            f"If your real nodes have it, {REAL_MACHINE}."
        )
        return told if failure.is_given(found[1].rpartition("/")[2]) else Slip(told)
    if found := _READ_ONLY.search(said):
        return f"The sandbox is the cause: it has no stand-in for {found[1]}. To try it, {REAL_MACHINE}."
    if _NO_LIST.search(said):
        return (
            "The sandbox is the cause: this machine's kernel has no /proc/modules, and only some programs are led "
            "to the stand-in. Read it with `lsmod`, `grep` or `cat`."
        )
    return ""
