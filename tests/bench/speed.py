"""facetd against its peers, in one run. Prints Markdown: speed.py [SECTION | GROUP]...

With no arguments it runs every section of GROUPS. Three variables matter:

    TEST_MODELS     the folder of real models; without it their tables are left out
    BENCH_SCALE     multiplies every count of repeats
    BENCH_PICTURES  a folder in which to keep the peers' pictures, beside facetd's
"""

import sys
import tempfile
import time
from pathlib import Path

import peers
from features import Features
from headline import Headline
from load import Load

GROUPS = {
    "headline": ["stored", "upload", "command", "effects", "shadow", "restart", "large", "shapes"],
    "features": ["inputs", "outputs", "all_effects", "sizes", "cold"],
    "load": ["service", "batch", "footprint", "poses", "instances"],
}


def main(words):
    group_of = {section: group for group, sections in GROUPS.items() for section in sections}
    sections = [section for word in words or GROUPS for section in GROUPS.get(word, [word])]
    if unknown := [section for section in sections if section not in group_of]:
        choices = "".join(f"\n  {group}: {' '.join(names)}" for group, names in GROUPS.items())
        sys.exit(f"there is no section {unknown[0]}; the groups and their sections are:{choices}")
    with tempfile.TemporaryDirectory() as name, peers.display() as display:
        folder = Path(name)
        groups = {
            "headline": Headline(folder, display),
            "features": Features(folder),
            "load": Load(folder),
        }
        for section in sections:
            start = time.perf_counter()
            getattr(groups[group_of[section]], section)()
            print(f"({section} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
