"""Writes the C table behind embedded.h: embed.py ROOT OUTPUT FILE..."""

import sys
from pathlib import Path


def row(root: Path, file: Path) -> str:
    data = file.read_bytes()
    text = "".join(f"\\{byte:03o}" for byte in data)
    return f'    {{"{file.resolve().relative_to(root.resolve())}", "{text}", {len(data)}}},\n'


def main(root: str, output: str, *files: str) -> None:
    rows = "".join(row(Path(root), Path(file)) for file in files)
    table = f"const struct embedded_file embedded_files[] = {{\n{rows}    {{0}},\n}};\n"
    Path(output).write_text(f'#include "base/embedded.h"\n\n{table}')


if __name__ == "__main__":
    main(*sys.argv[1:])
