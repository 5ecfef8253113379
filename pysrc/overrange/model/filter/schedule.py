"""When each stage runs: in pieces, within a budget for each call, so that no call is long."""

from collections.abc import Callable
from typing import NamedTuple

from overrange.model.arithmetic import kernels
from overrange.model.arithmetic.fixed import clamp
from overrange.model.arithmetic.logarithm import OCTAVE, mantissa_q14
from overrange.model.filter import constants as c
from overrange.model.filter import (
    covariance,
    drift,
    gradient,
    noise,
    predictor,
    probe,
    score,
    start,
    step,
    subbands,
    weights,
    whitening,
)
from overrange.model.filter.fields import AGE_LIMIT, Block
from overrange.model.filter.state import (
    SLIDE,
    CovarianceStage,
    Filter,
    FitStage,
    GradientStage,
    Stage,
    Weights,
    afford,
    limit_signal,
)


def _longest_block(f: Filter) -> int:
    return min(16 + f.drift.age // c.BLOCK_GROWTH, c.LONGEST_BLOCK)


def _block_is_due(f: Filter) -> bool:
    pending = c.BEAT * f.stream.beats
    return (
        (f.block.lesson > c.BLOCK_LESSON * f.span or f.block.samples + pending >= _longest_block(f))
        and f.update.stage == Stage.IDLE
        and f.gradient.stage == GradientStage.IDLE
        and f.fit.stage != FitStage.READY
        and pending % f.config.bands == 0
    )


def _take_chunk(f: Filter, closing: bool) -> int:
    drift.drift_watch(f, c.BEAT * f.stream.beats)
    noise.noise_gather(f)
    cost = 400 + 56 * f.stream.beats
    gradient.gradient_take_chunk(f)
    f.busy = True
    if closing:
        f.closed, f.block = f.block, Block()
        f.update.probing = 0
        f.update.stage = Stage.AWAIT_GRADIENT
    return cost


def _warm_up(f: Filter) -> None:
    noise.noise_gather(f)
    f.stream.beats = f.stream.slope = f.stream.tails = f.gradient.energy = f.covariance.beats = 0
    if f.stream.seen >= max(f.span, c.SHORTEST_START):
        f.update.stage = Stage.START_WAIT
        f.busy = True


def _review(f: Filter) -> int:
    """Whether it is time for a probe, an update or a chunk."""
    stream = f.stream
    beats, stream.waited = stream.waited, 0
    stream.seen = min(stream.seen + c.BEAT * beats, AGE_LIMIT)
    stream.calm = int(_longest_block(f) >= c.CALM_BLOCK)
    if not stream.started:
        _warm_up(f)
        noise.noise_assess(f)
        return 300
    noise.noise_assess(f)
    leverage = clamp(f.noise.leverage, -16 * OCTAVE, 4 * OCTAVE)
    lesson = mantissa_q14(leverage) * 256 * beats >> (4 - (leverage >> 16))
    f.block.lesson = min(f.block.lesson + lesson, 1 << 30)
    probe.probe_consider(f, c.BEAT * beats)
    due = _block_is_due(f)
    return 340 + (_take_chunk(f, due) if due or stream.beats == c.CHUNK // c.BEAT else 0)


def schedule_beat(f: Filter) -> None:
    stream, spent = f.stream, 0
    if stream.clock == 0:
        spent = 100 + f.span
        f.history[SLIDE:] = f.history[:-SLIDE]
    noise.noise_track(f)
    f.covariance.beats += 1
    if f.covariance.beats == c.CHUNK // c.BEAT:
        f.covariance.beats = 0
        f.covariance.position = stream.clock // c.BEAT
        f.covariance.stage = CovarianceStage.MOMENTS
        f.busy = True
    stream.waited += 1
    stream.beats += 1
    if stream.beats == c.CHUNK // c.BEAT or not stream.calm:
        spent += _review(f)
    if f.busy:
        schedule_work(f, spent)


def _apply(f: Filter) -> None:
    if f.update.probing:
        weights.weights_apply(f, f.probe_weights, 0, limit_signal(f.update.along))
    elif not f.stream.frozen:
        leak = f.config.leakage * min(f.closed.samples, 512)
        offset = 0
        if not f.config.hold_offset:
            pivot = f.stream.pivot * 128 - f.weights.offset
            offset = f.step.offset - kernels.mix_q30(pivot, f.step.gain, 0, 0)
        weights.weights_apply(f, f.weights, max(f.step.gain - leak, -(1 << 30)), offset)
    f.update.stage += 1


def _publish(f: Filter, which: Weights) -> None:
    if not afford(f, (13 if weights.weights_are_shaped(f, which) else 5) * f.span):
        return
    f.update.stage += 1
    if f.update.probing:
        probe.probe_finish(f)
        f.update.stage = Stage.IDLE
    else:
        f.block.stale = f.block.samples + c.BEAT * f.stream.beats + f.stream.clock % c.BEAT
    weights.weights_publish(f, which)


def _weights(f: Filter) -> None:
    """The stages that work on the filter's weights or on the probe's."""
    update = f.update
    which = f.probe_weights if update.probing else f.weights
    if update.stage == Stage.PUBLISH:
        _publish(f, which)
    elif update.stage == Stage.WEIGH:
        weights.weights_weigh(f, which)
        update.stage += 1
    elif f.stream.frozen and not update.probing:
        update.stage = Stage.WEIGH
    elif update.stage == Stage.MAKE_ROOM:
        weights.weights_make_room(f, which)
    else:
        weights.weights_rescale(f, which)
        update.stage += 1


def _choose(f: Filter) -> None:
    if f.update.probing:
        probe.probe_choose(f)
    elif afford(f, 1450):
        noise.noise_measure_spread(f)
        step.step_choose(f)


def _bands(f: Filter) -> None:
    if f.config.bands > 1:
        subbands.subbands_work(f)
    else:
        f.gradient.stage = GradientStage.CORRELATE  # only a forged state comes here


class Piece(NamedTuple):
    """Of work, with the most instructions that it takes on a Cortex-M4.

    Those that take more or fewer by the case ask for the rest themselves.
    """

    run: Callable[[Filter], None]
    fixed: int
    per_tap: int = 0
    per_order: int = 0


_GRADIENT: dict[int, Piece] = {
    GradientStage.WEIGH_BANDS: Piece(_bands, 50),
    GradientStage.NORMALISE_BANDS: Piece(_bands, 50),
    GradientStage.CORRELATE: Piece(gradient.gradient_gather, 150),
}
_COVARIANCE: dict[int, Piece] = {
    CovarianceStage.MOMENTS: Piece(covariance.covariance_moments, 320),
    CovarianceStage.PRODUCTS: Piece(covariance.covariance_products, 120),
    CovarianceStage.BEGIN_FIT: Piece(predictor.predictor_begin, 750, 0, 17),
    CovarianceStage.TAKE_EDGES: Piece(predictor.predictor_take_edges, 100, 0, 13),
}
_FIT: dict[int, Piece] = {
    FitStage.EDGES: Piece(predictor.predictor_edges, 150, 0, 20),
    FitStage.REFLECT: Piece(predictor.predictor_reflect, 250, 0, 24),
    FitStage.RAISE: Piece(predictor.predictor_raise, 200, 0, 24),
    FitStage.KEEP: Piece(predictor.predictor_keep, 120, 0, 5),
    FitStage.READY: Piece(predictor.predictor_adopt, 550, 5, 10),
}
_UPDATE: dict[int, Piece] = {
    Stage.PROBE_OUTPUTS: Piece(probe.probe_outputs, 150),
    Stage.PROBE_MEASURE: Piece(probe.probe_measure, 1800),
    Stage.PROBE_REVIEW: Piece(probe.probe_review, 280, 3),
    Stage.PROBE_GRADIENT: Piece(probe.probe_gradient, 180),
    Stage.AWAIT_GRADIENT: Piece(gradient.gradient_hand_over, 120, 2),
    Stage.SHORTEN: Piece(whitening.whitening_shorten, 100, 7, 7),
    Stage.WHITEN_HEAD: Piece(whitening.whitening_head, 60),
    Stage.SCALE_HEAD: Piece(whitening.whitening_scale, 150, 3, 20),
    Stage.WHITEN_TAIL: Piece(whitening.whitening_tail, 160),
    Stage.DIRECT: Piece(whitening.whitening_direct, 200, 10),
    Stage.SPLIT_HEAD: Piece(whitening.colouring_split, 150, 5, 8),
    Stage.WEIGH_HEAD: Piece(whitening.colouring_weigh, 60, 0, 20),
    Stage.CHOOSE_STEP: Piece(_choose, 400),
    Stage.COLOUR_HEAD: Piece(whitening.colouring_head, 60),
    Stage.COLOUR_TAIL: Piece(whitening.colouring_tail, 160),
    Stage.MAKE_ROOM: Piece(_weights, 120, 3),
    Stage.RESCALE: Piece(_weights, 100, 7),
    Stage.APPLY: Piece(_apply, 200, 7),
    Stage.WEIGH: Piece(_weights, 100, 5),
    Stage.PUBLISH: Piece(_weights, 180),
    Stage.REVIEW_NOISE: Piece(noise.noise_review, 400),
    Stage.REVIEW_SCORE: Piece(score.score_review, 600),
    Stage.NOTE_DRIFT: Piece(drift.drift_note, 450, 5),
    Stage.TEST_DRIFT: Piece(drift.drift_test, 750, 8),
    Stage.MOVE_MOMENTUM: Piece(drift.drift_move, 250, 10),
    Stage.CONSIDER_START: Piece(start.start_consider, 300),
    Stage.START_COVARIANCE: Piece(start.start_covariance, 700, 9),
    Stage.START_WEIGHTS: Piece(start.start_weights, 360, 2),
    Stage.START_WAIT: Piece(start.start_wait, 400, 2),
    Stage.START_LEARNING: Piece(start.start_learning, 700, 9),
}


def _next(f: Filter) -> tuple[Piece | None, int]:
    """The most urgent piece, if there is any, and the order that it works on.

    What reads the history comes first, since that moves on. A fit gets one call in four while an
    update runs.
    """
    fit, stage = f.fit, f.update.stage
    if f.gradient.stage != GradientStage.IDLE:
        return _GRADIENT[f.gradient.stage], 0
    if f.covariance.stage != CovarianceStage.IDLE:
        return _COVARIANCE[f.covariance.stage], f.highest_order
    if fit.stage != FitStage.IDLE:
        if not 1 <= fit.order <= min(fit.highest, f.highest_order):
            fit.stage = FitStage.READY
        shares = stage > Stage.AWAIT_GRADIENT and f.stream.clock % c.BEAT == 3
        if stage == Stage.IDLE or (shares and fit.stage != FitStage.READY):
            return _FIT[fit.stage], min(fit.order, f.highest_order)
    return _UPDATE.get(stage), f.predictor.order


def schedule_work(f: Filter, spent: int) -> None:
    f.left, f.spent = f.budget - spent - f.spent, 0
    if f.stream.clock % c.BEAT == 1 or f.stream.refreshed:
        f.left -= 100 + 3 * (f.span + f.predictor.order)  # the core looked ahead
    f.stream.refreshed = 0
    while f.left >= c.LEAST_WORK:
        piece, order = _next(f)
        if piece is None:
            f.busy = False
            break
        if afford(f, piece.fixed + piece.per_tap * f.span + piece.per_order * order):
            piece.run(f)
