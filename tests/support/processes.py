"""Looks at a daemon's processes through /proc. One that has gone counts as empty."""

import contextlib
import os
import re
import time
from pathlib import Path

from support.client import PATIENCE_S


def read(pid, name):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text()
    return ""


def workers(daemon):
    return {pid for pid in daemon.children() if "internal-worker" in read(pid, "cmdline")}


def encoders(daemon):
    return {pid for pid in daemon.children() if "internal-encoder" in read(pid, "cmdline")}


def parsers(daemon):
    """The daemon's grandchildren."""
    lists = (read(pid, f"task/{pid}/children") for pid in daemon.children())
    return {int(pid) for children in lists for pid in children.split()}


def family(daemon):
    return [daemon.process.pid, *daemon.children(), *parsers(daemon)]


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def megabytes(pids, *fields):
    """The sum of some fields of /proc/PID/status."""
    pattern = rf"(?:{'|'.join(fields)}):\s*(\d+)"
    sizes = (int(kb) for pid in pids for kb in re.findall(pattern, read(pid, "status")))
    return sum(sizes) * 1024 / 1e6


def descriptors(pids):
    count = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            count += len(os.listdir(f"/proc/{pid}/fd"))
    return count


def eventually(condition):
    """Waits for a true value, and gives it."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return value


def memory_files_mib(pids):
    """The memory files that the processes have open, each counted once."""
    files = {}
    for pid in pids:
        with contextlib.suppress(OSError):
            for entry in os.scandir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    if os.readlink(entry).startswith("/memfd:"):
                        status = os.stat(entry.path)
                        files[status.st_ino] = status.st_blocks * 512
    return sum(files.values()) / 2**20


def unreclaimable_mib(pids):
    """What the processes hold that no file on a disk backs: their own pages and their memory files.
    A fork's pages count again, so it errs upward."""
    return megabytes(pids, "RssAnon", "VmPTE") * 1e6 / 2**20 + memory_files_mib(pids)
