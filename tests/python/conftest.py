import gc

import pytest

import wirecol


@pytest.fixture(autouse=True)
def nothing_leaks():
    gc.collect()
    before = wirecol.allocated_bytes()
    yield
    gc.collect()
    assert wirecol.allocated_bytes() <= before
