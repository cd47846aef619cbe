"""The playground's library, uploads, and what happens on a switch of model."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from selenium.webdriver.common.keys import Keys
from support import formats, pictures, rigs, shapes, textured, threemf
from support.browser import SMALL
from support.client import multipart

BOX = formats.binary_stl(shapes.box())
SIGN = formats.binary_stl(shapes.signpost())
PAINT = textured.encode(textured.quarters())
SQUARE = {
    "square.obj": textured.square(),
    "square.mtl": textured.mtl("map_Kd maps/caf%C3%A9%20paint.jpg"),
    "maps/Cafe\u0301 Paint.png": PAINT,
}
UNRELATED = {
    "square.pdf": b"%PDF-1.7 an invoice",
    "holiday.png": PAINT + b"a photo",
    "letters.zip": textured.pack({"dear.txt": b"a letter"}),
}
JARGON = re.compile(r"curl|TypeError|Content-Type|Authorization|/v1/")

LABEL_FITS = """
const [menu, pen] = [arguments[0], document.createElement("canvas").getContext("2d")];
const {font, paddingLeft, paddingRight} = getComputedStyle(menu);
pen.font = font;
const room = menu.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
return pen.measureText(menu.selectedOptions[0].text).width <= room + 1;
"""


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def post(api, filename, model):
    reply = api.send("POST", "/v1/meshes", *multipart(files={"mesh": (filename, model)}))
    return reply.ok(201).json()


def stored(api):
    return {mesh["filename"]: mesh for mesh in api.get("/v1/meshes").json()["meshes"]}


def test_the_library_has_names_dates_and_pictures_newest_first(page, daemon):
    """Nothing was uploaded by this browser."""
    api = daemon.client
    old, other, new = (
        post(api, *each)
        for each in [("part.stl", BOX), ("zebra.obj", textured.square()), ("part.stl", SIGN)]
    )
    api.put("by-name", BOX).ok(201)
    page.open(api, f"mesh={other['name']}&width=64")
    page.settle()
    assert page.text("#model") == "zebra.obj"
    assert page.library() == ["by-name", "part.stl", "zebra.obj", "part.stl"]
    dates = [time.get_attribute("datetime") for time in page.all("#models time")]
    assert dates[1:] == [mesh["created"] for mesh in (new, other, old)]
    tags = [card.get_attribute("data-tag") for card in page.all("#models .namesake")]
    assert tags == [new["hash"][:4], old["hash"][:4]]
    page.until(lambda: len(page.all("#models .thumbnail.drawn")) == 4)

    page.find("#models li:nth-child(2) .pick").click()
    page.assert_shows({"mesh": new["name"]})
    page.driver.refresh()
    page.settle()
    assert page.library() == ["by-name", "part.stl", "zebra.obj", "part.stl"]

    page.find("#models li:nth-child(2) .close").click()
    page.press("Keep")
    api.get(f"/v1/meshes/{new['name']}").ok()
    page.find("#models li:nth-child(2) .close").click()
    page.press("Remove")
    page.until(lambda: page.address()["mesh"] == "by-name")
    assert page.texts("#models strong") == ["by-name", "zebra.obj", "part.stl"]
    api.get(f"/v1/meshes/{new['name']}").refused(404)


def test_the_library_reaches_past_a_hundred_models(page, daemon):
    names = [f"model-{k}" for k in range(105)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: daemon.client.put(name, BOX).ok(201), names))
    page.open(daemon.client, SMALL)
    page.settle()
    page.library()

    def scrolled_to_the_end():
        page.driver.execute_script("document.querySelector('#shelf').scrollTop = 1e6")
        return len(page.texts("#models strong")) >= len(names)

    page.until(scrolled_to_the_end)
    assert sorted(page.texts("#models strong")) == sorted(names)


@pytest.mark.parametrize("way", ["dropped folder", "chosen files", "textures in a zip"])
def test_a_model_brings_its_side_files_and_no_others(page, daemon, tmp_path, way):
    own = dict(SQUARE)
    if way == "textures in a zip":
        own["textures.zip"] = textured.pack(dict([own.popitem()]))
    paths = write(tmp_path, own | UNRELATED | {"._square.obj": b"\0"})
    page.open(daemon.client, SMALL)
    dropped = way == "dropped folder"
    mesh = page.upload(tmp_path, by=page.drop) if dropped else page.upload(*reversed(paths))

    front = {"lighting": "unlit", "camera": {"yaw": 0, "pitch": 0}}
    shown = daemon.client.picture(front, mesh=mesh, width=64)[20::24, 20::24, :3]
    assert np.abs(shown - textured.QUARTERS).max() <= 3
    assert all(name in page.notice("Not uploaded") for name in UNRELATED)
    files = (daemon.log_path.parent / "state").rglob("*")
    kept = b"".join(file.read_bytes() for file in files if file.is_file())
    assert own["square.obj"] in kept
    assert not any(data in kept for data in UNRELATED.values())


def test_a_broken_file_does_not_block_the_good_one_beside_it(page, daemon, tmp_path):
    broken = {"a-cut.stl": SIGN[:300], "broken.zip": textured.pack({"b.stl": SIGN})[:90]}
    page.open(daemon.client, SMALL)
    page.upload(*write(tmp_path, broken | {"good.stl": BOX}))
    assert list(stored(daemon.client)) == ["good.stl"]
    for name in broken:
        assert not JARGON.search(page.notice(f"{name} cannot be opened"))


def test_several_models_are_parts_or_separate_and_none_is_dropped(page, daemon, tmp_path):
    files = {"box.stl": BOX, "sign.stl": SIGN, "more.zip": textured.pack(SQUARE)}
    page.open(daemon.client, SMALL)
    mesh = page.upload(*write(tmp_path, files))
    assert "box.stl and sign.stl are shown as one model. The rest" in page.notice("Opened 3 models")
    page.select("part", "sign.stl")
    page.assert_shows({"mesh": mesh, "part": "sign.stl"})

    page.press("Open separately")
    page.find("#library[open] #library-status:empty")
    assert page.texts("#models strong") == ["sign.stl", "box.stl", "more.zip"]
    assert stored(daemon.client)["box.stl"]["triangles"] == 12


def test_an_upload_shows_its_progress_and_can_be_cancelled(page, daemon, tmp_path):
    (slow,) = write(tmp_path, {"slow.stl": formats.binary_stl(shapes.torus(150, 100))})
    page.open(daemon.client, SMALL)
    page.settle()
    with page.network(upload_bytes_per_s=20_000):
        page.choose_files(slow)
        assert re.search(r"slow.stl\d+ kB of 1.5 MB", page.notice("of 1.5 MB"))
        assert 0 < page.find(".notice progress").get_property("value") < 1
        page.press("Cancel")
        page.until(lambda: not page.all(".notice"))
    assert not stored(daemon.client)
    assert page.address()["mesh"] == "demo:cube"


def test_an_upload_s_error_names_the_file_and_stays_until_it_is_closed(page, daemon, tmp_path):
    files = {"cut.stl": SIGN[:300], "at.stl": b"@a.stl", "huge.stl": bytes(3 << 20)}
    reasons = ["cut short", "looks like a file name", "upload is larger than the limit of 2.1 MB"]
    page.open(daemon.client, SMALL)
    for path, reason in zip(write(tmp_path, files), reasons, strict=True):
        page.choose_files(path)
        message = page.notice(f"{path.name} cannot be opened")
        assert reason in message and not JARGON.search(message)
    page.find("#stage").send_keys(Keys.LEFT)
    page.assert_shows({"camera.yaw": 35})
    assert len(page.all(".notice.problem")) == 3
    for _ in files:
        page.find(".notice .close").click()
    assert not page.all(".notice")


def test_a_first_model_arrives_bare_and_each_keeps_its_own_view(page, daemon, tmp_path):
    box, sign = write(tmp_path, {"box.stl": BOX, "sign.stl": SIGN})
    page.open(daemon.client)
    page.settle()
    assert page.address().get("effect", "crystals") == "crystals"
    page.type("width", "64")
    first = page.upload(box)
    page.assert_shows({"mesh": first, "height": 48})

    page.choose_effect("crystals")
    page.find("#stage").send_keys("+", Keys.LEFT)
    second = page.upload(sign)
    page.assert_shows({"mesh": second, "height": 48, "effect": "crystals"})
    page.library()
    page.find(f'#models [value="{first}"]').click()
    assert (page.value("camera.zoom"), page.value("camera.yaw")) == ("1.1", "35")


def test_a_failed_switch_shows_no_other_model_and_recovers(page, daemon):
    api = daemon.client
    api.put("warned", textured.square(library="gone.mtl")).ok(201)
    api.put("doomed", BOX).ok(201)
    page.open(api, SMALL)
    page.settle()
    page.library()
    with page.network(offline=True):
        page.find("#models [value=warned]").click()
        message = page.notice("warned cannot be opened")
        assert "did not answer" in message and not JARGON.search(message)
        assert not page.find("#picture").is_displayed()
    page.press("Try again")
    page.assert_shows({"mesh": "warned"})
    assert (page.text("#facts"), page.text("#warnings summary")) == ("2 triangles", "1 warning")
    assert not page.all(".notice")
    page.find("#effects .thumbnail.drawn")

    page.library()
    api.send("DELETE", "/v1/meshes/doomed").ok(204)
    page.find("#models [value=doomed]").click()
    assert not JARGON.search(page.notice("may have been removed"))
    assert not page.find("#picture").is_displayed() and not page.find("#facts").text


def furnished():
    """Two parts of one name with a material each, a variant, a camera and a clip."""
    file = rigs.bending()
    file.json["nodes"][2]["name"] = "Twin"
    file.json["materials"][0]["name"] = "Skin"
    file.json["animations"][0]["name"] = "Bend"
    file.add("nodes", name="Twin", mesh=rigs.painted(file, rigs.fine_box((1, 1, 1), (3, 0, 0))))
    mapping = {"material": rigs.material(file, (1, 0, 0, 1), name="Red"), "variants": [0]}
    file.json["meshes"][1]["primitives"][0]["extensions"] = {
        "KHR_materials_variants": {"mappings": [mapping]}
    }
    file.json["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Festive"}]}}
    lens = file.add("cameras", name="Side", type="perspective", perspective={"yfov": 1, "znear": 1})
    file.add("nodes", camera=lens, translation=[9, 0, 0], rotation=[0, 0.5**0.5, 0, 0.5**0.5])
    return file.glb()


def test_what_a_model_holds_is_in_menus(page, api):
    page.open(api, SMALL)
    page.settle()
    assert not page.find("#scene").is_displayed()
    fields = {"mesh": api.store(furnished())}
    page.open(api, f"mesh={fields['mesh']}&width=64&material.color=blue")
    page.settle()
    assert not page.find("[data-field=plate]").is_displayed()
    fields["material.color"] = "blue"
    for name, label, value in [
        ("material.only", "Skin", "Skin"),
        ("variant", "Festive", "Festive"),
        ("camera.name", "Side", "Side"),
        ("part", "Twin (2)", "1"),
    ]:
        page.select(name, label)
        fields[name] = value
        page.assert_shows(fields)
    part = api.get(f"/v1/meshes/{fields['mesh']}").json()["parts"][1]
    assert page.text("#facts") == f"{part['triangles']:,} triangles in this part"

    page.find("#stage").send_keys(Keys.LEFT)
    angles = page.value("camera.name"), page.value("camera.yaw"), page.value("camera.pitch")
    assert angles == ("", "95", "0")

    page.type("sequence.fps", "3")
    page.select("clip", "Bend")
    page.until(lambda: page.text("#position") == "6 / 6")
    assert page.value("sequence.turns") == "0"


def test_a_phone_shows_what_each_menu_has_chosen(page, api):
    with page.phone():
        page.open(api, f"mesh={api.store(furnished())}&width=64&variant=Festive&part=1")
        page.settle()
        menus = page.all("#scene .field:not([hidden]) select")
        assert [page.driver.execute_script(LABEL_FITS, menu) for menu in menus] == [True] * 4


def test_plates_are_in_a_menu(page, api):
    objects = threemf.solid(1, shapes.box()) + threemf.solid(2, shapes.signpost())
    build = threemf.item(1) + threemf.item(2, threemf.shift(30))
    plates = f"<config>{threemf.plate(1, (1, 0))}{threemf.plate(2, (2, 0))}</config>"
    settings = {"Metadata/model_settings.config": plates}
    mesh = api.store(threemf.package(threemf.model(objects, build), settings))
    page.open(api, f"mesh={mesh}&width=64")
    first = pictures.decode(page.stage())
    assert page.texts("[data-field=plate] option") == ["Plate 1", "Plate 2", "All"]
    assert page.text("#facts") == "12 triangles on plate 1"
    for label, plate in [("Plate 2", 2), ("All", 0)]:
        page.select("plate", label)
        page.assert_shows({"mesh": mesh, "plate": plate})
        pictures.assert_differ(pictures.decode(page.stage()), first)


def test_a_model_that_cannot_take_an_effect_offers_a_way_to_see_it(page, api):
    """A sliced print job has only a picture."""
    files = {"Metadata/plate_1.png": PAINT, "Metadata/plate_1.gcode": "G28"}
    mesh = api.store(threemf.package(threemf.model("", ""), files))
    page.open(api, f"mesh={mesh}&width=64&effect=explode&animation=on")
    page.press("Turn the effect off")
    page.press("Turn Animation off")
    page.assert_shows({"mesh": mesh})
