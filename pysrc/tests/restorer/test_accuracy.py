"""What the restorer achieves, and where it declines to guess."""

import csv

import numpy as np
import pytest
from scipy.optimize import linprog
from tools import event_bounds, restorer_figures

import overrange
from overrange import Flag, Restorer, waveforms
from overrange.records.scores import score, sliding_phasor
from overrange.waveforms import Fault, Grid, add_noise
from tests.support.restoring import adc, clip_and_restore, run

both_delays = pytest.mark.parametrize("delay", [None, 0])


DEPTHS = pytest.mark.parametrize("depth", restorer_figures.DEPTHS)
KINDS = pytest.mark.parametrize("kind", restorer_figures.KINDS)


@KINDS
@DEPTHS
@both_delays
@pytest.mark.parametrize("neutral", [False, True])
def test_no_real_peak_is_too_high_and_no_record_worse(shared_data, kind, depth, delay, neutral):
    records = restorer_figures.faults(shared_data, kind)
    figures = restorer_figures.restored(records, depth, delay, neutral)
    assert figures.overshoot.max() <= (0.2 if delay == 0 else 0.1)
    assert round(figures.gain_db.min(), 1) >= 0


@KINDS
@DEPTHS
@pytest.mark.parametrize("neutral", [None, "measured"])
def test_no_low_bound_passes_a_real_phasor(shared_data, kind, depth, neutral):
    records = restorer_figures.faults(shared_data, kind)
    assert restorer_figures.measured(records, depth, neutral).breach.max() <= 0.02


@pytest.mark.parametrize(("depth", "measured", "together"), [(0.5, 0.013, 22), (0.3, 0.025, 21)])
def test_line_faults_are_restored_and_measured_well(shared_data, depth, measured, together):
    records = restorer_figures.faults(shared_data, "line")
    for delay, neutral, gain in (None, False, 19), (0, False, 7), (None, True, together):
        figures = restorer_figures.restored(records, depth, delay, neutral)
        assert np.median(figures.gain_db) >= gain
        assert neutral or 0.9 <= figures.covered.sum() / figures.stated.sum() <= 0.99
    assert np.median(restorer_figures.measured(records, depth).phasor_error) <= measured


@pytest.mark.parametrize(("depth", "error"), [(0.5, 0.01), (0.3, 0.022)])
def test_line_faults_keep_their_phasors_with_look_ahead(shared_data, depth, error):
    records = restorer_figures.faults(shared_data, "line")
    assert np.median(restorer_figures.restored(records, depth, None, False).phasor_error) <= error


@both_delays
def test_a_flat_top_widens_the_interval(delay):
    truth = 325 * waveforms.harmonics(Grid(cycles=20), {3: 0.04, 5: -0.03})
    _, out, _ = clip_and_restore(add_noise(truth, 60), 4000, 0.8, delay)
    stated = np.flatnonzero(out.flags & Flag.RESTORED)
    assert np.mean(np.abs(out.restored - truth)[stated] <= out.uncertainty[stated]) >= 0.9


@both_delays
@pytest.mark.parametrize("cycle", [48, 80, 256])
@pytest.mark.parametrize("level", [0.9, 0.8, 0.7, 0.6, 0.5])
@pytest.mark.parametrize("levels", [{3: 0.04, 5: -0.03}, {3: 0.05}, {3: 0.15}])
def test_a_flat_top_does_not_come_back_too_high(levels, level, cycle, delay):
    for phase in range(4):
        wave = waveforms.harmonics(Grid(50 * cycle, cycles=8), levels, 1.7 * phase)
        truth = add_noise(wave, 60, phase)
        _, out, scores = clip_and_restore(truth, 50 * cycle, level, delay)
        assert np.abs(out.restored).max() <= (1.2 if delay == 0 else 1.1) * np.abs(truth).max()
        assert scores.gain_db >= 0


@pytest.mark.parametrize("level", [0.9, 0.7, 0.5])
@pytest.mark.parametrize("turn", np.arange(8) * np.pi / 4)
def test_an_event_s_bounds_hold_a_strong_third_harmonic(turn, level):
    truth = add_noise(waveforms.harmonics(Grid(cycles=12), {3: 0.15 * np.exp(1j * turn)}), 60)
    (event,) = clip_and_restore(truth, 4000, level, None)[1].events
    ratios = event_bounds.against_truth(event, truth, 4000, 50)
    assert ratios[:, 1].max() <= 1 <= ratios[:, 2].min()


@pytest.mark.parametrize("phase", np.arange(12) / 2)
@pytest.mark.parametrize(("levels", "level"), [({3: 0.04j, 5: -0.03}, 0.7), ({3: 0.15}, 0.5)])
def test_nothing_is_predicted_before_the_centre_is_known(levels, level, phase):
    truth = waveforms.harmonics(Grid(cycles=4), levels, phase)
    _, out, _ = clip_and_restore(truth, 4000, level, 0)
    assert not (out.flags[:80] & Flag.RESTORED).any() and (out.flags[160:] & Flag.RESTORED).any()


@both_delays
@pytest.mark.parametrize("cycle", [32, 80])
def test_a_sine_without_noise_keeps_its_phasor(cycle, delay):
    truth = waveforms.harmonics(Grid(50 * cycle, cycles=20), {})
    assert clip_and_restore(truth, 50 * cycle, 0.3, delay)[2].phasor_error < 0.03


def test_float32_samples_reach_the_rails_that_clipped_them():
    truth = waveforms.harmonics(Grid(), {})
    clipped = np.clip(truth.astype(np.float32), -0.7, 0.7)
    restored = overrange.restore(clipped, 4000, 50, rails=(-0.7, 0.7)).restored
    assert restored[-80:].max() == pytest.approx(1, abs=0.02)


def test_no_rail_is_found_in_an_unclipped_excerpt(shared_data):
    with (shared_data / "waveforms/index.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            truth = np.loadtxt(shared_data / "waveforms" / row["file"], delimiter=",", skiprows=1)
            out = overrange.restore(
                truth[:, 1], float(row["sample_rate"]), float(row["line_frequency"])
            )
            assert out.rails == (None, None) and np.array_equal(out.restored, truth[:, 1])


@both_delays
@pytest.mark.parametrize("frequency", [45, 50, 55])
@pytest.mark.parametrize("cycle", [12, 13.7, 32, 33, 64.5, 80, 200.3, 512])
def test_any_rate_and_a_frequency_off_nominal(cycle, frequency, delay):
    truth = add_noise(waveforms.harmonics(Grid(50 * cycle, frequency, 30), {}, phase=0.2), 55)
    clipped, out, scores = clip_and_restore(truth, 50 * cycle, 0.5, delay)
    locked = slice(round(3 * cycle), None)  # the frequency is known by then
    assert score(truth[locked], clipped[locked], out.restored[locked], cycle).worst_overshoot < 0.05
    assert scores.gain_db > 10
    # With two or three samples between the rails, the margin is wider.
    assert scores.phasor_error < (0.04 if cycle > 16 else 0.08)


@both_delays
@pytest.mark.parametrize("rails", [(None, 0.5), (-0.5, None), (-0.3, 0.7), (0.1, 0.8)])
def test_one_sided_and_uneven_rails(rails, delay):
    truth = add_noise(waveforms.harmonics(Grid(cycles=20), {3: 0.01}), 55)
    clipped = np.clip(truth, *rails)
    restored = overrange.restore(clipped, 4000, 50, rails, delay).restored
    assert score(truth, clipped, restored, 80).gain_db > 10


@both_delays
@pytest.mark.parametrize("angle", np.linspace(-np.pi / 2, np.pi / 2, 5))
def test_the_first_peak_of_a_fault_with_decaying_dc(angle, delay):
    truth = add_noise(waveforms.fault_current(Grid(), Fault(angle=angle)), 55)
    clipped, out, _ = clip_and_restore(truth, 4000, 0.5, delay)
    first = slice(240, 320)
    assert score(truth[first], clipped[first], out.restored[first], 80).gain_db > (
        6 if delay == 0 else 14
    )


@both_delays
@pytest.mark.parametrize("cut", range(480, 560, 7))
def test_no_peak_is_invented_when_the_current_is_cut_off(cut, delay):
    truth = waveforms.fault_current(Grid(), Fault(duration=None))
    truth[cut:] = 0
    truth = add_noise(truth, 55)
    _, out, _ = clip_and_restore(truth, 4000, 0.3, delay)
    assert np.array_equal(out.restored[cut:], truth[cut:])
    last_cycle = slice(cut - 80, cut)
    assert (np.abs(out.restored) - np.abs(truth))[last_cycle].max() < 0.05 * np.abs(truth).max()


@both_delays
@pytest.mark.parametrize("level", [0.7, 0.5, 0.3])
def test_a_power_swing(level, delay):
    truth = add_noise(waveforms.power_swing(Grid(cycles=70)), 55)
    scores = clip_and_restore(truth, 4000, level, delay)[2]
    assert scores.gain_db > 10 and scores.worst_overshoot < 0.05


@both_delays
@pytest.mark.parametrize("level", [0.7, 0.5, 0.3])
def test_harmonics_of_any_phase_do_no_harm(level, delay):
    for turn in np.exp(2j * np.pi * np.arange(6) / 6):
        levels = {3: 0.05 * turn, 5: 0.03 * turn**2, 7: 0.01}
        truth = add_noise(waveforms.harmonics(Grid(cycles=20), levels), 55)
        assert clip_and_restore(truth, 4000, level, delay)[2].gain_db > 3


@both_delays
@pytest.mark.parametrize("level", [0.7, 0.5, 0.3])
@pytest.mark.parametrize("residual_flux", [0.2, 0.5, 0.8])
def test_inrush_keeps_its_second_harmonic(residual_flux, level, delay):
    truth = add_noise(waveforms.inrush(Grid(cycles=8), residual_flux), 55)
    clipped, out, scores = clip_and_restore(truth, 4000, level, delay)
    true, left, restored = (
        np.abs(sliding_phasor(signal, 80, 2) / sliding_phasor(signal, 80))[80:]
        for signal in (truth, clipped, out.restored)
    )
    assert np.abs(restored - true).mean() <= np.abs(left - true).mean()
    assert scores.gain_db >= 0


@both_delays
@pytest.mark.parametrize(("snr_db", "gain"), [(40, 10), (20, 1.5)])
def test_a_growing_oscillation_at_70_hz(snr_db, gain, delay):
    truth = add_noise(waveforms.growing_oscillation(Grid(cycles=50)), snr_db)
    assert clip_and_restore(truth, 4000, 0.5, delay)[2].gain_db > gain


@both_delays
@pytest.mark.parametrize("cycle", [12, 20, 80, 512])
@pytest.mark.parametrize("lead_in", [0, 3])
@pytest.mark.parametrize("shape", ["stuck high", "stuck low", "square"])
def test_what_cannot_be_known_stays_at_the_rail(shape, lead_in, cycle, delay):
    n = np.arange(6 * cycle)
    high = {"stuck high": n >= 0, "stuck low": n < 0, "square": n % cycle < cycle / 2}[shape]
    quiet = np.random.default_rng(0).integers(-3, 4, lead_in * cycle)
    d = np.concatenate([quiet, np.where(high, 32767, -32768)])
    restored, _, flags = run(Restorer(50 * cycle, 50, delay=delay), d)
    assert np.array_equal(restored, d) and (flags[len(quiet) :] & Flag.UNRELIABLE).all()


@pytest.mark.parametrize("cycle", [12, 16, 20])
def test_noise_about_a_rail_is_not_taken_for_a_deep_fault(cycle):
    for seed in range(100):
        truth = np.rint(np.random.default_rng(seed).normal(1200, 200, 240)).astype(np.int16)
        restored = run(Restorer(cycle, 1, (-1000, 1000), None), truth.clip(-1000, 1000))[0]
        assert restored.max() <= 1.1 * truth.max()


@both_delays
def test_an_input_that_sticks_is_given_up_within_a_cycle(delay):
    d = adc(waveforms.harmonics(Grid(cycles=10), {}), 0.5)
    d[420:] = 32767
    restored, _, flags = run(Restorer(4000, 50, delay=delay), d)
    assert (flags[490:] & Flag.UNRELIABLE).all() and restored.max() < 1.05 * 65534


@both_delays
def test_a_record_that_opens_clipped(delay):
    d = adc(waveforms.harmonics(Grid(cycles=5), {}, phase=1.2), 0.5)
    opening = np.argmax(d < 32767)
    restored, _, flags = run(Restorer(4000, 50, delay=delay), d)
    assert (flags[:opening] & Flag.UNRELIABLE).all() and (restored[:opening] == 32767).all()
    assert restored[-80:].max() == pytest.approx(65534, rel=0.1)


@both_delays
def test_a_fault_after_a_long_calm_is_restored_as_well_as_any(delay):
    gains = []
    for start in (30, 10_000):
        truth = waveforms.fault_current(Grid(cycles=start + 8), Fault(start=start))
        truth += np.random.default_rng(0).normal(0, 1e-3, len(truth))[::-1]
        gains.append(clip_and_restore(truth, 4000, 0.5, delay)[2].gain_db)
    assert gains[0] > 10 and gains[1] > gains[0] - 2


def flattest_twin(angles, rail):
    """A sine plus odd harmonics that is within 0.001 of sin(angles) between the rails."""
    sine = np.sin(angles)
    seen = np.abs(sine) < rail
    terms = np.column_stack([f(order * angles) for order in (1, 3, 5, 7) for f in (np.sin, np.cos)])
    outward = np.sign(sine[~seen, None]) * terms[~seen]
    parts = (terms[seen], 0), (-terms[seen], 0), (outward, -1), (-outward, 0)
    rows = np.vstack([np.column_stack([each, np.full(len(each), peak)]) for each, peak in parts])
    limits = [sine[seen] + 0.001, 0.001 - sine[seen], np.repeat([0, -rail - 0.001], len(outward))]
    bounds = [(-most, most) for most in np.repeat([2, 0.08, 0.04, 0.02], 2)] + [(0, 2)]
    return terms @ linprog(np.eye(9)[-1], rows, np.concatenate(limits), bounds=bounds).x[:-1]


@pytest.mark.parametrize("cycle", [12, 16, 32, 80])
def test_a_flat_top_can_have_the_measured_samples_of_a_sine(cycle):
    """So no method can both restore the sine's peak and be safe on all such waveforms."""
    angles = 2 * np.pi * (np.arange(8 * cycle) + 0.25) / cycle
    sine, twin = np.sin(angles), flattest_twin(angles, 0.7)
    assert np.abs(sine.clip(-0.7, 0.7) - twin.clip(-0.7, 0.7)).max() < 0.0011
    assert sine.max() > 1.2 * twin.max()
    first, second = (
        overrange.restore(wave.clip(-0.7, 0.7), cycle, 1, (-0.7, 0.7)).restored.max()
        for wave in (sine, twin)
    )
    assert first == pytest.approx(second, rel=0.05)
