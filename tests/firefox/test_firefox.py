"""The browser tests that cover the playground's main path, run again in Firefox."""

import re

import pytest
from browser import test_page_animation, test_page_editing, test_page_effects, test_playground
from support import browser

test_main_path = test_playground.test_from_a_file_to_an_animation_and_its_curl_line
test_keys = test_page_animation.test_keys_are_set_moved_and_eased_on_the_page
test_region = test_page_effects.test_a_region_is_placed_where_the_model_is_clicked
test_back = test_page_editing.test_back_undoes_one_edit_or_gesture_at_a_time


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    with browser.start_firefox(folder, folder / "log") as driver:
        yield driver, folder


@pytest.fixture
def page(firefox):
    """Firefox writes the page's script errors to its log, and any of them fails the test."""
    driver, folder = firefox
    page = browser.Page(driver, folder)
    yield page
    page.close()
    assert not re.findall(r"JavaScript error: http.*", (folder / "log").read_text())
