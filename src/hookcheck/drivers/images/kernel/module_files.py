"""Runs in a node. Fills /lib/modules with modules that hold no code, but all that the real kmod reads from one."""

from __future__ import annotations

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

RELEASE = os.uname().release
HOME = Path("/lib/modules", RELEASE)
_DATA, _SYMBOLS, _STRINGS = 1, 2, 3
_HEADER_BYTES = _SECTION_BYTES = 64
_GLOBAL = 0x10


def strings(words: list[str]) -> tuple[bytes, list[int]]:
    """An ELF string table, and where each word is in it."""
    table, offsets = b"\0", []
    for word in words:
        offsets.append(len(table))
        table += word.encode() + b"\0"
    return table, offsets


def elf(name: str, needs: list[str], info: list[str]) -> bytes:
    """depmod finds dependencies by symbols, so each module exports its name and refers to those that it needs."""
    needed, offsets = strings(needs)
    sections = {
        ".modinfo": (_DATA, strings(info)[0][1:]),
        "__ksymtab_strings": (_DATA, strings([name])[0]),
        ".symtab": (_SYMBOLS, bytes(24) + b"".join(struct.pack("<IB19x", offset, _GLOBAL) for offset in offsets)),
        ".strtab": (_STRINGS, needed),
    }
    titles, places = strings([*sections, ".shstrtab"])
    sections[".shstrtab"] = (_STRINGS, titles)
    body, table = b"", bytes(_SECTION_BYTES)
    for index, (kind, content) in enumerate(sections.values()):
        table += struct.pack("<II16xQQ24x", places[index], kind, _HEADER_BYTES + len(body), len(content))
        body += content
    sizes = (_HEADER_BYTES, _SECTION_BYTES, len(sections) + 1, len(sections))
    header = struct.pack("<16sHHI16xQ4xH4xHHH", b"\x7fELF\2\1\1", 1, 0, 1, _HEADER_BYTES + len(body), *sizes)
    return header + body + table


def main(modules: str, config: str) -> None:
    order, built_in, built_in_info = [], [], []
    for line in (line for line in modules.splitlines() if not line.startswith("#")):
        stem, kind, depends, aliases, parameters, soft = [*line.split("\t"), "", "", "", ""][:6]
        path, name = f"kernel/{stem}.ko", Path(stem).name.replace("-", "_")
        info = ["description=Stand-in", *(f"alias={alias}" for alias in aliases.split())]
        if kind == "y":
            built_in.append(path)
            built_in_info += [f"{name}.{each}" for each in info]
            continue
        needs = depends.replace("-", "_").split(",") if depends else []
        info += [f"softdep={each}" for each in soft.split(";") if each]
        info += [f"parmtype={each}" for each in parameters.split()]
        info += [f"depends={depends}", "intree=Y", f"name={name}", f"vermagic={RELEASE} SMP mod_unload"]
        order.append(path)
        (HOME / path).parent.mkdir(parents=True, exist_ok=True)
        (HOME / path).write_bytes(elf(name, needs, info))
    (HOME / "modules.order").write_text("\n".join([*order, ""]))
    (HOME / "modules.builtin").write_text("\n".join([*built_in, ""]))
    (HOME / "modules.builtin.modinfo").write_text("\0".join([*built_in_info, ""]))
    subprocess.run(["depmod", RELEASE], check=True)
    options = Path(f"/boot/config-{RELEASE}")
    if not options.exists():
        options.parent.mkdir(exist_ok=True)
        options.write_text(config)


if __name__ == "__main__" and shutil.which("depmod") and not (HOME / "modules.dep").exists():
    main(**json.load(sys.stdin))
