"""One rule finds a model's side files, whether they are in a folder, a form or a ZIP."""

import json
import posixpath
import random
import shutil
import unicodedata
from urllib.parse import quote

import numpy as np
import pytest
from support import client, gltf, scenes, stored, textured
from support.daemon import run
from support.textured import FRONT, QUARTERS, encode, pack, quarters

IMAGE = encode(quarters(16))
DECOY = encode(quarters(16, QUARTERS[::-1]))
POINTS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


@pytest.fixture
def api(mesh_dir_daemon):
    return mesh_dir_daemon[0]


@pytest.fixture
def folder(mesh_dir_daemon):
    return mesh_dir_daemon[1]


def fill(folder, files):
    shutil.rmtree(folder)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def gltf_square(image, buffer):
    """Gives the JSON and the buffer's bytes."""
    file = gltf.Gltf()
    corners = np.array(POINTS)[[0, 1, 2, 0, 2, 3]]
    texture = file.add("textures", source=file.add("images", uri=image))
    material = file.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": texture}})
    uvs = file.accessor(corners[:, :2] * [1, -1] + [0, 1])
    return file.show(corners, {"TEXCOORD_0": uvs}, material=material).text(buffer), file.binary


def fbx_square(image):
    objects = f"""{scenes.fbx_model(2)}Material: 3, "Material::paint", "" {{
ShadingModel: "phong"\n}}\nTexture: 4, "Texture::map", "" {{\nRelativeFilename: "{image}"\n}}\n"""
    layers = f"""LayerElementMaterial: 0 {{
MappingInformationType: "AllSame"\nReferenceInformationType: "IndexToDirect"
{scenes.fbx_array("Materials", [0])}}}\nLayerElementUV: 0 {{
MappingInformationType: "ByPolygonVertex"\nReferenceInformationType: "Direct"
{scenes.fbx_array("UV", np.array(POINTS)[:, :2])}}}
Layer: 0 {{\nLayerElement: {{\nType: "LayerElementMaterial"\nTypedIndex: 0\n}}
LayerElement: {{\nType: "LayerElementUV"\nTypedIndex: 0\n}}\n}}\nVertices:"""
    model = scenes.fbx(POINTS, [(0, 1, 2, 3)], objects, [(1, 2), (2, 0), (3, 2)])
    link = b'C: "OO",3,2'
    model = model.replace(link, link + b'\nC: "OP",4,3, "DiffuseColor"')
    return model.replace(b"Vertices:", layers.encode())


class Kit:
    """A random folder with one textured square, whose paths are miswritten as exporters do it."""

    def __init__(self, kind, seed):
        self.random = random.Random(f"{kind} {seed}")
        self.name = f"square.{kind}"
        self.files = {}
        image = self.place(["wood", "old oak", "Éclat", "木目"], [".png", ".jfif", ".img", ""])
        self.add(image, IMAGE, DECOY)
        if kind == "obj":
            library = self.place(["paint", "my paint"], [".mtl"])
            statement = f"map_Kd {self.write(image, library)}"
            self.add(library, textured.mtl(statement), textured.mtl("Kd 0 1 0"))
            self.model = textured.square(self.write(library, self.name))
        elif kind == "gltf":
            buffer = self.place(["data", "café"], [".bin", ".dat", ""])
            self.model, data = gltf_square(*(self.write(to, self.name) for to in (image, buffer)))
            self.add(buffer, data, bytes(len(data)))
        elif kind == "fbx":
            self.model = fbx_square(self.write(image, self.name))
        else:
            self.model = scenes.collada(POINTS, [(0, 1, 2, 3)], image=self.write(image, self.name))
        self.files = dict(self.random.sample(list(self.files.items()), len(self.files)))

    def place(self, stems, extensions):
        choose = self.random.choice
        return choose(["", "maps/", "Source/Maps/"]) + choose(stems) + choose(extensions)

    def add(self, path, data, decoy):
        """Decoys have the file's name, but are deeper in other folders, or hidden."""
        self.files[path] = data
        for elsewhere in self.random.sample(["a/b/old/", "z/y/x/", ".cache/", "__MACOSX/"], 2):
            self.files[elsewhere + posixpath.basename(path)] = decoy

    def write(self, path, referrer):
        relative = posixpath.relpath(path, posixpath.dirname(referrer) or ".")
        written = self.random.choice(
            [relative, f"./{relative}", f"C:/Users/me/{path}", f"../gone/{path.split('/')[-1]}"]
        )
        for change in (
            lambda text: text.replace(".png", ".tga").replace(".jfif", ".psd"),
            str.upper,
            lambda text: unicodedata.normalize("NFD", text),
            lambda text: quote(text, safe="/:"),
            lambda text: text.replace("/", "\\"),
        ):
            if self.random.random() < 0.3:
                written = change(written)
        return written


def as_form(name, model, files):
    sides = {f"side{k}": item for k, item in enumerate(files.items())}
    return {"mesh": (name, model)} | sides


def render_form(api, files):
    return api.send("POST", "/v1/render", *client.multipart(client.dotted(FRONT), files))


@pytest.mark.parametrize("kind", ["gltf", "obj", "fbx", "dae"])
def test_every_source_gives_the_same_picture(api, folder, tmp_path, kind):
    for seed in range(12):
        kit = Kit(kind, seed)
        everything = kit.files | {kit.name: kit.model}
        fill(folder, everything)
        served = api.render(FRONT, mesh=kit.name, detail="full")
        textured.assert_shows(served, tolerance=8)
        # A client leaves hidden files out of a form.
        visible = {name: data for name, data in kit.files.items() if name[0] not in "._"}
        assert render_form(api, as_form(kit.name, kit.model, visible)).body == served.body
        assert api.render_file(pack(everything), FRONT).body == served.body
        described = json.loads(run(tmp_path, "info", folder / kit.name, "--json").stdout)
        assert described["warnings"] == []
        assert described["hash"] == api.get(f"/v1/meshes/{kit.name}").json()["hash"]
    fields = [f"{name}={value}" for name, value in client.dotted(FRONT).items()]
    assert run(tmp_path, "render", folder / kit.name, "-o", "a.png", *fields).returncode == 0
    assert (tmp_path / "a.png").read_bytes() == served.body


def painted(*lines):
    return {"square.obj": textured.square("paint.mtl"), "paint.mtl": textured.mtl(*lines)}


@pytest.mark.parametrize(
    ("written", "wanted", "other"),
    [
        ("wood.png", "a/wood.png", "b/wood.png"),
        ("wood.tga", "wood.png", "wood.dds"),
        ("C:/boats/wood.tga", "z/boats/wood.png", "cars/wood.png"),
        ("gone/Wood.png", "maps/Wood.png", "maps/WOOD.png"),
        ("old%20oak.png", "old oak.png", "maps/old%20oak.png"),
    ],
)
def test_the_order_of_the_files_does_not_decide(api, folder, written, wanted, other):
    files = painted(f"map_Kd {written}") | {wanted: IMAGE, other: DECOY}
    fill(folder, files)
    textured.assert_shows(api.render(FRONT, mesh="square.obj"))
    for order in (files, dict(reversed(files.items()))):
        textured.assert_shows(api.render_file(pack(order), FRONT))


def test_two_names_in_an_unknown_encoding_are_not_guessed_between(api, folder):
    files = painted() | {"paint.mtl": b"newmtl paint\nmap_Kd gr\xfcn.png", "grün.png": IMAGE}
    fill(folder, files)
    textured.assert_shows(api.render(FRONT, mesh="square.obj"))
    fill(folder, files | {"grön.png": DECOY})
    textured.assert_plain(api, api.render(FRONT, mesh="square.obj"), "n.png")


def test_a_renamed_library_serves_its_own_model_only(api, folder):
    red, green = textured.mtl("Kd 1 0 0"), textured.mtl("Kd 0 1 0")
    model = textured.square("gone.mtl")
    fill(folder, {"a.obj": model, "any.mtl": red})
    textured.assert_shows(api.render(FRONT, mesh="a.obj"), [255, 0, 0])
    fill(folder, {"a.obj": model, "b.obj": model, "b.mtl": green})
    textured.assert_plain(api, api.render(FRONT, mesh="a.obj"), "gone.mtl")
    (folder / "a.mtl").write_bytes(red)
    textured.assert_shows(api.render(FRONT, mesh="a.obj"), [255, 0, 0])


def test_the_hash_covers_what_the_model_names_in_its_order(api, folder):
    obj = painted("map_Ks shine.png", "map_Kd maps/wood.png")
    obj |= {"shine.png": DECOY, "maps/wood.png": IMAGE}
    text, data = gltf_square("wood.png", "data.bin")
    for files in (obj, {"square.gltf": text, "wood.png": IMAGE, "data.bin": data}):
        fill(folder, files | {"other.png": DECOY})
        listing = "".join(f"{stored.sha256(data)} {name}\0" for name, data in files.items())
        described = api.get(f"/v1/meshes/{next(iter(files))}").json()
        assert described["hash"] == stored.sha256(listing.encode())


@pytest.mark.parametrize("name", [".env", ".git/config", "../outside.dat", "link.dat", "b.stl"])
def test_a_buffer_is_no_way_to_other_models_or_hidden_or_outside_files(api, folder, name):
    text, data = gltf_square("wood.png", name)
    others = dict.fromkeys([".env", ".git/config", "../outside.dat", "b.stl"], data)
    fill(folder, {"square.gltf": text} | others)
    (folder / "link.dat").symlink_to("../outside.dat")
    api.render(mesh="square.gltf").refused(422, "model_unreadable", mentions=name)


def test_an_archive_in_a_folder_sees_only_its_own_files(api, folder):
    fill(folder, {"kit.zip": pack(painted("map_Kd wood.png")), "wood.png": IMAGE})
    textured.assert_plain(api, api.render(FRONT, mesh="kit.zip"), "wood.png")


def test_the_limits_of_an_upload_hold(api, folder):
    def describe(names, data=b""):
        library = painted(*(f"map_Ks {name}" for name in names))
        fill(folder, library | ({} if data is None else dict.fromkeys(names, data)))
        return api.get("/v1/meshes/square.obj")

    describe(["a", "./a"], bytes(600_000)).ok()
    describe(["a", "b"], bytes(600_000)).refused(422, "limit_exceeded", mentions="--max-model-mb")
    describe([str(k) for k in range(254)]).ok()
    describe([str(k) for k in range(255)]).refused(422, "limit_exceeded", mentions="255 side files")
    describe([str(k) for k in range(4096)], None).refused(422, "limit_exceeded", mentions="4096")


def test_an_output_spares_a_map_that_is_not_drawn(tmp_path):
    folder = tmp_path / "models"
    folder.mkdir()
    text, data = gltf_square("b.png", "data.dat")
    files = {"a.gltf": text, "data.dat": data, "b.png": IMAGE, "shine.png": IMAGE}
    fill(folder, files | painted("map_Ks shine.png") | {"b.obj": textured.square()})
    for arguments in ("square.obj -o shine.png", "b.obj a.gltf -o {name}.png"):
        assert "would replace" in run(folder, "render", *arguments.split()).stderr
    assert (folder / "shine.png").read_bytes() == (folder / "b.png").read_bytes() == IMAGE
