"""One channel: follows its runs and gaps, and calls each stage when its time comes."""

import math

from overrange.reference.restorer import constants as k
from overrange.reference.restorer.estimate import Estimate, estimate_at
from overrange.reference.restorer.flank import fit_flank, spike
from overrange.reference.restorer.harmonics import learn_shape
from overrange.reference.restorer.interpolation import doubt_top, interpolate, remember
from overrange.reference.restorer.prediction import predict
from overrange.reference.restorer.rise import fit_rise, smooth_entry
from overrange.reference.restorer.state import Channel, Gap, Grid, short
from overrange.reference.restorer.window import add_gap, window_mean


def _bridge(channel: Channel, grid: Grid, crossing: bool) -> None:
    interpolate(channel, grid, fit_flank(channel, grid, False, crossing))


def _early_end(gap: Gap) -> float:
    """How much narrower than its prediction a gap has turned out, as in ringing."""
    p = gap.prediction
    return max(gap.base - math.cos(math.atan2(p.slope, p.curvature)) - k.EARLY_END, 0) if p else 0


def _close_gap(channel: Channel, grid: Grid, crossing: bool) -> None:
    gap = channel.gaps[0]
    gap.open = False
    _bridge(channel, grid, crossing)
    add_gap(channel, grid)
    remember(channel)
    if gap.arch:
        ringing = k.RINGING_DISAGREEMENT * gap.arch.disagreement + _early_end(gap)
        channel.ringing = min(channel.ringing + ringing, 4)


def _fade(channel: Channel, grid: Grid) -> None:
    """Lets the time since the last gap began pass. Ringing halves in half a cycle."""
    ages = [channel.now - gap.start for gap in channel.gaps]
    if ages:
        channel.ringing *= 0.5 ** (2 * ages[0] / grid.cycle)
    if len(ages) > 1 and ages[1] < grid.samples(k.CROWDED):
        channel.ringing = min(channel.ringing + k.RINGING_CROWDED, 4)
    oldest = channel.now - grid.samples(k.REMEMBERED)
    channel.precedents = {side: p for side, p in channel.precedents.items() if p.start > oldest}


def _open_gap(channel: Channel, grid: Grid, side: int) -> None:
    crossing = (
        channel.pending and channel.gaps[0].side == -side and not short(channel.gaps[0], grid)
    )
    rise = fit_rise(channel, grid, side)
    learn_shape(channel, grid, rise)
    if channel.pending:
        _close_gap(channel, grid, crossing)
    elif channel.gaps and channel.now - channel.gaps[0].start < grid.longest_gap:
        doubt_top(channel)  # this rise is what followed that gap
    _fade(channel, grid)
    mean, added = window_mean(channel, grid)
    rail = channel.high if side > 0 else -channel.low
    gap = Gap(side, rail, channel.now, max(rail - side * mean, 0))
    channel.gaps.appendleft(gap)
    channel.pending, channel.harmonics.rise = True, rise.samples
    gap.entry = fit_flank(channel, grid, True, crossing)
    gap.spike, gap.lone = spike(gap.entry, grid), gap.entry.samples == 1
    gap.entry = smooth_entry(rise, grid, gap.entry)
    # An offset toward this rail is likely to decay, so only one away from it counts in full.
    centred = gap.reach + max(-side * added, 0)
    predict(channel, grid, centred, rise.curvature, channel.now >= int(grid.cycle))


def follow(channel: Channel, grid: Grid, level: float, side: int) -> None:
    """Takes a sample that is already in the window."""
    if side == 0:
        channel.run = [*channel.run, level][-grid.rise :]
        channel.run_length += 1
        if channel.pending:
            channel.gaps[0].open = False
            if channel.run_length >= grid.flank:
                _close_gap(channel, grid, False)
            elif channel.run_length in (1, grid.flank // 2):
                _bridge(channel, grid, False)
        return
    chatter = channel.run_length * k.CHATTER <= grid.cycle
    if not (channel.pending and side == channel.gaps[0].side and chatter):
        _open_gap(channel, grid, side)
    gap = channel.gaps[0]
    gap.length, gap.open, gap.arch = channel.now - gap.start + 1, True, None
    channel.run, channel.run_length = [], 0


def look_back(channel: Channel, grid: Grid, lag: int) -> tuple[Gap | None, Estimate]:
    """For the clipped sample that came `lag` samples before the newest."""
    for gap in channel.gaps:
        if (position := channel.now - lag - gap.start) >= 0:
            return gap, estimate_at(channel, grid, gap, position)
    return None, Estimate()
