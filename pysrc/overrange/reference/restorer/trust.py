"""How far a gap is taken for a part of a sine.

A deviation describes the usual error. An unsafe peak is a rare one, of a waveform that is no sine
at all. Signs of that, and of evidence too thin to show it, add up to a misfit m. The trust

    t = 1 / (1 + m^2)

lowers what is reported, so one small sign costs nothing, and several leave little but the rail.
"""

import math

from overrange.reference.restorer import constants as k
from overrange.reference.restorer.arithmetic import blend, weight
from overrange.reference.restorer.harmonics import find_fault, flattening, hidden
from overrange.reference.restorer.state import Arch, Channel, Grid


def _weighed(sign: float, factor: float) -> float:
    return factor * min(max(sign, 0), 1)


def _neighbour(channel: Channel, grid: Grid) -> Arch | None:
    """Of the gap before the newest, if that is recent enough to compare with."""
    gap, *older = channel.gaps
    recent = older and gap.start - older[0].start <= grid.samples(k.REMEMBERED)
    return older[0].arch if recent else None


def _own_misfit(channel: Channel, last: Arch | None, amplitude: float, mismatch: float) -> float:
    """A sine keeps its amplitude whatever its offset does, and a fault's seldom grows."""
    amplitude = max(amplitude, 1e-30)
    unseen = blend(k.MISFIT_UNSEEN, k.MISFIT_UNSEEN_FAULT, find_fault(channel.harmonics, amplitude))
    return (
        (0 if channel.harmonics.rise else unseen)
        + _weighed(1 - last.amplitude / amplitude if last else 0, k.MISFIT_GROWTH)
        + _weighed(mismatch / amplitude / 2, k.MISFIT_MISMATCH)
        + _weighed(channel.ringing, k.MISFIT_RINGING)
    )


def _past_misfit(channel: Channel, last: Arch | None) -> float:
    before = _weighed(last.disagreement, k.MISFIT_DISAGREEMENT) if last else k.MISFIT_ALONE
    return before + _weighed(abs(channel.harmonics.shape[1]) / 4, k.MISFIT_QUARTIC)


def _find_trust(channel: Channel, amplitude: float, misfit: float, if_steady: float) -> float:
    """`if_steady` is how much more the signs count, unless the waveform is a fault.

    Sets the trust of a phasor's bound too: a deep fault must trip, so depth counts less there.
    """
    unseen, fault = hidden(channel, amplitude), find_fault(channel.harmonics, amplitude)
    deep = unseen * blend(k.MISFIT_DEEP, k.MISFIT_DEEP_FAULT, fault)
    scale = (1 + if_steady * (1 - fault)) * (1 - channel.harmonics.purity)
    deep_bound = unseen * blend(k.MISFIT_DEEP_BOUND, k.MISFIT_DEEP_BOUND_FAULT, fault)
    of_bound = k.MISFIT_BOUND * misfit + deep_bound
    channel.gaps[0].bound_trust = weight(scale * of_bound, 1)
    return weight(scale * (misfit * (1 + k.MISFIT_DEEPENED * unseen) + deep), 1)


def trust_prediction(channel: Channel, grid: Grid, amplitude: float, mismatch: float) -> float:
    """Of the newest gap as it opens. `mismatch` is the size of its entry's."""
    gap, last, amplitude = channel.gaps[0], _neighbour(channel, grid), max(amplitude, 1e-30)
    usual = channel.harmonics.usual
    misfit = (
        _own_misfit(channel, last, amplitude, mismatch)
        + _past_misfit(channel, last)
        + _weighed(1 if usual is None else usual / amplitude, k.MISFIT_USUAL)
        + _weighed(flattening(gap, 1 - channel.harmonics.rise / grid.rise), k.MISFIT_BRIEF)
        + _weighed(gap.entry.deviation / amplitude, k.MISFIT_ROUGH)
    )
    trust = _find_trust(channel, amplitude, misfit, 0)
    # An excess does harm from twice the true one, which a narrow top easily is.
    gap.kept = max(1 - k.TRUSTED_NARROW * flattening(gap, 1 - trust), 0)
    return trust


def arch_misfit(channel: Channel, grid: Grid, arch: Arch, mismatch: float) -> float:
    """`mismatch` is the size of both flanks' together."""
    gap, last = channel.gaps[0], _neighbour(channel, grid)
    precedent = channel.precedents.get(gap.side)
    wider = arch.half_width - precedent.half_width if precedent else 0
    return (
        _own_misfit(channel, last, arch.amplitude, mismatch)
        + k.MISFIT_PAST * _past_misfit(channel, last)
        + _weighed(8 * wider / math.tau, k.MISFIT_WIDER)
        + _weighed(flattening(gap, 1), k.MISFIT_NARROW)
        + _weighed(grid.step, k.MISFIT_SPARSE)
    )


def trust_arch(channel: Channel, arch: Arch) -> float:
    """With what is now known of the harmonics."""
    misfit = arch.misfit + _weighed(arch.caution, k.MISFIT_CAUTION)
    trust = _find_trust(channel, arch.amplitude, misfit, k.MISFIT_STEADY)
    # A wide gap with no curvature at its entry may be noise about the rail. Or it is a deep
    # fault, so the phasor's bound is spared this.
    gap = channel.gaps[0]
    unforeseen = 0 if gap.prediction and gap.entry.samples > 2 else -gap.base
    trust *= max(1 - _weighed(unforeseen, k.UNFORESEEN), 0)
    gap.kept = 1 - k.TRUSTED_ARCH * (1 - trust)
    return trust
