"""A daemon that is started with standard streams closed."""

import os
import subprocess

from support.daemon import BINARY, environment


def test_nothing_of_the_daemons_takes_a_closed_streams_place(tmp_path):
    script = 'exec "$0" serve --listen 127.0.0.1:0 --workers 1 <&- 2>&-'
    with subprocess.Popen(
        ["sh", "-c", script, BINARY], env=environment(tmp_path), stdout=subprocess.PIPE
    ) as daemon:
        try:
            assert b"ready" in daemon.stdout.readline()
            assert {os.readlink(f"/proc/{daemon.pid}/fd/{fd}") for fd in (0, 2)} == {os.devnull}
        finally:
            daemon.terminate()
