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
