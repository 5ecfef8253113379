"""No restored value is far above the true peak, and not because nothing is restored."""

import numpy as np
import pytest
from tools.filter_figures import hazards
from tools.filter_figures.trial import MOST_RESTORED, Trial, restored

from overrange import Flag, Ipaf, VssNsaf, scenarios
from overrange.experiments import ablation

pytestmark = pytest.mark.parametrize("kind", [VssNsaf, Ipaf])


def check(found, name):
    assert found.largest.max() <= MOST_RESTORED, f"trial {found.largest.argmax()}"
    # A level or a ramp that lasts hundreds of samples bears out too little to restore from.
    if name not in ("staircase", "square", "sawtooth"):
        assert found.share.mean() > (0.05 if name == "faint start" else 0.1)


@pytest.mark.parametrize("name", hazards.HAZARDS)
def test_with_defaults(kind, name):
    check(restored(kind, hazards.trials(name, 200)), name)


@pytest.mark.slow
@pytest.mark.parametrize("name", hazards.HAZARDS)
def test_with_defaults_on_many_seeds(kind, name):
    check(restored(kind, hazards.trials(name, 1000)), name)


@pytest.mark.parametrize(
    ("name", "seed", "taps"),
    [
        ("idle", 700_405, 8),  # the value clears the margin only by its own error
        ("idle", 713_689, 128),  # hum at the tone's frequency makes the errors alike
        ("idle", 905_595, 8),  # sigma dips while wrong weights fit the hum
        ("idle", 1_111_006, 16),  # a faint x unlearns the probe, and teaches the weights nothing
        ("faint start", 20_026, 16),
        ("faint start", 20_165, 8),
        ("resumed", 2_013_430, 8),  # the probe rests while x changes
        ("resumed", 2_011_735, 8),  # noise moves the weights after the probe has cleared them
        ("held", 4_015_481, 16),  # the weights have little part in the hidden direction
        ("staircase", 224, 16),  # a level's lessons are unproven
        ("square", 701_341, 16),  # one sample of each onset holds all of the probe's error
        ("square", 703_531, 16),
        ("sawtooth", 702_075, 8),
    ],
)
def test_on_rare_draws(kind, name, seed, taps):
    trial = hazards.HAZARDS[name](np.random.default_rng(seed), taps)
    assert restored(kind, [trial]).largest[0] <= MOST_RESTORED


@pytest.mark.parametrize("seeds", [200, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("step", [0.25, 1])
@pytest.mark.parametrize("name", ["tone", "held"])
def test_with_a_large_fixed_step(kind, name, step, seeds):
    check(restored(kind, hazards.trials(name, seeds), step=step), name)


@pytest.mark.parametrize("seeds", [30, pytest.param(500, marks=pytest.mark.slow)])
def test_on_mains_through_a_new_system(kind, seeds):
    """Few of these are restored at all, since the same phases clip in every cycle."""
    records = map(ablation.CASES["mains, new system"], range(seeds))
    assert restored(kind, map(Trial.of, records)).largest.max() <= MOST_RESTORED


@pytest.mark.parametrize("frozen", [False, True])
def test_wrong_weights_do_not_inherit_the_trust_in_learnt_ones(kind, frozen):
    s = scenarios.clipping("asymmetric", taps=32, samples=9000)
    adaptive = kind(32, s.rails)
    assert adaptive.process(s.x[:6000], s.d[:6000]).restored.max() > 2 * s.rails[1]
    adaptive.set_weights(3 * s.weights)
    if frozen:
        adaptive.freeze()
    largest = np.abs(adaptive.process(s.x[6000:], s.d[6000:]).restored).max()
    assert largest <= MOST_RESTORED * np.abs(s.unclipped).max()


@pytest.mark.parametrize("pause", [0, 3000])
def test_good_weights_keep_their_trust_through_a_start_or_a_pause(kind, pause):
    """Both lower the slow mean of what the model explains, as loud noise does."""
    rng, time = np.random.default_rng(0), np.arange(pause + 6000)
    tone = 8000 * np.sin(2 * np.pi * time / 32.06) * ((time < 1000) | (time >= 1000 + pause))
    x, weights = scenarios.digitise(tone + rng.normal(0, 2, len(time))), rng.normal(0, 0.25, 16)
    clean = np.convolve(x, weights)[: len(time)]
    rail = round(0.78 * clean[-100:].max())
    d = scenarios.digitise(clean + rng.normal(0, 0.01 * rail, len(time)), (-rail, rail))
    flags = kind(16, (-rail, rail), weights=weights).process(x, d).flags
    flags = flags[1200 + pause if pause else 200 :]
    assert np.mean(flags[flags & Flag.MEASURED == 0] & Flag.RESTORED > 0) > 0.99


def test_its_own_weights_gain_no_trust_by_being_set(kind):
    """The same phases of a square wave always clip, so nothing has borne them out."""
    x = scenarios.digitise(8000 * np.sign(np.sin(np.arange(9000) * np.pi / 20 + 0.01)))
    d = scenarios.digitise(np.convolve(x, [0.5, 0.3, 0.2])[:9000], (-5000, 5000))
    adaptive = kind(32, (-5000, 5000))
    assert not np.any(adaptive.process(x[:6000], d[:6000]).flags & Flag.RESTORED)
    adaptive.set_weights(adaptive.weights, adaptive.offset)
    assert not np.any(adaptive.process(x[6000:], d[6000:]).flags & Flag.RESTORED)


@pytest.mark.parametrize("frozen", [False, True])
def test_one_glitch_in_a_lull_does_not_stop_the_restoring(kind, frozen):
    """Clipped mains could never bear the weights out again."""
    rng, time = np.random.default_rng(0), np.arange(26_000)
    level = np.select([time < 10_000, time < 20_000, time < 22_000], [0.5, 1, 0], 1)
    x = scenarios.digitise(8000 * level * np.sin(np.pi * time / 16) + rng.normal(0, 3, len(time)))
    d = np.convolve(x, [1, 0.8, -0.3])[: len(time)] + rng.normal(0, 10, len(time))
    x[21_000] += 1000
    adaptive, d = kind(8, (-8400, 8400)), scenarios.digitise(d, (-8400, 8400))
    adaptive.process(x[:22_900], d[:22_900])
    if frozen:
        adaptive.freeze()
    flags = adaptive.process(x[22_900:], d[22_900:]).flags
    assert np.mean(flags[flags & Flag.MEASURED == 0] & Flag.RESTORED > 0) > 0.9


@pytest.mark.parametrize("name", ["staircase", "square", "pulses"])
def test_onsets_teach_the_weights(kind, name):
    """Their errors would pass for impulses. Unclipped, the estimate must end below the noise."""
    errors = []
    for seed in range(15):
        trial = hazards.HAZARDS[name](np.random.default_rng(seed), 16)
        out = kind(16).process(trial.x, scenarios.digitise(trial.clean + trial.noise))
        errors.append(np.std((out.estimate - trial.clean)[4000:]) / trial.noise.std())
    assert np.median(errors) < 1
