"""Reads `{"paths": [...], "since": TIME}`, and prints which of the paths changed since then and which are missing."""

from __future__ import annotations

import json
import os
import sys


def main() -> None:
    request = json.load(sys.stdin)
    changed, missing, size = [], [], 0
    for path in request["paths"]:
        try:
            status = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            missing.append(path)
            continue
        if status.st_ctime >= request["since"]:
            changed.append(path)
            size += status.st_size
    json.dump({"changed": changed, "missing": missing, "bytes": size}, sys.stdout)


if __name__ == "__main__":
    main()
