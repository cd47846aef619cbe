"""An MP4 in Chromium's <video>, beside the PNG of the same request."""

import base64

import numpy as np
import pytest
from support import pictures

COLORS = ["#e0402a", "#20c040", "#0000ff", "#ffdc28", "#14161c", "#404040", "#808080", "#00000000"]

# Plays the video to its end, then shows it and the picture side by side.
PLAY = """
const [video, picture] = [document.createElement("video"), new Image()];
[video.src, picture.src] = arguments;
video.muted = true;
document.body.replaceChildren(video, picture);
return new Promise((resolve, reject) => {
  video.onerror = () => reject(new Error(video.error.message));
  video.onended = () => resolve([video.videoWidth, video.videoHeight, video.duration]);
  video.play();
});
"""

SEEK = """
const [video, time] = [document.querySelector("video"), arguments[0]];
return new Promise((resolve) => {
  video.requestVideoFrameCallback(() => requestAnimationFrame(resolve));
  video.currentTime = time;
});
"""


def data_url(reply):
    encoded = base64.b64encode(reply.ok().body).decode()
    return f"data:{reply.headers['Content-Type']};base64,{encoded}"


def screenshot(chromium, tag):
    return pictures.decode(chromium.find_element("tag name", tag).screenshot_as_png)[..., :3]


def test_it_plays_and_seeks_in_the_colours_of_the_png(chromium, api):
    """Each frame has another background, and its cell of a sheet is what it should look like."""
    count, fps = len(COLORS), 20
    request = {"mesh": "demo:sphere", "width": 96, "height": 64, "material": {"color": "#d08020"}}
    request["sequence"] = {"frames": count, "fps": fps, "columns": count}
    request["sequence"]["animate"] = {"background": COLORS}
    urls = [data_url(api.render(request, format=kind)) for kind in ("mp4", "sheet")]
    chromium.get("about:blank")
    assert chromium.execute_script(PLAY, *urls) == [96, 64, pytest.approx(count / fps)]

    cells = np.split(screenshot(chromium, "img"), count, axis=1)
    for frame, cell in enumerate(cells):
        chromium.execute_script(SEEK, (frame + 0.5) / fps)
        error = np.abs(screenshot(chromium, "video") - cell)
        assert error[:8, :8].max() <= 3, COLORS[frame]
        assert error[24:40, 40:56].mean() < 2.5, COLORS[frame]
