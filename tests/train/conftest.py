import importlib.util

import pytest


def pytest_pycollect_makemodule():
    if not importlib.util.find_spec("librosa"):
        pytest.skip("needs the train extra")
