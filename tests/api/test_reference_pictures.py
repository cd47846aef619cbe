"""Real models in a real environment, beside the pictures that <model-viewer> made of them.

They are in field/ of the folder that TEST_MODELS names; without it there are no tests.
field/reference/index.json gives each picture's request and the score to reach.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import daemon, pictures

FIELD = Path(os.environ.get("TEST_MODELS", "")).resolve() / "field"
__test__ = bool(os.environ.get("TEST_MODELS"))

RGB_TO_YIQ = np.array(
    [
        [0.29889531, 0.58662247, 0.11448223],
        [0.59597799, -0.27417610, -0.32180189],
        [0.21147017, -0.52261711, 0.31114694],
    ]
)
YIQ_WEIGHTS = np.array([0.5053, 0.299, 0.1957])
LARGEST_ERROR = 35215


def cases():
    """Renderers disagree on some pictures of glass, so those have no score to reach."""
    index = json.loads((FIELD / "reference/index.json").read_text()) if __test__ else []
    return [pytest.param(e, id=e["picture"]) for e in index if e["at_most_db"] is not None]


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    flags = "--workers", "1", "--mesh-dir", FIELD, "--environments-dir", FIELD / "environments"
    with daemon.Daemon(tmp_path_factory.mktemp("daemon"), *flags) as running:
        yield running.client


def halved(values):
    return values.reshape(len(values) // 2, 2, -1, 2, values.shape[2]).mean(axis=(1, 3))


def score_db(a, b):
    """The colour difference at half size on white, where either has a model. Lower is closer."""
    covered = halved(a + b)[..., 3] > 0
    difference = halved(pictures.over(a, 255) - pictures.over(b, 255))[covered]
    errors = (difference @ RGB_TO_YIQ.T) ** 2 @ YIQ_WEIGHTS
    return 10 * np.log10(np.sqrt(np.mean(errors**2)) / LARGEST_ERROR)


@pytest.mark.parametrize("entry", cases())
def test_a_picture_reaches_its_score(field, entry):
    reference = pictures.decode((FIELD / "reference" / entry["picture"]).read_bytes())
    picture = field.picture(entry["request"], mesh=entry["model"], width=len(reference))
    assert score_db(picture, reference) <= entry["at_most_db"]
