"""Tells a shell script by its first line or its name. It needs no parser."""

import posixpath
import re
from pathlib import Path

SHEBANG = re.compile(r"#![ \t]*(?:\S*/env[ \t]+(?:-\S+[ \t]+)*)?(\S+)[ \t]*(.*)")
SHELLS = {"sh", "bash", "dash", "ash", "ksh", "zsh"}


def is_shell_script(path: Path, text: str) -> bool:
    shebang = SHEBANG.match(text)
    return posixpath.basename(shebang[1]) in SHELLS if shebang else path.suffix in (".sh", ".bash")
