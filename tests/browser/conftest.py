"""One Chromium serves all the browser tests."""

import pytest
from support import browser
from support.daemon import Daemon


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with browser.start_chromium(tmp_path_factory.mktemp("chromium")) as driver:
        yield driver


@pytest.fixture
def page(chromium, tmp_path_factory):
    """Any script error or breach of the content security policy fails the test."""
    page = browser.ChromiumPage(chromium, tmp_path_factory.mktemp("downloads"))
    yield page
    page.close()
    assert page.faults() == []


@pytest.fixture(scope="session")
def own_daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1", "--max-model-mb", "2") as one:
        yield one


@pytest.fixture
def daemon(own_daemon):
    """A daemon with no stored meshes, which a test may stall."""
    yield own_daemon
    for mesh in own_daemon.client.get("/v1/meshes?limit=1000").json()["meshes"]:
        own_daemon.client.send("DELETE", f"/v1/meshes/{mesh['name']}").ok(204)
