"""All that a filter knows. docs/design.md explains the algorithm and its number formats."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from overrange.common.config import AUTO, FilterConfig
from overrange.model.arithmetic import kernels
from overrange.model.arithmetic.fixed import Integers, clamp, limit
from overrange.model.arithmetic.logarithm import OCTAVE, log2_q16
from overrange.model.filter import constants as c
from overrange.model.filter import fields
from overrange.model.filter.fields import LOG_LIMIT, MAX_EXPONENT, SIGNAL_LIMIT

SLIDE = 64  # samples between slides of the history
COLOURED_BITS = 14  # that colouring adds to a direction


class Stage(IntEnum):
    """Of an update, in order. A probe has its own way in, and ends at PUBLISH.

    The last four run only when they are called for.
    """

    IDLE = 0
    PROBE_OUTPUTS = auto()
    PROBE_MEASURE = auto()
    PROBE_REVIEW = auto()
    PROBE_GRADIENT = auto()
    AWAIT_GRADIENT = auto()
    SHORTEN = auto()
    WHITEN_HEAD = auto()
    SCALE_HEAD = auto()
    WHITEN_TAIL = auto()
    DIRECT = auto()
    SPLIT_HEAD = auto()
    WEIGH_HEAD = auto()
    CHOOSE_STEP = auto()
    COLOUR_HEAD = auto()
    COLOUR_TAIL = auto()
    MAKE_ROOM = auto()
    RESCALE = auto()
    APPLY = auto()
    WEIGH = auto()
    PUBLISH = auto()
    REVIEW_NOISE = auto()
    REVIEW_SCORE = auto()
    NOTE_DRIFT = auto()
    TEST_DRIFT = auto()
    MOVE_MOMENTUM = auto()
    CONSIDER_START = auto()
    START_COVARIANCE = auto()
    START_WEIGHTS = auto()
    START_WAIT = auto()
    START_LEARNING = auto()


class ProbeRound(IntEnum):
    """A random probe, until the model fits; then either that one still, or the filter's weights."""

    FIRST = 0
    RANDOM = auto()
    OWN_DUE = auto()
    OWN = auto()
    VOID = auto()  # it waits to be drawn again


class GradientStage(IntEnum):
    IDLE = 0
    WEIGH_BANDS = auto()
    NORMALISE_BANDS = auto()
    CORRELATE = auto()


class FitStage(IntEnum):
    IDLE = 0
    EDGES = auto()
    REFLECT = auto()
    RAISE = auto()
    KEEP = auto()
    READY = auto()


class CovarianceStage(IntEnum):
    IDLE = 0
    MOMENTS = auto()
    PRODUCTS = auto()
    BEGIN_FIT = auto()
    TAKE_EDGES = auto()


class ErrorScale(NamedTuple):
    """What turns Q7 counts into Q10 deviations and back."""

    limit: int  # 16 to 32 deviations
    up: int  # brings the limit to 2**30
    inverse: int  # Q14
    mantissa: int  # Q14


def _zeros(count: int) -> Integers:
    return np.zeros(count, np.int64)


class Weights(fields.Weights):
    """The filter's own weights, or the probe's."""

    def __init__(self, span: int) -> None:
        super().__init__(exponent=MAX_EXPONENT)
        self.values = _zeros(span)  # times 2**exponent
        self.rounded = _zeros(span)  # the ones that filter


class Predictor(fields.Predictor):
    """A predictor of x, as a lattice and as taps."""

    def __init__(self, lags: int) -> None:
        super().__init__(shift=14)
        self.order = 0
        self.taps = _zeros(lags)  # the newest sample's first
        self.reflections = _zeros(lags)  # Q15; [m] is of order m
        self.depths = _zeros(lags)  # Q10: log2 of x's rms over that of the error of order m


class Filter:
    """VSS-NSAF and IPAF share it: IPAF is the case of one band."""

    scale: ErrorScale  # of the expected error
    noise_scale: ErrorScale  # of σ alone
    median: int  # of |error|
    tail: int  # the |error| past which it is in one

    def __init__(self, config: FilterConfig) -> None:
        taps = config.taps
        self.config = config
        self.up = 0 if config.bits == 24 else 8  # from the caller's counts to 24 bits
        self.span = span = in_fours(taps)
        self.highest_order = min(taps - 1, c.HIGHEST_ORDER)
        self.lags = lags = in_fours(self.highest_order + 1)
        self.log_taps = log_of(taps)
        self.budget = c.BUDGET * max(span, 128) >> 7  # instructions of background work in one call
        self.spent = 0  # of those, on a sample that needed more than the usual work
        self.left = 0  # and that this call can still take
        self.history_depth = span + c.CHUNK + SLIDE + 4
        self.busy = False  # whether there may be background work

        self.stream = fields.Stream()
        self.noise = fields.Noise()
        self.onset = fields.Onset()
        self.score = fields.Score()
        self.weights = Weights(span)
        self.probe_weights = Weights(span)
        self.block = fields.Block()  # the open one
        self.closed = fields.Block()
        self.gradient = fields.Gradient(beats=1)
        self.covariance = fields.Covariance()
        self.predictor = Predictor(lags)
        self.candidate = Predictor(lags)
        self.fit = fields.Fit()
        self.step = fields.Step()
        self.update = fields.Update()
        self.drift = fields.Drift()
        self.probe = fields.Probe()

        self.products = _zeros(lags)  # of x with itself at each lag: the covariance's first row
        self.sum = _zeros(span)  # the open block's gradient
        self.window = _zeros(span)  # whitened gradients, added up
        self.work = _zeros(span + c.CHUNK)  # an update, at each of its stages
        self.backward = _zeros(lags)  # the lattice's other half
        self.fit_taps = _zeros(lags)  # of the order being fitted
        self.fit_image = _zeros(lags)  # the covariance times those
        self.fit_edges = _zeros(2 * lags)  # x at its first edge, then at its last; oldest first
        self.fit_row = _zeros(lags)  # the covariance's first row plus its last, by lag
        self.direction = _zeros(span)  # the last whitened gradient
        self.momentum = _zeros(span)
        self.operand = _zeros(span + lags + c.CHUNK)  # `work` in 16 bits, and then zeros
        self.reversed = _zeros(lags)  # the predictor's taps
        self.first_edge = _zeros(lags)  # x before the covariance's first sample
        self.scores = _zeros(c.CHUNK)  # Q7 counts; this and all below are newest first
        self.whitened = _zeros(c.CHUNK)
        self.centred_d = _zeros(c.CHUNK)  # the measured samples, about the pivot
        self.errors = _zeros(c.CHUNK)  # the scores that are being correlated
        self.history = _zeros(SLIDE + self.history_depth)

    @property
    def newest(self) -> Integers:
        """The history of x, between samples."""
        return self.history[SLIDE - self.stream.clock :]

    def history_at(self, position: int) -> Integers:
        """The history as it was when the clock stood at a beat."""
        return self.newest[(self.stream.clock - c.BEAT * position) % SLIDE :]

    @property
    def step_is_fixed(self) -> bool:
        return self.config.step != AUTO

    @property
    def is_mature(self) -> bool:
        """Whether the slow averages have filled."""
        return self.stream.seen > c.LONG_MEMORY

    @property
    def noise_has_jumped(self) -> bool:
        return self.noise.level > self.noise.usual + c.JUMP

    @property
    def log_rails(self) -> int:
        """The distance between the rails, in the counts of a 16-bit ADC."""
        return log_of(self.config.rail_high - self.config.rail_low) + (self.up - 8) * OCTAVE

    @property
    def update_is_overdue(self) -> bool:
        return self.block.samples >= c.LONGEST_BLOCK

    @property
    def onset_is_under_way(self) -> bool:
        return self.onset.rise > c.ONSET


def in_fours(count: int) -> int:
    return (count + 3) & ~3


def limit_signal(value: int) -> int:
    return limit(value, SIGNAL_LIMIT)


def limit_log(value: int) -> int:
    return limit(value, LOG_LIMIT)


def log_of(value: int) -> int:
    """Of its size; takes 0 as 1."""
    return log2_q16(abs(value))


def log_energy(energy: int) -> int:
    return log2_q16(energy % (1 << 64))


def approach(start: int, end: int, share: int) -> int:
    """Moves a Q16 share, of at most 1, of the way."""
    return start + (((end - start) * share + (1 << 15)) >> 16)


def mean_share(f: Filter, samples: int, memory: int) -> int:
    """The Q16 weight of `samples` in a mean over `memory`, or over half of all so far if less."""
    length = clamp(f.stream.seen >> 1, 1, memory)
    return (min(samples, length) << 16) // length


def afford(f: Filter, cost: int) -> bool:
    """Whether this call can take so many more instructions. If not, its background work is over."""
    f.left -= cost
    return f.left >= 0


class Correlation(NamedTuple):
    """The arguments of `kernels.correlate_add`, for one that may take several calls."""

    a: Integers
    x: Integers
    to: Integers
    addend: int = 0
    drop: int = 0


def correlate_slice(f: Filter, job: Correlation, owner: fields.Gradient | fields.Update) -> bool:
    """Adds as many more of the rows as it can take, and returns whether the last came.

    The owner's cursor counts them in fours, and is back at 0 after the last.
    """
    cost = 26 + (7 * len(job.a) >> 1)  # of four rows
    first = min(4 * owner.cursor, len(job.to) - 4)
    end = min(len(job.to), first + 4 * (f.left // cost))
    last = afford(f, (len(job.to) - first) // 4 * cost)
    owner.cursor = 0 if last else end // 4
    if end > first:
        kernels.correlate_add(job.a, job.x[first:], job.to[first:end], job.addend, job.drop)
    return last


def refresh(f: Filter) -> None:
    """The core's next call must compute its sums ahead again."""
    f.stream.refreshed = 1
    f.busy = True
    f.left = -1
