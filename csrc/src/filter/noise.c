/* The noise level sigma, the error that the weights add to it, and what may be restored. */
#include "stages.h"

OVR_INLINE void noise_set_scale(ovr_error_scale *scale, int32_t level)
{
    const int32_t bits = (level >> 16) + 7;
    const int32_t fraction = (level >> 10) & 63;
    scale->limit = (INT32_C(32) << bits) - 1;
    scale->up = 25 - bits;
    scale->inverse = (int32_t)(ovr_table_exp2[64 - fraction] >> 1);
    scale->mantissa = (int32_t)ovr_table_exp2[fraction];
}

/* Q7 counts, a little low. */
OVR_INLINE int32_t noise_signal(int32_t level)
{
    return ovr_shift_left(ovr_mantissa_q14(level), 9) >> (16 - (level >> 16));
}

void ovr_noise_derive(ovr_filter *filter)
{
    noise_set_scale(&filter->scale, filter->noise.deviation);
    noise_set_scale(&filter->noise_scale, filter->noise.assessed);
    const int32_t most = ovr_onset_is_under_way(filter) ? filter->noise.assessed : OVR_MOST_NOISE;
    const int32_t unit = ovr_min(filter->noise.deviation, most);
    filter->tail = (noise_signal(unit) >> 4) * (OVR_TAIL >> 6);
    filter->median = (noise_signal(filter->noise.assessed) * OVR_MEDIAN) >> 8;
}

OVR_INLINE void noise_take_fresh(ovr_filter *filter)
{
    filter->noise.energy += (uint32_t)filter->stream.fresh;
    filter->gradient.energy += (uint32_t)filter->stream.fresh;
    filter->stream.fresh = 0;
}

/* The error that the weights' uncertainty gives for the input now in the taps: x' P x. A restored
 * value must stand well clear of it, and of sigma. */
void ovr_noise_assess(ovr_filter *filter)
{
    ovr_filter_noise *noise = &filter->noise;
    noise_take_fresh(filter);
    const uint64_t energy = (uint64_t)(noise->energy + noise->older_energy);
    filter->stream.surprise = energy >> 31 != 0 ? OVR_BIT(30) : (int32_t)((uint32_t)energy >> 1);
    const int32_t log_energy = ovr_log2_wide_q16(energy);
    const int32_t power = filter->step.uncertainty - filter->predictor.is.power + log_energy;
    filter->onset.rise =
        ovr_limit(log_energy - filter->log_taps - filter->onset.lull, OVR_LOG_LIMIT);
    const int32_t level = noise->level;
    noise->leverage = ovr_limit(power - (2 * level), OVR_LOG_LIMIT);
    filter->stream.calm &= noise->leverage - filter->log_taps < OVR_CALM_LESSON;
    noise->assessed = level;
    noise->deviation = ovr_min(ovr_max(level, power >> 1), OVR_MOST_NOISE);
    const int32_t unlucky = ovr_min(power + OVR_WORST_MODEL_ERROR, (2 * level) + OVR_UNSEEN_ERROR);
    const int32_t covered = ovr_step_is_fixed(filter) ? OVR_FIXED_SURPLUS : 0;
    const int32_t unproven = ovr_max(filter->step.unproven - covered, 0);
    /* So many errors tell as one. */
    const int32_t alike = OVR_OCTAVES(ovr_bit_length((uint32_t)filter->drift.chance >> 9));
    const int32_t shown =
        ovr_max(power + ovr_max(unproven, filter->onset.doubt) + alike + OVR_MODEL_ERROR, unlucky);
    /* The probe's error is a mean, and a few samples may hold all of it. */
    const int sparse = ovr_onset_is_under_way(filter) || filter->probe.hiding > OVR_SPARSE_HIDING;
    const int32_t unseen =
        ovr_max(sparse ? OVR_CREST : 0, filter->probe.round == OVR_PROBE_OWN ? 0 : unproven);
    const int32_t hidden = ovr_max(shown + filter->probe.hiding, filter->probe.error + unseen);
    /* Wrong weights fit a hum now and then, so a dip of sigma does not count. */
    const int32_t lasting = ovr_max(level, ovr_min(filter->drift.envelope, noise->usual));
    const int32_t error = ovr_max(lasting, hidden >> 1);
    const int32_t lately = ovr_log_of(filter->stream.recent) - OVR_OCTAVES(7);
    /* A wide margin is cleared mostly by values that are wrong. The limit also keeps it in range.
     */
    const int trusted = ovr_max(level, lately) <= noise->ceiling &&
                        error < OVR_WIDEST_ERROR + ovr_log_rails(filter);
    const int32_t margin = trusted ? OVR_HALFWAY_MARGIN * noise_signal(error) : INT32_MAX;
    const int unmeasured = (filter->stream.clipped & 15) == 15; /* and so no more certain */
    filter->stream.margin = unmeasured ? ovr_max(filter->stream.margin, margin) : margin;
    ovr_noise_derive(filter);
}

/* At full scale each sample is a surprise alone, and no call would have its whole budget. */
OVR_NOINLINE void ovr_noise_surprise(ovr_filter *filter, int alone)
{
    const int crowded = alone || ovr_update_is_overdue(filter);
    if (crowded && filter->stream.surprise == OVR_BIT(30) && (filter->stream.clock & 1) != 0) {
        noise_take_fresh(filter);
    } else {
        ovr_noise_assess(filter);
        filter->spent = 180;
        filter->busy = 1;
    }
}

/* An error that was no impulse counts against the next restored values. */
void ovr_noise_remember(ovr_filter *filter, int32_t size)
{
    ovr_filter_noise *noise = &filter->noise;
    if (size >> 1 > filter->stream.recent) {
        filter->stream.recent = size >> 1;
        noise->recent_energy = noise->energy + noise->older_energy + filter->stream.fresh;
    }
}

/* Ends a beat. Sigma follows the median of |error|, much faster while the votes are one-sided. It
 * falls more slowly than it rises: if it dipped at the zero crossings of a slow error, the weights
 * would learn from those alone. */
void ovr_noise_track(ovr_filter *filter)
{
    ovr_filter_noise *noise = &filter->noise;
    ovr_filter_stream *stream = &filter->stream;
    const int32_t voters = OVR_BEAT - stream->abstentions;
    const int32_t votes = (2 * stream->votes) - voters;
    stream->votes = 0;
    stream->abstentions = 0;
    noise->trend += ((votes * 4096) - (voters * noise->trend)) >> 4;
    int32_t rate = OVR_NOISE_RATE;
    if (OVR_RARELY(ovr_exceeds(noise->trend, OVR_ONE_SIDED))) {
        rate = noise->trend > 0 ? OVR_NOISE_RISE : OVR_NOISE_FALL;
        stream->calm = 0;
    }
    noise->level = ovr_confine(noise->level + (votes * rate), OVR_LEAST_NOISE, OVR_MOST_NOISE);
    if (stream->recent != 0) {
        /* Only measured samples of an input as strong can show that those errors are gone. */
        const int tried =
            voters != 0 && noise->energy + noise->older_energy >= noise->recent_energy >> 2;
        stream->recent -= (stream->recent >> (tried ? 4 : 9)) + 1;
    }
    noise->turn += OVR_BEAT;
    if (OVR_RARELY(noise->turn >= filter->span)) {
        noise_take_fresh(filter);
        noise->older_energy = noise->energy;
        noise->energy = 0;
        noise->turn = 0;
    }
}

/* Adds the open chunk's measured samples to the block's sums. */
void ovr_noise_gather(ovr_filter *filter)
{
    const int32_t count = OVR_BEAT * filter->stream.beats;
    int32_t sum = 0;
    filter->block.d_squares +=
        ovr_moments(filter->centred_d + (OVR_CHUNK - count), (size_t)count, &sum);
    filter->block.d_sum += sum;
}

/* The score centres on the noise's mode, which is not its mean when it is skewed. */
static OVR_COMPACT void noise_follow_mean(ovr_filter *filter, int32_t samples, int32_t slow)
{
    const int32_t mean = 16 * ovr_limit(filter->closed.error_sum / samples, OVR_BIT(24));
    const int32_t bias = ovr_approach(filter->stream.bias, mean, slow) - filter->step.offset;
    const int32_t limit = 4 * noise_signal(filter->noise.usual);
    /* At a large step the mean error is the weights', and soon gone. A lull in the noise only
     * makes the step look large. */
    const int32_t lull = ovr_is_mature(filter) ? filter->closed.level - filter->noise.usual : 0;
    const int32_t step = ovr_min(filter->step.leverage + (2 * ovr_min(lull, 0)), 0);
    const int32_t blocks = ovr_min(ovr_log_of(4 * samples) - filter->log_taps, 0);
    const int32_t fading = ovr_exp2_q16((4 * step) + blocks + OVR_OCTAVES(16));
    filter->stream.bias = ovr_approach(ovr_limit(bias, limit), 0, fading);
}

/* Follows the power of the measured samples about the pivot. It fades over about 256 of them. */
OVR_COMPACT void ovr_noise_measure_spread(ovr_filter *filter)
{
    const int32_t measured = filter->closed.samples - filter->closed.clipped;
    if (measured > 0) {
        const int32_t power = ovr_log_energy(filter->closed.d_squares) - ovr_log_of(measured);
        filter->noise.spread = ovr_max(power, filter->noise.spread - (measured * 369));
    }
}

/* After each block: the measured samples' level, and how far the model explains them. */
OVR_COMPACT void ovr_noise_review(ovr_filter *filter)
{
    ovr_filter_noise *noise = &filter->noise;
    const ovr_filter_block *block = &filter->closed;
    const int32_t samples = ovr_max(block->samples, 1);
    const int32_t measured = block->samples - block->clipped;
    const int32_t slow = ovr_mean_share(filter, samples, OVR_LONG_MEMORY);
    const int learns_offset = filter->config.hold_offset == 0;
    if (measured > 0) {
        const int32_t pivot = filter->stream.pivot;
        const int32_t share = learns_offset ? ovr_min(measured * 256, OVR_BIT(15)) : 0;
        filter->stream.pivot =
            ovr_saturate(ovr_approach(pivot, pivot + (block->d_sum / measured), share));
    }
    const int32_t explained = ovr_limit_log(noise->spread - (2 * noise->level));
    noise->explained = ovr_approach(noise->explained, explained, slow);
    /* One block is not enough to go by, since sigma answers a burst sooner than the spread does. */
    noise->lately_explained = ovr_max(explained, noise->last_explained);
    noise->last_explained = explained;
    noise->usual = ovr_approach(noise->usual, noise->level, slow);
    if (learns_offset && filter->stream.frozen == 0) {
        noise_follow_mean(filter, samples, slow);
    }
    /* The measured samples must show the model, and its gain well enough to extend it. An
     * alarm of the drift test says that the weights are less certain than the step has it. */
    const int32_t leverage =
        ovr_max(filter->step.leverage, ovr_log_of(filter->drift.alarm) - ovr_log_of(OVR_ALARM));
    const int32_t gain_error = ovr_min(leverage, 0) + (2 * ovr_log_of(OVR_MARGIN));
    const int settled = filter->drift.age > OVR_LONG_MEMORY;
    const int32_t clear =
        OVR_CLEAR_MODEL + (settled ? ovr_min(leverage - OVR_SETTLED_LEVERAGE, 0) : 0);
    noise->ceiling = (noise->spread - ovr_max(ovr_max(gain_error, clear), OVR_WELL_EXPLAINED)) >> 1;
    if (ovr_log_of(filter->stream.bias) - OVR_OCTAVES(7) > noise->ceiling) {
        noise->ceiling = -OVR_LOG_LIMIT; /* a standing error counts as sigma does */
    }
    filter->update.stage++;
}
