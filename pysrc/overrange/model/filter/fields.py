"""The words of a filter's state, in their saved order. docs/design.md explains the algorithm.

"log" is log2 in Q16, of a quantity in the counts of a 16-bit ADC. Signals are in Q7 counts.
"""

from dataclasses import dataclass
from typing import Any

from overrange.model.filter import constants
from overrange.model.saved_fields import INT32_MAX, INT32_MIN, word, words

LOG_LIMIT = 1 << 23
SIGNAL_LIMIT = 1 << 29
AGE_LIMIT = 1 << 24
MIN_EXPONENT, MAX_EXPONENT = 21, 60


def _log() -> Any:
    return word(-LOG_LIMIT, LOG_LIMIT)


def _noise() -> Any:
    return word(constants.LEAST_NOISE, constants.MOST_NOISE)


def _signed(bits: int) -> Any:
    return word(-(1 << bits), 1 << bits)


def _count(bits: int) -> Any:
    return word(0, 1 << bits)


def _bits() -> Any:
    return word(INT32_MIN, INT32_MAX)


def _energy() -> Any:
    """Counts squared."""
    return word(0, (1 << 60) - 1, 64)


@dataclass(slots=True)
class Stream:
    clock: int = word(0, 63)
    beats: int = word(0, 7)  # in the open chunk
    clipped: int = _bits()  # or rejected: one bit a sample, the newest lowest
    centre: int = word(-32768, 32767)  # of x
    pivot: int = word(-32768, 32767)  # the level of the measured samples of d
    bias: int = _signed(26)  # the mean error, which the estimate adds
    fresh: int = _count(30)  # whitened energy that the sums have yet to take
    surprise: int = _count(30)  # that much of it has the error assessed anew
    margin: int = word(0, INT32_MAX)  # that a restored value must lie from the offset
    recent: int = _count(30)  # the size of a run of large errors, fading
    last_large: int = word(0, INT32_MAX)  # the last error's size, if it was in a tail
    votes: int = _count(2)  # of this beat: errors past the median
    abstentions: int = _count(2)  # and clipped samples
    waited: int = word(0, 7)  # beats since the last review
    calm: int = word(0, 1)  # whether one a chunk is enough
    slope: int = _signed(28)  # Q9, of the score, summed over the chunk
    tails: int = _count(16)  # errors of the chunk that were in one
    refreshed: int = word(0, 1)  # whether the next sample must look ahead again
    transient: int = word(0, 1)
    seen: int = _count(25)  # samples
    frozen: int = word(0, 1)
    waited_once: int = word(0, 1)  # for d to settle, before the start
    started: int = word(0, 1)
    given: int = word(0, 1)  # whether the caller set the weights


@dataclass(slots=True)
class Noise:
    energy: int = _energy()  # whitened, since the last turn
    older_energy: int = _energy()  # in the turn before; a turn is as long as the taps
    recent_energy: int = _energy()  # of the two together, at the last run of large errors
    turn: int = _count(10)  # samples
    level: int = _noise()  # log σ
    assessed: int = _noise()  # the same at the last review, for the work on each sample
    deviation: int = _noise()  # log of the error that is expected now
    trend: int = _signed(26)  # Q12 mean vote
    leverage: int = _log()  # the weights' error power over σ², as x is now
    ceiling: int = _log()  # the largest σ at which a value is restored
    usual: int = _noise()  # σ's slow mean
    spread: int = _log()  # the power of the measured d, a fading peak
    explained: int = _log()  # the slow mean of that over σ²
    last_explained: int = _log()  # the same after the last block alone
    lately_explained: int = _log()  # and the better of the last two


@dataclass(slots=True)
class Onset:
    rise: int = _log()  # the whitened power in the taps, over the lull's
    lull: int = _log()  # the least variance of a chunk of x, while it is in the taps
    hold: int = _count(11)  # samples for which it still is
    impulses: int = _count(11)  # samples for which a lone error is taken for one
    suspicion: int = _count(13)  # samples for which the weights are under it
    doubt: int = word(0, constants.MOST_UNPROVEN)  # log: how far one onset would raise their error
    disproved: int = word(0, 1)  # whether two have found the weights less certain


@dataclass(slots=True)
class Score:
    high: int = _count(15)  # Q15 shares of the errors in each tail
    low: int = _count(15)
    clipped: int = _count(15)
    cursor: int = word(0, 14)
    table: list[int] = words(33, -16383, 16383, 16)  # Q10, at -8, -7.5, ..., 8 σ


@dataclass(slots=True)
class Weights:
    base: int = _signed(29)  # the offset for x as it comes
    shift: int = word(-11, 31)  # from a sum of rounded weights to Q7
    total: int = _bits()  # of the rounded weights
    offset: int = _signed(29)  # for centred x
    exponent: int = word(MIN_EXPONENT, MAX_EXPONENT)
    bits: int = word(0, 31)  # in the largest weight
    dropped: int = word(0, 31)  # bits that the rounded weights lack


@dataclass(slots=True)
class Block:
    """Sums over the samples of one update. A weight is 1, or less for a noisy chunk."""

    d_squares: int = _energy()  # of the measured samples, about the pivot
    energy: int = _energy()  # whitened
    weighted_energy: int = _energy()
    squares: int = _energy()  # of the weighted scores
    d_sum: int = _signed(30)
    error_sum: int = _bits()  # Q3 counts, wrapping
    clipped: int = _count(16)
    high: int = _count(16)
    low: int = _count(16)
    samples: int = _count(12)
    lesson: int = _count(30)  # Q16, times the taps
    weight: int = _count(24)  # Q8
    slope: int = _signed(30)
    score_sum: int = _signed(28)
    stale: int = _count(12)  # samples that came before the last update did
    level: int = _noise()  # log σ at a weight of 1


@dataclass(slots=True)
class Gradient:
    energy: int = _energy()  # whitened, of the open chunk
    stage: int = word(0, 3)
    beats: int = word(1, 8)  # in the chunk that is being correlated
    position: int = word(0, 15)  # the clock at its end, in beats
    cursor: int = _count(8)  # in fours
    score_sum: int = _signed(20)
    halvings: int = word(0, 20)  # of its weight
    shares: list[int] = words(8, 0, 1 << 15)  # Q12: each band's power, over the bands' mean


@dataclass(slots=True)
class Covariance:
    raw: int = _energy()  # fading sums of centred x squared,
    whitened: int = _energy()  # and of the whitened energy
    total: int = word(-(1 << 44), (1 << 44) - 1, 64)  # of x
    beats: int = word(0, 7)
    stage: int = word(0, 4)
    position: int = word(0, 15)
    cursor: int = _count(5)
    samples: int = _count(26)
    resting: int = word(0, 1)
    calm: int = word(0, 1)  # whether it began with weights that were still good
    rough_mean: int = _signed(28)  # Q12
    mean: int = _signed(28)
    roughness: int = _log()  # of the last chunk; its variance, if x is white
    last_sum: int = _signed(21)
    still: int = _count(12)  # samples for which x has not changed
    one_sided: int = _count(12)
    misfit: int = _count(14)  # samples for which x has been unlike it
    plainer: int = word(0, 1)  # whether that is for lack of what a burst left in it


@dataclass(slots=True)
class Predictor:
    level: int = _bits()  # its output for x at the centre, less half a count
    shift: int = word(9, 14)  # of its taps
    raw_shift: int = word(0, 31)  # from x² to its part in the whitened energy
    raw_power: int = _log()  # the energy of x in the covariance
    power: int = _log()  # and of the prediction error
    mean_power: int = _log()  # the mean over the taps' directions
    samples: int = _count(26)
    centre: int = word(-32768, 32767)


@dataclass(slots=True)
class Fit:
    stage: int = word(0, 5)
    order: int = word(0, constants.HIGHEST_ORDER + 1)  # now being fitted
    highest: int = word(0, constants.HIGHEST_ORDER)
    tap_bits: int = word(0, 29)  # past the point
    edge_shift: int = word(0, 30)
    ridge: int = _log()
    best: int = _log()  # the gain of the best order so far, less its price
    price: int = _log()
    first_error: int = _bits()  # the prediction errors at the covariance's two edges
    last_error: int = _bits()
    reflection: int = word(-32767, 32767)
    error: int = _bits()  # the power that it leaves


@dataclass(slots=True)
class Step:
    uncertainty: int = _log()  # the weights' covariance, times that of x
    fitted: int = _log()  # the same at the last fit
    information: int = _log()  # 1 / uncertainty if every sample had been learnt in full
    unproven: int = word(0, constants.MOST_UNPROVEN)  # log: how much more it is, but for held x
    growth: int = _log()  # of x's covariance since the last fit
    leverage: int = _log()  # the weights' error power over σ², in the last block
    slope: int = _log()  # how much its samples told
    lesson: int = _log()  # the share of the weights' error that it removed
    scale: int = _log()  # from the coloured direction to the change of the weights
    whitened_scale: int = _log()  # from the whitened direction to the same, whitened
    gain: int = word(-(1 << 30), 1 << 29)  # Q30: the share by which the weights grow
    offset: int = _signed(29)  # the change, at the pivot
    offset_run: int = word(-31, 31)


@dataclass(slots=True)
class Update:
    stage: int = word(0, 30)
    cursor: int = _count(8)
    probing: int = word(0, 1)
    unit: int = _log()  # of the work vector
    up: int = word(-21, 10)  # from the work vector to the direction
    exponent: int = word(0, MAX_EXPONENT)  # that the weights are to take
    along: int = _bits()  # the gradient times the rounded weights
    along_unit: int = _log()
    squares: int = _bits()  # of the whitened direction
    overlap: int = _bits()  # of it with the last one


@dataclass(slots=True)
class Drift:
    envelope: int = _noise()  # of σ
    age: int = _count(25)  # samples since σ jumped
    samples: int = _count(16)  # in the window
    informative: int = _count(24)  # Q4
    lesson: int = _count(24)  # Q16
    leverage: int = _log()  # summed over the window, over the uncertainty
    growth: int = _log()  # of x's covariance in it
    unit: int = _log()  # of the window's sum
    length: int = _log()  # of that sum, in the operand
    windows: int = _count(16)  # Q8: how many the momentum holds
    momentum: int = _log()  # its length
    cosine: int = _signed(13)  # Q12
    mean_cosine: int = _signed(13)
    chance: int = _count(20)  # Q8: the cosine's variance, times the taps
    alarm: int = _count(17)  # Q12


@dataclass(slots=True)
class Probe:
    position: int = word(0, 15)
    clipped: int = _bits()
    rest: int = word(0, 1 << 16)  # samples until the next
    round: int = word(0, 4)
    shrunk: int = _log()  # the power by which it has been scaled up
    squares: int = _log()  # of its measured outputs in this chunk
    output_sum: int = _signed(20)
    output_unit: int = _log()
    measured_power: int = _log()  # fading sums
    measured_count: int = _log()
    clipped_power: int = _log()
    clipped_count: int = _log()
    input_power: int = _log()
    error: int = _log()  # the power that the weights could hide; the limit, until that is known
    hiding: int = _log()  # how much more of the weights' error shows in clipped samples
    shown: int = _log()  # the share of its output that is left in measured samples
    remaining: int = _log()  # and in either kind
