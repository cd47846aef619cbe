"""Servers on loopback for --mesh-url: a real S3 server, and a web server that misbehaves."""

import base64
import contextlib
import hashlib
import hmac
import json
import os
import re
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from support.client import PATIENCE_S, Client
from support.daemon import ROOT

KEY_ID, SECRET, REGION = "HUSHKEYID", "hush/secret+key:1", "eu-west-1"
EMPTY_HASH = hashlib.sha256().hexdigest()
ROLE = "arn:aws:iam::role/reader"


def allow(**statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | statement]}


# SeaweedFS's settings for temporary credentials, of a role that can only read objects.
IAM = {
    "sts": {
        "tokenDuration": "1h",
        "maxSessionLength": "12h",
        "issuer": "tests",
        "signingKey": base64.b64encode(b"a signing key for the tests' sessions").decode(),
    },
    "policy": {"defaultEffect": "Deny"},
    "policies": [{"name": "read", "document": allow(Action=["s3:GetObject"], Resource=["*"])}],
    "roles": [
        {
            "roleName": "reader",
            "roleArn": ROLE,
            "attachedPolicies": ["read"],
            "trustPolicy": allow(Principal="*", Action=["sts:AssumeRole"]),
        }
    ],
}


def signature(method, target, headers, service="s3"):
    """AWS's Signature Version 4, of a request without a query. Every header given is signed."""
    names, now = sorted(headers), headers["x-amz-date"]
    lines = [f"{name}:{headers[name]}" for name in names]
    path = quote(unquote(target))
    request = [method, path, "", *lines, "", ";".join(names), headers["x-amz-content-sha256"]]
    scope = [now[:8], REGION, service, "aws4_request"]
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for text in [*scope, "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), digest])]:
        key = hmac.digest(key, text.encode(), "sha256")
    return (
        f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{'/'.join(scope)}, "
        f"SignedHeaders={';'.join(names)}, Signature={key.hex()}"
    )


def aws_variables(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_REGION": REGION,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
    }


class S3(Client):
    """A client that signs its requests."""

    def signed(self, method, path, body=b"", headers=None, service="s3"):
        headers = (headers or {}) | {
            "host": f"127.0.0.1:{self.port}",
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        }
        authorization = {"Authorization": signature(method, quote(path), headers, service)}
        return self.send(method, quote(path), body, headers | authorization)

    def start_session(self):
        """The AWS_ variables of temporary credentials."""
        form = urlencode(
            {
                "Action": "AssumeRole",
                "Version": "2011-06-15",
                "RoleArn": ROLE,
                "RoleSessionName": "test",
            }
        )
        headers = {"content-type": "application/x-www-form-urlencoded"}
        reply = self.signed("POST", "/", form.encode(), headers, "sts").ok().body.decode()
        members = {
            "AWS_ACCESS_KEY_ID": "AccessKeyId",
            "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
            "AWS_SESSION_TOKEN": "SessionToken",
        }
        return {name: re.search(f"<{tag}>(.*?)<", reply)[1] for name, tag in members.items()}

    def fill(self, prefix, files):
        for name, data in files.items():
            self.signed("PUT", f"/{prefix}/{name}", data).ok()


def free_ports(count):
    with contextlib.ExitStack() as held:
        listeners = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


@contextlib.contextmanager
def seaweedfs(folder, bucket):
    """Gives a client of a SeaweedFS that has this bucket, and serves only signed requests."""
    weed = shutil.which("weed", path=f"{os.environ['PATH']}:{ROOT}/build/weed/bin")
    assert weed, "SeaweedFS is missing; ./dev test tests/s3 installs it"
    credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    (folder / "iam.json").write_text(json.dumps(IAM))
    names = [
        f"{s}.port{kind}" for s in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names))))
    flags = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": ".",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 16,
        "volume.max": 32,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.iam.config": "iam.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    log_path = folder / "weed.log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            [
                weed,
                "-logtostderr",
                "server",
                *(f"-{name}={value}" for name, value in flags.items()),
            ],
            cwd=folder,
            # A new server would wait 15 seconds before it added a second volume.
            env={"HOME": str(folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"},
            stdout=log,
            stderr=log,
        )
    try:
        client, deadline = S3(ports["s3.port"]), time.monotonic() + PATIENCE_S
        for path in (f"/{bucket}", f"/{bucket}/ready"):
            while True:
                with contextlib.suppress(ConnectionError):
                    if client.signed("PUT", path, b"ready" * (path.count("/") - 1)).status == 200:
                        break
                assert process.poll() is None and time.monotonic() < deadline, log_path.read_text()
                time.sleep(0.1)
        yield client
    finally:
        process.kill()
        process.wait()
        for name, port in ports.items():
            Path(f"/tmp/seaweedfs-{name.replace('.port.', '-')}-{port}.sock").unlink(
                missing_ok=True
            )


class WebServer(ThreadingHTTPServer):
    """Serves `files` by path. A value is bytes, or a function that answers through the handler."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.files, self.requests = {}, []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def asked(self, path):
        """The headers of each request for the path."""
        return [headers for target, headers in self.requests if unquote(target) == path]

    def await_request(self, path):
        deadline = time.monotonic() + PATIENCE_S
        while not self.asked(path):
            assert time.monotonic() < deadline
            time.sleep(0.01)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        found = self.server.files.get(unquote(self.path))
        with contextlib.suppress(ConnectionError):
            if found is None:
                self.answer(404)
            elif callable(found):
                found(self)
            else:
                self.send_file(found)

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def send_file(self, data):
        tag = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        is_same = self.headers["If-None-Match"] == tag["ETag"]
        self.answer(304 if is_same else 200, b"" if is_same else data, tag)

    def log_message(self, *_):
        pass
