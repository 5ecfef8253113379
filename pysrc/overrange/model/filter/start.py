"""The start of learning, and the new starts that a failed model or a changed input calls for."""

from overrange.model.arithmetic import kernels
from overrange.model.arithmetic.fixed import clamp, divide, saturate
from overrange.model.filter import constants as c
from overrange.model.filter.covariance import covariance_is_stale, covariance_sees_change
from overrange.model.filter.drift import drift_forget
from overrange.model.filter.fields import SIGNAL_LIMIT, Block, Noise
from overrange.model.filter.onset import onset_follow
from overrange.model.filter.predictor import predictor_restart
from overrange.model.filter.probe import probe_reset
from overrange.model.filter.state import (
    Filter,
    ProbeRound,
    Stage,
    Weights,
    log_energy,
    log_of,
    refresh,
)
from overrange.model.filter.step import step_open, step_trust


def _measured(f: Filter) -> int:
    """The block's sums and `seen` end at the last beat, but its clipped count runs on."""
    return f.stream.seen - (f.block.clipped - f.stream.abstentions)


def start_wait(f: Filter) -> None:
    """σ and the offset need some measured samples.

    And if x has stood at a level since the first sample, d may still have been settling to it.
    """
    stream, count = f.stream, max(f.span, c.SHORTEST_START)
    squares, total = kernels.moments(f.newest[:count])
    varying = log_energy(squares * count - total * total)
    steady = log_energy(total * total) > varying + c.STEADY_LEVEL
    settling = steady and not stream.waited_once and not f.config.hold_offset
    if not stream.given and (settling or _measured(f) < c.FEWEST_MEASURED):
        stream.waited_once, stream.seen, stream.recent = 1, 0, 0
        f.block = Block(clipped=stream.abstentions)
        f.update.stage = Stage.IDLE
    else:
        onset_follow(f, varying - 2 * log_of(count))
        f.update.stage += 1


def start_learning(f: Filter) -> None:
    """Begins to learn, once the history has filled."""
    stream, noise, block = f.stream, f.noise, f.block
    measured = _measured(f)
    if measured > 0:
        mean = 0 if f.config.hold_offset else divide(block.d_sum, measured)
        stream.pivot = saturate(stream.pivot + mean)
        noise.spread = log_energy(block.d_squares - mean * block.d_sum) - log_of(measured)
        if 4 * measured > stream.seen:
            noise.level = clamp(noise.spread >> 1, c.LEAST_NOISE, c.MOST_NOISE)
    predictor_restart(f, stream.given)
    step_open(f)
    if stream.given:
        step_trust(f)
    elif not f.config.hold_offset:
        f.weights.offset = f.weights.base = stream.pivot * 128
    f.onset.suspicion = 0 if stream.given else c.LONG_MEMORY
    noise.usual = f.drift.envelope = noise.level
    noise.recent_energy = 0  # x had no centre
    stream.started = 1
    f.update.stage = Stage.IDLE


def _is_worse_than_none(noise: Noise) -> bool:
    """Noise cannot make true weights predict worse than none.

    Weights that never explained much and now do so were learnt from noise, while x was faint.
    """
    worse = -noise.lately_explained > c.WORSE_THAN_NONE
    return worse and noise.trend >= 0 and noise.explained < c.UNEXPLAINED


def _is_saturating(weights: Weights) -> bool:
    """Weights can grow unseen against x's level, until the offset that cancels them saturates."""
    return abs(weights.offset - weights.base) > 3 * SIGNAL_LIMIT // 4


def _sees_new_system(f: Filter) -> bool:
    """Weights that were good and certain now explain nothing, and their gradients agree."""
    noise = f.noise
    return (
        -noise.lately_explained > c.NEW_SYSTEM
        and f.noise_has_jumped
        and noise.explained > c.CLEAR_MODEL
        and noise.leverage < c.CERTAIN_LEVERAGE
        and f.drift.alarm > c.FIRST_ALARM
    )


def start_weights(f: Filter) -> None:
    offset = f.weights.offset if f.config.hold_offset else f.stream.pivot * 128
    f.weights = Weights(f.span)
    probe_reset(f)
    refresh(f)
    f.weights.offset = f.weights.base = offset
    f.stream.bias = f.block.stale = 0
    f.noise.explained = 0  # so that these weights too can be dropped
    f.noise.level = clamp(f.noise.spread >> 1, c.LEAST_NOISE, c.MOST_NOISE)
    step_open(f)
    f.stream.calm = 0
    f.update.stage = Stage.IDLE


def start_covariance(f: Filter) -> None:
    """A new system is learnt as a new filter would.

    With their old predictor, the weights would rush into directions that clipping hides.
    """
    is_new = _sees_new_system(f)
    outdated = f.covariance.plainer
    predictor_restart(f, calm=int(not (is_new or outdated or covariance_sees_change(f))))
    drift_forget(f)
    f.drift.chance = 256
    f.drift.samples = 0
    f.update.stage = Stage.START_WEIGHTS if is_new else Stage.IDLE
    if is_new:
        f.drift.alarm = f.drift.mean_cosine = 0


def start_consider(f: Filter) -> None:
    f.update.stage = Stage.IDLE
    if f.stream.frozen:
        return
    if f.onset.disproved or (f.probe.round == ProbeRound.VOID and f.noise.level <= f.noise.ceiling):
        f.onset.disproved = 0
        probe_reset(f)
    if _is_worse_than_none(f.noise) or _is_saturating(f.weights):
        f.update.stage = Stage.START_WEIGHTS
    elif _sees_new_system(f) or covariance_is_stale(f):
        f.update.stage = Stage.START_COVARIANCE
