"""Property tests are seeded and quick. `pytest --hypothesis-profile=long` explores further."""

import gc
import signal
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

# A run in the background of a shell starts with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=150, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=3000, derandomize=False, **_COMMON)
settings.load_profile("quick")


@pytest.fixture(scope="module", autouse=True)
def small_heap():
    """Hide what earlier modules left from the collector: a pass over all of it takes seconds."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def counted_clock(monkeypatch):
    """Each look at the clock takes a millisecond, so a timeout comes alike on every machine."""
    monkeypatch.setattr("plp.watch.perf_counter", count(0.0, 0.001).__next__)
