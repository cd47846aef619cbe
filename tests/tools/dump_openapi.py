"""Prints the daemon's OpenAPI document, for ./dev lint to validate."""

import tempfile
from pathlib import Path

from support.daemon import Daemon

with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "--workers", "1") as daemon:
    print(daemon.client.get("/openapi.json").ok().body.decode())
