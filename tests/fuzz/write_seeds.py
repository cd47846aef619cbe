"""Usage: write_seeds.py TARGET FOLDER, with tests/ on PYTHONPATH."""

import importlib
import sys
from pathlib import Path

target, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(importlib.import_module(f"seeds.{target}").seeds()):
    (folder / f"seed-{number}").write_bytes(seed)
