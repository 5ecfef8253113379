#include "trust.h"

#include "harmonics.h"

/* A Q15 sign counts up to 1, times a Q12 weight. */
static int32_t weighed(int32_t sign, int32_t weight)
{
    return (ovr_clamp(sign, 0, OVR_Q15_ONE) * weight) >> 12;
}

/* The gap before the newest, if it has an arch and is recent enough to compare with. */
static const ovr_restorer_gap *neighbour(const ovr_channel *channel, const ovr_grid *grid)
{
    const ovr_restorer_gap *last = &channel->gaps[1];
    const int32_t remembered = ovr_samples(grid, OVR_RESTORER_REMEMBERED);
    return last->half_width > 0 && channel->gaps[0].separation <= remembered ? last : NULL;
}

static int32_t own_misfit(const ovr_channel *channel, const ovr_restorer_gap *last,
                          int32_t amplitude, int32_t mismatch)
{
    const int32_t grown = last == NULL ? 0 : ovr_max(amplitude - last->amplitude, 0);
    const int32_t misfit =
        weighed(ovr_ratio(grown, amplitude, 15), OVR_RESTORER_MISFIT_GROWTH) +
        weighed(ovr_ratio(mismatch, amplitude, 14), OVR_RESTORER_MISFIT_MISMATCH) +
        weighed(channel->run.ringing, OVR_RESTORER_MISFIT_RINGING);
    if (channel->harmonics.rise > 0) {
        return misfit;
    }
    return misfit + (8 * ovr_blend(OVR_RESTORER_MISFIT_UNSEEN, OVR_RESTORER_MISFIT_UNSEEN_FAULT,
                                   ovr_fault(&channel->harmonics, amplitude)));
}

static int32_t past_misfit(const ovr_channel *channel, const ovr_restorer_gap *last)
{
    return weighed(ovr_abs(channel->harmonics.shape[1]) >> 2, OVR_RESTORER_MISFIT_QUARTIC) +
           (last == NULL
                ? weighed(OVR_Q15_ONE, OVR_RESTORER_MISFIT_ALONE)
                : weighed(channel->run.last_disagreement, OVR_RESTORER_MISFIT_DISAGREEMENT));
}

/* `if_steady` is Q12: how much more the signs count, unless the waveform is a fault. Sets the trust
 * of a phasor's bound too: a deep fault must trip, so depth counts less there. */
static int32_t find_trust(ovr_channel *channel, int32_t amplitude, int32_t misfit,
                          int32_t if_steady)
{
    const int32_t hidden = ovr_hidden(channel, amplitude);
    const int32_t fault = ovr_fault(&channel->harmonics, amplitude);
    const int32_t deep =
        weighed(hidden, ovr_blend(OVR_RESTORER_MISFIT_DEEP, OVR_RESTORER_MISFIT_DEEP_FAULT, fault));
    const int32_t scale = ovr_part(OVR_BIT(12) + ovr_part(if_steady, OVR_Q15_ONE - fault),
                                   OVR_Q15_ONE - channel->harmonics.purity);
    const int32_t of_sample =
        misfit + ovr_small_gain(misfit, ovr_part(OVR_RESTORER_MISFIT_DEEPENED, hidden)) + deep;
    const int32_t of_bound =
        ovr_small_gain(misfit, OVR_RESTORER_MISFIT_BOUND) +
        weighed(hidden, ovr_blend(OVR_RESTORER_MISFIT_DEEP_BOUND,
                                  OVR_RESTORER_MISFIT_DEEP_BOUND_FAULT, fault));
    channel->run.bound_trust = ovr_weight(ovr_small_gain(of_bound, scale), OVR_Q15_ONE);
    return ovr_weight(ovr_small_gain(of_sample, scale), OVR_Q15_ONE);
}

int32_t ovr_trust_prediction(ovr_channel *channel, const ovr_grid *grid, int32_t amplitude,
                             int32_t mismatch)
{
    ovr_restorer_gap *gap = &channel->gaps[0];
    const ovr_restorer_gap *last = neighbour(channel, grid);
    const int32_t usual = channel->harmonics.usual == 0
                              ? OVR_Q15_ONE
                              : ovr_ratio(channel->harmonics.usual, amplitude, 15);
    const int32_t brief =
        ovr_max(OVR_Q15_ONE - ovr_ratio(channel->harmonics.rise, grid->rise, 15), 0);
    const int32_t rough = ovr_ratio(channel->entry.deviation, amplitude, 15);
    const int32_t misfit = own_misfit(channel, last, amplitude, mismatch) +
                           past_misfit(channel, last) + weighed(usual, OVR_RESTORER_MISFIT_USUAL) +
                           weighed(ovr_flattening(gap, brief), OVR_RESTORER_MISFIT_BRIEF) +
                           weighed(rough, OVR_RESTORER_MISFIT_ROUGH);
    const int32_t trust = find_trust(channel, amplitude, misfit, 0);
    /* An excess does harm from twice the true one, which a narrow top easily is. */
    const int32_t doubted = ovr_flattening(gap, OVR_Q15_ONE - trust);
    gap->kept = ovr_max(OVR_Q15_ONE - weighed(doubted, OVR_RESTORER_TRUSTED_NARROW), 0);
    return trust;
}

int32_t ovr_arch_misfit(const ovr_channel *channel, const ovr_grid *grid, int32_t mismatch)
{
    const ovr_restorer_gap *gap = &channel->gaps[0];
    const ovr_restorer_gap *last = neighbour(channel, grid);
    const ovr_restorer_precedent *precedent = &channel->precedents[gap->side > 0];
    const int32_t wider = precedent->life > 0 ? gap->half_width - precedent->half_width : 0;
    return own_misfit(channel, last, gap->amplitude, mismatch) +
           ovr_small_gain(past_misfit(channel, last), OVR_RESTORER_MISFIT_PAST) +
           weighed(wider >> 6, OVR_RESTORER_MISFIT_WIDER) +
           weighed(ovr_flattening(gap, OVR_Q15_ONE), OVR_RESTORER_MISFIT_NARROW) +
           weighed(grid->radians, OVR_RESTORER_MISFIT_SPARSE);
}

int32_t ovr_trust_arch(ovr_channel *channel)
{
    ovr_restorer_gap *gap = &channel->gaps[0];
    const int32_t misfit = channel->harmonics.misfit +
                           weighed(channel->harmonics.caution, OVR_RESTORER_MISFIT_CAUTION);
    /* A wide gap with no curvature at its entry may be noise about the rail. Or it is a deep
     * fault, so the phasor's bound is spared this. */
    const int32_t unforeseen =
        channel->prediction.known && channel->entry.samples > 2 ? 0 : -gap->base;
    const int32_t trust =
        ovr_part(find_trust(channel, gap->amplitude, misfit, OVR_RESTORER_MISFIT_STEADY),
                 ovr_max(OVR_Q15_ONE - weighed(unforeseen, OVR_RESTORER_UNFORESEEN), 0));
    gap->kept = OVR_Q15_ONE - weighed(OVR_Q15_ONE - trust, OVR_RESTORER_TRUSTED_ARCH);
    return trust;
}
