"""Runs the program under test."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
import time
from pathlib import Path

from support.client import PATIENCE_S, Client

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("TEST_BINARY", ROOT / "build/release/facetd")).resolve()
SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:")


def is_sanitized():
    return re.search(rb"__[at]san_init", BINARY.read_bytes()) is not None


def environment(folder, extra=None):
    """The caller's environment without facetd or AWS settings, with state kept in `folder`."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("FACETD_", "AWS_"))}
    ours = {
        "no_proxy": "*",
        "XDG_STATE_HOME": str(folder / "state"),
        "MESA_SHADER_CACHE_DIR": str(ROOT / "build/shader-cache"),
    }
    (ROOT / "build").mkdir(exist_ok=True)
    return inherited | ours | (extra or {})


def run(folder, *arguments, env=None, program=BINARY):
    """Runs a command that ends by itself, in `folder`."""
    result = subprocess.run(
        [program, *arguments],
        cwd=folder,
        env=environment(folder, env),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


class Daemon:
    """`facetd serve` on a free loopback port. Leaving the `with` block demands a clean exit."""

    def __init__(self, folder, *flags, env=None):
        self.log_path = folder / "daemon.log"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [BINARY, "serve", "--listen", "127.0.0.1:0", *flags],
                cwd=folder,
                env=environment(folder, env),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        self.client = Client(self._await_port())

    def _await_port(self):
        output = self.process.stdout
        while select.select([output], [], [], PATIENCE_S)[0] and (line := output.readline()):
            if address := re.search(rb"http://[\d.]+:(\d+)", line):
                return int(address[1])
        self._reap()
        raise AssertionError(f"the daemon did not start:\n{self.log()}")

    def _reap(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def entries(self):
        """The log's finished lines, each of which must be JSON."""
        return [json.loads(line) for line in self.log().split("\n")[:-1]]

    def entry(self, request_id):
        """Waits for a request's line, which is written once its reply has ended."""
        deadline = time.monotonic() + PATIENCE_S
        while not (found := [e for e in self.entries() if e.get("request_id") == request_id]):
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.01)
        (only,) = found
        return only

    def children(self):
        """The process ids of the daemon's workers and importers."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.process.pid:
                    found.append(int(stat.parent.name))
        return found

    def signal_children(self, number):
        for pid in self.children():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    @contextlib.contextmanager
    def stalled(self):
        """Within the block no frame finishes, however fast the machine."""
        self.signal_children(signal.SIGSTOP)
        try:
            yield
        finally:
            self.signal_children(signal.SIGCONT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_S)
        self._reap()
        log = self.log()
        assert not SANITIZER_REPORT.search(log), log[-8000:]
        assert self.process.returncode == 0, log[-8000:]
