"""Every mechanism has a case that suffers without it, so none can be lost unnoticed."""

import numpy as np
import pytest
from tools.filter_figures import hazards
from tools.filter_figures.trial import restored

from overrange import reference, scenarios
from overrange.experiments.ablation import CASES, MOST_RESTORED, VARIANTS, figures, trial
from overrange.experiments.compiled import compiled
from overrange.reference import Mechanisms

# mechanism: the case, the figure, and how many trials it takes to see past chance
ACCURACY = {
    "e_step": ("severe", "weights", 1),
    "fast_scale": ("short flip", "weights", 2),
    "skew_alpha": ("skewed noise", "weights", 2),
    "tail_beta": ("frequent outliers", "weights", 8),
    "expected_error": ("syllables", "estimate", 24),
    "whitening": ("coloured", "weights", 1),
    "ridge": ("narrow band", "weights", 1),
    "centring": ("offset", "weights", 2),
    "restarts": ("stuck x", "weights", 8),
    "stale_errors": ("fault", "estimate", 40),
    "gain_regression": ("severe", "weights", 1),
    "offset_regression": ("small offset step", "weights", 4),
    "offset_boost": ("offset step", "estimate", 8),
    "drift_detector": ("short flip", "weights", 2),
    "change_detector": ("short flip", "weights", 2),
    "new_system": ("short flip", "weights", 8),
    "onsets": ("pulses", "estimate", 8),
    "watchdog": ("stuck x", "estimate", 12),
}
SLIGHT = {  # these earn about 1 dB at best
    "young_model": ("8 taps", "weights", 500),
    "credit": ("mains", "weights", 60),
}
SAFETY = {"probe": "held", "margin": "mains"}
RARE = {  # the hazard, the taps, and the most that may be restored
    "own_probe": (hazards.two_level, 8, MOST_RESTORED),
}
IN_THE_CORE = {"unproven"}  # a draw in filter/test_safety.py fails without it


def with_and_without(mechanism, case, figure, trials):
    runs = [trial(CASES[case], [{}, VARIANTS[mechanism]], seed) for seed in range(trials)]
    return np.array([[getattr(each, figure) for each in run] for run in runs]).T


def test_every_mechanism_is_tested():
    used = {name for name, on in Mechanisms()._asdict().items() if on}
    assert {*ACCURACY, *SLIGHT, *SAFETY, *RARE, *IN_THE_CORE, "noise_mean", "subbands"} == used


def test_with_every_switch_at_its_default_it_is_the_reference():
    case = scenarios.clipping("offset", taps=32, samples=4000, noise="impulses", flip_at=2000)
    plain, switched = (
        reference.VssNsaf(32, case.rails, mechanisms=mechanisms).process(case.x, case.d)
        for mechanisms in (None, Mechanisms())
    )
    np.testing.assert_array_equal(switched, plain)


@pytest.mark.slow
@pytest.mark.parametrize("mechanism", ACCURACY)
def test_it_earns_1_db(mechanism):
    on, off = with_and_without(mechanism, *ACCURACY[mechanism])
    assert off.mean() > on.mean() + 1


@pytest.mark.slow
@pytest.mark.parametrize("mechanism", SLIGHT)
def test_it_earns_more_than_chance(mechanism):
    on, off = with_and_without(mechanism, *SLIGHT[mechanism])
    assert np.mean(off - on) > 2 * np.std(off - on) / len(on) ** 0.5


@pytest.mark.slow
@pytest.mark.parametrize("mechanism", SAFETY)
def test_it_keeps_wrong_values_from_being_restored(mechanism):
    on, off = with_and_without(mechanism, SAFETY[mechanism], "restored", 8)
    assert on.max() <= MOST_RESTORED < off.max()


@pytest.mark.slow
@pytest.mark.parametrize("mechanism", RARE)
def test_it_keeps_rare_wrong_values_from_being_restored(mechanism):
    hazard, taps, most = RARE[mechanism]
    cases = [hazard(np.random.default_rng(seed), taps) for seed in range(1500)]

    def kind(*arguments, **settings):
        return compiled(reference.VssNsaf(*arguments, **settings))

    on, off = (
        restored(kind, cases, mechanisms=Mechanisms(**{mechanism: on})).largest
        for on in (True, False)
    )
    assert on.max() <= most < off.max()


def test_subbands_speed_the_start_on_coloured_input_by_more_than_chance():
    def height(case, on):
        return figures(reference.VssNsaf(32, mechanisms=Mechanisms(subbands=on)), case).weights

    cases = [scenarios.clipping("unclipped", k, pole=0.95, taps=32, samples=400) for k in range(60)]
    gains = [height(case, False) - height(case, True) for case in cases]
    assert np.mean(gains) > 2 * np.std(gains) / len(gains) ** 0.5


def test_the_noises_mean_keeps_the_estimate_unbiased_under_skew():
    case = scenarios.robustness("right-skewed")
    on, off = (
        reference.Ipaf(32, mechanisms=Mechanisms(noise_mean=on)).process(case.x, case.d).error
        for on in (True, False)
    )
    assert abs(on[6000:].mean()) < 0.1 * on[6000:].std() < abs(off[6000:].mean())
