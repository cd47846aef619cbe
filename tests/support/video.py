"""Reads MP4 files with FFmpeg, which must have no complaint about them."""

import json
import struct
import subprocess
import tempfile

import numpy as np

from support.client import PATIENCE_S


def run(program, data, *options):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        command = [program, "-v", "warning", "-err_detect", "explode", "-i", file.name, *options]
        result = subprocess.run(command, capture_output=True, timeout=PATIENCE_S, check=True)
    assert result.stderr == b""
    return result.stdout


def probe(data):
    """The file's `streams`, `packets` and `format`, as ffprobe reports them."""
    options = ["-of", "json", "-count_frames", "-show_streams", "-show_packets", "-show_format"]
    return json.loads(run("ffprobe", data, *options))


def planes(data, width, height):
    """The decoded Y, Cb and Cr, each as an array (frames, rows, columns)."""
    raw = run("ffmpeg", data, "-fps_mode", "passthrough", "-f", "rawvideo", "-")
    frames = np.frombuffer(raw, np.uint8).reshape(-1, width * height * 3 // 2).astype(float)
    chroma = frames[:, width * height :].reshape(-1, 2, height // 2, width // 2)
    return frames[:, : width * height].reshape(-1, height, width), chroma[:, 0], chroma[:, 1]


def frames(data, width, height):
    """The RGB that FFmpeg makes of the file by its tags, as (frames, height, width, 3)."""
    exact = "scale=flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
    raw = run("ffmpeg", data, "-fps_mode", "passthrough", "-vf", exact, "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(float)


def top_level_boxes(data):
    """Their types in order. Their sizes must add up to the file's."""
    types, at = [], 0
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        assert 8 <= size <= len(data) - at
        types.append(kind.decode())
        at += size
    return types


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a - b) ** 2), 1e-9))
