"""The examples in the encoders' docstrings load real models, as some tests do."""

import pytest


def pytest_runtest_setup(item):
    if isinstance(item, pytest.DoctestItem) and ".encoders." in item.name:
        from pretrained import need_model

        need_model("text" if "Text" in item.name else "image")
