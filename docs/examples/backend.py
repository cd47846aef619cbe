"""Takes a model, stores it in facetd, and answers with a signed URL for an <img>.

docs/thumbnails.md says how to run it. Your own login belongs in front of it.
"""

import hmac
import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

FACETD = os.environ.get("FACETD_URL", "http://127.0.0.1:8080")
PUBLIC = os.environ.get("FACETD_PUBLIC_URL", FACETD)  # Where browsers reach facetd.
TOKEN = os.environ["FACETD_TOKEN"]
KEY = os.environ["FACETD_SIGNING_KEY"].encode()
MAX_BYTES = 64 << 20


def store(model):
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/octet-stream"}
    with urlopen(Request(f"{FACETD}/v1/meshes", model, headers), timeout=60) as reply:
        return json.load(reply)


def thumbnail_url(mesh):
    fields = {"mesh": mesh["name"], "version": mesh["hash"], "width": 256, "format": "webp"}
    target = f"/v1/render?{urlencode(fields)}"
    return f"{PUBLIC}{target}&sig={hmac.new(KEY, target.encode(), 'sha256').hexdigest()}"


def upload(model):
    try:
        mesh = store(model)
    except OSError as error:
        # These are about the file, and worded for its owner. The rest are ours to fix.
        if isinstance(error, HTTPError) and error.code in (413, 422):
            return error.code, {"error": json.load(error)["detail"]}
        print(f"facetd: {error}", flush=True)
        return 502, {"error": "the model could not be stored; try again later"}
    return 201, {"name": mesh["name"], "url": thumbnail_url(mesh), "warnings": mesh["warnings"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        size = self.headers.get("Content-Length", "")
        if size.isdecimal() and int(size) <= MAX_BYTES:
            status, answer = upload(self.rfile.read(int(size)))
        else:
            status, answer = 413, {"error": f"send a Content-Length of at most {MAX_BYTES}"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Handler)
    print(f"POST a model to http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
