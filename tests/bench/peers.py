"""The programs that facetd is measured against, on one virtual X display.

Each is given the camera that facetd chose, and its picture must cover what facetd's does.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
from PIL import Image
from support import pictures
from timing import run_ms

SIDE = 512
BACKGROUND = 0.2  # F3D's own.


@contextlib.contextmanager
def display():
    """Gives an environment whose DISPLAY is a fresh Xvfb."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield os.environ | {"DISPLAY": f":{int(server.stdout.readline())}"}
        finally:
            server.terminate()


def camera_of(header, model):
    """From a reply's Facetd-Camera, for a model that is seen with its format's up axis."""
    fields = dict(parse_qsl(header))
    eye, target = ([float(x) for x in fields[f"camera.{k}"].split(",")] for k in ("eye", "target"))
    up = [0, 0, 1] if model.suffix.lower() == ".stl" else [0, 1, 0]
    return {"eye": eye, "target": target, "up": up, "fov": float(fields.get("camera.fov", 30))}


def check_picture(path, ours):
    """`ours` is facetd's PNG with the same camera. BENCH_PICTURES names a folder to keep both."""
    if folder := os.environ.get("BENCH_PICTURES"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, path.name).write_bytes(path.read_bytes())
        Path(folder, path.name).with_suffix(".facetd.png").write_bytes(ours)
    theirs = np.asarray(Image.open(path).convert("RGB"))
    covered = (theirs != round(255 * BACKGROUND)).any(axis=2)
    overlap = pictures.overlap(covered, pictures.covered(pictures.decode(ours)))
    assert overlap > 0.7, f"{path.name} shares only {overlap:.0%} of its pixels with facetd's"


def f3d_ms(env, model, cameras, picture):
    """The time for each camera, with one process an image, as web backends use it."""
    times = []
    for camera in cameras:
        picture.unlink(missing_ok=True)
        command = ["f3d", model, "--dry-run", f"--resolution={SIDE},{SIDE}", f"--output={picture}"]
        for flag, key in (("position", "eye"), ("focal-point", "target"), ("view-up", "up")):
            command.append(f"--camera-{flag}={','.join(map(str, camera[key]))}")
        times.append(run_ms([*command, f"--camera-view-angle={camera['fov']}"], env=env)[0])
    return times


def vtk_ms(env, model, cameras, picture):
    """The time for each camera, of a model that VTK keeps resident."""
    command = [sys.executable, __file__, model, json.dumps(cameras), picture]
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)


def load_into_vtk(model, window, renderer):
    from vtkmodules import vtkFiltersCore, vtkIOGeometry, vtkIOImport, vtkRenderingCore

    suffix = Path(model).suffix.lower()
    if suffix == ".glb":
        importer = vtkIOImport.vtkGLTFImporter()
        importer.SetFileName(model)
        importer.SetRenderWindow(window)
        importer.Update()
        return
    reader = vtkIOGeometry.vtkOBJReader() if suffix == ".obj" else vtkIOGeometry.vtkSTLReader()
    reader.SetFileName(model)
    normals = vtkFiltersCore.vtkPolyDataNormals()
    normals.SetInputConnection(reader.GetOutputPort())
    mapper = vtkRenderingCore.vtkPolyDataMapper()
    mapper.SetInputConnection(normals.GetOutputPort())
    actor = vtkRenderingCore.vtkActor()
    actor.SetMapper(mapper)
    renderer.AddActor(actor)


def run_vtk(model, cameras, picture):
    from vtkmodules import vtkIOImage, vtkRenderingCore, vtkRenderingOpenGL2  # noqa: F401

    renderer = vtkRenderingCore.vtkRenderer()
    renderer.SetBackground([BACKGROUND] * 3)
    window = vtkRenderingCore.vtkRenderWindow()
    window.SetOffScreenRendering(1)
    window.SetMultiSamples(4)
    window.SetSize(SIDE, SIDE)
    window.AddRenderer(renderer)
    load_into_vtk(model, window, renderer)
    view = vtkRenderingCore.vtkCamera()
    renderer.SetActiveCamera(view)
    grabber = vtkRenderingCore.vtkWindowToImageFilter()
    grabber.SetInput(window)
    grabber.ReadFrontBufferOff()
    writer = vtkIOImage.vtkPNGWriter()
    writer.WriteToMemoryOn()
    writer.SetInputConnection(grabber.GetOutputPort())

    times = []
    for camera in [cameras[-1], cameras[0], *cameras]:
        view.SetPosition(camera["eye"])
        view.SetFocalPoint(camera["target"])
        view.SetViewUp(camera["up"])
        view.SetViewAngle(camera["fov"])
        renderer.ResetCameraClippingRange()
        start = time.perf_counter()
        # The grabber draws the window, so a frame is drawn once.
        grabber.Modified()
        writer.Write()
        times.append((time.perf_counter() - start) * 1e3)
    Path(picture).write_bytes(bytes(memoryview(writer.GetResult())))
    print(json.dumps(times[2:]))


if __name__ == "__main__":
    run_vtk(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3])
