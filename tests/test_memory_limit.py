"""The check that a request fits in memory."""

import os

import pytest

from skweak_pairs._utils import check_fits_in_memory


def test_the_error_names_the_need_the_limit_and_the_way_out(monkeypatch):
    sizes = {"SC_PHYS_PAGES": 2**20, "SC_PAGE_SIZE": 2**12}
    monkeypatch.setattr(os, "sysconf", sizes.get, raising=False)
    check_fits_in_memory(2**32, "This", "Ask for less.")
    with pytest.raises(ValueError, match="This .* 8.0 GiB.* 4.0 GiB.*less") as caught:
        check_fits_in_memory(2**33, "This", "Ask for less.")
    assert isinstance(caught.value, MemoryError)


def test_a_platform_that_does_not_tell_its_memory_still_has_a_limit(monkeypatch):
    monkeypatch.delattr(os, "sysconf", raising=False)
    check_fits_in_memory(2**36, "This", "Ask for less.")
    with pytest.raises(ValueError, match="assumed"):
        check_fits_in_memory(2**50, "This", "Ask for less.")
