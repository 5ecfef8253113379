"""What a fit minimises: gain and tight bounds count for it, and unsafe results against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from overrange.common.types import Floats
from overrange.flags import Flag
from overrange.streams.restorer import cycle_word
from tools.restorer_fit.corpus import Signal, line_fault, signal
from tools.restorer_fit.goals import LINE_GAINS, goals
from tools.restorer_fit.probe import RAIL, Probe

DEPTHS = (0.7, 0.5, 0.3, 0.15, 0.5, 0.3, 0.125, 0.9, 0.8, 0.6, 0.4)
COMMON = ("line_fault", "arc_fault", "switched_on", "steady", "mains")  # their breaches count most
# What a family's gain is worth. It is asked of line faults; of the rest, mainly no harm.
WORTH = {"line_fault": 3.5, "arc_fault": 1.5, "clean": 1.0}
OTHERS_WORTH = 0.4

PER_DB = 1 / 30  # the overshoot that is as bad as a decibel of harm
LOW_WEIGHT = 4  # a relay acts on that bound
LIMITS = {
    "Peak over 10%, look-ahead": 0.1,
    "Peak over 20%, no delay": 0.2,
    "Worse, look-ahead": 0.05 * PER_DB,
    "Worse, no delay": 0.05 * PER_DB,
    "`low` over 2%": 0.02 * LOW_WEIGHT,
}
MARGIN = 0.15  # of those, for real records
BREACH = 80_000  # the weight of the sweep's penalties
LINES = range(500_000, 500_450)  # the seeds of the faults that LINE_GAINS is asked of
HARDEST = 900  # signals that are kept of a wider sweep


class Restored(NamedTuple):
    """One value for each record, but for the coverage, which is their mean."""

    gain_db: Floats
    overshoot: Floats  # of the peak
    excess: Floats  # the most by which any sample is too high
    coverage: float


class Measured(NamedTuple):
    """One value for each record, as a share of its largest phasor."""

    error: Floats  # the mean, over the windows with a clipped sample
    slack: Floats  # of the low bound, likewise
    low_breach: Floats  # the most by which it passes the truth
    high_breach: Floats
    lateness: Floats  # the mean by which it is under a setting that the truth has long reached


class Outcome(NamedTuple):
    ahead: Restored
    at_once: Restored
    measured: Measured

    def breaches(self, margin: float = 0) -> Floats:
        """By how much each record passes each of LIMITS, less a share of it as a margin."""
        found = (
            *(each.overshoot for each in (self.ahead, self.at_once)),
            *(-each.gain_db * PER_DB for each in (self.ahead, self.at_once)),
            self.measured.low_breach * LOW_WEIGHT,
        )
        limits = np.array(list(LIMITS.values()))[:, None]
        return np.asarray(np.array(found) - (1 - margin) * limits, np.float64)


def _penalties(breaches: Floats) -> Floats:
    """Steep at first, so that one hopeless record does not outweigh the rest."""
    beyond = np.maximum(breaches, 0)
    return np.asarray(np.sqrt(beyond + 0.005) - np.sqrt(0.005) + beyond / 2, np.float64)


class Trial:
    """Signals, each clipped at one of DEPTHS. Values are in units of the record's peak."""

    def __init__(self, probe: Probe, signals: Sequence[Signal], depths: Sequence[float] = DEPTHS):
        self._probe = probe
        lengths = np.array([len(s.values) for s in signals], np.int32)
        self._depths = np.resize(depths, len(signals))
        self.weights = np.array([1.5 if s.family in COMMON else 1.0 for s in signals])
        self.worth = np.array([WORTH.get(s.family, OTHERS_WORTH) for s in signals])
        counts = [s.values * RAIL / depth for s, depth in zip(signals, self._depths, strict=True)]
        truth = np.rint(np.concatenate(counts)).astype(np.int32)
        cycles = np.array([cycle_word(s.cycle, 1) for s in signals], np.int32)
        self._records = (np.clip(truth, -RAIL, RAIL), lengths, cycles)
        self._clipped = np.flatnonzero(np.abs(truth) >= RAIL)
        self._excess = np.abs(truth[self._clipped]).astype(float) - RAIL
        self._starts = np.searchsorted(self._clipped, np.cumsum(lengths) - lengths)
        settled = [np.arange(len(s.values)) >= s.learning * s.cycle for s in signals]
        self._settled = np.concatenate(settled)[self._clipped]
        self._out = np.empty((len(truth), 3), np.int32)
        phasors, hit = zip(*map(self._windows, counts, (s.cycle for s in signals)), strict=True)
        self._phasors, self._hit = np.concatenate(phasors), np.concatenate(hit)
        self._firsts = np.cumsum([0, *map(len, phasors[:-1])])
        self._measured = np.empty((len(self._phasors), 6), np.int32)

    @staticmethod
    def _windows(counts: Floats, cycle: float) -> tuple[Floats, Floats]:
        """The true phasor, and whether a sample is clipped, wherever the probe measures."""
        whole = int(cycle)
        taps = np.exp(2j * np.pi * np.arange(whole + 1) / cycle) * 2 / cycle
        taps[-1] *= cycle - whole
        index = np.arange(2 * whole, len(counts))
        index = index[index % (whole // 5) == 0]
        hit = np.convolve(np.abs(counts) >= RAIL, np.ones(whole))[index] > 0
        return np.convolve(counts, taps)[index], hit

    def restored(self, look_ahead: bool) -> Restored:
        self._probe.run(
            self._records, look_ahead, self._out, None if look_ahead else self._measured
        )
        restored, uncertainty, flags = self._out[self._clipped].T
        excess = np.abs(restored).astype(float) - RAIL
        error = np.abs(excess - self._excess)
        left, after = (
            np.add.reduceat(e**2 * self._settled, self._starts) + 1 for e in (self._excess, error)
        )
        highest = np.maximum.reduceat(excess - self._excess, self._starts) / RAIL * self._depths
        peak = (np.maximum.reduceat(excess, self._starts) / RAIL + 1) * self._depths
        stated = flags & Flag.RESTORED > 0
        missed, counted = (
            np.add.reduceat(each, self._starts, dtype=float)
            for each in (stated & (error > uncertainty), stated)
        )
        coverage = 1 - np.mean(missed[counted > 0] / counted[counted > 0])
        return Restored(10 * np.log10(left / after), peak - 1, highest, float(coverage))

    def near_ends(self, look_ahead: bool) -> Floats:
        """The highest near end of an interval in each record, as an overshoot of its peak."""
        self._probe.run(self._records, look_ahead, self._out, None)
        restored, uncertainty, _ = self._out[self._clipped].T
        highest = np.maximum.reduceat(np.abs(restored) - uncertainty, self._starts)
        return np.asarray(highest / RAIL * self._depths - 1, np.float64)

    def measured(self) -> Measured:
        """Of the last run with no look-ahead."""
        real, imaginary, low, high = self._measured.T[:4]
        size, firsts = np.abs(self._phasors), self._firsts
        largest = np.maximum.reduceat(size, firsts)
        hits = np.add.reduceat(self._hit, firsts, dtype=float) + 1e-9
        setting = np.repeat(largest / 2, np.diff([*firsts, len(size)]))
        due = np.minimum.reduce([size, np.roll(size, 2), setting])  # 0.4 of a cycle ago
        error = np.abs(real + 1j * imaginary - self._phasors)
        return Measured(
            np.add.reduceat(error * self._hit, firsts) / hits / largest,
            np.add.reduceat((size - low) * self._hit, firsts) / hits / largest,
            np.maximum.reduceat((low - size) * self._hit, firsts) / largest,
            np.maximum.reduceat((size - high) * self._hit, firsts) / largest,
            np.add.reduceat(np.maximum(due - low, 0) * self._hit, firsts) / hits / largest,
        )

    def outcome(self) -> Outcome:
        return Outcome(self.restored(True), self.restored(False), self.measured())


class Loss:
    """Gain is scored on `signals`. Breaches are rare, so they are sought in the wider `sweep`."""

    def __init__(self, probe: Probe, signals: Sequence[Signal], sweep: Sequence[Signal]) -> None:
        self._probe, self._usual = probe, Trial(probe, signals)
        self._sweep, self._swept = sweep, Trial(probe, sweep)
        self._hardness = np.full(len(sweep), -1.0)
        self._hardest = self._usual
        lines = [signal(seed, [line_fault]) for seed in LINES]
        self._lines = Trial(probe, lines, list(LINE_GAINS))
        textbook, depths, *asked = zip(*goals(), strict=True)
        self._textbook, self._asked = Trial(probe, textbook, depths), [*map(np.array, asked)]

    def find_hardest(self) -> None:
        """With the probe's present constants. What was hard before is not forgotten at once."""
        breaches = self._swept.outcome().breaches(MARGIN)
        self._hardness = np.maximum(self._hardness - 0.02, breaches[[0, 1, 4]].max(axis=0))
        self._hardness = np.where(breaches.max(axis=0) > 0, self._hardness.clip(0), self._hardness)
        hardest = np.argsort(-self._hardness, kind="stable")[:HARDEST]
        depths = np.resize(DEPTHS, len(self._sweep))[hardest]
        self._hardest = Trial(self._probe, [self._sweep[n] for n in hardest], depths.tolist())

    def _of_usual(self, outcome: Outcome) -> float:
        ahead, at_once, (error, slack, _, high_breach, _) = outcome
        total = 600 * _penalties(outcome.breaches(MARGIN)).sum(axis=0)
        total += 30 * _penalties(high_breach - 0.02)
        costs = 4 * np.log(np.maximum(error, 0) + 0.005) + 35 * slack
        for (gain, *_, coverage), ceiling_db, weight in (ahead, 27, 2.0), (at_once, 18, 4.0):
            costs += weight * 10 * np.log10(10 ** (-gain / 10) + 10 ** (-ceiling_db / 10))
            total += 30 * max(0.89 - coverage, 0)
        return float(np.mean(total + self._usual.worth * costs))

    def _of_goals(self, outcome: Outcome) -> float:
        gains, excess, shortfall, lateness = self._asked
        ahead, at_once, measured = outcome
        lacking_db = np.maximum(gains.T - [ahead.gain_db, at_once.gain_db], 0)
        beyond = (
            at_once.excess - excess,
            -ahead.overshoot - shortfall,
            measured.lateness - lateness,
            *outcome.breaches(MARGIN),
        )
        return float(np.sum(2 * lacking_db + 4 * lacking_db**2) + 150 * np.maximum(beyond, 0).sum())

    @staticmethod
    def _of_lines(outcome: Outcome) -> float:
        gains = np.minimum([outcome.ahead.gain_db, outcome.at_once.gain_db], 27)
        means = gains.reshape(2, -1, len(LINE_GAINS)).mean(axis=1)
        lacking_db = np.maximum(np.transpose(list(LINE_GAINS.values())) - means, 0)
        return float(np.sum(50 * lacking_db + 100 * lacking_db**2))

    def outcomes(self) -> list[Outcome]:
        trials = self._usual, self._hardest, self._textbook, self._lines
        return [trial.outcome() for trial in trials]

    def of(self, outcomes: Sequence[Outcome]) -> float:
        usual, hardest, textbook, lines = outcomes
        penalties = _penalties(hardest.breaches(MARGIN)) * self._hardest.weights
        breached = float(penalties.sum()) / len(self._sweep)
        asked = 4 * self._of_goals(textbook) + self._of_lines(lines)
        return self._of_usual(usual) + BREACH * breached + asked

    def __call__(self) -> float:
        return self.of(self.outcomes())
