"""The playground's playing, keys and downloads."""

import io
import json
import zipfile
from urllib.parse import urlencode

from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import pictures
from support.browser import SMALL

EXPLODE = f"{SMALL}&effect=explode"

# Notes each frame that the page shows from now on.
RECORD = """
const position = document.querySelector("#position");
window.shown = [];
new MutationObserver(() => shown.push(parseInt(position.textContent) - 1))
  .observe(position, {childList: true});
"""


def at(frame, **sequence):
    """The dotted fields of one frame."""
    members = sequence | {"start": frame, "count": 1}
    return {f"sequence.{name}": value for name, value in members.items()}


def recorded(page, count):
    script = "return shown.length >= arguments[0] && shown"
    return page.until(lambda: page.driver.execute_script(script, count))


def is_unused(page, name):
    return bool(page.all(f'[data-field="{name}"].unused'))


def test_turns_and_keys_leave_the_effect_s_own_animation_playing(page, api):
    page.open(api, f"{EXPLODE}&sequence.frames=8&frame=2")
    page.settle()
    page.type("sequence.turns", "1")
    halfway = {"effect": "explode", "sequence.animate": '{"params.progress":[0.5]}'}
    page.assert_shows(halfway | at(2, frames=8, turns=1))
    page.field("sequence.showcase", "[role=switch]").click()
    page.assert_shows({"effect": "explode"} | at(2, frames=8, turns=1))

    page.open(api, f"{EXPLODE}&sequence.frames=8&frame=2")
    page.settle()
    page.field("exposure", ".key").click()
    page.assert_shows(halfway | at(2, frames=8))


def test_the_animation_s_fields_show_the_values_in_use(page, api):
    names = ["sequence.loop", "sequence.easing", "sequence.turns", "sequence.showcase"]
    page.open(api, f"{SMALL}&effect=crystals&sequence.frames=8&frame=1")
    page.settle()
    assert [page.value(name) for name in names] == [True, "smooth", "0", True]
    assert page.value("params.progress") == "0.1563"  # 3x² - 2x³ at a quarter
    assert not any(is_unused(page, name) for name in names)

    page.choose_effect("none")
    assert [page.value(name) for name in names] == [False, "linear", "1", True]
    assert [is_unused(page, name) for name in names] == [True, True, False, False]
    page.find("#animated").click()
    assert all(is_unused(page, name) for name in names)


def test_play_says_when_a_value_holds_the_effect_still(page, api):
    page.open(api, f"{EXPLODE}&sequence.frames=4")
    page.settle()
    page.type("params.progress", "0.3")
    page.press("Play")
    page.notice("Progress stays at your value")
    page.press("Animate Progress")
    page.until(lambda: page.value("params.progress") == "1")
    assert not page.all(".notice")
    page.field("sequence.showcase", "[role=switch]").click()
    page.notice("Nothing is set to move")


def test_the_stage_keeps_to_start_and_count(page, api):
    page.open(api, f"{SMALL}&sequence.frames=12&sequence.start=4&sequence.count=3")
    page.assert_shows(at(4, frames=12))
    page.driver.execute_script(RECORD)
    page.press("Play")
    assert recorded(page, 5)[:5] == [5, 6, 4, 5, 6]
    page.find("#scrub").send_keys(Keys.END)
    page.assert_shows(at(6, frames=12))
    page.type("sequence.count", "9")
    page.notice("Count must be at most 8")


def test_an_edit_during_play_goes_on_from_the_same_frame(page, api):
    page.open(api, f"{SMALL}&sequence.frames=5000")
    page.settle()
    page.driver.execute_script(RECORD)
    page.press("Play")
    recorded(page, 3)
    page.choose_effect("explode")
    page.field("params.distance", "[type=range]").send_keys(Keys.RIGHT, Keys.RIGHT)
    page.drag("#stage", 30, 0)
    shown = recorded(page, len(recorded(page, 1)) + 3)
    assert shown == list(range(1, len(shown) + 1))
    assert page.text("#play") == "Pause"


def test_a_box_that_is_animated_holds_still_for_typing(page, api):
    page.open(api, f"{EXPLODE}&sequence.frames=8")
    page.settle()
    page.press("Play")
    assert page.text("#play") == "Pause"
    page.field("params.progress", "[type=text]").click()
    assert page.text("#play") == "Play"
    page.type("params.progress", "0.3")
    assert page.address()["params.progress"] == "0.3"


def test_switching_animation_off_and_on_keeps_its_settings(page, api):
    settings = {"sequence.frames": "6", "sequence.turns": "2", "format": "mp4"}
    settings["sequence.animate"] = '{"exposure":[1,2]}'
    page.open(api, f"{SMALL}&{urlencode(settings)}")
    page.settle()
    page.find("#animated").click()
    page.assert_shows({})
    assert (page.text("#position"), page.value("format")) == ("Still", "png")
    assert page.download("cube.png") == api.get(f"/v1/render?{SMALL}").ok().body
    page.driver.refresh()
    page.settle()
    page.find("#animated").click()
    assert page.download("cube.mp4") == api.get(f"/v1/render?{SMALL}&{urlencode(settings)}").body


def test_an_mp4_is_an_animation_and_downloads(page, api):
    page.open(api, SMALL)
    assert page.text("#position") == "Still"
    page.select("format", "MP4 video")
    assert page.text("#position") == "1 / 48"
    assert page.download("cube.mp4") == api.get(f"/v1/render?{SMALL}&format=mp4").ok().body


def test_a_zip_s_channels_are_chosen_beside_the_format(page, api):
    page.open(api, SMALL)
    page.select("format", "ZIP of frames")
    page.field("channels", "[value=depth]").click()
    names = zipfile.ZipFile(io.BytesIO(page.download("cube.zip"))).namelist()
    assert sorted(names) == ["depth-0000.npy", "frame-0000.png", "transforms.json"]
    page.select("format", "PNG")
    assert page.download("cube.png") == api.get(f"/v1/render?{SMALL}").ok().body


def test_download_on_a_paused_frame_saves_that_frame(page, api):
    page.open(api, f"{EXPLODE}&sequence.frames=4")
    page.settle()
    page.scrub(1)
    (frame,) = pictures.animation(page.download("cube-explode-frame-2.png"))
    pictures.assert_alike(frame, pictures.decode(page.stage()))
    page.find("#extent [value=all]").click()
    assert len(pictures.animation(page.download("cube-explode.png"))) == 4

    page.select("format", "STL geometry")
    still = api.get(f"/v1/render?{EXPLODE}&params.progress=0.5&time={1 / 24}&format=stl")
    assert page.download("cube-explode-frame-2.stl") == still.ok().body


def test_a_double_click_saves_once_and_cancel_saves_nothing(page, daemon):
    page.open(daemon.client, f"{SMALL}&format=jpeg&seed=7")
    page.settle()
    with daemon.stalled():
        page.press("Download")
        page.press("Cancel")
        page.until(lambda: not page.all(".notice"))
        ActionChains(page.driver, duration=0).double_click(page.find("#download")).perform()
        page.notice("Making cube.jpeg")
    page.saved("cube.jpeg")
    page.select("format", "PNG")
    page.download("cube.png")
    assert sorted(file.name for file in page.downloads.iterdir()) == ["cube.jpeg", "cube.png"]


def test_keys_are_set_moved_and_eased_on_the_page(page, api):
    def keys():
        return json.loads(page.address().get("sequence.animate", "{}")).get("exposure")

    page.open(api, f"{SMALL}&sequence.frames=9&sequence.fps=4&sequence.showcase=false&frame=2")
    page.settle()
    page.field("exposure", ".key").click()
    Select(page.find(".lane select")).select_by_value("in")
    page.scrub(4)
    page.type("exposure", "3")
    first = {"time": 0.5, "value": 1, "easing": "in"}
    assert keys() == [first, {"time": 1, "value": 3}]

    page.drag(".lane .key:last-child", round(page.find(".lane .track").rect["width"] / 4), 0)
    page.until(lambda: keys() == [first, {"time": 1.5, "value": 3}])
    page.scrub(4)
    assert page.value("exposure") == "1.5"
    page.assert_shows({"exposure": 1.5})

    page.find(".lane .key:last-child").send_keys(Keys.DELETE)
    assert keys() == [first]
    page.field("exposure", ".undo").click()
    assert keys() is None and not page.all(".lane")


def test_the_showcase_s_keys_can_be_taken_over(page, api):
    page.open(api, f"{SMALL}&effect=crystals&sequence.frames=8")
    page.settle()
    page.field("params.progress", ".key").click()
    assert len(page.all(".lane .key")) == 3
    page.scrub(3)
    page.assert_shows({"effect": "crystals"} | at(3, frames=8))
