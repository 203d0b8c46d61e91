"""Private, writable stand-ins for parts of /sys. The rest is this machine's, and read-only."""

from pathlib import Path

from . import linux, settings
from .settings import Setting

_COPIES = "sysfs"
_CPU, _MODULE = "/sys/devices/system/cpu", "/sys/module"
_SEALED = ("/sys/kernel/mm", "/sys/block", _CPU)
_REAL = ".real"


def make_private(root: str, stock: dict[str, Setting]) -> dict[str, Setting]:
    """Returns the settings that it made. They are put together in the working directory."""
    trees = [tree for tree in (*_SEALED, _MODULE) if Path(root + tree).is_dir()]
    made = {path: each for path, each in stock.items() if path.startswith(tuple(f"{tree}/" for tree in trees))}
    Path(_COPIES).mkdir(exist_ok=True)
    linux.mount("tmpfs", _COPIES, options="mode=755,size=64m,nr_inodes=262144")
    if _MODULE in trees:
        linux.mount("tmpfs", root + _MODULE, options="mode=755,size=64m")
    choices = Path(root + settings.STATE, "choices")
    choices.mkdir(parents=True)
    for number, (path, setting) in enumerate(made.items()):
        file = Path((root if path.startswith(_MODULE) else _COPIES) + path)
        file.parent.mkdir(parents=True, exist_ok=True)
        if setting.rule == "choice":  # Its file is replaced at each use, which takes a spare inode.
            file.symlink_to(f"{settings.STATE}/choices/{number}")
            file = choices / str(number)
        settings.write(file, setting)
    for size in Path(_COPIES).glob("sys/kernel/mm/hugepages/*"):
        (size / "free_hugepages").symlink_to("nr_hugepages")
    if _CPU in trees:
        _show_processors(Path(root + _CPU), Path(_COPIES + _CPU))
    settings.seal(_COPIES)
    for tree in set(trees) - {_MODULE}:
        linux.bind(_COPIES + tree, root + tree, linux.RECURSIVE)
    for pool in Path(root, "sys/devices/system/node").glob("node*/hugepages"):  # As if there were one NUMA node.
        linux.bind(f"{_COPIES}/sys/kernel/mm/hugepages", str(pool))
    return made


def _show_processors(real: Path, copy: Path) -> None:
    """Their number, topology and caches stay this machine's, as programs size themselves by them."""
    (copy / _REAL).mkdir()
    linux.bind(str(real), str(copy / _REAL))
    for cpu in copy.glob("cpu[0-9]*"):
        (cpu / "cpufreq").symlink_to(f"../cpufreq/policy{cpu.name[3:]}")
        _link_the_rest(real / cpu.name, cpu, f"../{_REAL}/{cpu.name}")
    _link_the_rest(real, copy, _REAL)


def _link_the_rest(real: Path, copy: Path, way: str) -> None:
    for name in {each.name for each in real.iterdir()} - {each.name for each in copy.iterdir()}:
        (copy / name).symlink_to((real / name).readlink() if (real / name).is_symlink() else f"{way}/{name}")
