"""The programs that facetd is measured against, on one virtual X display."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path


@contextlib.contextmanager
def display():
    """Gives an environment whose DISPLAY is a fresh Xvfb."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield os.environ | {"DISPLAY": f":{int(server.stdout.readline())}"}
        finally:
            server.terminate()


def f3d_ms(env, model, yaw):
    """One process an image, as web backends use it. Gives its time and its peak memory in MB."""
    picture = model.with_suffix(".png")
    picture.unlink(missing_ok=True)
    command = ["f3d", model, "--dry-run", "--resolution=512,512", f"--output={picture}"]
    start = time.perf_counter()
    child = subprocess.Popen(
        [*command, f"--camera-azimuth-angle={yaw}"], env=env, stdout=subprocess.DEVNULL
    )
    usage = os.wait4(child.pid, 0)[2]
    elapsed = time.perf_counter() - start
    child.returncode = 0
    assert picture.stat().st_size > 2000
    return elapsed * 1e3, usage.ru_maxrss / 1024


def vtk_ms(env, model, count):
    """The times of `count` frames of a model that VTK keeps resident."""
    command = [sys.executable, __file__, model, str(count)]
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)


def run_vtk(model, count):
    import vtk

    reader = vtk.vtkOBJReader() if Path(model).suffix == ".obj" else vtk.vtkSTLReader()
    reader.SetFileName(model)
    normals = vtk.vtkPolyDataNormals()
    normals.SetInputConnection(reader.GetOutputPort())
    mapper = vtk.vtkPolyDataMapper()
    mapper.SetInputConnection(normals.GetOutputPort())
    actor = vtk.vtkActor()
    actor.SetMapper(mapper)
    renderer = vtk.vtkRenderer()
    renderer.AddActor(actor)
    renderer.ResetCamera()
    renderer.GetActiveCamera().Elevation(-60)
    window = vtk.vtkRenderWindow()
    window.SetOffScreenRendering(1)
    window.SetMultiSamples(4)
    window.SetSize(512, 512)
    window.AddRenderer(renderer)
    grabber = vtk.vtkWindowToImageFilter()
    grabber.SetInput(window)
    grabber.ReadFrontBufferOff()
    writer = vtk.vtkPNGWriter()
    writer.WriteToMemoryOn()
    writer.SetInputConnection(grabber.GetOutputPort())

    times = []
    for _ in range(count + 2):
        start = time.perf_counter()
        actor.RotateZ(7)
        # The grabber draws the window, so a frame is drawn once.
        grabber.Modified()
        writer.Write()
        times.append((time.perf_counter() - start) * 1e3)
        assert writer.GetResult().GetNumberOfTuples() > 2000
    print(json.dumps(times[2:]))


if __name__ == "__main__":
    run_vtk(sys.argv[1], int(sys.argv[2]))
