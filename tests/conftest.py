import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The optional folder of reference values and sample files, beside the checkout by default."""
    folder = Path(os.environ.get("PROBKERN_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("no folder of reference values: set PROBKERN_SHARED")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text())


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_interrupts():
    """A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would then hang."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
