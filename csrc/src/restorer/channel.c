#include "channel.h"

#include "flank.h"
#include "harmonics.h"
#include "interpolation.h"
#include "prediction.h"
#include "window.h"

static void bridge(ovr_channel *channel, const ovr_grid *grid, int crossing)
{
    ovr_restorer_flank exit;
    ovr_fit_flank(channel, grid, OVR_EXIT, crossing, &exit);
    ovr_interpolate(channel, grid, &exit);
}

/* Q15: how much narrower than its prediction the newest gap has turned out, as in ringing. */
static int32_t early_end(const ovr_channel *channel)
{
    const ovr_restorer_prediction *prediction = &channel->prediction;
    const ovr_restorer_gap *gap = &channel->gaps[0];
    if (!prediction->known || gap->half_width <= 0) {
        return 0;
    }
    const int32_t amplitude = ovr_magnitude(prediction->slope, prediction->curvature);
    const int32_t base = ovr_ratio(prediction->curvature, amplitude, 15);
    return ovr_max(gap->base - base - (INT32_C(8) * OVR_RESTORER_EARLY_END), 0);
}

static void close_gap(ovr_channel *channel, const ovr_grid *grid, const ovr_restorer_clock *clock,
                      int crossing)
{
    ovr_restorer_run *run = &channel->run;
    run->side = 0;
    bridge(channel, grid, crossing);
    ovr_add_gap(channel, grid, clock);
    ovr_remember(channel, grid);
    const int32_t ringing = ovr_gain(run->disagreement, OVR_RESTORER_RINGING_DISAGREEMENT);
    run->ringing = ovr_min(run->ringing + ringing + early_end(channel), 4 * OVR_Q15_ONE);
}

/* Lets the time since the last gap began pass. Ringing halves in half a cycle. */
static void fade(ovr_channel *channel, const ovr_grid *grid)
{
    ovr_restorer_run *run = &channel->run;
    const int32_t half_cycles = (run->age * (grid->step >> 3)) >> 4;
    run->ringing = ovr_part(run->ringing, ovr_exp2_q16(OVR_OCTAVES(15) - half_cycles));
    if (channel->gaps[1].side != 0 &&
        channel->gaps[0].separation + run->age < ovr_samples(grid, OVR_RESTORER_CROWDED)) {
        run->ringing =
            ovr_min(run->ringing + (INT32_C(8) * OVR_RESTORER_RINGING_CROWDED), 4 * OVR_Q15_ONE);
    }
    for (int32_t k = 0; k < 2; k++) {
        channel->precedents[k].life = ovr_max(channel->precedents[k].life - run->age, 0);
    }
}

void ovr_open_gap(ovr_channel *channel, const ovr_grid *grid, const ovr_restorer_clock *clock,
                  int32_t side)
{
    ovr_restorer_run *run = &channel->run;
    ovr_restorer_gap *gap = &channel->gaps[0];
    const int crossing = run->pending && gap->side == -side && !ovr_short(gap, grid);
    ovr_rise rise;
    ovr_fit_rise(run, grid, side, &rise);
    ovr_learn_shape(channel, grid, &rise);
    if (run->pending) {
        close_gap(channel, grid, clock, crossing);
    } else if (gap->half_width > 0 && run->age < grid->longest_gap) {
        ovr_doubt_top(channel);
    }
    fade(channel, grid);
    volatile ovr_word *words = (ovr_word *)channel->gaps; /* not a call to memmove */
    const size_t each = sizeof *gap / sizeof *words;
    for (size_t k = each * OVR_RESTORER_GAPS; k-- > each;) {
        words[k] = words[k - each];
    }
    int32_t mean = 0;
    int32_t added = 0;
    ovr_window_mean(channel, grid, clock, &mean, &added);
    gap->side = side;
    gap->rail = side > 0 ? channel->rails.high : -channel->rails.low;
    gap->reach = ovr_level(ovr_max(gap->rail - (side * mean), 0));
    gap->separation = run->age;
    run->last_disagreement = run->disagreement;
    run->disagreement = 0;
    run->age = 0;
    run->pending = 1;
    channel->harmonics.rise = rise.samples;
    ovr_fit_flank(channel, grid, OVR_ENTRY, crossing, &channel->entry);
    gap->offset = channel->entry.offset;
    gap->spike = ovr_spike(&channel->entry, grid);
    run->lone = channel->entry.samples == 1;
    ovr_smooth_entry(&rise, grid, &channel->entry);
    /* An offset toward this rail is likely to decay, so only one away from it counts in full. */
    ovr_predict(channel, grid, gap->reach + ovr_max(-side * added, 0), rise.curvature,
                clock->seen > grid->cycle >> 16);
}

void ovr_leave_gap(ovr_channel *channel, const ovr_grid *grid, const ovr_restorer_clock *clock)
{
    const int32_t length = channel->run.length;
    if (length >= grid->flank) {
        close_gap(channel, grid, clock, 0);
    } else if (length == 1 || length == grid->flank / 2) {
        bridge(channel, grid, 0);
    }
}

void ovr_finish(ovr_channel *channel, const ovr_grid *grid, const ovr_restorer_clock *clock)
{
    if (channel->run.side != 0) {
        channel->entry.deviation = OVR_LEVEL_LIMIT; /* its width will never be known */
    }
    if (channel->run.pending) {
        close_gap(channel, grid, clock, 0);
    }
    channel->run.length = 0;
    channel->harmonics.usual = 0;
    channel->precedents[0].life = 0;
    channel->precedents[1].life = 0;
}
