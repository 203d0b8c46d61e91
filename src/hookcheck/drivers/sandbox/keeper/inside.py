"""In the node's namespaces, one child of the keeper makes the node, and one for each boot becomes its init."""

import array  # noqa: F401 (`socket.send_fds` would import it late, when Python's files are out of reach)
import os
import resource
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import decoy, linux, relay, settings, sysctls, sysfs
from .order import Order, StorageError

MOUNT_POINTS = ("dev", "proc", "run", "sys")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "ptmx": "pts/ptmx",
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
}
_INERT = linux.NO_SUID | linux.NO_DEV | linux.NO_EXEC


class Lasting:
    """What a node keeps from one boot to the next. The numbers are descriptors."""

    def __init__(self, disk: int, user_namespace: int, mount_namespace: int) -> None:
        self.disk = disk  # The directory that holds its changes.
        self.namespaces = (user_namespace, mount_namespace)  # The disk is mounted in these. No process stays there.
        self.settings = sysctls.host_values() | settings.stock()
        self.decoy: int | None = None
        self.boots = 0


def as_child(work: Callable[[socket.socket], None], keeper: socket.socket) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        null = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(null, standard)
        work(keeper)
    except Exception as error:
        keeper.send(f"{'storage' if isinstance(error, StorageError) else 'error'}:{error}".encode())
    finally:
        os._exit(0)


def found_node(order: Order, keeper: socket.socket) -> None:
    """Sends the keeper the descriptors of a `Lasting`."""
    linux.unshare(linux.NEW_USER | linux.NEW_MOUNT)
    keeper.send(b"ok:")
    _await(keeper)
    namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]
    os.chdir(order.directory)
    _become_its_root()
    socket.send_fds(keeper, [b"ok:"], [_make_disk(order.disk_bytes), *namespaces])


def become_init(order: Order, lasting: Lasting, keeper: socket.socket) -> None:
    for namespace in lasting.namespaces:
        linux.join(namespace)
    if lasting.boots:
        sysctls.reset_user_limits()
    linux.unshare(linux.NEW_MOUNT | linux.NEW_PID | linux.NEW_NET | linux.NEW_UTS | linux.NEW_IPC)

    # The node's root cannot walk to the cache, so everything there is opened before the change of user.
    os.chdir(order.directory)
    lower = [_held(path) for path in order.lower]
    upper = _held(order.upper) if order.upper else "disk/upper"
    _become_its_root()
    listeners = [listener.detach() for listener in relay.listen(list(order.relays))]

    if init := os.fork():
        socket.send_fds(keeper, [f"ok:{init}".encode()], listeners)
        keeper.close()
        os.wait()
        return
    linux.die_with_parent()
    _await(keeper)
    linux.unshare(linux.NEW_CGROUP)
    socket.sethostname(order.hostname)
    _mount_root(upper, lower, Path(f"disk/work-{lasting.boots}"))
    _mount_devices()
    socket.send_fds(keeper, [b"ok:"], [decoy.create(Path("root/dev/hookcheck-disk"), lasting.decoy)])
    _mount_kernel_file_systems()
    private = sysctls.make_private("root/proc", lasting.settings) | sysfs.make_private("root", lasting.settings)
    settings.record("root", private)
    os.chdir("root")
    linux.make_cwd_the_root()
    os.mkfifo(order.gate)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if not order.init:
        keeper.close()
        signal.pause()
    os.execve(order.init[0], order.init, {"container": "hookcheck"})


def _become_its_root() -> None:
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    linux.die_with_parent()


def _held(path: Path) -> str:
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _make_disk(size: int | None) -> int:
    """The mount is out of the node's reach once its root has changed, so the node cannot enlarge it."""
    if size:
        linux.mount("tmpfs", "disk", options=f"mode=755,size={size},nr_inodes={size // 4096}")
    Path("disk/upper").mkdir()
    return os.open("disk", os.O_PATH)


def _await(keeper: socket.socket) -> None:
    if not keeper.recv(16):
        os._exit(1)


def _mount_root(upper: str, lower: list[str], work: Path) -> None:
    """A volatile overlay cannot use a work directory twice."""
    linux.mount("none", "/", linux.RECURSIVE | linux.PRIVATE)
    options = f"lowerdir={':'.join(lower)},upperdir={upper},workdir={work},userxattr,volatile"
    try:
        work.mkdir()
        linux.mount("overlay", "root", options=options)
    except OSError as error:
        raise StorageError(str(error)) from error
    for name in MOUNT_POINTS:  # An earlier boot may have left a link, which would lead to this machine's files.
        if Path("root", name).is_symlink():
            raise OSError(f"its /{name} is not a directory")
    linux.mount("tmpfs", "root/run", linux.NO_SUID | linux.NO_DEV, "mode=755,size=512m")


def _mount_devices() -> None:
    dev = Path("root/dev")
    linux.mount("tmpfs", str(dev), linux.NO_SUID, "mode=755,size=256m")
    for name in _DEVICES:
        (dev / name).touch()
        linux.bind(f"/dev/{name}", str(dev / name))
    for name, target in _DEVICE_LINKS.items():
        (dev / name).symlink_to(target)
    (dev / "pts").mkdir()
    linux.mount("devpts", str(dev / "pts"), linux.NO_SUID | linux.NO_EXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
    (dev / "shm").mkdir()
    linux.mount("tmpfs", str(dev / "shm"), linux.NO_SUID | linux.NO_DEV, "mode=1777,size=256m")


def _mount_kernel_file_systems() -> None:
    linux.mount("proc", "root/proc", _INERT)
    linux.mount("sysfs", "root/sys", _INERT | linux.READ_ONLY)
    linux.mount("cgroup2", "root/sys/fs/cgroup", _INERT)
