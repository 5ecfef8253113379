/* An onset: x moves again after a lull, as at a step, a pulse or a burst.
 *
 * Between onsets sigma is the noise alone, and says nothing of the weights. Their error shows only
 * in the few samples of the onset, where it would pass for an impulse. So there a large error is
 * put down to the weights, unless impulses have also come while x was at rest. */
#include "stages.h"

#define ONSET_REJECTION OVR_OCTAVES(3) /* deviations */

static OVR_COMPACT int32_t onset_usual_power(const ovr_filter *filter)
{
    return filter->predictor.is.power - ovr_log_of(filter->predictor.is.samples);
}

/* Once a chunk. */
void ovr_onset_follow(ovr_filter *filter, int32_t variance)
{
    ovr_filter_onset *onset = &filter->onset;
    onset->impulses = ovr_max(onset->impulses - OVR_CHUNK, 0);
    if (onset->doubt != 0 && variance > onset_usual_power(filter) + OVR_FAINT) {
        onset->doubt = ovr_max(onset->doubt - OVR_OCTAVES(1), 0); /* the weights are tried again */
    }
    onset->hold -= OVR_CHUNK;
    onset->suspicion = ovr_max(onset->suspicion - OVR_CHUNK, 0);
    if (variance < onset->lull + OVR_SAME_LULL || onset->hold <= 0) {
        onset->lull = variance;
        onset->hold = filter->span + OVR_CHUNK;
    }
}

static OVR_COMPACT int32_t onset_taps_energy(const ovr_filter *filter)
{
    return ovr_log_energy(filter->noise.energy + filter->noise.older_energy + filter->stream.fresh);
}

/* While x is faint, the weights cannot have caused it. */
OVR_COMPACT void ovr_onset_note_impulse(ovr_filter *filter)
{
    if (onset_taps_energy(filter) < onset_usual_power(filter) + filter->log_taps) {
        filter->onset.impulses =
            ovr_min(filter->onset.impulses + OVR_IMPULSE_MEMORY, 2 * OVR_IMPULSE_MEMORY);
    }
}

/* Restored values allow for this uncertainty at once. But one onset may be a glitch in x, so the
 * step and the probe do only when a later one agrees. */
static OVR_COMPACT void onset_suspect(ovr_filter *filter, int32_t uncertainty)
{
    ovr_filter_step *step = &filter->step;
    ovr_filter_onset *onset = &filter->onset;
    if (uncertainty > step->uncertainty) {
        if (onset->suspicion == 0) {
            onset->suspicion = OVR_LONG_MEMORY + filter->span + (2 * OVR_CHUNK);
        }
        if (onset->suspicion > OVR_LONG_MEMORY) {
            onset->doubt =
                ovr_clamp(uncertainty - step->uncertainty, onset->doubt, OVR_MOST_UNPROVEN);
        } else {
            onset->suspicion = OVR_LONG_MEMORY;
            onset->doubt = 0;
            onset->disproved = 1;
            step->uncertainty = ovr_limit_log(uncertainty);
        }
        ovr_noise_assess(filter);
        filter->spent += 200;
    }
}

/* For an error of this size. `pair` is the smaller of it and any large one just before. */
OVR_COMPACT void ovr_onset_blame_weights(ovr_filter *filter, int32_t size, int32_t pair)
{
    const ovr_filter_noise *noise = &filter->noise;
    const ovr_filter_onset *onset = &filter->onset;
    const int32_t log_size = ovr_log_of(size) - OVR_OCTAVES(7);
    if (!ovr_within(log_size - noise->level, OVR_LARGE_PAIR,
                    OVR_ONSET_ERROR + (onset->rise >> 1))) {
        return; /* noise could have given it, or even wrong weights could not */
    }
    if (ovr_update_is_overdue(filter) && (filter->stream.clock & 1) != 0) {
        return; /* an overdue update needs some calls with their whole budget */
    }
    filter->spent += 200;
    filter->busy = 1;
    const int32_t log_pair = ovr_log_of(pair) - OVR_OCTAVES(7);
    const int32_t log_run = onset->impulses != 0 ? log_pair : log_size;
    if (log_run > ONSET_REJECTION + noise->level &&
        log_size > OVR_SLIGHT_ERROR + ovr_log_rails(filter)) {
        ovr_noise_remember(filter, onset->impulses != 0 ? pair : size);
    }
    const int large = log_run > ONSET_REJECTION + noise->deviation ||
                      log_pair > OVR_LARGE_PAIR + noise->deviation;
    if (large && filter->stream.frozen == 0) {
        onset_suspect(filter, OVR_ONSET_DOUBT + (2 * log_run) + filter->predictor.is.power -
                                  onset_taps_energy(filter));
    }
}
