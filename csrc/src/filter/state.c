#include "state.h"

int32_t ovr_limit_signal(int32_t value)
{
    return ovr_limit(value, OVR_SIGNAL_LIMIT);
}

int32_t ovr_limit_log(int32_t value)
{
    return ovr_limit(value, OVR_LOG_LIMIT);
}

int32_t ovr_log_of(int32_t value)
{
    return ovr_log2_q16(ovr_size(value));
}

int32_t ovr_log_energy(int64_t energy)
{
    return ovr_log2_wide_q16((uint64_t)energy);
}

int32_t ovr_approach(int32_t from, int32_t to, int32_t share)
{
    return from + (int32_t)((((int64_t)to - from) * share + OVR_BIT(15)) >> 16);
}

int32_t ovr_log_rails(const ovr_filter *filter)
{
    const volatile int32_t *rails = filter->rails;
    const int32_t low = rails[0];
    return ovr_log_of(rails[1] - low) + OVR_OCTAVES(filter->up - 8);
}

int32_t ovr_mean_share(const ovr_filter *filter, int32_t samples, int32_t memory)
{
    const int32_t length = ovr_clamp(filter->stream.seen >> 1, 1, memory);
    return (ovr_min(samples, length) * OVR_BIT(16)) / length;
}

int ovr_correlate_slice(ovr_filter *filter, const ovr_correlation *job,
                        const ovr_accumulation *accumulation, int32_t *cursor)
{
    const int32_t cost = 26 + ((7 * job->length) >> 1); /* of four rows */
    const int32_t first = ovr_min(4 * *cursor, job->rows - 4);
    const int32_t left = filter->left;
    int32_t fours = (job->rows - first) >> 2;
    const int last = ovr_afford(filter, fours * cost);
    if (!last) {
        fours = (int32_t)((uint32_t)left / (uint32_t)cost);
    }
    *cursor = last ? 0 : (first >> 2) + fours;
    if (fours != 0) {
        ovr_correlate_add(job->a, (size_t)job->length, job->x + first, job->to + first,
                          4 * (size_t)fours, accumulation);
    }
    return last;
}

void ovr_refresh(ovr_filter *filter)
{
    filter->ahead = 0;
    filter->stream.refreshed = 1;
    filter->busy = 1;
    filter->left = -1;
}

void ovr_clear(void *memory, int32_t bytes)
{
    ovr_word *words = memory;
    const ovr_word *end = words + ((size_t)bytes / sizeof(ovr_word));
    OVR_LOOP
    for (; end - words >= 8; words += 8) {
        OVR_UNROLL
        for (int j = 0; j < 8; j++) {
            words[j] = 0;
        }
        OVR_STAY_A_BRANCH(); /* and not a call to memset */
    }
    OVR_LOOP
    for (; words != end; words++) {
        *words = 0;
        OVR_STAY_A_BRANCH();
    }
}
