"""The layout of a data folder, written from docs/store.md."""

import hashlib
import json
import time


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def hash_of(files):
    """`files` maps names to bytes, the model first."""
    if len(files) == 1:
        return sha256(*files.values())
    return sha256("".join(f"{sha256(data)} {name}\0" for name, data in files.items()).encode())


def record_path(folder, name):
    return folder / "names" / f"{name}+{sha256(name.encode())[:16]}"


def content_path(folder, digest):
    return folder / "content" / digest / "files"


def write(folder, description, files):
    """Adds a mesh, leaving out all that the daemon can work out for itself."""
    content = content_path(folder, description["hash"])
    record = record_path(folder, description["name"])
    for path in (content, record):
        path.parent.mkdir(parents=True, exist_ok=True)
    (folder / "format").write_text("1\n")
    content.write_bytes(b"".join(f"{len(d)} {name}\0".encode() + d for name, d in files.items()))
    record.write_text(json.dumps(description))


def contents(folder):
    return {path.name for path in (folder / "content").iterdir()}


def eventually(condition, patience_s=60):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
