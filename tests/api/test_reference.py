"""The generated pages."""

import re
import runpy

from support.daemon import ROOT, run

FOLDER = ROOT / "docs/reference"


def test_the_references_are_current(api, tmp_path):
    pages = runpy.run_path(FOLDER / "generate.py")["pages"](api, tmp_path)
    assert {page.name: page.read_text() for page in FOLDER.glob("*.md")} == pages, "run ./dev docs"


def test_every_setting_of_the_help_is_in_the_reference(tmp_path):
    flags = re.findall(r"^  (--[\w-]+)", run(tmp_path, "serve", "--help").stdout, re.MULTILINE)
    listed = re.findall(r"^\| `(--[\w-]+)`", (FOLDER / "settings.md").read_text(), re.MULTILINE)
    assert "--listen" in flags and listed == flags
