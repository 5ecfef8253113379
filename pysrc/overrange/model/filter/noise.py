"""The noise level σ, the error that the weights add to it, and what may be restored."""

from functools import cache

from overrange.model.arithmetic import kernels, tables
from overrange.model.arithmetic.fixed import clamp, divide, limit, saturate
from overrange.model.arithmetic.logarithm import OCTAVE, exp2_q16, log2_q16, mantissa_q14
from overrange.model.filter import constants as c
from overrange.model.filter.fields import LOG_LIMIT
from overrange.model.filter.state import (
    ErrorScale,
    Filter,
    ProbeRound,
    approach,
    limit_log,
    log_energy,
    log_of,
    mean_share,
)
from overrange.model.saved_fields import INT32_MAX


@cache
def _scale(sixty_fourths: int) -> ErrorScale:
    """For a level in 64ths of an octave."""
    octaves, fraction = divmod(sixty_fourths, 64)
    bits = octaves + 7
    return ErrorScale(
        (32 << bits) - 1, 25 - bits, tables.EXP2[64 - fraction] >> 1, tables.EXP2[fraction]
    )


def _signal(level: int) -> int:
    """Q7 counts, a little low."""
    return mantissa_q14(level) << 9 >> (16 - (level >> 16))


def noise_derive(f: Filter) -> None:
    f.scale = _scale(f.noise.deviation >> 10)
    f.noise_scale = _scale(f.noise.assessed >> 10)
    unit = min(f.noise.deviation, f.noise.assessed if f.onset_is_under_way else c.MOST_NOISE)
    f.tail = (_signal(unit) >> 4) * (c.TAIL >> 6)
    f.median = _signal(f.noise.assessed) * c.MEDIAN >> 8


def _take_fresh(f: Filter) -> None:
    f.noise.energy += f.stream.fresh
    f.gradient.energy += f.stream.fresh
    f.stream.fresh = 0


def noise_assess(f: Filter) -> None:
    """The error that the weights' uncertainty gives for the input now in the taps: x' P x.

    A restored value must stand well clear of it, and of σ.
    """
    noise, stream = f.noise, f.stream
    _take_fresh(f)
    energy = noise.energy + noise.older_energy
    stream.surprise = min(energy >> 1, 1 << 30)
    power = f.step.uncertainty - f.predictor.power + log2_q16(energy)
    f.onset.rise = limit_log(log2_q16(energy) - f.log_taps - f.onset.lull)
    level = noise.assessed = noise.level
    noise.leverage = limit_log(power - 2 * level)
    stream.calm &= noise.leverage - f.log_taps < c.CALM_LESSON
    noise.deviation = min(max(level, power >> 1), c.MOST_NOISE)
    unlucky = min(power + c.WORST_MODEL_ERROR, 2 * level + c.UNSEEN_ERROR)
    unproven = max(f.step.unproven - (c.FIXED_SURPLUS if f.step_is_fixed else 0), 0)
    alike = (f.drift.chance >> 9).bit_length() * OCTAVE  # errors that tell as one
    shown = max(power + max(unproven, f.onset.doubt) + alike + c.MODEL_ERROR, unlucky)
    # The probe's error is a mean, and a few samples may hold all of it.
    sparse = f.onset_is_under_way or f.probe.hiding > c.SPARSE_HIDING
    unseen = max(sparse * c.CREST, 0 if f.probe.round == ProbeRound.OWN else unproven)
    hidden = max(shown + f.probe.hiding, f.probe.error + unseen)
    # Wrong weights fit a hum now and then, so a dip of σ does not count.
    error = max(level, min(f.drift.envelope, noise.usual), hidden >> 1)
    lately = log_of(stream.recent) - 7 * OCTAVE
    # A wide margin is cleared mostly by values that are wrong.
    trusted = max(level, lately) <= noise.ceiling and error < c.WIDEST_ERROR + f.log_rails
    margin = c.HALFWAY_MARGIN * _signal(error) if trusted else INT32_MAX
    unmeasured = stream.clipped & 15 == 15  # and so no more certain
    stream.margin = max(stream.margin, margin) if unmeasured else margin
    noise_derive(f)


def noise_surprise(f: Filter, alone: bool) -> None:
    """At full scale each sample is a surprise alone, and no call would have its whole budget."""
    if (alone or f.update_is_overdue) and f.stream.surprise == 1 << 30 and f.stream.clock % 2:
        _take_fresh(f)
    else:
        noise_assess(f)
        f.spent, f.busy = 180, True


def noise_remember(f: Filter, size: int) -> None:
    """An error that was no impulse counts against the next restored values."""
    if size >> 1 > f.stream.recent:
        f.stream.recent = size >> 1
        f.noise.recent_energy = f.noise.energy + f.noise.older_energy + f.stream.fresh


def noise_track(f: Filter) -> None:
    """Ends a beat. σ follows the median of |error|, much faster while the votes are one-sided."""
    noise, stream = f.noise, f.stream
    voters = c.BEAT - stream.abstentions
    votes = 2 * stream.votes - voters
    stream.votes = stream.abstentions = 0
    noise.trend += (votes * 4096 - voters * noise.trend) >> 4
    rate = c.NOISE_RATE
    if abs(noise.trend) > c.ONE_SIDED:
        rate = c.NOISE_RISE if noise.trend > 0 else c.NOISE_FALL
        stream.calm = 0
    noise.level = clamp(noise.level + votes * rate, c.LEAST_NOISE, c.MOST_NOISE)
    if stream.recent:
        # Only measured samples of an input as strong can show that those errors are gone.
        tried = voters and noise.energy + noise.older_energy >= noise.recent_energy >> 2
        stream.recent -= (stream.recent >> (4 if tried else 9)) + 1
    noise.turn += c.BEAT
    if noise.turn >= f.span:
        _take_fresh(f)
        noise.older_energy, noise.energy, noise.turn = noise.energy, 0, 0


def noise_gather(f: Filter) -> None:
    """Adds the open chunk's measured samples to the block's sums."""
    squares, total = kernels.moments(f.centred_d[c.CHUNK - c.BEAT * f.stream.beats :])
    f.block.d_squares += squares
    f.block.d_sum += total


def _follow_mean(f: Filter, samples: int, slow: int) -> None:
    """The score centres on the noise's mode, which is not its mean when it is skewed."""
    mean = 16 * limit(divide(f.closed.error_sum, samples), 1 << 24)
    bias = approach(f.stream.bias, mean, slow) - f.step.offset
    # At a large step the mean error is the weights', and soon gone. A lull in the noise only makes
    # the step look large.
    lull = min(f.closed.level - f.noise.usual, 0) if f.is_mature else 0
    step = min(f.step.leverage + 2 * lull, 0)
    blocks = min(log_of(4 * samples) - f.log_taps, 0)
    fading = exp2_q16(4 * step + blocks + 16 * OCTAVE)
    f.stream.bias = approach(limit(bias, 4 * _signal(f.noise.usual)), 0, fading)


def noise_measure_spread(f: Filter) -> None:
    """Follows the power of the measured samples about the pivot. It fades over about 256."""
    measured = f.closed.samples - f.closed.clipped
    if measured > 0:
        power = log_energy(f.closed.d_squares) - log_of(measured)
        f.noise.spread = max(power, f.noise.spread - measured * 369)


def noise_review(f: Filter) -> None:
    """After each block: the measured samples' level, and how far the model explains them."""
    noise, stream, block = f.noise, f.stream, f.closed
    samples = max(block.samples, 1)
    measured = block.samples - block.clipped
    slow = mean_share(f, samples, c.LONG_MEMORY)
    learns_offset = not f.config.hold_offset
    if measured > 0 and learns_offset:
        mean = stream.pivot + divide(block.d_sum, measured)
        stream.pivot = saturate(approach(stream.pivot, mean, min(measured * 256, 1 << 15)))
    explained = limit_log(noise.spread - 2 * noise.level)
    noise.explained = approach(noise.explained, explained, slow)
    # One block is not enough to go by, since σ answers a burst sooner than the spread does.
    noise.lately_explained, noise.last_explained = max(explained, noise.last_explained), explained
    noise.usual = approach(noise.usual, noise.level, slow)
    if learns_offset and not stream.frozen:
        _follow_mean(f, samples, slow)
    # The measured samples must show the model, and its gain well enough to extend it. An alarm of
    # the drift test says that the weights are less certain than the step has it.
    leverage = max(f.step.leverage, log_of(f.drift.alarm) - log_of(c.ALARM))
    gain_error = min(leverage, 0) + 2 * log_of(c.MARGIN)
    settled = f.drift.age > c.LONG_MEMORY
    clear = c.CLEAR_MODEL + (min(leverage - c.SETTLED_LEVERAGE, 0) if settled else 0)
    noise.ceiling = (noise.spread - max(gain_error, clear, c.WELL_EXPLAINED)) >> 1
    if log_of(stream.bias) - 7 * OCTAVE > noise.ceiling:
        noise.ceiling = -LOG_LIMIT  # a standing error counts as σ does
    f.update.stage += 1
