"""The float reference: against the C core, against its equations, and as users call it."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter

import overrange
from overrange import Flag, InputError, reference, scenarios
from overrange.experiments import ablation
from overrange.reference import normal
from overrange.reference.filter import predictor, score
from overrange.reference.filter.whitening import Whitening


def final_nmsd(make, cases):
    return scenarios.decibels(
        np.mean([scenarios.learning_curve(make(case), case, len(case.x))[-1] for case in cases])
    )


@pytest.mark.parametrize("name", ["symmetric", "asymmetric", "offset"])
def test_the_core_is_within_1_db_of_the_reference(name):
    cases = [scenarios.clipping(name, seed) for seed in range(3)]
    core = final_nmsd(lambda case: overrange.VssNsaf(128, case.rails), cases)
    floats = final_nmsd(lambda case: reference.VssNsaf(128, case.rails), cases)
    assert floats < -45
    assert abs(core - floats) < 1


@pytest.mark.parametrize("noise", ["impulses", "right-skewed"])
def test_ipaf_is_within_1_db_of_the_reference(noise):
    cases = [scenarios.robustness(noise, seed) for seed in range(24)]
    core = final_nmsd(lambda case: overrange.Ipaf(32, case.rails), cases)
    floats = final_nmsd(lambda case: reference.Ipaf(32, case.rails), cases)
    assert floats < -51
    assert abs(core - floats) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["flip", "new system", "drift", "input step", "louder noise", "stuck x", "stuck d"]
)
def test_the_core_and_the_reference_recover_alike(name):
    cases = [ablation.CASES[name](seed) for seed in range(8)]
    core = final_nmsd(lambda case: overrange.VssNsaf(128, case.rails), cases)
    floats = final_nmsd(lambda case: reference.VssNsaf(128, case.rails), cases)
    assert floats < -28
    assert abs(core - floats) < 1


@pytest.mark.parametrize("name", ["flip", "mains", "fault", "long system"])
def test_the_core_and_the_reference_end_by_restoring_the_same_samples(name):
    """After the flip, restoring begins again at a random time in the record's last half."""
    same = []
    for case in map(ablation.CASES[name], range(15)):
        core, floats = (
            kind(len(case.weights), case.rails).process(case.x, case.d).flags
            for kind in (overrange.VssNsaf, reference.VssNsaf)
        )
        late = (core & Flag.MEASURED == 0) & (np.arange(len(core)) > 7 / 8 * len(core))
        same.append(((core ^ floats) & Flag.RESTORED == 0)[late].mean())
    assert np.median(same) > 0.95


def test_burgs_rule_on_an_exact_covariance_gives_its_inverse():
    """An autoregressive process of order 2 needs no more than that for any number of taps."""
    taps, process = 12, [1, -1.2, 0.7]
    response = lfilter([1], process, np.eye(1, 500)[0])
    covariance = toeplitz(np.correlate(response, response, "full")[499 : 499 + taps])
    filters, powers = predictor.fit(covariance, 6)
    assert predictor.best_order(powers, 1000) == 2
    np.testing.assert_allclose(filters[2, :3], process)
    whitening = Whitening(taps)
    mean_power = whitening.factor(filters, powers[:3])
    inverse = [whitening.colour(whitening.whiten(row)) for row in np.eye(taps)]
    np.testing.assert_allclose(inverse, np.linalg.inv(covariance), atol=1e-9)
    assert mean_power**taps == pytest.approx(np.linalg.det(covariance))


@pytest.mark.parametrize("rails", [(-1, 1), (-3, 0.5), (0.5, 2), (-2, -1)])
def test_the_e_step_is_unbiased(rails):
    """The paper's section 5: with the true prediction 0, the restored values average to 0."""
    low, high = rails
    noise = np.random.default_rng(0).standard_normal(400_000)
    restored = np.where(noise >= high, normal.tail(float(high))[0], noise)
    restored = np.where(noise <= low, -normal.tail(float(-low))[0], restored)
    assert abs(restored.mean()) < 0.005
    if low != -high:
        assert abs(np.clip(noise, low, high).mean()) > 0.15


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0.02), (0.5, 0.3), (-0.4, 0.1)])
def test_the_score_is_the_gradient_of_the_papers_cost(alpha, beta):
    def cost(e):
        return 1 - 1 / (1 + beta * e**2 * np.exp(alpha * e))

    h = 1e-5
    for t in np.linspace(-3.5, 3.5, 15):
        value, slope = score.point(t, alpha, beta)
        assert 2 * beta * value == pytest.approx((cost(t + h) - cost(t - h)) / (2 * h), abs=1e-7)
        rise = score.point(t + h, alpha, beta)[0] - score.point(t - h, alpha, beta)[0]
        assert slope == pytest.approx(rise / (2 * h), abs=1e-6)


def test_the_score_never_pushes_the_weights_away():
    assert all(t * score.point(t, 0.5, 0.3)[0] >= 0 for t in np.linspace(-2000, 2000, 4001))


FILTERS = [reference.VssNsaf, reference.Ipaf, reference.UtNsaf, reference.Nlms]
SHORT = scenarios.clipping("asymmetric", taps=16, samples=1500)


@pytest.mark.parametrize("kind", FILTERS)
def test_splitting_a_stream_changes_nothing(kind):
    whole, split = kind(16, SHORT.rails), kind(16, SHORT.rails)
    expected = whole.process(SHORT.x, SHORT.d)
    parts = [split.process(SHORT.x[n : n + 37], SHORT.d[n : n + 37]) for n in range(0, 1500, 37)]
    np.testing.assert_array_equal(np.concatenate(parts, axis=1), expected)


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize("unit", [2.0**-30, 2.0**20])
def test_the_unit_does_not_matter(kind, unit):
    counts, scaled = kind(16, SHORT.rails), kind(16, np.multiply(SHORT.rails, unit))
    counts.process(SHORT.x, SHORT.d)
    scaled.process(SHORT.x * unit, SHORT.d * unit)
    np.testing.assert_allclose(scaled.weights, counts.weights, atol=1e-9)


@pytest.mark.parametrize("kind", FILTERS)
def test_it_learns_after_silence(kind):
    case = scenarios.clipping("unclipped", taps=16, samples=3000)
    adaptive = kind(16)
    adaptive.process(np.zeros(1000), np.zeros(1000))
    assert not adaptive.weights.any()
    assert scenarios.decibels(scenarios.learning_curve(adaptive, case)[-1]) < -28


@pytest.mark.parametrize("bands", [1, 2, 4, 8])
def test_weights_and_offset_model_d_and_clipped_samples_are_restored(bands):
    case = scenarios.clipping("offset", taps=16, samples=4000)
    adaptive = reference.VssNsaf(16, case.rails, bands=bands)
    out = adaptive.process(case.x, case.d)
    model = lfilter(adaptive.weights, 1, case.x) + adaptive.offset
    for estimate in (model, out.restored):
        assert np.std((estimate - case.unclipped)[2000:]) < 1.2 * case.noise_level
    assert abs(np.mean((model - case.unclipped)[2000:])) < 0.2 * case.noise_level
    measured = (case.d > case.rails[0]) & (case.d < case.rails[1])
    np.testing.assert_array_equal(out.flags & Flag.MEASURED != 0, measured)
    np.testing.assert_array_equal(out.restored[measured], case.d[measured])
    assert adaptive.diagnostics.mode == "steady"
    assert adaptive.diagnostics.noise == pytest.approx(case.noise_level, rel=0.3)
    assert adaptive.diagnostics.clipped == pytest.approx(1 - measured.mean(), abs=0.05)


@pytest.mark.parametrize(
    "settings", [{"step": 0.1}, {"leakage": 1e-4}, {"alpha": 0.5, "beta": 0.3}]
)
def test_settings_mean_what_they_mean_to_the_core(settings):
    cases = [scenarios.robustness("gaussian", seed, samples=4000) for seed in range(6)]
    core, floats = (
        np.mean([scenarios.learning_curve(kind(32, **settings), case)[20:] for case in cases])
        for kind in (overrange.Ipaf, reference.Ipaf)
    )
    assert abs(scenarios.decibels(core / floats)) < 1


@pytest.mark.parametrize("kind", [overrange.VssNsaf, reference.VssNsaf])
def test_an_offset_that_is_not_learnt_stays_in_the_error(kind):
    case = scenarios.robustness("gaussian", samples=4000)
    adaptive = kind(32, offset=40, learn_offset=False)
    out = adaptive.process(case.x, case.d + 100)
    assert adaptive.offset == 40
    assert out.error[2000:].mean() == pytest.approx(60, abs=5)


@pytest.mark.parametrize("kind", [reference.VssNsaf, reference.Ipaf])
@pytest.mark.parametrize("step", [None, 1])
def test_constant_and_silent_stretches_leave_it_finite(kind, step):
    levels = np.repeat([[0, 5, 0, 9000, 9000, 0, -32768], [7, 0, 0, 500, 20_000, 0, 0]], 3000, 1)
    adaptive = kind(16, SHORT.rails, step=step)
    assert np.isfinite(adaptive.process(*levels)).all()
    assert np.isfinite(adaptive.process(SHORT.x, SHORT.d)).all()


def test_given_weights_are_used_from_the_first_sample():
    adaptive = reference.VssNsaf(16, SHORT.rails, weights=SHORT.weights)
    out = adaptive.process(SHORT.x[:50], SHORT.d[:50])
    assert np.std(out.estimate - SHORT.unclipped[:50]) < 1.5 * SHORT.noise_level


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: reference.VssNsaf(3), "taps"),
        (lambda: reference.VssNsaf(bands=3), "bands"),
        (lambda: reference.Ipaf(bands=4), "bands"),
        (lambda: reference.Ipaf(rails=(2, 1)), "rails"),
        (lambda: reference.Ipaf(step=0), "step"),
        (lambda: reference.Ipaf(step=1.5), "step"),
        (lambda: reference.Ipaf(learn_offset="no"), "learn_offset"),
        (lambda: reference.Ipaf(8, weights=[1, 2]), "weights"),
        (lambda: reference.Nlms(step=3), "step"),
        (lambda: reference.UtNsaf(control=reference.PaperControl(noise=0)), "noise"),
        (lambda: reference.Mgacc(8, step=0.1, left=0), "left"),
        (lambda: reference.steady_state_error(0.1, [1, 1]), "noise"),
        (lambda: reference.Ipaf().process([1, np.nan], [1, 2]), r"x\[1\] is NaN"),
        (lambda: reference.Ipaf().process([1], [1, 2]), "same length"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(InputError, match=named):
        call()
