"""The playground, used as a person would use it."""

import json
import os
import subprocess
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import browser, formats, pictures, shapes, textured
from support.client import PATIENCE_S

SMALL = "mesh=demo:cube&width=64"
FRONT = f"{SMALL}&lighting=unlit&camera.yaw=0&camera.pitch=0"
MARKUP = "<img src=x onerror=alert(1)>"
SHELL = "'$(touch owned)`touch owned`\"\\'; touch owned; '"
SQUARE = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("map_Kd maps/paint.png"),
    "maps/paint.png": textured.encode(textured.quarters()),
}


@pytest.fixture
def page(chromium, tmp_path_factory):
    """Any script error or breach of the content security policy fails the test."""
    page = browser.Page(chromium, tmp_path_factory.mktemp("downloads"))
    yield page
    chromium.get("about:blank")
    assert page.faults() == []


def replay(command, folder, **variables):
    """Runs a copied command in a new folder, and gives the files that it leaves."""
    folder.mkdir()
    env = {"PATH": os.environ["PATH"]} | variables
    subprocess.run(["sh", "-c", command], cwd=folder, env=env, timeout=PATIENCE_S, check=False)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_stage_shows(page, api, fields):
    expected = api.get(f"/v1/render?{urlencode(fields)}").picture()
    pictures.assert_alike(pictures.decode(page.stage()), expected)


def test_from_a_file_to_an_animation_and_its_curl_line(page, api, tmp_path):
    model = formats.binary_stl(shapes.signpost())
    (tmp_path / "Sign post.stl").write_bytes(model)
    page.open(api, SMALL)
    page.choose_files(tmp_path / "Sign post.stl")
    page.until(lambda: page.address()["mesh"] != "demo:cube")
    assert page.text("#facts") == f"{len(shapes.signpost())} triangles"

    page.find("#effects [value=explode]").click()
    page.field("params.distance", "[type=range]").send_keys(Keys.RIGHT, Keys.RIGHT)
    stage = page.find("#stage")
    ActionChains(page.driver, duration=20).drag_and_drop_by_offset(stage, 50, 25).perform()
    page.until(lambda: "camera.yaw" in page.address())
    fields = page.address()
    assert (fields["effect"], fields["params.distance"]) == ("explode", "0.72")
    assert (fields["camera.yaw"], fields["camera.pitch"]) == ("10", "30")
    assert_stage_shows(page, api, fields)

    page.find("details:has([data-field='sequence.frames']) summary").click()
    page.type("sequence.frames", "4")
    page.find("#play").click()
    for position in ("4 / 4", "2 / 4"):
        page.until(lambda wanted=position: page.text("#position") == wanted)
    page.find("#scrub").send_keys(Keys.HOME, Keys.RIGHT)
    assert page.text("#play") == "Play"
    frame = {"sequence.frames": 4, "sequence.start": 1, "sequence.count": 1}
    assert_stage_shows(page, api, fields | frame)

    Select(page.field("format", "select")).select_by_value("zip")
    saved = page.download("sign-post-explode.zip")
    assert len(pictures.unzip(saved)) == 4
    assert replay(page.copy("curl"), tmp_path / "shell") == {"sign-post-explode.zip": saved}


def test_an_mp4_is_an_animation_and_downloads(page, api):
    page.open(api, SMALL)
    assert page.text("#position") == "Still"
    Select(page.field("format", "select")).select_by_value("mp4")
    page.until(lambda: page.text("#position") == "1 / 48")
    assert page.download("cube.mp4") == api.get(f"/v1/render?{SMALL}&format=mp4").ok().body
    page.find("#animated").click()
    page.until(lambda: page.text("#position") == "Still" and "format" not in page.address())


def test_every_kind_of_value_is_copied_as_json_and_as_a_url(page, api):
    request = {
        "mesh": "demo:cube",
        "effect": "slice",
        "width": 32,
        "antialias": False,
        "background": "123456",
        "params": {"direction": [1, 0, 0], "edge_color": [3, 0.5, 0]},
        "sequence": {"frames": 2, "animate": {"camera.zoom": [1, 2]}},
    }
    page.open(
        api,
        "mesh=demo:cube&effect=slice&width=32&antialias=false&background=123456"
        "&params.direction=1,0,0&params.edge_color=3,0.5,0"
        '&sequence.frames=2&sequence.animate={"camera.zoom":[1,2]}&frame=1',
    )
    page.settle()
    assert json.loads(page.copy("json")) == request
    url = urlsplit(page.copy("url"))
    assert api.get(f"{url.path}?{url.query}").ok().body == api.render(request).ok().body


def test_every_field_has_a_control_and_survives_a_reload(page, api):
    page.open(api, f"{SMALL}&effect=crystals")
    page.settle()
    listed = api.get("/openapi.json").json()["paths"]["/v1/render"]["get"]["parameters"]
    effects = {effect["name"]: effect for effect in api.get("/v1/effects").json()["effects"]}
    wanted = {p["name"] for p in listed if "name" in p and p["in"] == "query"}
    wanted = {name for name in wanted if not name.startswith("params")} - {
        "effect",
        "sig",
        "expires",
    }
    wanted |= {f"params.{name}" for name in effects["crystals"]["params"]}
    script = "return [...document.querySelectorAll('.field')].map(row => row.dataset.field)"
    assert sorted(page.driver.execute_script(script)) == sorted(wanted)

    page.type("params.color", "#ff8800")
    page.find("#stage").send_keys(Keys.LEFT, "+")
    page.until(lambda: page.address().get("camera.zoom") == "1.1")
    before = page.stage()
    page.driver.refresh()
    assert page.stage() == before
    assert page.field("params.color", "[type=color]").get_property("value") == "#ff8800"
    assert page.field("camera.yaw", "[type=number]").get_property("value") == "35"
    assert page.find("#effects :checked").get_property("value") == "crystals"


@pytest.mark.parametrize("way", ["dropped files", "dropped folder", "chosen zip"])
def test_side_files_arrive_with_the_model(page, api, tmp_path, way):
    (tmp_path / "maps").mkdir()
    for name, data in (SQUARE | {"._square.obj": b"\0"}).items():
        (tmp_path / name).write_bytes(data)
    page.open(api, FRONT)
    if way == "chosen zip":
        (tmp_path / "square.zip").write_bytes(textured.pack(SQUARE))
        page.choose_files(tmp_path / "square.zip")
    elif way == "dropped folder":
        page.drop(tmp_path)
    else:
        page.drop(*(tmp_path / name for name in reversed(SQUARE)))
    page.until(lambda: page.address()["mesh"] != "demo:cube")
    shown = pictures.decode(page.stage())[20::24, 20::24, :3]
    assert np.abs(shown - textured.QUARTERS).max() <= 3


def test_an_error_shows_beside_its_control(page, api, tmp_path):
    page.open(api, f"{SMALL}&camera.pitch=91")
    detail = api.render(mesh="demo:cube", camera={"pitch": 91}).json()["detail"]
    assert page.text('[data-field="camera.pitch"] .error') == detail
    page.type("camera.pitch", "45")
    page.settle()
    assert not page.all("[aria-invalid], .error:not(:empty), #problem:not(:empty)")

    (tmp_path / "empty.stl").write_bytes(b"")
    page.choose_files(tmp_path / "empty.stl")
    assert page.text("#model .error") == api.put("empty", b"").json()["detail"]


def test_names_and_warnings_stay_text(page, api, tmp_path):
    file = tmp_path / f"-{MARKUP}{SHELL}.obj"
    file.write_bytes(textured.square(library=f"{MARKUP}.mtl"))
    page.open(api, SMALL)
    page.choose_files(file)
    assert MARKUP in page.text("#warnings ul")
    assert page.text("#model option:checked") == file.name
    assert not page.all("img[src=x]")
    ((name, picture),) = replay(page.copy("curl"), tmp_path / "named").items()
    assert picture == page.download(name)

    page.open(api, urlencode({"width": 64, MARKUP: SHELL, "version": SHELL, "format": SHELL}))
    assert MARKUP in page.text("#problem")
    assert not page.all("img[src=x]")
    echo = 'curl() { printf %s "$4" > sent; }\n'
    sent = replay(echo + page.copy("curl"), tmp_path / "refused")
    assert list(sent) == ["sent"] and json.loads(sent["sent"])["version"] == SHELL


def test_the_token_is_asked_for_and_never_shown(page, start_daemon, tmp_path):
    secret = "a-token-for-the-tests"
    page.open(start_daemon("--token", secret).client, SMALL)
    page.find("dialog[open] #token").send_keys("guess", Keys.ENTER)
    assert "wrong" in page.text("#token-error")
    page.find("dialog[open] #token").send_keys(secret, Keys.ENTER)
    page.settle()
    page.driver.refresh()
    assert pictures.covered(pictures.decode(page.stage())).any()

    command = page.copy("curl")
    assert secret not in command + page.copy("url") + page.driver.current_url
    saved = page.download("cube.png")
    assert replay(command, tmp_path / "shell", FACETD_TOKEN=secret) == {"cube.png": saved}


def test_a_stale_request_is_cancelled(page, start_daemon):
    daemon = start_daemon()
    page.open(daemon.client, SMALL)
    page.settle()
    with daemon.stalled():
        page.find("#effects [value=fur]").click()
        page.until(lambda: page.address().get("effect") == "fur")
        page.find("#effects [value=none]").click()
        page.until(lambda: any(entry.get("code") == "client_left" for entry in daemon.entries()))
    assert_stage_shows(page, daemon.client, {"mesh": "demo:cube", "width": 64})
