"""One Chromium serves all the browser tests."""

import pytest
from support import browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with browser.start_chromium(tmp_path_factory.mktemp("chromium")) as driver:
        yield driver
