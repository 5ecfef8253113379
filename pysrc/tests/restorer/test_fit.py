"""The task that fits the restorer's constants."""

import shutil

import numpy as np
import pytest
from tools.restorer_fit import battery, corpus, harsh
from tools.restorer_fit.__main__ import GENERATIONS, SIGNALS, fit
from tools.restorer_fit.loss import Trial
from tools.restorer_fit.probe import RAIL, Probe, fitted_names
from tools.restorer_fit.variants import variants

from overrange import Restorer
from overrange.reference.restorer import constants
from tests.support.restoring import run

COMMITTED = {name: getattr(constants, name) for name in fitted_names()}


@pytest.fixture
def probe(tmp_path, missing):
    shutil.which("cc") or missing("cc")
    return Probe(tmp_path)


@pytest.mark.slow
def test_the_fit_scores_the_code_that_ships(probe):
    signal = corpus.signal(0)
    probe.set(list(COMMITTED.values()))
    found = Trial(probe, [signal], [0.5]).restored(look_ahead=True)
    d = np.rint(2 * RAIL * signal.values).clip(-RAIL, RAIL).astype(int)
    restored = run(Restorer(signal.cycle, 1, (-RAIL, RAIL), None, 24), d)[0]
    assert found.overshoot[0] == pytest.approx(np.abs(restored).max() / (2 * RAIL) - 1, abs=1e-9)


@pytest.mark.slow
def test_the_fit_gives_the_committed_constants(probe):
    assert fit(probe, SIGNALS, GENERATIONS) == COMMITTED


def unsafe(probe, signals):
    results = battery.battery(probe, signals)
    assert results.worst[2].max() < 0.15  # the low bound, over the truth
    assert results.near_ends.max() <= 0.1  # so a peak that is too high says so by its uncertainty
    return (results.breaches > 0).sum(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "count", "limits"),
    [
        (corpus.signal, battery.SIGNALS, [25, 10, 18, 57, 0]),
        (harsh.signal, battery.HARSH, [63, 53, 31, 50, 6]),
    ],
)
def test_unsafe_results_grow_no_more_common(probe, make, count, limits):
    """The goal is none. The limits only keep them from growing."""
    assert np.all(unsafe(probe, battery.generated(make, count)) <= limits)


@pytest.mark.slow
def test_nor_do_they_on_variants_of_real_records(probe, shared_data):
    signals = list(variants(shared_data, 0, battery.REPEATS))
    assert np.all(unsafe(probe, signals) <= [31, 21, 14, 69, 3])
