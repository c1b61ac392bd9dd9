import os

import pytest


def need(present, reason):
    """Skip for want of a browser, an oracle or data. In CI, where all are installed, fail."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
