"""Some tests, and the examples in the encoders' docstrings, load real models."""

import pytest


def pytest_runtest_setup(item):
    if "encoder" in item.nodeid:
        from pretrained import need_model, work_offline_if_need_be

        work_offline_if_need_be()
        if isinstance(item, pytest.DoctestItem) and ".encoders." in item.name:
            need_model("text" if "Text" in item.name else "image")
