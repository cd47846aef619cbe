"""If-Match, If-None-Match and Content-Range on meshes, as RFC 9110 has them."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import formats, shapes

OLD, NEW = (formats.binary_stl(shapes.box((side, 1, 1))) for side in (2, 3))
HASH = hashlib.sha256(OLD).hexdigest()
TAG = f'"{HASH}"'

CONDITIONS = [
    ({"If-Match": TAG}, True),
    ({"If-Match": f'"other", {TAG}'}, True),
    ({"If-Match": "*"}, True),
    ({"If-Match": '"other"'}, False),
    ({"If-Match": f"W/{TAG}"}, False),
    ({"If-Match": HASH}, False),
    ({"If-Match": ""}, False),
    ({"If-None-Match": "*"}, False),
    ({"If-None-Match": f"W/{TAG}"}, False),
    ({"If-None-Match": '"other"'}, True),
    ({"If-Match": TAG, "If-None-Match": TAG}, False),
]


@pytest.mark.parametrize(("headers", "holds"), CONDITIONS, ids=str)
@pytest.mark.parametrize(
    ("method", "body", "status"), [("PUT", NEW, 200), ("DELETE", None, 204)], ids=["PUT", "DELETE"]
)
def test_a_change_happens_only_if_its_condition_holds(api, method, body, status, headers, holds):
    assert api.put("guarded", OLD).headers["ETag"] == TAG
    reply = api.send(method, "/v1/meshes/guarded", body, headers)
    if holds:
        reply.ok(status)
    else:
        reply.refused(412, "precondition_failed")
    assert (api.get("/v1/meshes/guarded").headers["ETag"] != TAG) == holds


def test_conditions_on_a_missing_mesh(api):
    path = "/v1/meshes/not-yet"
    api.send("PUT", path, OLD, {"If-Match": "*"}).refused(412)
    api.send("DELETE", path, None, {"If-Match": TAG}).refused(404)
    api.send("PUT", path, OLD, {"If-None-Match": "*"}).ok(201)
    assert api.send("GET", path, None, {"If-None-Match": TAG}).ok(304).headers["ETag"] == TAG
    api.send("GET", path, None, {"If-Match": '"other"'}).refused(412)


def test_every_line_of_a_condition_counts(api):
    api.put("lines", OLD)
    with api.connect() as connection:
        connection.putrequest("DELETE", "/v1/meshes/lines")
        connection.putheader("If-None-Match", '"other"')
        connection.putheader("If-None-Match", TAG)
        connection.endheaders()
        assert connection.getresponse().status == 412


def test_a_fragment_is_not_stored(api):
    api.put("whole", OLD)
    headers = {"Content-Range": f"bytes 0-{len(NEW) - 1}/9999"}
    api.send("PUT", "/v1/meshes/whole", NEW, headers).refused(400, mentions="Content-Range")
    assert api.get("/v1/meshes/whole").headers["ETag"] == TAG


def test_one_of_many_writers_on_two_replicas_wins(start_daemon, tmp_path):
    replicas = [start_daemon("--data-dir", tmp_path).client for _ in range(2)]

    def race(headers, first_side):
        def put(i):
            model = formats.binary_stl(shapes.box((first_side + i, 1, 1)))
            return replicas[i % 2].send("PUT", "/v1/meshes/prize", model, headers)

        with ThreadPoolExecutor(8) as writers:
            (winner,) = [reply for reply in writers.map(put, range(8)) if reply.status != 412]
        assert replicas[0].get("/v1/meshes/prize").json()["hash"] == winner.json()["hash"]
        return winner.headers["ETag"]

    tag = race({"If-None-Match": "*"}, 10)
    assert race({"If-Match": tag}, 20) != tag
