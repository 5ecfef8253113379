/* When each stage runs. All but the work on the sample itself is background work, done in pieces
 * within a budget for each call, so that no call is long. */
#include "stages.h"

static int32_t schedule_longest_block(const ovr_filter *filter)
{
    return ovr_min(16 + (filter->drift.age / OVR_BLOCK_GROWTH), OVR_LONGEST_BLOCK);
}

static int schedule_block_is_due(const ovr_filter *filter)
{
    const ovr_filter_block *block = &filter->block;
    const int32_t pending = OVR_BEAT * filter->stream.beats;
    return (block->lesson > OVR_BLOCK_LESSON * filter->span ||
            block->samples + pending >= schedule_longest_block(filter)) &&
           filter->update.stage == OVR_IDLE && filter->gradient.stage == OVR_GRADIENT_IDLE &&
           filter->fit.stage != OVR_FIT_READY && (pending & (filter->config.bands - 1)) == 0;
}

static int32_t schedule_take_chunk(ovr_filter *filter, int closing)
{
    ovr_drift_watch(filter, OVR_BEAT * filter->stream.beats);
    ovr_noise_gather(filter);
    const int32_t cost = 400 + (56 * filter->stream.beats);
    ovr_gradient_take_chunk(filter);
    filter->busy = 1;
    if (closing) {
        ovr_copy_words(&filter->closed, &filter->block, sizeof filter->block);
        ovr_clear(&filter->block, (int32_t)sizeof filter->block);
        filter->update.probing = 0;
        filter->update.stage = OVR_AWAIT_GRADIENT;
    }
    return cost;
}

static OVR_COMPACT void schedule_warm_up(ovr_filter *filter)
{
    ovr_noise_gather(filter);
    filter->stream.beats = 0;
    filter->stream.slope = 0;
    filter->stream.tails = 0;
    filter->gradient.energy = 0;
    filter->covariance.beats = 0;
    if (filter->stream.seen >= ovr_max(filter->span, OVR_SHORTEST_START)) {
        filter->update.stage = OVR_START_WAIT;
        filter->busy = 1;
    }
}

/* Whether it is time for a probe, an update or a chunk. */
static OVR_NOINLINE int32_t schedule_review(ovr_filter *filter)
{
    ovr_filter_stream *stream = &filter->stream;
    const int32_t beats = stream->waited;
    stream->waited = 0;
    stream->seen = ovr_min(stream->seen + (OVR_BEAT * beats), OVR_AGE_LIMIT);
    stream->calm = schedule_longest_block(filter) >= OVR_CALM_BLOCK;
    if (OVR_RARELY(stream->started == 0)) {
        schedule_warm_up(filter);
        ovr_noise_assess(filter);
        return 300;
    }
    ovr_noise_assess(filter);
    const int32_t leverage = ovr_clamp(filter->noise.leverage, OVR_OCTAVES(-16), OVR_OCTAVES(4));
    const int32_t lesson = (ovr_mantissa_q14(leverage) * 256 * beats) >> (4 - (leverage >> 16));
    filter->block.lesson = ovr_min(filter->block.lesson + lesson, OVR_BIT(30));
    ovr_probe_consider(filter, OVR_BEAT * beats);
    const int due = schedule_block_is_due(filter);
    const int full = stream->beats == OVR_CHUNK / OVR_BEAT;
    return 340 + (due || full ? schedule_take_chunk(filter, due) : 0);
}

void ovr_schedule_beat(ovr_filter *filter)
{
    ovr_filter_stream *stream = &filter->stream;
    ovr_filter_covariance *covariance = &filter->covariance;
    int32_t spent = 0;
    if (OVR_RARELY(stream->clock == OVR_SLIDE)) {
        stream->clock = 0;
        spent = 100 + filter->span;
        filter->newest = filter->history + OVR_SLIDE;
        ovr_move_up(filter->history, OVR_SLIDE, (size_t)ovr_history_depth(filter));
    }
    ovr_noise_track(filter);
    if (OVR_RARELY(++covariance->beats == OVR_CHUNK / OVR_BEAT)) {
        covariance->beats = 0;
        covariance->position = stream->clock / OVR_BEAT;
        covariance->stage = OVR_MOMENTS;
        filter->busy = 1;
    }
    stream->waited++;
    if (++stream->beats == OVR_CHUNK / OVR_BEAT || stream->calm == 0) {
        spent += schedule_review(filter);
    }
    if (filter->busy != 0) {
        ovr_schedule_work(filter, spent);
    }
}

static void schedule_apply(ovr_filter *filter)
{
    const ovr_filter_step *step = &filter->step;
    if (filter->update.probing != 0) {
        ovr_weights_apply(filter, &filter->probe_weights, 0,
                          ovr_limit_signal(filter->update.along));
    } else if (filter->stream.frozen == 0) {
        const int32_t leak = filter->config.leakage * ovr_min(filter->closed.samples, 512);
        const int32_t gain = ovr_max(step->gain - leak, -OVR_BIT(30));
        int32_t offset = 0;
        if (filter->config.hold_offset == 0) {
            const int32_t pivot = (filter->stream.pivot * 128) - filter->weights.is.offset;
            offset = step->offset - ovr_mix_q30(pivot, step->gain, 0, 0);
        }
        ovr_weights_apply(filter, &filter->weights, gain, offset);
    }
    filter->update.stage++;
}

static void schedule_publish(ovr_filter *filter, ovr_weights *weights)
{
    const ovr_filter_stream *stream = &filter->stream;
    if (!ovr_afford(filter, (ovr_weights_are_shaped(filter, weights) ? 13 : 5) * filter->span)) {
        return;
    }
    filter->update.stage++;
    if (filter->update.probing != 0) {
        ovr_probe_finish(filter);
        filter->update.stage = OVR_IDLE;
    } else {
        filter->block.stale =
            filter->block.samples + (OVR_BEAT * stream->beats) + (stream->clock % OVR_BEAT);
    }
    ovr_weights_publish(filter, weights);
}

/* The stages that work on the filter's weights or on the probe's. */
static void schedule_weights(ovr_filter *filter)
{
    ovr_filter_update *update = &filter->update;
    ovr_weights *weights = update->probing != 0 ? &filter->probe_weights : &filter->weights;
    if (update->stage == OVR_PUBLISH) {
        schedule_publish(filter, weights);
    } else if (update->stage == OVR_WEIGH) {
        ovr_weights_weigh(filter, weights);
        update->stage++;
    } else if (update->probing == 0 && filter->stream.frozen != 0) {
        update->stage = OVR_WEIGH;
    } else if (update->stage == OVR_MAKE_ROOM) {
        ovr_weights_make_room(filter, weights);
    } else {
        ovr_weights_rescale(filter, weights);
        update->stage++;
    }
}

static void schedule_choose(ovr_filter *filter)
{
    if (filter->update.probing != 0) {
        ovr_probe_choose(filter);
    } else if (ovr_afford(filter, 1450)) {
        ovr_noise_measure_spread(filter);
        ovr_step_choose(filter);
    }
}

static void schedule_bands(ovr_filter *filter)
{
    if (filter->config.bands > 1) {
        filter->subbands(filter);
    } else {
        filter->gradient.stage = OVR_CORRELATE; /* only a forged state comes here */
    }
}

/* A piece of work, and the most instructions that it takes on a Cortex-M4. Those that take more or
 * fewer by the case ask for the rest themselves. */
typedef struct {
    void (*run)(ovr_filter *filter);
    int16_t fixed;
    int8_t per_tap;
    int8_t per_order;
} schedule_piece;

static const schedule_piece schedule_gradient[] = {
    {schedule_bands, 50, 0, 0}, {schedule_bands, 50, 0, 0}, {ovr_gradient_gather, 150, 0, 0}};

static const schedule_piece schedule_covariance[] = {{ovr_covariance_moments, 320, 0, 0},
                                                     {ovr_covariance_products, 120, 0, 0},
                                                     {ovr_predictor_begin, 750, 0, 17},
                                                     {ovr_predictor_take_edges, 100, 0, 13}};

static const schedule_piece schedule_fit[] = {{ovr_predictor_edges, 150, 0, 20},
                                              {ovr_predictor_reflect, 250, 0, 24},
                                              {ovr_predictor_raise, 200, 0, 24},
                                              {ovr_predictor_keep, 120, 0, 5},
                                              {ovr_predictor_adopt, 550, 5, 10}};

static const schedule_piece schedule_update[] = {
    {ovr_probe_outputs, 150, 0, 0},      {ovr_probe_measure, 1800, 0, 0},
    {ovr_probe_review, 280, 3, 0},       {ovr_probe_gradient, 180, 0, 0},
    {ovr_gradient_hand_over, 120, 2, 0}, {ovr_whitening_shorten, 100, 7, 7},
    {ovr_whitening_head, 60, 0, 0},      {ovr_whitening_scale, 150, 3, 20},
    {ovr_whitening_tail, 160, 0, 0},     {ovr_whitening_direct, 200, 10, 0},
    {ovr_colouring_split, 150, 5, 8},    {ovr_colouring_weigh, 60, 0, 20},
    {schedule_choose, 400, 0, 0},        {ovr_colouring_head, 60, 0, 0},
    {ovr_colouring_tail, 160, 0, 0},     {schedule_weights, 120, 3, 0},
    {schedule_weights, 100, 7, 0},       {schedule_apply, 200, 7, 0},
    {schedule_weights, 100, 5, 0},       {schedule_weights, 180, 0, 0},
    {ovr_noise_review, 400, 0, 0},       {ovr_score_review, 600, 0, 0},
    {ovr_drift_note, 450, 5, 0},         {ovr_drift_test, 750, 8, 0},
    {ovr_drift_move, 250, 10, 0},        {ovr_start_consider, 300, 0, 0},
    {ovr_start_covariance, 700, 9, 0},   {ovr_start_weights, 360, 2, 0},
    {ovr_start_wait, 400, 2, 0},         {ovr_start_learning, 700, 9, 0}};

/* The most urgent piece, or NULL if there is none. What reads the history comes first, since that
 * moves on. A fit gets one call in four while an update runs. */
static const schedule_piece *schedule_next(ovr_filter *filter, int32_t *order)
{
    ovr_filter_fit *fit = &filter->fit;
    const int32_t stage = filter->update.stage;
    if (filter->gradient.stage != OVR_GRADIENT_IDLE) {
        return schedule_gradient + (filter->gradient.stage - 1);
    }
    if (filter->covariance.stage != OVR_COVARIANCE_IDLE) {
        *order = filter->highest_order;
        return schedule_covariance + (filter->covariance.stage - 1);
    }
    if (fit->stage != OVR_FIT_IDLE) {
        if (!ovr_within(fit->order, 1, ovr_min(fit->highest, filter->highest_order))) {
            fit->stage = OVR_FIT_READY;
        }
        if (stage == OVR_IDLE || (stage > OVR_AWAIT_GRADIENT && fit->stage != OVR_FIT_READY &&
                                  (filter->stream.clock & (OVR_BEAT - 1)) == 3)) {
            *order = ovr_min(fit->order, filter->highest_order);
            return schedule_fit + (fit->stage - 1);
        }
    }
    *order = filter->predictor.order;
    return stage == OVR_IDLE ? NULL : schedule_update + (stage - 1);
}

void ovr_schedule_work(ovr_filter *filter, int32_t spent)
{
    ovr_filter_stream *stream = &filter->stream;
    filter->left = filter->budget - spent - filter->spent;
    filter->spent = 0;
    if ((stream->clock & (OVR_BEAT - 1)) == 1 || stream->refreshed != 0) {
        filter->left -= 100 + (3 * (filter->span + filter->predictor.order)); /* it looked ahead */
    }
    stream->refreshed = 0;
    while (filter->left >= OVR_LEAST_WORK) {
        int32_t order = 0;
        const schedule_piece *piece = schedule_next(filter, &order);
        if (piece == NULL) {
            filter->busy = 0;
            break;
        }
        if (ovr_afford(filter, piece->fixed + (piece->per_tap * filter->span) +
                                   (piece->per_order * order))) {
            piece->run(filter);
        }
    }
}
