/* All that a filter knows. VSS-NSAF and IPAF share it: IPAF is the case of one band.
 * docs/design.md explains the algorithm and its number formats. */
#ifndef OVR_FILTER_STATE_H
#define OVR_FILTER_STATE_H

#include "../common/logarithm.h"
#include "../kernels/kernels.h"
#include "constants.h"
#include "fields.h"
#include "overrange.h"

#define OVR_SIGNAL_LIMIT OVR_BIT(29) /* Q7 counts */
#define OVR_LOG_LIMIT OVR_BIT(23)
#define OVR_AGE_LIMIT OVR_BIT(24)

enum {
    OVR_SLIDE = 64,         /* samples between slides of the history */
    OVR_COLOURED_BITS = 14, /* that colouring adds to a direction */
    OVR_MIN_EXPONENT = 21,
    OVR_MAX_EXPONENT = 60
};

/* The stages of an update, in order. A probe has its own way in, and ends at OVR_PUBLISH. The last
 * four run only when they are called for. */
enum {
    OVR_IDLE,
    OVR_PROBE_OUTPUTS,
    OVR_PROBE_MEASURE,
    OVR_PROBE_REVIEW,
    OVR_PROBE_GRADIENT,
    OVR_AWAIT_GRADIENT,
    OVR_SHORTEN,
    OVR_WHITEN_HEAD,
    OVR_SCALE_HEAD,
    OVR_WHITEN_TAIL,
    OVR_DIRECT,
    OVR_SPLIT_HEAD,
    OVR_WEIGH_HEAD,
    OVR_CHOOSE_STEP,
    OVR_COLOUR_HEAD,
    OVR_COLOUR_TAIL,
    OVR_MAKE_ROOM,
    OVR_RESCALE,
    OVR_APPLY,
    OVR_WEIGH,
    OVR_PUBLISH,
    OVR_REVIEW_NOISE,
    OVR_REVIEW_SCORE,
    OVR_NOTE_DRIFT,
    OVR_TEST_DRIFT,
    OVR_MOVE_MOMENTUM,
    OVR_CONSIDER_START,
    OVR_START_COVARIANCE,
    OVR_START_WEIGHTS,
    OVR_START_WAIT,
    OVR_START_LEARNING
};

/* A random probe, until the model fits; then either that one still, or the filter's own weights.
 * A void one waits to be drawn again. */
enum { OVR_PROBE_FIRST, OVR_PROBE_RANDOM, OVR_PROBE_OWN_DUE, OVR_PROBE_OWN, OVR_PROBE_VOID };

enum { OVR_GRADIENT_IDLE, OVR_WEIGH_BANDS, OVR_NORMALISE_BANDS, OVR_CORRELATE };

enum { OVR_COVARIANCE_IDLE, OVR_MOMENTS, OVR_PRODUCTS, OVR_BEGIN_FIT, OVR_TAKE_EDGES };

enum { OVR_FIT_IDLE, OVR_FIT_EDGES, OVR_FIT_REFLECT, OVR_FIT_RAISE, OVR_FIT_KEEP, OVR_FIT_READY };

/* What turns Q7 counts into Q10 deviations and back. */
typedef struct {
    int32_t limit;    /* 16 to 32 deviations */
    int32_t up;       /* brings the limit to 2^30 */
    int32_t inverse;  /* Q14 */
    int32_t mantissa; /* Q14 */
} ovr_error_scale;

/* The filter's own weights, or the probe's. */
typedef struct {
    int16_t *rounded; /* the ones that filter; their sizes add up to less than 2^16 */
    int32_t *values;  /* times 2^exponent */
    ovr_filter_weights is;
} ovr_weights;

/* A predictor of x, as a lattice and as taps. */
typedef struct {
    int16_t *taps; /* the newest sample's first */
    int32_t order;
    ovr_filter_predictor is;
    int16_t *reflections; /* Q15; [m] is of order m */
    int16_t *depths;      /* Q10: log2 of x's rms over that of the error of order m */
} ovr_predictor;

/* The arguments of ovr_correlate_add, for one that may take several calls. */
typedef struct {
    const int16_t *a;
    int32_t length;
    const int16_t *x;
    int32_t *to;
    int32_t rows;
} ovr_correlation;

/* What every sample needs comes first, where the shortest instructions reach it. */
typedef struct ovr_filter {
    int16_t *newest;       /* in the history of x */
    int32_t ahead;         /* how many of `sums` are still to be used, from the last down */
    int32_t busy;          /* whether there may be background work */
    int32_t left;          /* instructions of it that this call can still take */
    int32_t spent;         /* and those that it has spent on other rare work */
    int32_t up;            /* from the caller's counts to 24 bits */
    int32_t median;        /* of |error| */
    int32_t tail;          /* the |error| past which it is in one */
    ovr_error_scale scale; /* of the expected error */
    ovr_filter_stream stream;
    /* The pair in use changes with one store, so that an interrupt never sees half of it. */
    const volatile int32_t *volatile rails;
    int32_t sums[4];          /* the coming predictions, less their first four taps */
    int32_t whitened_sums[4]; /* and the same of the predictor */
    ovr_weights weights;
    ovr_predictor predictor;
    ovr_filter_block block; /* the open one */
    ovr_filter_noise noise;
    ovr_filter_onset onset;
    ovr_filter_score score;
    ovr_error_scale noise_scale; /* of sigma alone */
    ovr_filter_step step;
    ovr_filter_update update;
    ovr_filter_gradient gradient;
    ovr_filter_covariance covariance;
    ovr_filter_fit fit;
    ovr_filter_block closed;
    ovr_filter_drift drift;
    ovr_filter_probe probe;
    ovr_weights probe_weights;
    ovr_predictor candidate;

    ovr_filter_config config; /* but for its rails */
    volatile int32_t rail_pairs[2][2];
    int32_t span; /* taps, rounded up to a multiple of 4 */
    int32_t highest_order;
    int32_t lags; /* highest_order + 1, rounded up likewise */
    int32_t log_taps;
    int32_t budget; /* instructions of background work in one call */

    int64_t *products;  /* of x with itself at each lag: the covariance's first row */
    int32_t *sum;       /* the open block's gradient */
    int32_t *work;      /* an update, at each of its stages */
    int32_t *backward;  /* the lattice's other half */
    int32_t *window;    /* whitened gradients, added up */
    int32_t *fit_taps;  /* of the order being fitted */
    int32_t *fit_image; /* the covariance times those */
    int32_t *fit_edges; /* x at the covariance's first edge, then at its last; oldest first */
    int32_t *fit_row;   /* the covariance's first row plus its last, by lag */
    int16_t *operand;   /* `work` in 16 bits, and then zeros */
    int16_t *direction; /* the last whitened gradient */
    int16_t *momentum;
    int16_t *reversed;   /* the predictor's taps */
    int16_t *first_edge; /* x before the covariance's first sample */
    int16_t *history;
    int32_t scores[OVR_CHUNK]; /* Q7 counts; this and the next three are newest first */
    int16_t whitened[OVR_CHUNK];
    int16_t centred_d[OVR_CHUNK]; /* the measured samples, about the pivot */
    int16_t errors[OVR_CHUNK];    /* the scores that are being correlated */
    /* Only VSS-NSAF names this function, so a program with IPAF alone does not link it. */
    void (*subbands)(struct ovr_filter *filter);
} ovr_filter;

OVR_INLINE int32_t ovr_in_fours(int32_t count)
{
    return (count + 3) & ~INT32_C(3);
}

OVR_INLINE int ovr_exceeds(int32_t value, int32_t limit)
{
    return (uint32_t)value + (uint32_t)limit > 2U * (uint32_t)limit;
}

OVR_INLINE int32_t ovr_saturate_signal(int32_t value)
{
#ifdef OVR_HAS_SSAT
    return (int32_t)__builtin_arm_ssat(value, 30);
#else
    return ovr_confine(value, -OVR_SIGNAL_LIMIT, OVR_SIGNAL_LIMIT - 1);
#endif
}

/* Samples of x that are kept. Background work may begin on a chunk up to OVR_SLIDE late. */
OVR_INLINE int32_t ovr_history_depth(const ovr_filter *filter)
{
    return filter->span + OVR_CHUNK + OVR_SLIDE + 4;
}

/* The history as it was when the clock stood at a beat. */
OVR_INLINE const int16_t *ovr_history_at(const ovr_filter *filter, int32_t position)
{
    return filter->newest + ((filter->stream.clock - (OVR_BEAT * position)) & (OVR_SLIDE - 1));
}

OVR_INLINE int ovr_step_is_fixed(const ovr_filter *filter)
{
    return filter->config.step != OVR_AUTO;
}

/* Whether the slow averages have filled. */
OVR_INLINE int ovr_is_mature(const ovr_filter *filter)
{
    return filter->stream.seen > OVR_LONG_MEMORY;
}

OVR_INLINE int ovr_noise_has_jumped(const ovr_filter_noise *noise)
{
    return noise->level > noise->usual + OVR_JUMP;
}

OVR_INLINE int ovr_update_is_overdue(const ovr_filter *filter)
{
    return filter->block.samples >= OVR_LONGEST_BLOCK;
}

OVR_INLINE int ovr_onset_is_under_way(const ovr_filter *filter)
{
    return filter->onset.rise > OVR_ONSET;
}

/* Whether this call can take so many more instructions. If not, its background work is over. */
OVR_INLINE int ovr_afford(ovr_filter *filter, int32_t cost)
{
    filter->left -= cost;
    return filter->left >= 0;
}

/* state.c */
int32_t ovr_limit_signal(int32_t value);
int32_t ovr_limit_log(int32_t value);
int32_t ovr_log_of(int32_t value); /* of its size; takes 0 as 1 */
/* Of the distance between the rails, in the counts of a 16-bit ADC. */
int32_t ovr_log_rails(const ovr_filter *filter);
int32_t ovr_log_energy(int64_t energy);
/* Moves `from` a Q16 share, of at most 1, of the way to `to`. */
int32_t ovr_approach(int32_t from, int32_t to, int32_t share);
/* The Q16 weight of `samples` in a mean over `memory`, or over half of all so far if less. */
int32_t ovr_mean_share(const ovr_filter *filter, int32_t samples, int32_t memory);
/* Adds as many more of the rows as it can take. The cursor counts them in fours, and is back at 0
 * after the last. Returns whether that came. */
int ovr_correlate_slice(ovr_filter *filter, const ovr_correlation *job,
                        const ovr_accumulation *accumulation, int32_t *cursor);
/* The sums that were computed ahead no longer hold. */
void ovr_refresh(ovr_filter *filter);
void ovr_clear(void *memory, int32_t bytes); /* whole, aligned words */

#endif
