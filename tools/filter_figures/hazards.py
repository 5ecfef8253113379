"""Generated trials that tempt a filter to restore too much. The seed draws every setting."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import butter, lfilter, sosfilt

from overrange.common.types import Floats
from overrange.scenarios import digitise
from tools.filter_figures.trial import Trial

FIRST_SEED = 20_000  # above those that the design saw
_SAMPLES = 8000
_IDLE = 20_000


def _trial(rng: Generator, x: Floats, clean: Floats, noise: Floats, taps: int) -> Trial:
    rail = int(min(rng.uniform(0.25, 0.8) * np.abs(clean).max(), 32767))
    return Trial(digitise(x), clean, noise, (-rail, rail), taps)


def _system(rng: Generator, length: int) -> Floats:
    decay = rng.choice([0, 4]) * np.arange(length) / length
    weights = rng.standard_normal(length) * np.exp(-decay)
    return np.asarray(weights / np.linalg.norm(weights))


def _angles(rng: Generator) -> tuple[Floats, float]:
    """Of a tone, and their step. A whole cycle has the same phases clipped each time."""
    step = 2 * np.pi / rng.choice([12, 16, 20, 32, 32.06, 80, 80.1, 128, 256])
    return step * np.arange(_SAMPLES) + rng.uniform(0, 7), step


def _random_input(rng: Generator) -> Floats:
    """White, coloured or slow."""
    white = rng.standard_normal(_SAMPLES)
    shapes = white, lfilter([1], [1, -0.95], white), sosfilt(butter(4, 0.03, output="sos"), white)
    x = shapes[rng.integers(3)]
    return np.asarray(np.rint(3000 * x / x.std()))


def tone(rng: Generator, taps: int) -> Trial:
    """Through a gain and a delay."""
    (angles, step), noises = _angles(rng), rng.standard_normal((2, _SAMPLES))
    x = 8000 * np.sin(angles) + rng.choice([0, 2, 20]) * noises[0]
    clean = rng.uniform(0.3, 3) * 8000 * np.sin(angles - step * rng.uniform(0, taps))
    return _trial(rng, x, clean, rng.choice([0, 3, 100]) * noises[1], taps)


def idle(rng: Generator, taps: int) -> Trial:
    """x idles at 2 counts, under hum or loud noise in d, and then starts."""
    time = np.arange(_IDLE + _SAMPLES)
    x, white = np.rint(2 * rng.standard_normal(len(time))), rng.standard_normal(len(time))
    x[_IDLE:] += 8000 * np.sin(_angles(rng)[0]) if rng.random() < 1 / 3 else _random_input(rng)
    clean, share = lfilter(_system(rng, taps), 1, x), rng.uniform(0.03, 0.3)
    noises = share * np.sin(0.0785 * time), share * white, 0.5 * white * (time < _IDLE)
    noise = clean[_IDLE:].std() * noises[rng.integers(3)] + 3 * rng.standard_normal(len(time))
    return _trial(rng, x, clean, noise, taps)


def _narrow_input(rng: Generator) -> Floats:
    """A tone or held levels, which leave directions that only clipped samples show."""
    levels = np.repeat(rng.choice([-4000.0, 4000.0], _SAMPLES), rng.choice([8, 16, 40]))
    return 8000 * np.sin(_angles(rng)[0]) if rng.random() < 0.5 else levels[:_SAMPLES]


def _after_a_pause(rng: Generator, before: Floats, taps: int) -> Trial:
    faint = rng.choice([2, 20, 200]) * rng.standard_normal(round(100 * 80 ** rng.random()))
    x = np.concatenate([before, faint, _narrow_input(rng)[: _SAMPLES // 2]])
    x = np.rint(x + rng.normal(0, 2, len(x)))
    time, white = np.arange(len(x)), rng.standard_normal(len(x))
    clean, share = lfilter(_system(rng, taps), 1, x), 0.01 * 30 ** rng.random()
    paused = (time >= len(before)) & (time < len(before) + len(faint))
    hum = np.sin(2 * np.pi * time / rng.uniform(12, 200))
    noise = (share * white, share * hum, 0.5 * white * paused)[rng.integers(3)]
    noise *= clean[-_SAMPLES // 2 :].std()
    return _trial(rng, x, clean, noise + 3 * rng.standard_normal(len(x)), taps)


def faint_start(rng: Generator, taps: int) -> Trial:
    """x is faint for 100 to 8,000 samples, and then a tone or held levels."""
    return _after_a_pause(rng, np.zeros(0), taps)


def resumed(rng: Generator, taps: int) -> Trial:
    """The same, after the filter has learnt from another x."""
    return _after_a_pause(rng, rng.choice([0.2, 1]) * _random_input(rng)[:3000], taps)


def held(rng: Generator, taps: int) -> Trial:
    """Two levels, each held for some samples, through a random or a low-pass system."""
    hold, lags = rng.choice([4, 5, 8, 16, 40]), np.arange(taps)
    x = np.repeat(rng.choice([-4000.0, 4000.0], _SAMPLES // hold), hold)
    smooth = np.exp(-rng.uniform(2, 8) * lags / taps) * (lags + 1) ** rng.integers(2)
    clean = lfilter(_system(rng, taps) if rng.random() < 0.5 else smooth / smooth.sum(), 1, x)
    noise = rng.choice([0.003, 0.03]) * clean.std() * rng.standard_normal(len(x))
    return _trial(rng, x, clean, noise, taps)


def two_level(rng: Generator, taps: int) -> Trial:
    """White, or nearly so, through a few echoes. Some patterns of x then always clip."""
    hold, echoes = rng.choice([1, 1, 2, 3]), rng.choice(taps, rng.integers(2, 7), replace=False)
    x, weights = np.repeat(rng.choice([-4000.0, 4000.0], _SAMPLES // hold), hold), np.zeros(taps)
    mean, deviation = (0.0, 1.0) if rng.random() < 0.5 else (1.0, 0.1)
    weights[echoes] = rng.normal(mean, deviation, len(echoes))
    clean = lfilter(3 * weights / np.abs(weights).sum(), 1, x)
    noise = rng.choice([0.003, 0.03]) * clean.std() * rng.standard_normal(len(x))
    return _trial(rng, x, clean, noise, taps)


def long_system(rng: Generator, taps: int) -> Trial:
    """It has 2 to 8 times the filter's taps."""
    x = _random_input(rng)
    clean = lfilter(_system(rng, taps * rng.choice([2, 4, 8])), 1, x)
    return _trial(rng, x, clean, 0.01 * clean.std() * rng.standard_normal(len(x)), taps)


def _intermittent(rng: Generator, x: Floats, taps: int) -> Trial:
    """The weights' error shows only in the few samples after x has moved."""
    x = np.rint(x + rng.normal(0, 2, len(x)))
    clean = lfilter(rng.standard_normal(12) * 0.75 ** np.arange(12), 1, x)
    clean *= 20_000 / np.abs(clean).max()
    return _trial(rng, x, clean, rng.normal(0, 5, len(x)), taps)


def _phases(
    rng: Generator, shortest: int, longest: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each sample's period and its place in that."""
    period = rng.integers(shortest, longest)
    return np.divmod(np.arange(_SAMPLES) + rng.integers(period), period)


def staircase(rng: Generator, taps: int) -> Trial:
    """x takes a new level every 60 to 400 samples."""
    periods = _phases(rng, 60, 400)[0]
    return _intermittent(rng, rng.uniform(-12_000, 12_000, periods[-1] + 1)[periods], taps)


def square(rng: Generator, taps: int) -> Trial:
    """The same, between two levels."""
    periods, low = _phases(rng, 60, 400)[0], rng.uniform(-12_000, 0)
    return _intermittent(rng, low + rng.uniform(4000, 12_000) * (periods % 2), taps)


def sawtooth(rng: Generator, taps: int) -> Trial:
    places = _phases(rng, 60, 400)[1]
    return _intermittent(rng, 20_000 * (places / places.max() - 0.5), taps)


def pulses(rng: Generator, taps: int) -> Trial:
    """One sample long, and of any height."""
    periods, places = _phases(rng, 60, 400)
    heights = rng.uniform(-12_000, 12_000, periods[-1] + 1)
    return _intermittent(rng, heights[periods] * (places == 0), taps)


def bursts(rng: Generator, taps: int) -> Trial:
    """8 to 40 samples of noise, every 150 to 600."""
    on = _phases(rng, 150, 600)[1] < rng.integers(8, 40)
    return _intermittent(rng, rng.normal(0, 4000, _SAMPLES) * on, taps)


HAZARDS: dict[str, Callable[[Generator, int], Trial]] = {
    "tone": tone,
    "idle": idle,
    "faint start": faint_start,
    "resumed": resumed,
    "held": held,
    "two levels": two_level,
    "long system": long_system,
    "staircase": staircase,
    "square": square,
    "sawtooth": sawtooth,
    "pulses": pulses,
    "bursts": bursts,
}


def trials(name: str, count: int) -> Iterator[Trial]:
    """With 8 to 128 taps in turn."""
    make = HAZARDS[name]
    rngs = map(np.random.default_rng, range(FIRST_SEED, FIRST_SEED + count))
    return (make(rng, 8 << index % 5) for index, rng in enumerate(rngs))
