"""One channel: follows its runs and gaps: csrc/src/restorer/channel.c."""

from copy import copy

from overrange.model.arithmetic.logarithm import OCTAVE, exp2_q16
from overrange.model.restorer import constants as k
from overrange.model.restorer.arithmetic import gain, level, magnitude, part, ratio
from overrange.model.restorer.estimate import Estimate, estimate_at
from overrange.model.restorer.fields import LIMIT, LONG_AGO, ONE, Clock, Gap
from overrange.model.restorer.flank import fit_flank, spike
from overrange.model.restorer.harmonics import learn_shape
from overrange.model.restorer.interpolation import doubt_top, interpolate, remember
from overrange.model.restorer.prediction import predict
from overrange.model.restorer.rise import fit_rise, smooth_entry
from overrange.model.restorer.state import Channel, Grid, short
from overrange.model.restorer.window import add_gap, window_mean


def _bridge(channel: Channel, grid: Grid, crossing: bool) -> None:
    interpolate(channel, grid, fit_flank(channel, grid, False, crossing))


def _early_end(channel: Channel) -> int:
    prediction, gap = channel.prediction, channel.gaps[0]
    if not prediction.known or gap.half_width <= 0:
        return 0
    base = ratio(prediction.curvature, magnitude(prediction.slope, prediction.curvature), 15)
    return max(gap.base - base - 8 * k.EARLY_END, 0)


def _close_gap(channel: Channel, grid: Grid, clock: Clock, crossing: bool) -> None:
    run = channel.run
    run.side = 0
    _bridge(channel, grid, crossing)
    add_gap(channel, grid, clock)
    remember(channel, grid)
    ringing = gain(channel.run.disagreement, k.RINGING_DISAGREEMENT)
    run.ringing = min(run.ringing + ringing + _early_end(channel), 4 * ONE)


def _fade(channel: Channel, grid: Grid) -> None:
    run = channel.run
    half_cycles = run.age * (grid.step >> 3) >> 4
    run.ringing = part(run.ringing, exp2_q16(15 * OCTAVE - half_cycles))
    if channel.gaps[1].side and channel.gaps[0].separation + run.age < grid.samples(k.CROWDED):
        run.ringing = min(run.ringing + 8 * k.RINGING_CROWDED, 4 * ONE)
    for precedent in channel.precedents:
        precedent.life = max(precedent.life - run.age, 0)


def _open_gap(channel: Channel, grid: Grid, clock: Clock, side: int) -> None:
    run, gap = channel.run, channel.gaps[0]
    crossing = bool(run.pending) and gap.side == -side and not short(gap, grid)
    rise = fit_rise(run, grid, side)
    learn_shape(channel, grid, rise)
    if run.pending:
        _close_gap(channel, grid, clock, crossing)
    elif gap.half_width > 0 and run.age < grid.longest_gap:
        doubt_top(channel)
    _fade(channel, grid)
    channel.gaps[1:] = copy(gap), *channel.gaps[1:-1]
    mean, added = window_mean(channel, grid, clock)
    gap.side = side
    gap.rail = channel.high if side > 0 else -channel.low
    gap.reach = level(max(gap.rail - side * mean, 0))
    gap.separation = run.age
    run.last_disagreement, run.disagreement = run.disagreement, 0
    run.age, run.pending = 0, 1
    channel.harmonics.rise = rise.samples
    channel.entry = fit_flank(channel, grid, True, crossing)
    gap.offset = channel.entry.offset
    gap.spike = spike(channel.entry, grid)
    run.lone = int(channel.entry.samples == 1)
    smooth_entry(rise, grid, channel.entry)
    centred = gap.reach + max(-side * added, 0)
    predict(channel, grid, centred, rise.curvature, clock.seen > grid.cycle >> 16)


def follow(channel: Channel, grid: Grid, clock: Clock, sample: int, side: int) -> None:
    run, gap = channel.run, channel.gaps[0]
    run.age = min(run.age + 1, LONG_AGO)
    if side == 0:
        run.side = 0
        run.length = min(run.length + 1, LONG_AGO)
        run.newest = (run.newest + 1) % k.RUN_KEPT
        run.levels[run.newest] = sample
        if run.pending and run.length >= grid.flank:
            _close_gap(channel, grid, clock, False)
        elif run.pending and run.length in (1, grid.flank // 2):
            _bridge(channel, grid, False)
        return
    if not run.pending or side != gap.side or run.length * k.CHATTER > grid.cycle >> 16:
        _open_gap(channel, grid, clock, side)
    gap.length, gap.half_width = min(run.age + 1, LONG_AGO), 0
    run.side, run.length = side, 0


def finish(channel: Channel, grid: Grid, clock: Clock) -> None:
    if channel.run.side:
        channel.entry.deviation = LIMIT
    if channel.run.pending:
        _close_gap(channel, grid, clock, False)
    channel.run.length = channel.harmonics.usual = 0
    for precedent in channel.precedents:
        precedent.life = 0


def look_back(channel: Channel, grid: Grid, lag: int) -> tuple[Gap | None, Estimate]:
    position = channel.run.age - lag
    for gap in channel.gaps:
        if position >= 0:
            return gap, estimate_at(channel, grid, gap, 2 * position)
        position += gap.separation
    return None, Estimate()
