"""How far a gap is taken for a part of a sine: csrc/src/restorer/trust.c."""

from overrange.model.arithmetic.fixed import clamp
from overrange.model.restorer import constants as k
from overrange.model.restorer.arithmetic import blend, part, ratio, small_gain, weight
from overrange.model.restorer.fields import ONE, Gap
from overrange.model.restorer.harmonics import find_fault, flattening, hidden
from overrange.model.restorer.state import Channel, Grid


def _weighed(sign: int, factor: int) -> int:
    return small_gain(clamp(sign, 0, ONE), factor)


def _neighbour(channel: Channel, grid: Grid) -> Gap | None:
    gap, last = channel.gaps[:2]
    return last if last.half_width > 0 and gap.separation <= grid.samples(k.REMEMBERED) else None


def _own_misfit(channel: Channel, last: Gap | None, amplitude: int, mismatch: int) -> int:
    unseen = blend(k.MISFIT_UNSEEN, k.MISFIT_UNSEEN_FAULT, find_fault(channel.harmonics, amplitude))
    grown = max(amplitude - last.amplitude, 0) if last else 0
    return (
        (0 if channel.harmonics.rise else 8 * unseen)
        + _weighed(ratio(grown, amplitude, 15), k.MISFIT_GROWTH)
        + _weighed(ratio(mismatch, amplitude, 14), k.MISFIT_MISMATCH)
        + _weighed(channel.run.ringing, k.MISFIT_RINGING)
    )


def _past_misfit(channel: Channel, last: Gap | None) -> int:
    quartic = _weighed(abs(channel.harmonics.shape[1]) >> 2, k.MISFIT_QUARTIC)
    if last is None:
        return quartic + _weighed(ONE, k.MISFIT_ALONE)
    return quartic + _weighed(channel.run.last_disagreement, k.MISFIT_DISAGREEMENT)


def _find_trust(channel: Channel, amplitude: int, misfit: int, if_steady: int) -> int:
    unseen, fault = hidden(channel, amplitude), find_fault(channel.harmonics, amplitude)
    deep = _weighed(unseen, blend(k.MISFIT_DEEP, k.MISFIT_DEEP_FAULT, fault))
    scale = part((1 << 12) + part(if_steady, ONE - fault), ONE - channel.harmonics.purity)
    of_sample = misfit + small_gain(misfit, part(k.MISFIT_DEEPENED, unseen)) + deep
    deep_bound = _weighed(unseen, blend(k.MISFIT_DEEP_BOUND, k.MISFIT_DEEP_BOUND_FAULT, fault))
    of_bound = small_gain(misfit, k.MISFIT_BOUND) + deep_bound
    channel.run.bound_trust = weight(small_gain(of_bound, scale), ONE)
    return weight(small_gain(of_sample, scale), ONE)


def trust_prediction(channel: Channel, grid: Grid, amplitude: int, mismatch: int) -> int:
    gap, last = channel.gaps[0], _neighbour(channel, grid)
    usual = channel.harmonics.usual
    brief = max(ONE - ratio(channel.harmonics.rise, grid.rise, 15), 0)
    misfit = (
        _own_misfit(channel, last, amplitude, mismatch)
        + _past_misfit(channel, last)
        + _weighed(ratio(usual, amplitude, 15) if usual else ONE, k.MISFIT_USUAL)
        + _weighed(flattening(gap, brief), k.MISFIT_BRIEF)
        + _weighed(ratio(channel.entry.deviation, amplitude, 15), k.MISFIT_ROUGH)
    )
    trust = _find_trust(channel, amplitude, misfit, 0)
    gap.kept = max(ONE - _weighed(flattening(gap, ONE - trust), k.TRUSTED_NARROW), 0)
    return trust


def arch_misfit(channel: Channel, grid: Grid, mismatch: int) -> int:
    gap, last = channel.gaps[0], _neighbour(channel, grid)
    precedent = channel.precedents[gap.side > 0]
    wider = gap.half_width - precedent.half_width if precedent.life > 0 else 0
    return (
        _own_misfit(channel, last, gap.amplitude, mismatch)
        + small_gain(_past_misfit(channel, last), k.MISFIT_PAST)
        + _weighed(wider >> 6, k.MISFIT_WIDER)
        + _weighed(flattening(gap, ONE), k.MISFIT_NARROW)
        + _weighed(grid.radians, k.MISFIT_SPARSE)
    )


def trust_arch(channel: Channel) -> int:
    gap, harmonics = channel.gaps[0], channel.harmonics
    misfit = harmonics.misfit + _weighed(harmonics.caution, k.MISFIT_CAUTION)
    trust = _find_trust(channel, gap.amplitude, misfit, k.MISFIT_STEADY)
    unforeseen = 0 if channel.prediction.known and channel.entry.samples > 2 else -gap.base
    trust = part(trust, max(ONE - _weighed(unforeseen, k.UNFORESEEN), 0))
    gap.kept = ONE - _weighed(ONE - trust, k.TRUSTED_ARCH)
    return trust
