"""Each stage of the integer model against the same stage of the float reference.

The model runs on a record. Whenever it enters a stage, its state is turned into floats, and both
take that stage. The tolerances follow from the model's formats: its logarithms and powers of two
come from tables in steps of 1/64 octave, and a whitened direction has 10 bits.
"""

import copy
from dataclasses import replace

import numpy as np
import pytest
from tools.filter_figures import hazards

from overrange import Flag, model, reference, scenarios
from overrange.experiments import cases, inputs
from overrange.model.filter import gradient, noise, sample, schedule, step, subbands
from overrange.model.filter.fields import LOG_LIMIT
from overrange.model.filter.state import COLOURED_BITS, FitStage, Stage
from overrange.reference.filter import predictor, score
from overrange.reference.vectors import History

RECORDS = {
    "coloured": lambda: scenarios.clipping("coloured", taps=32, samples=2000, flip_at=1200),
    "offset": lambda: scenarios.clipping("offset", taps=128, samples=2000),
    "syllables": lambda: inputs.syllables(32, 0, count=2),
    "mains": lambda: cases.new_system(lambda seed: inputs.mains(32, seed, samples=2400), 0),
}


def linear(logarithm):
    return 2.0 ** (logarithm / 65536)


def fill_block(block, fixed):
    precision = linear(-2 * fixed.level)
    unit = 2.0 ** (gradient.gradient_unit(fixed) - 7)
    block.samples, block.stale, block.energy = fixed.samples, fixed.stale, fixed.energy
    block.sigma = linear(fixed.level)
    block.precision = precision * fixed.weight / 256
    block.weighted_energy = precision * fixed.weighted_energy
    block.slope = precision * fixed.slope / 512
    block.score_sum = precision * fixed.score_sum * unit
    block.squares = precision * fixed.squares * unit**2


def filters_of(fixed):
    """A lattice's prediction-error filters, and their errors' energies."""
    filters = np.eye(1, fixed.order + 1).repeat(fixed.order + 1, axis=0)
    for m in range(1, fixed.order + 1):
        change = fixed.reflections[m] / 32768 * predictor.mirrored(filters[m - 1], m)
        filters[m] = filters[m - 1] + change
    filters[-1] = np.ldexp(fixed.taps[: fixed.order + 1], -fixed.shift)
    depths = np.r_[0, fixed.depths[1 : fixed.order + 1]]
    return filters, linear(fixed.raw_power - 128 * depths)


def margin_of(m):
    return m.stream.margin / 128 if m.stream.margin < 2**31 - 1 else np.inf


def in_floats(m):
    """The reference in the model's state."""
    taps = m.config.taps
    f = reference.VssNsaf(taps, bands=m.config.bands).algorithm
    f.count, f.seen, f.centre = 1.0, m.stream.seen, m.stream.centre
    f.predictor.install(f, *filters_of(m.predictor), f.centre)
    f.predictor.samples = m.predictor.samples
    f.weights.values = np.ldexp(m.weights.values[:taps], -m.weights.exponent)
    f.weights.offset = m.weights.offset / 128
    fill_block(f.closed, m.closed)
    logarithms = {
        "noise": ("deviation", "leverage", "usual", "spread", "ceiling"),
        "step": ("uncertainty", "unproven", "information", "growth", "leverage"),
        "onset": ("lull", "rise", "doubt"),
        "drift": ("envelope",),
        "covariance": ("roughness",),
        "probe": ("hiding", "remaining", "error"),
    }
    for part, names in logarithms.items():
        for name in names:
            setattr(getattr(f, part), name, linear(getattr(getattr(m, part), name)))
    f.noise.sigma, f.noise.pivot = linear(m.noise.level), m.stream.pivot
    f.noise.voters, f.noise.recent = 4 - m.stream.abstentions, m.stream.recent / 128
    f.noise.votes, f.noise.trend = 2 * m.stream.votes - f.noise.voters, m.noise.trend / 4096
    f.noise.energy, f.noise.older_energy = m.noise.energy, m.noise.older_energy
    f.noise.fresh, f.noise.turn = m.stream.fresh, m.noise.turn
    f.probe.error = f.probe.error if m.probe.error < LOG_LIMIT else np.inf
    f.noise.margin, f.noise.recent_energy = margin_of(m), m.noise.recent_energy
    for age in range(3, -1, -1):
        f.sample.clipped.push(float(m.stream.clipped >> age & 1))
    f.step.gain, f.step.offset = m.step.gain / 2**30, m.step.offset / 128
    f.step.offset_run = m.step.offset_run
    f.probe.round, f.sample.rails = m.probe.round, float(m.config.rail_high - m.config.rail_low)
    f.drift.chance = m.drift.chance / 256
    f.subbands.shares = np.array(m.gradient.shares[: m.config.bands]) / 4096
    return f


class Run:
    """Runs the model, and keeps its state before and after each call of some of its functions."""

    def __init__(self, record, monkeypatch):
        self.record, self.monkeypatch, self.calls = record, monkeypatch, []

    def watch(self, owner, key, when=lambda m: True):
        table = owner if isinstance(owner, dict) else vars(owner)
        original = table[key]
        run = getattr(original, "run", original)

        def watched(m, *arguments):
            before = copy.deepcopy(m) if m.stream.started and when(m) else None
            result = run(m, *arguments)
            if before:
                self.calls.append((key, before, copy.deepcopy(m), *arguments))
            return result

        self.monkeypatch.setitem(
            table, key, watched if run is original else original._replace(run=watched)
        )

    def finish(self):
        record = self.record
        model.VssNsaf(len(record.weights), record.rails).process(record.x, record.d)
        assert len(self.calls) >= 5
        return self.calls


@pytest.fixture(params=RECORDS)
def run(request, monkeypatch):
    return Run(RECORDS[request.param](), monkeypatch)


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / (np.linalg.norm(expected) + 1e-300)


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0), (0, 0.02), (0.5, 0.3), (-0.75, 0.1)])
def test_score(alpha, beta):
    table = model.Ipaf(8, alpha=alpha, beta=beta)._state.score.table
    expected = [score.point(halves / 2, alpha, beta)[0] for halves in range(-15, 16)]
    np.testing.assert_allclose(np.divide(table[1:-1], 1024), expected, rtol=0.03, atol=0.002)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("z", [-7, -4, -1, 0, 0.5, 2, 6, 9])
def test_e_step(z, side):
    sigma, rail = 256, 9000  # the first
    prediction = side * round(rail - z * sigma)
    m = model.Ipaf(8)._state
    m.stream.margin = 0
    f = reference.Ipaf(8).algorithm
    f.noise.sigma = f.noise.deviation = sigma
    f.noise.margin = 0
    restored, flags = sample._restore(m, 128 * prediction, side * rail, side, 0)
    error, scored = f.sample.expect(f, z, side)
    reliable = f.sample.is_reliable(f, prediction + error, side * rail, z)
    assert bool(flags & Flag.RESTORED) == reliable == (z < 8)
    assert z > 8 or restored == pytest.approx(prediction + error, abs=1)
    assert m.scores[0] / 128 == pytest.approx(scored, abs=0.02 * sigma)
    assert m.stream.slope / 512 == pytest.approx(f.gradient.slope, abs=0.1)


def test_noise(run):
    run.watch(noise, "noise_track", lambda m: m.stream.clock % 28 == 0)
    for _, before, after in run.finish():
        f = in_floats(before)
        f.noise.track(f)
        noise.noise_assess(after)
        assert linear(after.noise.level) == pytest.approx(f.noise.sigma, rel=0.001)
        assert linear(after.noise.leverage) == pytest.approx(f.noise.leverage, rel=0.02)
        assert linear(after.onset.rise) == pytest.approx(f.onset.rise, rel=0.02)
        assert margin_of(after) == pytest.approx(f.noise.margin, rel=0.02)
        assert linear(after.noise.deviation) == pytest.approx(f.noise.deviation, rel=0.02)


@pytest.mark.parametrize("name", ["staircase", "bursts"])
def test_onset(name, monkeypatch):
    trial = hazards.HAZARDS[name](np.random.default_rng(1), 16)
    record = scenarios.Scenario(trial.x, trial.d, trial.rails, np.zeros(16), trial.clean, 5)
    run = Run(record, monkeypatch)
    run.watch(sample, "onset_blame_weights", lambda m: m.stream.seen < 3000)
    raised = 0
    for _, before, after, size, pair in run.finish():
        f = in_floats(before)
        f.onset.impulses, f.onset.suspicion = before.onset.impulses, before.onset.suspicion
        f.onset.blame_weights(f, size / 128, pair / 128, 2 * trial.rails[1])
        assert linear(after.step.uncertainty) == pytest.approx(f.step.uncertainty, 0.03)
        assert after.stream.recent / 128 == pytest.approx(f.noise.recent, abs=0.01)
        raised += after.step.uncertainty > before.step.uncertainty
    assert raised


def test_subbands(run):
    whole = scenarios.digitise(run.record.unclipped)  # clipped chunks are not normalised
    run.record = replace(run.record, d=whole, rails=(-32768, 32767))
    run.watch(subbands, "_weigh")
    run.watch(subbands, "_normalise")
    calls = run.finish()
    for (_, before, _, count), (_, later, after, _) in zip(calls[::2], calls[1::2], strict=False):
        f = in_floats(before)
        f.noise.leverage = linear(later.noise.leverage)
        f.sample.clipped = History(32)  # as when the chunk was taken
        for value in before.whitened[: -count - 1 : -1]:
            f.sample.whitened.push(value)
        errors = f.subbands.normalise(f, before.errors[:count].astype(float))
        np.testing.assert_allclose(after.errors[:count], errors, atol=1 + 0.02 * abs(errors).max())


def test_covariance_and_burgs_rule(run):
    """Only the first covariance, whose samples are known. Each order starts from the model's last,
    since on a tone one bit of an early reflection sends the later ones another way."""
    start = max(len(run.record.weights), 16)
    run.watch(schedule._FIT, FitStage.READY, lambda m: m.covariance.samples > m.stream.seen - 200)
    for _, m, _ in run.finish():
        f, fitted = in_floats(m), m.candidate
        f.covariance.clear(run.record.x[:start].mean(), False)
        for n, value in enumerate(run.record.x[: start + fitted.samples], 1):
            f.history.push(value)
            if n > start and (n - start) % 32 == 0:
                f.covariance.gather(f)
        assert fitted.centre == pytest.approx(f.covariance.mean, abs=2)
        matrix = f.covariance.about(fitted.centre) + linear(m.fit.ridge) * np.eye(f.covariance.lags)
        filters, powers = predictor.fit(matrix, m.fit.highest)
        for order, rounded in enumerate(fitted.reflections[1 : fitted.order + 1] / 32768, 1):
            forward, backward = filters[order - 1], predictor.mirrored(filters[order - 1], order)
            reflection, powers[order] = predictor.reflect(matrix, forward, backward)
            assert rounded == pytest.approx(reflection, abs=2**-12)
            filters[order] = forward + rounded * backward
        taps = np.zeros(len(matrix))
        taps[: fitted.order + 1] = np.ldexp(fitted.taps[: fitted.order + 1], -fitted.shift)
        exact = filters[fitted.order]
        assert predictor.form(taps - exact, matrix, taps - exact) < 0.001 * powers[fitted.order]
        assert linear(fitted.power) == pytest.approx(powers[fitted.order], rel=0.03)
        best = predictor.best_order(powers, fitted.samples, m.fit.order <= m.fit.highest)
        assert fitted.order == best or powers[best] == pytest.approx(powers[fitted.order], rel=0.1)


def updates(run):
    """The states as each update starts, chooses its step, has chosen it, and has coloured it."""
    for stage in (Stage.SHORTEN, Stage.MAKE_ROOM):
        run.watch(schedule._UPDATE, stage, lambda m: not m.update.probing)
    run.watch(step, "step_choose")
    calls = run.finish()
    for first, second, third in zip(calls[::3], calls[1::3], calls[2::3], strict=False):
        yield first[1], *second[1:], third[1]


def test_whitening(run):
    for start, _, chosen, coloured in updates(run):
        f = in_floats(start)
        direction = f.whitening.whiten(start.work[: f.taps] * linear(start.update.unit))
        actual = chosen.direction[: f.taps] * linear(chosen.update.unit - start.predictor.power / 2)
        assert distance(actual, direction) < 0.03
        scale = linear(chosen.step.scale + start.predictor.power / 2) * 2**COLOURED_BITS
        # What counts of an error in the weights is what it adds to the output.
        error = coloured.work[: f.taps] * linear(coloured.step.scale)
        error -= f.whitening.colour(scale * chosen.direction[: f.taps])
        whitened = np.linalg.solve(f.whitening.root.T, error)
        assert np.linalg.norm(whitened) <= 0.03 * scale * np.linalg.norm(chosen.direction)


def test_step(run):
    for start, before, after, _ in updates(run):
        f, root = in_floats(before), linear(before.predictor.power / 2)
        f.closed.gradient = start.work[: f.taps] * linear(start.update.unit)
        f.step.change = start.direction[: f.taps] * linear(before.step.whitened_scale) * root
        direction = before.direction[: f.taps] * linear(before.update.unit) / root
        whole = np.linalg.norm(direction) * max(f.step.uncertainty, linear(after.step.uncertainty))
        f.step.choose(f, direction)
        for name in ("uncertainty", "unproven", "information", "growth", "leverage", "lesson"):
            assert linear(getattr(after.step, name)) == pytest.approx(getattr(f.step, name), 0.03)
        # Stale errors are taken from the step, so its error is a share of the step without them.
        change = after.direction[: f.taps] * linear(after.step.whitened_scale) * root
        assert np.linalg.norm(change - f.step.change) <= 0.03 * whole
        assert after.step.offset / 128 == pytest.approx(f.step.offset, 0.1, 0.01 * f.noise.sigma)
        assert after.step.gain / 2**30 == pytest.approx(f.step.gain, 0.1, 0.001)


def test_drift(run):
    for stage in (Stage.TEST_DRIFT, Stage.MOVE_MOMENTUM):
        run.watch(schedule._UPDATE, stage)
    calls = run.finish()
    for (_, before, _), (_, _, after) in zip(calls[::2], calls[1::2], strict=False):
        f, fixed = in_floats(before), before.drift
        drift = f.drift
        drift.window = before.window[: f.taps] * linear(fixed.unit) / 64
        drift.momentum, drift.windows = before.momentum[: f.taps] / 1024, fixed.windows / 256
        drift.samples, drift.informative = fixed.samples, fixed.informative / 16
        drift.news, drift.growth = linear(fixed.leverage), linear(fixed.growth)
        drift.cosine, drift.mean_cosine = fixed.cosine / 4096, fixed.mean_cosine / 4096
        drift.lesson, drift.alarm = fixed.lesson / 65536, fixed.alarm / 4096
        drift.move(f)
        assert after.drift.mean_cosine / 4096 == pytest.approx(drift.mean_cosine, abs=0.01)
        assert after.drift.chance / 256 == pytest.approx(drift.chance, 0.03, 0.01)
        assert after.drift.alarm / 4096 == pytest.approx(drift.alarm, 0.1, 0.02)
        assert linear(after.step.uncertainty) == pytest.approx(f.step.uncertainty, 0.2)
        assert distance(after.momentum[: f.taps] / 1024, drift.momentum) < 0.03
