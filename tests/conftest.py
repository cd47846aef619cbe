"""Fixtures of the black-box tests.

TEST_BINARY names the program under test. TEST_MODELS, when set, names a folder of real models.
"""

import contextlib

import pytest
from support.daemon import Daemon


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """A client of the daemon that most tests share: two workers, default settings."""
    with Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "2") as daemon:
        yield daemon.client


@pytest.fixture(scope="session")
def mesh_dir_daemon(tmp_path_factory):
    """A client of a daemon with --mesh-dir and --max-model-mb 1, and that folder."""
    home = tmp_path_factory.mktemp("served")
    (home / "models").mkdir()
    with Daemon(home, "--workers", "1", "--mesh-dir", "models", "--max-model-mb", "1") as daemon:
        yield daemon.client, home / "models"


@pytest.fixture
def start_daemon(tmp_path_factory):
    """Starts daemons of the test's own, with one worker each, and stops them afterward."""
    with contextlib.ExitStack() as running:

        def start(*flags, env=None):
            folder = tmp_path_factory.mktemp("daemon")
            return running.enter_context(Daemon(folder, "--workers", "1", *flags, env=env))

        yield start
