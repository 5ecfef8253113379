/* Some weights may act only while d is clipped, as with a held input or a tone whose period is a
 * whole number of samples. No measured error shows them. So a probe, a made-up error in the
 * weights, is unlearnt from the measured samples alone. What it then still adds to the clipped
 * samples is what the real error can add to them.
 *
 * The first probe is random, and may have had little part in the direction that is hidden. So if
 * many samples clip, or a fixed step goes on adding noise, the filter's own weights follow it. What
 * is left of them is the part of each restored value that no measured sample supports.
 *
 * The probe meets no noise, so it is unlearnt even from an x too faint to teach the weights. If it
 * gets far while the model explains little, it is void, and is drawn again once the model fits. */
#include "stages.h"

OVR_COMPACT void ovr_probe_reset(ovr_filter *filter)
{
    ovr_filter_probe *probe = &filter->probe;
    ovr_clear(probe, (int32_t)sizeof *probe);
    probe->measured_power = -OVR_LOG_LIMIT;
    probe->measured_count = -OVR_LOG_LIMIT;
    probe->clipped_power = -OVR_LOG_LIMIT;
    probe->clipped_count = -OVR_LOG_LIMIT;
    probe->input_power = -OVR_LOG_LIMIT;
    probe->error = OVR_LOG_LIMIT;
    filter->probe_weights.is.bits = 0;
}

/* Weights given to a new filter need no proof. A running one may be handed its own. */
OVR_COMPACT void ovr_probe_trust(ovr_filter *filter)
{
    if (filter->stream.started != 0) {
        if (filter->probe.round == OVR_PROBE_OWN) {
            filter->probe.round = OVR_PROBE_OWN_DUE;
            filter->probe.error = OVR_LOG_LIMIT;
            filter->probe.rest = 0;
        }
        return;
    }
    ovr_probe_reset(filter);
    filter->probe.round = OVR_PROBE_RANDOM;
    filter->probe.error = -OVR_LOG_LIMIT;
    filter->probe.shown = -OVR_LOG_LIMIT;
    filter->probe.remaining = -OVR_LOG_LIMIT;
    filter->probe.shrunk = OVR_OCTAVES(32);
}

/* Random weights with a size near 1. */
static OVR_COMPACT void probe_draw(ovr_filter *filter)
{
    ovr_weights *weights = &filter->probe_weights;
    uint32_t random = (uint32_t)OVR_PROBE_SEED;
    OVR_LOOP
    for (int32_t k = 0; k < filter->config.taps; k++) {
        random = (random * UINT32_C(1664525)) + UINT32_C(1013904223);
        weights->values[k] = (int32_t)random >> 2;
    }
    weights->is.exponent = 29;
    weights->is.offset = 0;
    ovr_filter_probe *probe = &filter->probe;
    probe->shrunk = ovr_max(probe->shrunk, filter->log_taps - ovr_log_of(3));
    filter->update.stage = OVR_WEIGH;
}

/* The filter's own weights, with a largest near 1. */
static OVR_COMPACT void probe_copy(ovr_filter *filter)
{
    ovr_weights *weights = &filter->probe_weights;
    const ovr_filter_weights *own = &filter->weights.is;
    ovr_probe_reset(filter);
    ovr_copy_words(weights->values, filter->weights.values, 4 * (size_t)filter->span);
    weights->is.exponent = 29;
    weights->is.offset = 0;
    filter->probe.round = OVR_PROBE_OWN;
    filter->probe.shrunk =
        ovr_limit_log(ovr_weights_power(filter) + OVR_OCTAVES(2 * (own->exponent - 29)));
    filter->update.stage = OVR_WEIGH;
}

/* At each review: takes the last chunk, if it is time and that can tell anything new. An overdue
 * block goes first, or short probes could take every beat at which it may close. */
void ovr_probe_consider(ovr_filter *filter, int32_t samples)
{
    ovr_filter_probe *probe = &filter->probe;
    const ovr_filter_stream *stream = &filter->stream;
    ovr_filter_update *update = &filter->update;
    if (update->stage != OVR_IDLE && update->probing != 0) {
        const int hurried = stream->transient == 0 && probe->shown > OVR_NEARLY_PROVEN;
        probe->rest =
            ovr_min(probe->rest + (hurried ? 0 : samples * OVR_PROBE_SPACING), OVR_PROBE_REST);
    } else if (probe->rest > 0) {
        const int outdated = stream->transient != 0 && stream->clipped != 0;
        probe->rest = ovr_clamp(probe->rest - samples, 0, outdated ? OVR_SHORT_REST : INT32_MAX);
    } else if (update->stage == OVR_IDLE && filter->fit.stage != OVR_FIT_READY &&
               (stream->clipped != 0 || probe->shown > OVR_SPENT) && stream->frozen == 0 &&
               filter->covariance.still == 0 && stream->seen >= filter->span + OVR_CHUNK &&
               !ovr_update_is_overdue(filter)) {
        probe->position = stream->clock / OVR_BEAT;
        probe->clipped = stream->clipped;
        probe->rest = OVR_BEAT;
        update->probing = 1;
        update->cursor = 0;
        update->stage = OVR_PROBE_OUTPUTS;
        ovr_clear(filter->work, 4 * OVR_CHUNK);
        filter->busy = 1;
    }
}

void ovr_probe_outputs(ovr_filter *filter)
{
    const int copies = filter->probe.round == OVR_PROBE_OWN_DUE;
    if (copies || filter->probe_weights.is.bits == 0) {
        if (ovr_afford(filter, 150 + (9 * filter->span))) {
            (copies ? probe_copy : probe_draw)(filter);
        }
        return;
    }
    const ovr_accumulation whole = {0, 0};
    const ovr_correlation outputs = {filter->probe_weights.rounded, filter->span,
                                     ovr_history_at(filter, filter->probe.position), filter->work,
                                     OVR_CHUNK};
    filter->update.stage += ovr_correlate_slice(filter, &outputs, &whole, &filter->update.cursor);
}

/* A sum that keeps three quarters of itself, in logarithms. */
static int32_t probe_fade(int32_t sum, int32_t term)
{
    return ovr_limit_log(ovr_log_add(sum - 27200, term));
}

static OVR_COMPACT void probe_add(int32_t *power, int32_t *count, int32_t squares, int32_t samples)
{
    if (samples > 0) {
        *power = probe_fade(*power, squares);
        *count = probe_fade(*count, ovr_log_of(samples));
    }
}

/* The power of the chunk's x, about the centre. */
static OVR_COMPACT int32_t probe_input(const ovr_filter *filter)
{
    int32_t sum = 0;
    const int32_t centre = filter->stream.centre;
    int64_t energy = ovr_moments(ovr_history_at(filter, filter->probe.position), OVR_CHUNK, &sum);
    energy -= centre * ((2 * (int64_t)sum) - ((int64_t)centre * OVR_CHUNK));
    return ovr_log_energy(energy + OVR_CHUNK) - ovr_log_of(OVR_CHUNK);
}

/* Leaves the measured outputs in the operand, as errors. Their powers count over x's, or an x that
 * grows would pass for a hidden direction. */
void ovr_probe_measure(ovr_filter *filter)
{
    ovr_filter_probe *probe = &filter->probe;
    const ovr_weights *weights = &filter->probe_weights;
    int32_t *outputs = filter->work;
    int16_t *errors = filter->operand;
    OVR_LOOP
    for (int32_t k = 0; k < OVR_CHUNK; k++) {
        outputs[k] = -ovr_weights_signal(weights, outputs[k]) - weights->is.base;
    }
    const int32_t up = 10 - ovr_bit_length(ovr_peak(outputs, OVR_CHUNK));
    (void)ovr_shorten(errors, outputs, OVR_CHUNK, up);
    int32_t clipped = 0;
    int32_t clipped_squares = 0;
    OVR_LOOP
    for (int32_t k = 0; k < OVR_CHUNK; k++) {
        if ((((uint32_t)probe->clipped >> k) & 1U) != 0U) {
            clipped++;
            clipped_squares += (int32_t)errors[k] * errors[k];
            errors[k] = 0;
        }
    }
    probe->output_unit = OVR_OCTAVES(-7 - up);
    const int32_t unit = 2 * probe->output_unit;
    probe->squares = ovr_log_energy(ovr_moments(errors, OVR_CHUNK, &probe->output_sum)) + unit;
    const int32_t now = probe_input(filter);
    probe->input_power = probe_fade(probe->input_power, now - OVR_OCTAVES(2));
    const int32_t input = ovr_max(now, probe->input_power);
    probe_add(&probe->measured_power, &probe->measured_count, probe->squares - input,
              OVR_CHUNK - clipped);
    probe_add(&probe->clipped_power, &probe->clipped_count,
              ovr_log_of(clipped_squares) + unit - input, clipped);
    filter->update.stage++;
}

/* The power that the weights could hide, or the limit if that is not known to be small. */
static OVR_COMPACT int32_t probe_error(const ovr_filter *filter, int doubtful)
{
    const ovr_filter_probe *probe = &filter->probe;
    const int32_t error = probe->remaining + probe->input_power + ovr_weights_power(filter);
    if (probe->round == OVR_PROBE_OWN && error < 2 * filter->noise.ceiling) {
        return ovr_limit_log(error + OVR_OWN_LUCK);
    }
    const int enough =
        probe->round == OVR_PROBE_RANDOM || (probe->round == OVR_PROBE_FIRST && !doubtful);
    return enough && probe->remaining <= OVR_PROVEN ? ovr_limit_log(error + OVR_PROBE_LUCK)
                                                    : OVR_LOG_LIMIT;
}

/* That goes on adding to weights which the random probe once cleared. At the start, sigma has not
 * yet fallen to the noise. */
static OVR_COMPACT int probe_meets_loud_noise(const ovr_filter *filter)
{
    return filter->score.clipped > OVR_HEAVY_CLIPPING && filter->stream.seen > OVR_YOUTH &&
           ovr_max(filter->noise.explained, filter->noise.lately_explained) < OVR_NOISY_MODEL;
}

OVR_COMPACT void ovr_probe_review(ovr_filter *filter)
{
    ovr_filter_probe *probe = &filter->probe;
    const int32_t measured = probe->measured_power - ovr_max(probe->measured_count, 0);
    const int32_t hidden =
        ovr_max(probe->clipped_power - ovr_max(probe->clipped_count, 0), measured);
    probe->hiding = ovr_clamp(hidden - measured - OVR_USUAL_HIDING, 0, OVR_OCTAVES(40));
    probe->shown = ovr_limit_log(measured - probe->shrunk);
    probe->remaining = ovr_limit_log(hidden - probe->shrunk);
    const int doubtful = filter->score.clipped > OVR_HEAVY_CLIPPING || ovr_step_is_fixed(filter);
    if (probe->round == OVR_PROBE_FIRST && probe->shown <= OVR_UNDER_WAY &&
        filter->noise.lately_explained < OVR_WELL_EXPLAINED) {
        probe->round = OVR_PROBE_VOID;
    }
    if (probe->round == OVR_PROBE_FIRST && filter->noise.level <= filter->noise.ceiling &&
        probe->remaining <= (doubtful ? OVR_UNDER_WAY : OVR_PROVEN)) {
        probe->round = doubtful ? OVR_PROBE_OWN_DUE : OVR_PROBE_RANDOM;
    }
    if (probe->round == OVR_PROBE_RANDOM && probe_meets_loud_noise(filter)) {
        probe->round = OVR_PROBE_OWN_DUE;
    }
    probe->error = probe_error(filter, doubtful);
    ovr_clear(filter->work, 4 * filter->span);
    filter->update.stage++;
}

void ovr_probe_gradient(ovr_filter *filter)
{
    const ovr_filter_probe *probe = &filter->probe;
    ovr_filter_update *update = &filter->update;
    const ovr_accumulation centred = {ovr_wrap_multiply(probe->output_sum, -filter->stream.centre),
                                      0};
    const ovr_correlation gradient = {filter->operand, OVR_CHUNK,
                                      ovr_history_at(filter, probe->position), filter->work,
                                      filter->span};
    if (ovr_correlate_slice(filter, &gradient, &centred, &update->cursor)) {
        ovr_clear(filter->operand, 2 * OVR_CHUNK);
        update->unit = probe->output_unit;
        update->stage = OVR_SHORTEN;
    }
}

/* The projection that leaves the measured outputs with no part along themselves. Its step is
 * limited, or it would learn faint directions that noise keeps from the weights. */
OVR_COMPACT void ovr_probe_choose(ovr_filter *filter)
{
    ovr_filter_probe *probe = &filter->probe;
    ovr_filter_update *update = &filter->update;
    const ovr_filter_predictor *predictor = &filter->predictor.is;
    const int32_t to_weights = update->unit - predictor->power;
    const int32_t to_offset = probe->output_unit - ovr_log_of(predictor->samples);
    const int32_t sum = filter->config.hold_offset == 0 ? probe->output_sum : 0;
    const int32_t projection =
        probe->squares - ovr_log_add(ovr_log_of(update->squares) + update->unit + to_weights,
                                     (2 * ovr_log_of(sum)) + probe->output_unit + to_offset);
    const int32_t factor =
        ovr_min(projection, OVR_PROBE_STEP + ovr_log_of(predictor->samples) - filter->log_taps);
    filter->step.scale = update->squares == 0
                             ? -OVR_LOG_LIMIT
                             : ovr_limit_log(factor + to_weights - OVR_OCTAVES(OVR_COLOURED_BITS));
    update->along = ovr_scaled(sum, factor + to_offset + OVR_OCTAVES(7));
    update->stage++;
}

/* The probe is kept near a size of 1, so that it never fades into its rounding. */
OVR_COMPACT void ovr_probe_finish(ovr_filter *filter)
{
    ovr_filter_probe *probe = &filter->probe;
    ovr_filter_weights *is = &filter->probe_weights.is;
    if (is->bits != 0 && is->exponent > ovr_max(is->bits, OVR_MIN_EXPONENT)) {
        is->exponent--;
        is->offset = ovr_limit_signal(2 * is->offset);
        probe->shrunk = ovr_min(probe->shrunk + OVR_OCTAVES(2), OVR_OCTAVES(48));
    }
    if (filter->step.leverage < OVR_STEADY_LEVERAGE && probe->remaining <= OVR_NEARLY_PROVEN) {
        const int matters = probe->error + (2 * ovr_log_of(OVR_MARGIN)) > filter->noise.spread;
        probe->rest = ovr_min(filter->drift.age >> (matters ? 8 : 2), OVR_PROBE_REST);
    }
}
