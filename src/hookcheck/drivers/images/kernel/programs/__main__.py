"""Runs the program that the first argument names."""

import os
import signal
import sys

_PROGRAMS = {
    "boot": "boot.main",
    "insmod": "kmod.insmod",
    "lsmod": "kmod.lsmod",
    "modprobe": "kmod.modprobe",
    "rmmod": "kmod.rmmod",
    "settle": "settings.report_refusals",
    "sysctl": "sysctl.main",
    "systemd-modules-load": "kmod.load_listed",
    "systemd-sysctl": "sysctl.apply_files",
    "systemd-tmpfiles": "tmpfiles.main",
}

if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.umask(0o022)
    sys.path[0] = os.path.dirname(sys.path[0])  # noqa: PTH120
    module, function = _PROGRAMS[sys.argv[1]].split(".")
    sys.exit(getattr(__import__(f"programs.{module}", fromlist=[function]), function)(sys.argv[2:]))
