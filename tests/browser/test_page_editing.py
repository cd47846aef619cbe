"""The playground's fields: what an edit changes, what it keeps, and how mistakes show."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import formats, pictures, shapes
from support.browser import SMALL


def error_of(page, name):
    return page.texts(f'[data-field="{name}"] .error')[0]


def test_an_effect_keeps_its_settings_and_keys_while_another_is_looked_at(page, api):
    keys = '{"params.progress":[0,1],"exposure":[1,2]}'
    page.open(api, f"{SMALL}&effect=explode&params.distance=0.3&sequence.animate={keys}")
    page.settle()
    page.choose_effect("wireframe")
    assert page.address()["sequence.animate"] == '{"exposure":[1,2]}'
    page.type("params.color", "red")
    page.driver.refresh()
    page.settle()
    assert not page.all(".notice")
    page.choose_effect("explode")
    assert page.value("params.distance") == "0.3"
    assert sorted(page.texts(".lane > span")) == ["Exposure", "Progress"]
    page.choose_effect("wireframe")
    assert page.value("params.color") == "red"


def test_back_undoes_one_edit_or_gesture_at_a_time(page, api):
    page.open(api, SMALL)
    page.settle()
    page.choose_effect("explode")
    page.type("params.distance", "0.3")
    # Sent in one task, the presses are one gesture however slow the machine is.
    press = "arguments[0].dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft'}));"
    page.driver.execute_script(press * 3, page.find("#stage"))
    page.press("Reset all")
    states = [{}, {"effect": "explode"}]
    states.append(states[-1] | {"params.distance": "0.3"})
    states.append(states[-1] | {"camera.yaw": "45", "camera.pitch": "20"})
    for fields in reversed(states):
        page.driver.back()
        page.until(lambda wanted=fields: page.value("camera.yaw") == wanted.get("camera.yaw", "30"))
        assert page.address() == {"mesh": "demo:cube", "width": "64"} | fields
    page.until(lambda: page.text("#effect-name") == "No effect")
    page.assert_shows({})
    page.driver.forward()
    page.until(lambda: page.text("#effect-name") == "Explode")


def test_a_drag_is_one_step_even_with_a_rest_in_it(page, api):
    """The rest is longer than one that ends a gesture of the wheel."""
    page.open(api, SMALL)
    page.settle()
    drags = ActionChains(page.driver, duration=0).click_and_hold(page.find("#stage"))
    drags.move_by_offset(25, 0).pause(0.9).move_by_offset(25, 0).release()
    drags.click_and_hold().move_by_offset(25, 0).release().perform()
    page.until(lambda: page.value("camera.yaw") == "0")
    for yaw in ("10", "30"):
        page.driver.back()
        page.until(lambda wanted=yaw: page.value("camera.yaw") == wanted)


def test_a_mistyped_number_stays_in_its_box_and_changes_nothing(page, api):
    page.open(api, f"{SMALL}&effect=slice&exposure=2")
    page.settle()
    before = page.address()
    mistakes = {
        "width": ("1024-", "“1024-” is not a number."),
        "height": ("80.5", "Use a whole number."),
        "exposure": ("17", "Use a number from 0 to 16."),
        "params.direction": ("1x", "“1x” is not a number."),
    }
    for name, (text, _) in mistakes.items():
        page.type(name, text)
    assert page.address() == before
    page.find("#stage").send_keys(Keys.LEFT)
    page.type("sequence.frames", "3")
    page.settle()
    assert {name: (page.value(name), error_of(page, name)) for name in mistakes} == mistakes

    page.type("exposure", "0,5")
    assert (page.address()["exposure"], error_of(page, "exposure")) == ("0.5", "")
    page.field("width", ".undo").click()
    assert (page.value("width"), error_of(page, "width")) == ("64", "")


def test_every_error_shows_and_none_takes_the_scroll(page, api):
    page.open(api, f"{SMALL}&effect=crystals&camera.pitch=91&seed=x&background=blurple")
    assert "from -90 to 90" in page.notice("Pitch")
    assert error_of(page, "camera.pitch") and error_of(page, "seed")
    page.field("params.length", "[type=range]").send_keys(Keys.RIGHT)
    page.settle()
    assert page.find("#settings").get_property("scrollTop") == 0
    assert not page.all("details[open]")

    page.press("Show Pitch")
    assert page.find('[data-field="camera.pitch"] .error').is_displayed()
    page.type("camera.pitch", "45")
    page.type("seed", "3")
    page.notice("blurple")
    assert "blurple" in error_of(page, "background")
    page.press("Reset it")
    page.stage()
    assert not page.all("[aria-invalid=true], .error:not(:empty), .notice")


def test_changing_a_side_keeps_the_view(page, api):
    page.open(api, "mesh=demo:cube&width=120&height=90&camera.zoom=1.2")
    page.settle()
    for name, text, size in [("width", "40", (40, 30)), ("height", "60", (80, 60))]:
        page.type(name, text)
        page.assert_shows({"width": size[0], "height": size[1], "camera.zoom": 1.2})
    shape = Select(page.find("#shape"))
    shape.select_by_value("9:16")
    assert (page.value("width"), page.value("height")) == ("46", "80")
    page.type("height", "160")
    assert page.value("width") == "90"
    shape.select_by_value("free")
    page.type("height", "50")
    assert pictures.decode(page.stage()).shape[:2] == (50, 90)
    page.field("width", ".undo").click()
    assert (page.value("width"), page.value("height")) == ("1200", "900")
    assert not page.all("#size .set")


def test_the_picture_grows_with_the_window(page, api):
    with page.phone():
        page.open(api, "mesh=demo:cube&width=600&height=60")
        assert pictures.decode(page.stage()).shape[1] < 600
    page.until(lambda: pictures.decode(page.stage()).shape[1] == 600)


@pytest.mark.parametrize("move", ["drag", "zoom", "field"])
def test_the_first_move_starts_from_the_view_that_is_shown(page, api, move):
    """A plate on the bed is seen at yaw 0 and pitch 65."""
    mesh = api.store(formats.binary_stl(shapes.box((10, 8, 0.1))))
    page.open(api, f"mesh={mesh}&width=64")
    page.settle()
    assert (page.value("camera.yaw"), page.value("camera.pitch")) == ("0", "65")
    view = {"mesh": mesh, "camera.yaw": 0, "camera.pitch": 65}
    if move == "drag":
        page.drag("#stage", 50, 25)
        page.until(lambda: page.value("camera.yaw") == "-20")
        page.assert_shows(view | {"camera.yaw": -20, "camera.pitch": 75})
    elif move == "zoom":
        page.find("#stage").send_keys("+")
        page.assert_shows(view | {"camera.zoom": 1.1})
    else:
        page.select("camera.projection", "Orthographic")
        page.assert_shows(view | {"camera.projection": "orthographic"})
