"""A small HTTP client for facetd. A render request is a nested dict, as in its JSON."""

import contextlib
import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlencode

from support import formats, pictures

# Only ends a test that hangs: nothing is expected to take this long.
PATIENCE_S = 120
BOUNDARY = "facetd-test-boundary"


def merge(base, changes):
    """A copy of `base` with `changes` laid over it, object by object."""
    merged = dict(base)
    for name, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(name), dict)
        merged[name] = merge(base[name], value) if both else value
    return merged


def dotted(request, prefix=""):
    """A request as the text fields of a query or a form."""
    fields = {}
    for name, value in request.items():
        if isinstance(value, dict) and name != "animate":
            fields |= dotted(value, f"{prefix}{name}.")
        elif isinstance(value, (list, tuple)):
            fields[prefix + name] = ",".join(map(str, value))
        else:
            fields[prefix + name] = value if isinstance(value, str) else json.dumps(value)
    return fields


def multipart(fields=None, files=None):
    """The body and headers of a form. `files` maps a part's name to (file name, bytes)."""
    parts = [(f'name="{name}"', text.encode()) for name, text in (fields or {}).items()]
    parts += [(f'name="{k}"; filename="{name}"', data) for k, (name, data) in (files or {}).items()]
    body = b"".join(
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + data + b"\r\n"
        for names, data in parts
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    return body + f"--{BOUNDARY}--\r\n".encode(), headers


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def __repr__(self):
        return f"<Reply {self.status} {self.body[:300]!r}>"

    def ok(self, status=200):
        assert self.status == status
        return self

    def json(self):
        return json.loads(self.body)

    def picture(self):
        return pictures.decode(self.ok().body)

    def refused(self, status, code=None, pointer=None, mentions=()):
        """Demands a problem reply whose detail holds each of `mentions`, in any case."""
        assert self.status == status
        assert self.headers.get_content_type() == "application/problem+json"
        assert self.headers["Cache-Control"] == "no-store"
        problem = self.json()
        assert problem["status"] == status
        assert problem["code"] and problem["detail"]
        assert code in (None, problem["code"]), problem
        assert pointer in (None, problem.get("pointer")), problem
        for word in [mentions] if isinstance(mentions, str) else mentions:
            assert word.lower() in problem["detail"].lower()
        return problem


class Client:
    """One connection a request, so threads may share a client."""

    def __init__(self, port, headers=None):
        self.port = port
        self.headers = headers or {}

    def with_headers(self, headers):
        return Client(self.port, self.headers | headers)

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        return contextlib.closing(connection)

    @contextlib.contextmanager
    def stream(self, method, path, body=None, headers=None):
        """Gives the response with its body still unread."""
        with self.connect() as connection:
            connection.connect()
            # A refusal may arrive before the whole body has been sent.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, self.headers | (headers or {}))
            yield connection.getresponse()

    def send(self, method, path, body=None, headers=None):
        with self.stream(method, path, body, headers) as response:
            return Reply(response.status, response.headers, response.read())

    def get(self, path):
        return self.send("GET", path)

    def render(self, request=None, **changes):
        """POSTs `request` with `changes` merged in."""
        body = json.dumps(merge(request or {}, changes))
        return self.send("POST", "/v1/render", body, {"Content-Type": "application/json"})

    def render_by_query(self, request, method="GET"):
        return self.send(method, f"/v1/render?{urlencode(dotted(request))}")

    def render_file(self, model, request=None, name="model", **changes):
        """The one-call upload."""
        form = multipart(dotted(merge(request or {}, changes)), {"mesh": (name, model)})
        return self.send("POST", "/v1/render", *form)

    def picture(self, request=None, **changes):
        return self.render(request, **changes).picture()

    def frames(self, request=None, **changes):
        """The pictures of a sequence."""
        return list(
            pictures.unzip(self.render(request, format="zip", **changes).ok().body).values()
        )

    def triangles(self, request=None, **changes):
        """What the effect emitted, as an array of shape (n, 3, 3)."""
        return formats.read_stl(self.render(request, format="stl", **changes).ok().body)

    def put(self, name, model):
        return self.send("PUT", f"/v1/meshes/{name}", model)

    def describe(self, model):
        """Stores a model's bytes under their hash, and gives the description."""
        reply = self.send("POST", "/v1/meshes", model)
        assert reply.status in (200, 201)
        return reply.json()

    def store(self, model):
        """Stores a model's bytes under their hash, and gives the name."""
        return self.describe(model)["name"]
