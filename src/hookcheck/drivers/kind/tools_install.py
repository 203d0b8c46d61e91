"""Installs conda packages in DIRECTORY/prefix. Arguments: DIRECTORY CHANNEL PACKAGE...

A program of its own, because rattler's threads never end and hookcheck forks.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(directory: Path, channel: str, packages: list[str]) -> None:
    gateway = rattler.Gateway(cache_dir=directory / "index")
    records = await rattler.solve(
        [channel], packages, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, directory / "prefix", cache_dir=directory / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
    except Exception as error:  # rattler's errors share no narrower base.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # Those threads can crash an interpreter that is shutting down.
