"""Measures what it costs to refuse a file past each default limit.

    PYTHONPATH=tests /usr/bin/python3 tests/bench/limits.py [WORD...]

Words choose the cases whose titles hold one of them. The time is the parser's CPU time. Its memory
is sampled every 2 ms, and leaves out the upload, which it maps.
"""

import contextlib
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import oversized
from support.daemon import Daemon

DEFAULTS = {"triangles": 20_000_000, "unpacked_mb": 2048, "side": 16384}


def find_importer(daemon):
    """The process that forks the parsers."""
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in daemon.children()}
    return next(pid for pid, command in commands.items() if "importer" in command)


def parsers(importer):
    return Path(f"/proc/{importer}/task/{importer}/children").read_text().split()


def parser_mb(importer):
    total = 0
    for pid in parsers(importer):
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{pid}/status").read_text()
            total += sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))) * 1024 / 1e6
    return total


def ended_parsers_s(importer):
    fields = Path(f"/proc/{importer}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(client, importer, model):
    """Gives the reply, the seconds and the megabytes."""
    before, peak = ended_parsers_s(importer), 0
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(client.send, "POST", "/v1/meshes", model)
        while not reply.done() or parsers(importer):
            peak = max(peak, parser_mb(importer))
            time.sleep(0.002)
    return reply.result(), ended_parsers_s(importer) - before, peak


def main(words):
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as daemon:
        importer = find_importer(daemon)
        print(f"{'Case':26} {'File MB':>8} {'Status':>6} {'CPU s':>6} {'Peak MB':>8}")
        for title, (cause, make) in oversized.cases(**DEFAULTS).items():
            if words and not any(word in title for word in words):
                continue
            model = make()
            reply, seconds, peak = measure(daemon.client, importer, model)
            notes = ["over budget"] * (seconds > 1 or peak > 200)
            notes += [reply.body[:300].decode()] * (cause.encode() not in reply.body)
            row = f"{title:26} {len(model) / 1e6:8.1f} {reply.status:6} {seconds:6.2f} {peak:8.0f}"
            print(row, *notes, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
