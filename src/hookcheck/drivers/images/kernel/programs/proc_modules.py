"""Leads Python's `open`, and so Ansible's modprobe module, to the stand-in where the kernel has no /proc/modules."""

import builtins


class _Open:
    """Not a function, which a class that keeps `open` as an attribute would take for a method."""

    def __init__(self) -> None:
        self._open = builtins.open

    def __call__(self, file: object, *arguments: object, **options: object) -> object:
        if isinstance(file, str) and file == "/proc/modules":
            file = "/run/hookcheck/kernel/modules"
        return self._open(file, *arguments, **options)  # type: ignore[call-overload]


def install() -> None:
    builtins.open = _Open()  # type: ignore[assignment]
