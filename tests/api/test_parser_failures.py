"""A parser that crashes, hangs or eats memory costs one request."""

import ctypes
import errno
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from PIL import Image
from support import daemon as daemons
from support import textured
from support.processes import parsers

SQUARE = (textured.CORNERS + textured.FACE).encode()


def upload_and_signal(daemon, number):
    slow = textured.pack({"square.obj": b"#\n" * 60_000_000 + SQUARE})
    earlier = parsers(daemon)
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(daemon.client.render_file, slow, width=16)
        while not (found := parsers(daemon) - earlier):
            assert not upload.done(), upload.result()
            time.sleep(0.001)
        os.kill(found.pop(), number)
        return upload.result()


def test_a_crash(start_daemon):
    daemon = start_daemon()
    upload_and_signal(daemon, signal.SIGTRAP).refused(422, "model_unreadable", mentions="signal")
    assert daemon.client.describe(SQUARE)["triangles"] == 2


def test_a_kill_is_not_blamed_on_the_model(start_daemon):
    upload_and_signal(start_daemon(), signal.SIGKILL).refused(503, "worker_lost")


def test_only_a_parser_s_own_time_is_blamed_on_the_model(start_daemon):
    daemon = start_daemon("--timeout", "0.1")
    upload_and_signal(daemon, signal.SIGSTOP).refused(503, "deadline_passed", mentions="--timeout")
    upload_and_signal(daemon, signal.SIGCONT).refused(422, "limit_exceeded", mentions="--timeout")
    assert daemon.client.describe(SQUARE)["triangles"] == 2


def test_too_much_memory(start_daemon):
    api = start_daemon("--import-memory-mb", "16").client
    image = textured.encode(Image.new("1", (3000, 3000)))
    sides = {"square.mtl": textured.mtl("map_Kd a.png"), "a.png": image}
    reply = textured.render(api, textured.square(), sides)
    reply.refused(422, "limit_exceeded", mentions="--import-memory-mb")
    assert api.describe(SQUARE)["triangles"] == 2


def deny_seccomp():
    """Makes the calling process like one in a container that allows no filters of its own."""
    allow, fail_with = 0x7FFF0000, 0x00050000
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(allow))
    for call in (b"seccomp", b"prctl"):
        number = library.seccomp_syscall_resolve_name(call)
        assert library.seccomp_rule_add(rules, fail_with | errno.EPERM, number, 0) == 0
    assert library.seccomp_load(rules) == 0


def test_a_system_without_a_sandbox_fails_at_start(tmp_path):
    result = subprocess.run(
        [daemons.BINARY, "serve", "--listen", "127.0.0.1:0"],
        env=daemons.environment(tmp_path, {"ASAN_OPTIONS": "detect_leaks=0"}),
        preexec_fn=deny_seccomp,
        capture_output=True,
        text=True,
        timeout=daemons.PATIENCE_S,
        check=False,
    )
    assert result.returncode != 0
    assert "sandbox" in result.stderr
