"""What the black-box tests stand on: a daemon, a client, generated models and picture helpers."""

import pytest

pytest.register_assert_rewrite(
    "support.client",
    "support.daemon",
    "support.formats",
    "support.pictures",
    "support.poses",
    "support.specimen",
    "support.textured",
)
