"""The playground, used as a person would use it."""

import json
import os
import subprocess
from urllib.parse import urlencode, urlsplit

from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from support import formats, pictures, shapes, textured
from support.browser import SMALL
from support.client import PATIENCE_S

MARKUP = "<img src=x onerror=alert(1)>"
SHELL = "'$(touch owned)`touch owned`\"\\'; touch owned; '"


def replay(command, folder, **variables):
    """Runs a copied command in a new folder, and gives the files that it leaves."""
    folder.mkdir()
    env = {"PATH": os.environ["PATH"]} | variables
    subprocess.run(["sh", "-c", command], cwd=folder, env=env, timeout=PATIENCE_S, check=False)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_from_a_file_to_an_animation_and_its_curl_line(page, api, tmp_path):
    """The main path, which tests/firefox also takes."""
    (tmp_path / "Sign post.stl").write_bytes(formats.binary_stl(shapes.signpost() + 17))
    page.open(api, SMALL)
    mesh = page.upload(tmp_path / "Sign post.stl")
    assert page.text("#facts") == f"{len(shapes.signpost())} triangles"

    page.choose_effect("explode")
    page.field("params.distance", "[type=range]").send_keys(Keys.RIGHT, Keys.RIGHT)
    page.drag("#stage", 50, 25)
    page.until(lambda: page.address().get("camera.yaw") == "10")
    fields = {"mesh": mesh, "effect": "explode", "params.distance": 0.72}
    fields |= {"camera.yaw": 10, "camera.pitch": 30}
    page.assert_shows(fields)

    page.type("sequence.frames", "4")
    page.press("Play")
    for frame in (3, 1):
        page.until(lambda wanted=frame: page.frame() == wanted)
    page.scrub(1)
    assert page.text("#play") == "Play"
    page.assert_shows(fields | {"sequence.frames": 4, "sequence.start": 1, "sequence.count": 1})

    page.select("format", "ZIP of frames")
    saved = page.download("sign-post-explode.zip")
    assert len(pictures.unzip(saved)) == 4
    assert replay(page.copy("curl"), tmp_path / "shell") == {"sign-post-explode.zip": saved}

    assert "Sign post.stl" in page.library()
    card = f'#models li:has([value="{mesh}"])'
    page.find(f"{card} .thumbnail.drawn")
    ActionChains(page.driver, duration=0).move_to_element(page.find(card)).perform()
    page.find(f"{card} .close").click()
    page.press("Remove", card)
    page.until(lambda: page.address()["mesh"] != mesh)
    api.get(f"/v1/meshes/{mesh}").refused(404)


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
        '&sequence.frames=2&sequence.animate={"camera.zoom":[1,2]}',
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
        "mesh",
        "effect",
        "sig",
        "expires",
    }
    wanted |= {f"params.{name}" for name in effects["crystals"]["params"]}
    script = "return [...document.querySelectorAll('[data-field]')].map(row => row.dataset.field)"
    assert sorted(page.driver.execute_script(script)) == sorted(wanted)

    page.type("params.color", "#ff8800")
    page.find("#stage").send_keys(Keys.LEFT, "+")
    page.until(lambda: page.address().get("camera.zoom") == "1.1")
    before = page.stage()
    page.driver.refresh()
    assert page.stage() == before
    assert page.field("params.color", "[type=color]").get_property("value") == "#ff8800"
    assert page.value("camera.yaw") == "35"
    assert page.find("#effects :checked").get_property("value") == "crystals"


def test_names_and_warnings_stay_text(page, api, tmp_path):
    file = tmp_path / f"-{MARKUP}{SHELL}.obj".replace("\\", "")
    file.write_bytes(textured.square(library=f"{MARKUP}.mtl"))
    page.open(api, SMALL)
    page.upload(file)
    page.find("#warnings summary").click()
    assert MARKUP in page.text("#warnings ul")
    assert page.texts("#model span") == [file.name]
    assert file.name in page.library()
    page.find("#close-library").click()
    file.write_bytes(b"")
    page.choose_files(file)
    page.notice(file.name)
    assert not page.all("img[src=x]")
    ((name, picture),) = replay(page.copy("curl"), tmp_path / "named").items()
    assert picture == page.download(name)

    page.open(api, urlencode({"width": 64, MARKUP: SHELL, "version": SHELL, "format": SHELL}))
    page.notice(MARKUP)
    assert not page.all("img[src=x]")
    echo = 'curl() { printf %s "$4" > sent; }\n'
    sent = replay(echo + page.copy("curl"), tmp_path / "refused")
    assert list(sent) == ["sent"] and json.loads(sent["sent"])["version"] == SHELL


def test_the_token_is_asked_for_and_never_shown(page, start_daemon, tmp_path):
    secret = "a-token-for-the-tests"
    page.open(start_daemon("--token", secret).client, SMALL)
    page.find("dialog[open] #token").send_keys("guess", Keys.ENTER)
    assert page.text("#token-error") == "That token is wrong."
    page.find("dialog[open] #token").send_keys(secret, Keys.ENTER)
    page.settle()
    page.driver.refresh()
    assert pictures.covered(pictures.decode(page.stage())).any()

    command = page.copy("curl")
    assert secret not in command + page.copy("url") + page.driver.current_url
    saved = page.download("cube.png")
    assert replay(command, tmp_path / "shell", FACETD_TOKEN=secret) == {"cube.png": saved}
    (tmp_path / "box.stl").write_bytes(formats.binary_stl(shapes.box()))
    page.upload(tmp_path / "box.stl")


def test_a_stale_request_is_cancelled(page, daemon):
    page.open(daemon.client, SMALL)
    page.settle()
    with daemon.stalled():
        before = daemon.log().count("client_left")
        page.choose_effect("fur")
        page.until(lambda: page.address().get("effect") == "fur")
        page.choose_effect("none")
        page.until(lambda: daemon.log().count("client_left") > before)
    page.assert_shows({})


def test_a_phone_shows_the_name_and_counts_and_keeps_warnings_off_the_model(page, api, tmp_path):
    (tmp_path / "Garden gnome.obj").write_bytes(textured.square(library="gone.mtl"))
    is_cut = "return arguments[0].scrollWidth > arguments[0].clientWidth"
    with page.phone():
        page.open(api, SMALL)
        page.upload(tmp_path / "Garden gnome.obj")
        assert page.text("#facts") == "2 triangles"
        assert page.text("#model") == "Garden gnome.obj"
        assert not page.driver.execute_script(is_cut, page.find("#model span"))
        page.find("#warnings summary").click()
        assert "gone.mtl" in page.text("#warnings ul")
        warnings = page.find("#warnings ul").rect
        assert warnings["y"] + warnings["height"] <= page.find("#stage").rect["y"]
        assert page.driver.execute_script("return document.documentElement.scrollWidth") == 360
