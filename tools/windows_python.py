"""Put conda-forge's Python 3.11 for Windows into the folder given, on any system. The tests run it under Wine."""

import asyncio
import os
import sys

import rattler


async def install(folder: str) -> None:
    records = await rattler.solve(["conda-forge"], ["python=3.11"], platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Platform("win-64"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
    os._exit(0)  # rattler's threads can outlive Python's shutdown, and then crash a run that has succeeded
