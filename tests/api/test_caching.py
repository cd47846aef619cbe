"""ETag, If-None-Match and Cache-Control."""

from urllib.parse import urlencode

import pytest
from support import formats, shapes
from support.client import dotted

CUBE = {"mesh": "demo:cube", "width": 16}
BOX, TORUS = formats.obj(shapes.box()), formats.obj(shapes.torus())


def tag(reply):
    return reply.ok().headers["ETag"]


def ask(api, request, tags, method="GET"):
    target = f"/v1/render?{urlencode(dotted(request))}"
    return api.send(method, target, headers={"If-None-Match": tags})


def test_equal_requests_share_a_tag(api):
    request = CUBE | {"camera": {"yaw": 45}, "background": "#f00"}
    replies = [
        api.render(request),
        api.render(request, height=16, format="png", effect="none"),
        api.render_by_query(request, "HEAD"),
        api.get("/v1/render?background=ff0000&camera.yaw=4.5e1&height=16&mesh=demo%3Acube"),
    ]
    (only,) = {tag(reply) for reply in replies}
    assert only[0] == only[-1] == '"'


def test_the_order_of_tracks_does_not_matter_but_their_keys_do(api):
    def tag_of(animate):
        return tag(api.render(CUBE, sequence={"frames": 2, "animate": animate}))

    zoom, roll = {"camera.zoom": [1, 2]}, {"camera.roll": [0, 9]}
    assert tag_of(zoom | roll) == tag_of(roll | zoom) != tag_of(zoom | {"camera.roll": [0, 8]})


def test_different_requests_have_different_tags(api):
    changes = [
        {},
        {"mesh": "demo:torus"},
        {"height": 17},
        {"seed": 1},
        {"format": "webp"},
        {"background": "#00000010"},
        {"camera": {"eye": [3, 3, 3]}},
        {"sequence": {"frames": 1, "turns": 0}},
        {"effect": "explode"},
        {"effect": "explode", "params": {"progress": 0.123}},
    ]
    assert len({tag(api.render(CUBE | change)) for change in changes}) == len(changes)


@pytest.mark.parametrize("form", ["{}", "W/{}", '"other", {}', '"a",W/{} , "b"', "*"])
@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_known_tag_gives_304(api, form, method):
    known = tag(api.render(CUBE))
    reply = ask(api, CUBE, form.format(known), method).ok(304)
    assert (reply.headers["ETag"], reply.headers["Cache-Control"]) == (known, "no-cache")
    assert "Content-Length" not in reply.headers and "Transfer-Encoding" not in reply.headers


def test_a_get_with_a_body_is_not_kept_under_its_url(api):
    version = api.get("/v1/meshes/demo:cube").json()["hash"]
    url = f"/v1/render?mesh=demo:cube&width=16&version={version}"
    assert "immutable" in api.get(url).ok().headers["Cache-Control"]
    assert api.send("GET", url, '{"height": 16}').ok().headers["Cache-Control"] == "no-store"


def test_only_a_sound_get_with_the_whole_tag_gives_304(api):
    known = tag(api.render(CUBE))
    for other in (known[:-2] + '"', known.strip('"'), '"*"'):
        ask(api, CUBE, other).ok()
    api.with_headers({"If-None-Match": known}).render(CUBE).ok()
    ask(api, CUBE | {"mesh": "absent"}, "*").refused(404)
    ask(api, CUBE | {"version": "0" * 64}, "*").refused(404)
    ask(api, CUBE | {"width": 1}, "*").refused(422)


def test_replicas_agree_and_need_no_worker_for_304(api, start_daemon):
    known, replica = tag(api.render(CUBE)), start_daemon()
    with replica.stalled():
        ask(replica.client, CUBE, known).ok(304)


def test_the_tag_follows_the_mesh(api):
    request = {"mesh": "cached", "width": 16}
    version = api.put("cached", BOX).json()["hash"]
    before = api.render_by_query(request | {"version": version})
    assert before.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    ask(api, request, tag(before)).ok(304)
    api.put("cached", TORUS).ok()
    assert tag(ask(api, request, tag(before))) != tag(before)
    api.send("DELETE", "/v1/meshes/cached").ok(204)
    ask(api, request, "*").refused(404)


def test_the_tag_follows_a_second_mesh_which_no_version_pins(api):
    version = api.get("/v1/meshes/demo:cube").json()["hash"]
    request = CUBE | {"effect": "voxelize", "params": {"into": "second"}, "version": version}
    api.put("second", BOX)
    before = api.render(request).ok()
    assert before.headers["Cache-Control"] == "no-cache"
    ask(api, request, tag(before)).ok(304)
    api.put("second", TORUS).ok()
    ask(api, request, tag(before)).ok()
    api.send("DELETE", "/v1/meshes/second").ok(204)


def test_an_upload_has_a_tag_of_its_own(api):
    box, again, torus = (tag(api.render_file(model, width=16)) for model in (BOX, BOX, TORUS))
    assert box == again != torus
    assert box != tag(api.render(mesh=api.store(BOX), width=16))
