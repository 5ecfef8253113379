/* The start of learning, and the new starts that a failed model or a changed input calls for. */
#include "stages.h"

/* The block's sums and `seen` end at the last beat, but its count of clipped samples runs on. */
static OVR_COMPACT int32_t start_measured(const ovr_filter *filter)
{
    return filter->stream.seen - (filter->block.clipped - filter->stream.abstentions);
}

/* Sigma and the offset need some measured samples. And if x has stood at a level since the first
 * sample, d may still have been settling to it. */
OVR_COMPACT void ovr_start_wait(ovr_filter *filter)
{
    ovr_filter_stream *stream = &filter->stream;
    const int32_t count = ovr_max(filter->span, OVR_SHORTEST_START);
    int32_t sum = 0;
    const int64_t squares = ovr_moments(filter->newest, (size_t)count, &sum);
    const int64_t level = (int64_t)sum * sum;
    const int32_t varying = ovr_log_energy((squares * count) - level);
    const int settling = stream->waited_once == 0 && filter->config.hold_offset == 0 &&
                         ovr_log_energy(level) > varying + OVR_STEADY_LEVEL;
    const int unmeasured = start_measured(filter) < OVR_FEWEST_MEASURED;
    if (stream->given == 0 && (settling || unmeasured)) {
        stream->waited_once = 1;
        stream->seen = 0;
        stream->recent = 0;
        ovr_clear(&filter->block, (int32_t)sizeof filter->block);
        filter->block.clipped = stream->abstentions;
        filter->update.stage = OVR_IDLE;
    } else {
        ovr_onset_follow(filter, varying - (2 * ovr_log_of(count)));
        filter->update.stage++;
    }
}

/* Begins to learn, once the history has filled. */
OVR_COMPACT void ovr_start_learning(ovr_filter *filter)
{
    ovr_filter_stream *stream = &filter->stream;
    ovr_filter_noise *noise = &filter->noise;
    const ovr_filter_block *block = &filter->block;
    const int32_t measured = start_measured(filter);
    if (measured > 0) {
        const int32_t mean = filter->config.hold_offset == 0 ? block->d_sum / measured : 0;
        stream->pivot = ovr_saturate(stream->pivot + mean);
        noise->spread = ovr_log_energy(block->d_squares - ((int64_t)mean * block->d_sum)) -
                        ovr_log_of(measured);
        if (4 * measured > stream->seen) {
            noise->level = ovr_clamp(noise->spread >> 1, OVR_LEAST_NOISE, OVR_MOST_NOISE);
        }
    }
    ovr_predictor_restart(filter, stream->given);
    ovr_step_open(filter);
    if (stream->given != 0) {
        ovr_step_trust(filter);
    }
    if (stream->given == 0 && filter->config.hold_offset == 0) {
        filter->weights.is.offset = stream->pivot * 128;
        filter->weights.is.base = stream->pivot * 128;
    }
    filter->onset.suspicion = stream->given != 0 ? 0 : OVR_LONG_MEMORY;
    noise->usual = noise->level;
    noise->recent_energy = 0; /* x had no centre */
    filter->drift.envelope = noise->level;
    stream->started = 1;
    filter->update.stage = OVR_IDLE;
}

/* Noise cannot make true weights predict worse than none. Weights that never explained much and
 * now do so were learnt from noise, while x was faint. */
static OVR_COMPACT int start_is_worse_than_none(const ovr_filter_noise *noise)
{
    return -noise->lately_explained > OVR_WORSE_THAN_NONE && noise->trend >= 0 &&
           noise->explained < OVR_UNEXPLAINED;
}

/* Weights can grow unseen against a level of x, until the offset that cancels them saturates. */
static OVR_COMPACT int start_is_saturating(const ovr_filter_weights *weights)
{
    return ovr_abs(weights->offset - weights->base) > 3 * (OVR_SIGNAL_LIMIT / 4);
}

/* Weights that were good and certain now explain nothing, and their gradients agree. */
static OVR_COMPACT int start_sees_new_system(const ovr_filter *filter)
{
    const ovr_filter_noise *noise = &filter->noise;
    return -noise->lately_explained > OVR_NEW_SYSTEM && ovr_noise_has_jumped(noise) &&
           noise->explained > OVR_CLEAR_MODEL && noise->leverage < OVR_CERTAIN_LEVERAGE &&
           filter->drift.alarm > OVR_FIRST_ALARM;
}

OVR_COMPACT void ovr_start_weights(ovr_filter *filter)
{
    const int32_t held = filter->weights.is.offset;
    ovr_weights_clear(filter, &filter->weights);
    ovr_probe_reset(filter);
    filter->weights.is.offset = filter->config.hold_offset != 0 ? held : filter->stream.pivot * 128;
    filter->weights.is.base = filter->weights.is.offset;
    filter->stream.bias = 0;
    filter->noise.explained = 0; /* so that these weights too can be dropped */
    filter->block.stale = 0;
    filter->noise.level = ovr_clamp(filter->noise.spread >> 1, OVR_LEAST_NOISE, OVR_MOST_NOISE);
    ovr_step_open(filter);
    filter->stream.calm = 0;
    filter->update.stage = OVR_IDLE;
}

/* A new system is learnt as a new filter would. With their old predictor, the weights would rush
 * into directions that clipping hides. */
OVR_COMPACT void ovr_start_covariance(ovr_filter *filter)
{
    const int is_new = start_sees_new_system(filter);
    const int outdated = filter->covariance.plainer != 0;
    ovr_predictor_restart(filter, !is_new && !outdated && !ovr_covariance_sees_change(filter));
    ovr_drift_forget(filter);
    filter->drift.chance = 256;
    filter->drift.samples = 0;
    filter->update.stage = is_new ? OVR_START_WEIGHTS : OVR_IDLE;
    if (is_new) {
        filter->drift.alarm = 0;
        filter->drift.mean_cosine = 0;
    }
}

OVR_COMPACT void ovr_start_consider(ovr_filter *filter)
{
    int32_t stage = OVR_IDLE;
    if (filter->stream.frozen == 0) {
        if (filter->onset.disproved != 0 || (filter->probe.round == OVR_PROBE_VOID &&
                                             filter->noise.level <= filter->noise.ceiling)) {
            filter->onset.disproved = 0;
            ovr_probe_reset(filter);
        }
        if (start_is_worse_than_none(&filter->noise) || start_is_saturating(&filter->weights.is)) {
            stage = OVR_START_WEIGHTS;
        } else if (start_sees_new_system(filter) || ovr_covariance_is_stale(filter)) {
            stage = OVR_START_COVARIANCE;
        }
    }
    filter->update.stage = stage;
}
