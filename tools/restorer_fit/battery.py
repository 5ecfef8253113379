"""Count the unsafe results on signals that no fit has seen:
python -m tools.restorer_fit.battery [DATA_FOLDER]"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from overrange.common.types import Floats
from overrange.reference.restorer import constants
from tools.restorer_fit import corpus, harsh
from tools.restorer_fit.corpus import Signal
from tools.restorer_fit.loss import LIMITS, Trial
from tools.restorer_fit.probe import Probe, fitted_names
from tools.restorer_fit.variants import variants

DEPTHS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.15)
SEED = 1_000_000
SIGNALS = 14_000
HARSH = 5000
REPEATS = 2  # of each real channel at each rate


class Results(NamedTuple):
    """A value for each record."""

    families: NDArray[np.str_]
    depths: Floats
    breaches: Floats  # a row for each of LIMITS
    worst: Floats  # rows for the peak with look-ahead and with no delay, and for the low bound
    near_ends: Floats  # the peak less its uncertainty, with look-ahead or without


def generated(make: Callable[[int], Signal], count: int, seed: int = SEED) -> list[Signal]:
    return [make(seed + n) for n in range(count)]


def battery(probe: Probe, signals: Sequence[Signal]) -> Results:
    probe.set(np.array([getattr(constants, name) for name in fitted_names()]))
    depths = np.random.default_rng(0).choice(DEPTHS, len(signals))
    trial = Trial(probe, signals, depths.tolist())
    outcome, near_ends = trial.outcome(), np.maximum(trial.near_ends(True), trial.near_ends(False))
    worst = outcome.ahead.overshoot, outcome.at_once.overshoot, outcome.measured.low_breach
    families = np.array([signal.family for signal in signals])
    return Results(families, depths, outcome.breaches(), np.array(worst), near_ends)


def _print(title: str, results: Results) -> None:
    families, depths, breaches, worst, near_ends = results
    headings = [title, "Records", *LIMITS, "Worst peaks and `low`", "Worst near end"]
    print("\n|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    groups = {f"`{family}`": families == family for family in dict.fromkeys(families)}
    for name, rows in {
        **groups,
        "All": depths > 0,
        "Clipped at 0.7 or less": depths <= 0.7,
    }.items():
        counts = rows.sum(), *(breaches[:, rows] > 0).sum(axis=1)
        highest = ", ".join(f"{each:+.0%}" for each in worst[:, rows].max(axis=1))
        nearest = f"{near_ends[rows].max():+.0%}"
        print("|", " | ".join([name, *map(str, counts), highest, nearest]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder of public records")
    parser.add_argument("--seed", type=int, default=SEED, help="the fit's are under a million")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(Path(folder))
        _print("Generated", battery(probe, generated(corpus.signal, SIGNALS, arguments.seed)))
        _print("Far from a sine", battery(probe, generated(harsh.signal, HARSH, arguments.seed)))
        if arguments.data:
            _print("Real", battery(probe, list(variants(arguments.data, arguments.seed, REPEATS))))


if __name__ == "__main__":
    main()
