"""An onset: x moves again after a lull, as at a step, a pulse or a burst.

Between onsets σ is the noise alone, and says nothing of the weights. Their error shows only in the
few samples of the onset, where it would pass for an impulse. So there a large error is put down to
the weights, unless impulses have also come while x was at rest.
"""

from overrange.model.arithmetic.fixed import clamp
from overrange.model.arithmetic.logarithm import OCTAVE
from overrange.model.filter import constants as c
from overrange.model.filter.noise import noise_assess, noise_remember
from overrange.model.filter.state import Filter, limit_log, log_energy, log_of

_REJECTION = 3 * OCTAVE  # deviations


def _usual_power(f: Filter) -> int:
    return f.predictor.power - log_of(f.predictor.samples)


def onset_follow(f: Filter, variance: int) -> None:
    """Once a chunk."""
    onset = f.onset
    onset.impulses = max(onset.impulses - c.CHUNK, 0)
    onset.suspicion = max(onset.suspicion - c.CHUNK, 0)
    if variance > _usual_power(f) + c.FAINT:
        onset.doubt = max(onset.doubt - OCTAVE, 0)  # the weights are tried again
    onset.hold -= c.CHUNK
    if variance < onset.lull + c.SAME_LULL or onset.hold <= 0:
        onset.lull, onset.hold = variance, f.span + c.CHUNK


def _taps_energy(f: Filter) -> int:
    return log_energy(f.noise.energy + f.noise.older_energy + f.stream.fresh)


def onset_note_impulse(f: Filter) -> None:
    """While x is faint, the weights cannot have caused it."""
    if _taps_energy(f) < _usual_power(f) + f.log_taps:
        f.onset.impulses = min(f.onset.impulses + c.IMPULSE_MEMORY, 2 * c.IMPULSE_MEMORY)


def _suspect(f: Filter, uncertainty: int) -> None:
    """Restored values allow for this uncertainty at once.

    But one onset may be a glitch in x, so the step and the probe do only when a later one agrees.
    """
    step, onset = f.step, f.onset
    if uncertainty > step.uncertainty:
        onset.suspicion = onset.suspicion or c.LONG_MEMORY + f.span + 2 * c.CHUNK
        if onset.suspicion > c.LONG_MEMORY:
            onset.doubt = clamp(uncertainty - step.uncertainty, onset.doubt, c.MOST_UNPROVEN)
        else:
            onset.suspicion, onset.doubt, onset.disproved = c.LONG_MEMORY, 0, 1
            step.uncertainty = limit_log(uncertainty)
        noise_assess(f)
        f.spent += 200


def onset_blame_weights(f: Filter, size: int, pair: int) -> None:
    """For an error of this size. `pair` is the smaller of it and any large one just before."""
    noise, onset = f.noise, f.onset
    log_size, log_pair = log_of(size) - 7 * OCTAVE, log_of(pair) - 7 * OCTAVE
    if not c.LARGE_PAIR <= log_size - noise.level <= c.ONSET_ERROR + (onset.rise >> 1):
        return  # noise could have given it, or even wrong weights could not
    if f.update_is_overdue and f.stream.clock & 1:
        return  # an overdue update needs some calls with their whole budget
    f.spent, f.busy = f.spent + 200, True
    run, log_run = (pair, log_pair) if onset.impulses else (size, log_size)
    if log_run > _REJECTION + noise.level and log_size > c.SLIGHT_ERROR + f.log_rails:
        noise_remember(f, run)
    large = log_run > _REJECTION + noise.deviation or log_pair > c.LARGE_PAIR + noise.deviation
    if large and not f.stream.frozen:
        _suspect(f, c.ONSET_DOUBT + 2 * log_run + f.predictor.power - _taps_energy(f))
