"""The layout of a data folder, written from docs/store.md."""

import contextlib
import hashlib
import json
import shutil
import subprocess
import tarfile
import time

import pytest

from support.client import multipart
from support.daemon import ROOT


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


def read(folder, digest):
    """The files of an upload by name, the model first."""
    files, rest = {}, content_path(folder, digest).read_bytes()
    while rest:
        header, rest = rest.split(b"\0", 1)
        size, name = header.decode().split(" ", 1)
        files[name], rest = rest[: int(size)], rest[int(size) :]
    return files


def upload(api, name, files):
    """PUTs a lone file without a name as it is, and anything else as a form."""
    if "" in files:
        return api.put(name, files[""])
    parts = {f"side{k}" if k else "mesh": file for k, file in enumerate(files.items())}
    return api.send("PUT", f"/v1/meshes/{name}", *multipart(files=parts))


def of_model(description):
    """The members of a description that come from the model's bytes."""
    return {k: v for k, v in description.items() if k not in ("name", "filename", "created")}


def unpack_released(folder):
    """Fills `folder` with a data folder that version 0.1.0 wrote."""
    with tarfile.open(ROOT / "tests/api/store-0.1.0.tar.gz") as archive:
        archive.extraction_filter = lambda entry, _: entry
        archive.extractall(folder)
    return folder


def contents(folder):
    return {path.name for path in (folder / "content").iterdir()}


@contextlib.contextmanager
def small_disk(folder, megabytes):
    """Makes `folder`, as a file system of that size."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", folder]
    if not shutil.which("mount") or subprocess.run(mount, check=False).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def eventually(condition, patience_s=60):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
