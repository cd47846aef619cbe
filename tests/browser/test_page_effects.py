"""The playground with an operator's effects and environments, and placing a region."""

import re

import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from support import formats, pictures, radiance, rigs, shapes
from support.browser import SMALL
from support.daemon import ROOT, Daemon

GUIDE = (ROOT / "docs/writing-an-effect.md").read_text()
SPIKES = re.search(r"```glsl\n(.*?)```", GUIDE, re.DOTALL)[1]
SKY = "<b>red & co"


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    """A client of a daemon whose effects and environments are in one folder, and that folder."""
    folder = tmp_path_factory.mktemp("operator")
    (folder / f"{SKY}.hdr").write_bytes(radiance.constant([1, 0, 0]))
    flags = "--workers", "1", "--effects-dir", folder, "--environments-dir", folder
    with Daemon(tmp_path_factory.mktemp("daemon"), *flags) as running:
        yield running.client, folder


def test_an_environment_is_chosen_by_its_picture(page, operator):
    page.open(operator[0], SMALL)
    page.settle()
    page.field("light.environment", ".choice:last-child input").click()
    assert page.texts(".swatches span") == ["Studio", SKY]
    page.assert_shows({"light.environment": SKY})
    ball = page.find(".swatches .choice:last-child .drawn")
    read = "return [...arguments[0].getContext('2d').getImageData(72, 72, 1, 1).data]"
    red, green, blue, _ = page.driver.execute_script(read, ball)
    assert red > 200 and max(green, blue) < 100


def test_an_operator_s_effect_follows_its_file(page, operator):
    api, folder = operator
    file = folder / "spikes.glsl"
    page.open(api, SMALL)
    page.settle()
    file.write_text(SPIKES)
    page.driver.execute_script("dispatchEvent(new Event('focus'))")
    page.choose_effect("spikes")
    page.type("params.height", "0.3")
    fields = {"effect": "spikes", "params.height": 0.3}
    page.assert_shows(fields)
    first = page.stage()

    typos = SPIKES.replace("* p_height", "* p_hight").replace("p_color,", "p_colour,")
    file.write_text(typos)
    message = page.notice("Spikes has a mistake")
    assert api.render(mesh="demo:cube", effect="spikes").json()["detail"].strip() in message
    assert "p_hight" in message and "p_colour" in message

    file.write_text(SPIKES.replace("p_color,", "p_color.bgr,"))
    page.until(lambda: not page.all(".notice"))
    page.assert_shows(fields)
    pictures.assert_differ(pictures.decode(page.stage()), pictures.decode(first))

    extra = '"twist": {"type": "boolean", "default": true, "description": "Unused."},'
    file.write_text(SPIKES.replace('"params": {', '"params": {' + extra))
    page.find('[data-field="params.twist"]')
    assert page.value("params.height") == "0.3"


def click_picture(page, right, up):
    """The offsets are from its centre, in half heights."""
    frame = page.find("#frame")
    half = frame.rect["height"] / 2
    actions = ActionChains(page.driver, duration=0)
    actions.move_to_element_with_offset(frame, round(right * half), round(-up * half))
    actions.click().perform()


def start_placing(page, api, fragment):
    page.open(api, f"width=96&height=64&effect=extrude&{fragment}")
    page.settle()
    page.find("#region summary").click()
    page.press("Place on the model")
    page.settle()


def placed_at(page):
    return np.array(page.until(lambda: page.address().get("region.center")).split(","), float)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_a_region_is_placed_where_the_model_is_clicked(page, api, projection):
    """From 10 units before its face at y = 19, the picture's half height spans 5 there."""
    mesh = api.store(formats.binary_stl(shapes.box((8, 2, 8), (10, 20, 30))))
    fov = np.degrees(2 * np.arctan(0.5))
    camera = f"camera.eye=10,9,30&camera.target=10,19,30&camera.fov={fov}"
    start_placing(page, api, f"mesh={mesh}&{camera}&camera.projection={projection}")
    click_picture(page, 1.3, 0)
    page.until(lambda: "missed" in page.text("#placing"))
    click_picture(page, 0.4, 0.2)
    assert placed_at(page) == pytest.approx([12, 19, 31], abs=0.2)

    half = page.find("#frame").rect["height"] / 2
    before = float(page.value("region.radius"))
    assert page.find("#ring").rect["width"] / 2 == pytest.approx(before / 5 * half, abs=2)
    page.drag("#ring span", round(half / 5), 0)
    # The address follows a drag with a delay.
    page.until(lambda: page.address().get("region.radius") == page.value("region.radius"))
    assert float(page.value("region.radius")) == pytest.approx(before + 1, abs=0.1)
    page.assert_shows(page.address())

    page.find("#stage").send_keys(Keys.ESCAPE)
    page.press("Everywhere")
    assert not any(name.startswith("region.") for name in page.address())


def test_the_effect_shows_while_its_region_is_placed(page, api):
    """At the showcase's first frame nothing has moved yet."""
    start_placing(page, api, "mesh=demo:cube&animation=on&frame=0")
    page.assert_shows({"effect": "extrude", "width": 96, "height": 64})
    stage = page.find("#stage").rect
    assert page.find("#placing").rect["y"] >= stage["y"] + stage["height"] - 1


def test_a_region_is_placed_at_rest_on_a_model_that_moves(page, api):
    """The bar is 1 by 4 by 1 at rest, and a second into its clip it is far away."""
    mesh = api.store(rigs.travelling().glb())
    start_placing(page, api, f"mesh={mesh}&clip=0&animation=on&frame=24&camera.roll=90")
    click_picture(page, 0.5, 0)
    x, y, z = placed_at(page)
    assert max(abs(x), abs(z)) == pytest.approx(0.5, abs=0.02) and 0.5 < y < 2
    ring, frame = page.find("#ring").rect, page.find("#frame").rect
    page.settle()
    assert ring["x"] + ring["width"] / 2 > frame["x"] + frame["width"] / 2
    page.press("Done")
    page.settle()
    assert not page.find("#ring").is_displayed() and not page.all(".notice")
