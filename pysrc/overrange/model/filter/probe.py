"""Finds the weights that act only while d is clipped, which no measured error shows.

A probe, a made-up error in the weights, is unlearnt from the measured samples alone. What it then
still adds to the clipped samples is what the real error can add to them.

The first probe is random, and may have had little part in the direction that is hidden. So if many
samples clip, or a fixed step goes on adding noise, the filter's own weights follow it. What is left
of them is the part of each restored value that no measured sample supports.

The probe meets no noise, so it is unlearnt even from an x too faint to teach the weights. If it
gets far while the model explains little, it is void, and is drawn again once the model fits.
"""

import numpy as np

from overrange.model.arithmetic import kernels
from overrange.model.arithmetic.fixed import clamp, wrap
from overrange.model.arithmetic.logarithm import OCTAVE, log_add, scaled
from overrange.model.filter import constants as c
from overrange.model.filter.fields import LOG_LIMIT, MIN_EXPONENT, Probe
from overrange.model.filter.state import (
    COLOURED_BITS,
    Correlation,
    Filter,
    FitStage,
    ProbeRound,
    Stage,
    afford,
    correlate_slice,
    limit_log,
    limit_signal,
    log_energy,
    log_of,
)
from overrange.model.filter.weights import weights_power, weights_signal


def probe_reset(f: Filter) -> None:
    f.probe = probe = Probe()
    probe.measured_power = probe.clipped_power = probe.input_power = -LOG_LIMIT
    probe.measured_count = probe.clipped_count = -LOG_LIMIT
    probe.error = LOG_LIMIT
    f.probe_weights.bits = 0


def probe_trust(f: Filter) -> None:
    """Weights given to a new filter need no proof. A running one may be handed its own."""
    if f.stream.started:
        if f.probe.round == ProbeRound.OWN:
            f.probe.round, f.probe.error, f.probe.rest = ProbeRound.OWN_DUE, LOG_LIMIT, 0
        return
    probe_reset(f)
    f.probe.round = ProbeRound.RANDOM
    f.probe.error = f.probe.shown = f.probe.remaining = -LOG_LIMIT
    f.probe.shrunk = 32 * OCTAVE


def _draw(f: Filter) -> None:
    """Random weights with a size near 1."""
    weights = f.probe_weights
    random = c.PROBE_SEED
    for k in range(f.config.taps):
        random = wrap(random * 1664525 + 1013904223)
        weights.values[k] = random >> 2
    weights.exponent, weights.offset = 29, 0
    f.probe.shrunk = max(f.probe.shrunk, f.log_taps - log_of(3))
    f.update.stage = Stage.WEIGH


def _copy(f: Filter) -> None:
    """The filter's own weights, with a largest near 1."""
    weights = f.probe_weights
    probe_reset(f)
    weights.values[:] = f.weights.values
    weights.exponent, weights.offset = 29, 0
    f.probe.round = ProbeRound.OWN
    f.probe.shrunk = limit_log(weights_power(f) + 2 * (f.weights.exponent - 29) * OCTAVE)
    f.update.stage = Stage.WEIGH


def probe_consider(f: Filter, samples: int) -> None:
    """At each review: takes the last chunk, if it is time and that can tell anything new."""
    probe, stream, update = f.probe, f.stream, f.update
    if update.stage != Stage.IDLE and update.probing:
        hurried = not stream.transient and probe.shown > c.NEARLY_PROVEN
        probe.rest = min(probe.rest + (0 if hurried else samples * c.PROBE_SPACING), c.PROBE_REST)
    elif probe.rest > 0:
        probe.rest = max(probe.rest - samples, 0)
        if stream.transient and stream.clipped:
            probe.rest = min(probe.rest, c.SHORT_REST)
    elif (
        update.stage == Stage.IDLE
        and f.fit.stage != FitStage.READY
        and (stream.clipped or probe.shown > c.SPENT)
        and not stream.frozen
        and not f.covariance.still
        and stream.seen >= f.span + c.CHUNK
        and not f.update_is_overdue  # an overdue block goes first
    ):
        probe.position = stream.clock // c.BEAT
        probe.clipped = stream.clipped
        probe.rest = c.BEAT
        update.probing, update.cursor, update.stage = 1, 0, Stage.PROBE_OUTPUTS
        f.work[: c.CHUNK] = 0
        f.busy = True


def probe_outputs(f: Filter) -> None:
    copies = f.probe.round == ProbeRound.OWN_DUE
    if f.probe_weights.bits and not copies:
        x = f.history_at(f.probe.position)
        outputs = Correlation(f.probe_weights.rounded, x, f.work[: c.CHUNK])
        f.update.stage += correlate_slice(f, outputs, f.update)
    elif afford(f, 150 + 9 * f.span):
        (_copy if copies else _draw)(f)


def _fade(total: int, term: int) -> int:
    """A sum that keeps three quarters of itself, in logarithms."""
    return limit_log(log_add(total - 27200, term))


def _add(power: int, count: int, squares: int, samples: int) -> tuple[int, int]:
    return (_fade(power, squares), _fade(count, log_of(samples))) if samples else (power, count)


def _input(f: Filter) -> int:
    """The power of the chunk's x, about the centre."""
    energy, _ = kernels.moments(f.history_at(f.probe.position)[: c.CHUNK] - f.stream.centre)
    return log_energy(energy + c.CHUNK) - log_of(c.CHUNK)


def probe_measure(f: Filter) -> None:
    """Leaves the measured outputs in the operand, as errors.

    Their powers count over x's, or an x that grows would pass for a hidden direction.
    """
    probe, weights = f.probe, f.probe_weights
    outputs, errors = f.work[: c.CHUNK], f.operand[: c.CHUNK]
    outputs[:] = [-weights_signal(weights, total) - weights.base for total in outputs.tolist()]
    up = 10 - kernels.peak(outputs).bit_length()
    kernels.shorten(errors, outputs, up)
    clipped = np.flatnonzero((probe.clipped >> np.arange(c.CHUNK, dtype=np.int64)) & 1)
    clipped_squares, _ = kernels.moments(errors[clipped])
    errors[clipped] = 0
    probe.output_unit = (-7 - up) * OCTAVE
    unit = 2 * probe.output_unit
    measured_squares, probe.output_sum = kernels.moments(errors)
    probe.squares = log_energy(measured_squares) + unit
    now = _input(f)
    probe.input_power = _fade(probe.input_power, now - 2 * OCTAVE)
    x_power = max(now, probe.input_power)
    probe.measured_power, probe.measured_count = _add(
        probe.measured_power, probe.measured_count, probe.squares - x_power, c.CHUNK - len(clipped)
    )
    probe.clipped_power, probe.clipped_count = _add(
        probe.clipped_power,
        probe.clipped_count,
        log_of(clipped_squares) + unit - x_power,
        len(clipped),
    )
    f.update.stage += 1


def _error(f: Filter, doubtful: bool) -> int:
    """The power that the weights could hide, or the limit if that is not known to be small."""
    probe = f.probe
    error = probe.remaining + probe.input_power + weights_power(f)
    if probe.round == ProbeRound.OWN and error < 2 * f.noise.ceiling:
        return limit_log(error + c.OWN_LUCK)
    enough = probe.round == ProbeRound.RANDOM or (probe.round == ProbeRound.FIRST and not doubtful)
    proven = enough and probe.remaining <= c.PROVEN
    return limit_log(error + c.PROBE_LUCK) if proven else LOG_LIMIT


def _meets_loud_noise(f: Filter) -> bool:
    """That goes on adding to weights which the random probe once cleared."""
    noisy = max(f.noise.explained, f.noise.lately_explained) < c.NOISY_MODEL
    return noisy and f.score.clipped > c.HEAVY_CLIPPING and f.stream.seen > c.YOUTH


def probe_review(f: Filter) -> None:
    probe = f.probe
    measured = probe.measured_power - max(probe.measured_count, 0)
    hidden = max(probe.clipped_power - max(probe.clipped_count, 0), measured)
    probe.hiding = clamp(hidden - measured - c.USUAL_HIDING, 0, 40 * OCTAVE)
    probe.shown = limit_log(measured - probe.shrunk)
    probe.remaining = limit_log(hidden - probe.shrunk)
    doubtful = f.score.clipped > c.HEAVY_CLIPPING or f.step_is_fixed
    ahead = probe.shown <= c.UNDER_WAY and f.noise.lately_explained < c.WELL_EXPLAINED
    if probe.round == ProbeRound.FIRST and ahead:
        probe.round = ProbeRound.VOID
    unlearnt = probe.remaining <= (c.UNDER_WAY if doubtful else c.PROVEN)
    if probe.round == ProbeRound.FIRST and f.noise.level <= f.noise.ceiling and unlearnt:
        probe.round = ProbeRound.OWN_DUE if doubtful else ProbeRound.RANDOM
    if probe.round == ProbeRound.RANDOM and _meets_loud_noise(f):
        probe.round = ProbeRound.OWN_DUE
    probe.error = _error(f, doubtful)
    f.work[: f.span] = 0
    f.update.stage += 1


def probe_gradient(f: Filter) -> None:
    probe, update, errors = f.probe, f.update, f.operand[: c.CHUNK]
    x, level = f.history_at(probe.position), probe.output_sum * f.stream.centre
    if correlate_slice(f, Correlation(errors, x, f.work[: f.span], -level), update):
        errors[:] = 0
        update.unit = probe.output_unit
        update.stage = Stage.SHORTEN


def probe_choose(f: Filter) -> None:
    """The projection that leaves the measured outputs with no part along themselves.

    Its step is limited, or it would learn faint directions that noise keeps from the weights.
    """
    probe, update = f.probe, f.update
    to_weights = update.unit - f.predictor.power
    to_offset = probe.output_unit - log_of(f.predictor.samples)
    total = 0 if f.config.hold_offset else probe.output_sum
    projection = probe.squares - log_add(
        log_of(update.squares) + update.unit + to_weights,
        2 * log_of(total) + probe.output_unit + to_offset,
    )
    factor = min(projection, c.PROBE_STEP + log_of(f.predictor.samples) - f.log_taps)
    scale = limit_log(factor + to_weights - COLOURED_BITS * OCTAVE)
    f.step.scale = scale if update.squares else -LOG_LIMIT
    update.along = scaled(total, factor + to_offset + 7 * OCTAVE)
    update.stage += 1


def probe_finish(f: Filter) -> None:
    """The probe is kept near a size of 1, so that it never fades into its rounding."""
    probe, weights = f.probe, f.probe_weights
    if weights.bits and weights.exponent > max(weights.bits, MIN_EXPONENT):
        weights.exponent -= 1
        weights.offset = limit_signal(2 * weights.offset)
        probe.shrunk = min(probe.shrunk + 2 * OCTAVE, 48 * OCTAVE)
    if f.step.leverage < c.STEADY_LEVERAGE and probe.remaining <= c.NEARLY_PROVEN:
        matters = probe.error + 2 * log_of(c.MARGIN) > f.noise.spread
        probe.rest = min(f.drift.age >> (8 if matters else 2), c.PROBE_REST)
