"""Every tuned number of the filters. `invoke tables` writes them into the model and C.

They were chosen on generated signals. Counts are those of a 16-bit ADC.
"""

from typing import Annotated

from overrange.common.formats import Log, Q

# Timing, in samples
BEAT = 4  # between steps of σ
CHUNK = 32  # the most that are correlated with x at once
LONGEST_BLOCK = 448  # between updates
SHORTEST_START = 16  # before the first update; more if there are more taps
FEWEST_MEASURED = 4  # of those, or the start waits
STEADY_LEVEL: Annotated[float, Log()] = 4096.0  # x's squared mean over its variance: it waits once
BLOCK_GROWTH = 8  # after σ jumps, a block is at most the time since, over this
BLOCK_LESSON: Annotated[float, Q(16)] = 1 / 12  # the share of the weights' error that ends a block
CALM_BLOCK = 64  # while blocks may be this long,
CALM_LESSON: Annotated[float, Log()] = 2.0**-9  # and a sample teaches less, reviews are rare
LEAST_WORK = 300  # instructions that are worth a start
BUDGET = 1900  # instructions of background work in one call, up to 128 taps

# The noise level σ, a running median
FIRST_NOISE: Annotated[float, Log()] = 256.0  # counts
LEAST_NOISE: Annotated[float, Log()] = 0.25
MOST_NOISE: Annotated[float, Log()] = 65_000.0
MEDIAN: Annotated[float, Q(8)] = 0.6745  # of |error| / σ
ONE_SIDED: Annotated[float, Q(12)] = 0.708  # a mean vote past this makes σ hurry
NOISE_RATE: Annotated[float, Q(16)] = 0.0137  # octaves a vote
NOISE_FALL: Annotated[float, Q(16)] = 0.047
NOISE_RISE: Annotated[float, Q(16)] = 0.18
LONG_MEMORY = 4096  # samples in the slow averages

# The score
TAIL: Annotated[float, Q(10)] = 2.5  # σ
REJECTION: Annotated[float, Q(10)] = 8.0
GAUSSIAN_TAILS: Annotated[float, Q(15)] = 0.0124  # the share of a Gaussian past the tail
SKEW_GAIN = 12  # α over the difference of the tails' shares
MOST_ALPHA: Annotated[float, Q(12)] = 0.85
BASE_BETA: Annotated[float, Q(12)] = 0.035
MOST_BETA: Annotated[float, Q(12)] = 0.25
TAIL_MEMORY = 2048  # samples

# The predictor
HIGHEST_ORDER = 35  # the kernels take taps in fours
ORDER_PRICE: Annotated[float, Q(16)] = 0.003  # octaves of prediction gain that an order must earn
CHANCE_GAIN: Annotated[float, Q(16)] = 5.8  # and this many more, over the samples seen
PATIENCE = 4  # orders past twice the best, after which a fit in the transient mode ends
DEEPEST: Annotated[float, Log()] = 2.0**-21  # the faintest direction that 16 bits can whiten
ROUNDING: Annotated[float, Log()] = 1 / 12  # the power of a sample's rounding error
PRIOR: Annotated[float, Log()] = 2.0  # the expected |weights|², over the power gain from x to d
STRONG_DIRECTIONS: Annotated[float, Log()] = 4.0  # that a whitened sample does not show
REFIT_GROWTH: Annotated[float, Log()] = 1.25  # of the covariance
SHAPED_GAIN: Annotated[float, Log()] = 8.0  # of prediction, past which rounding is shaped
WHITE_ORDER = 4  # with a predictor this short, the covariance rests while x stays as it is
RIDGE_SHARE: Annotated[float, Log()] = 1 / 8  # of the prediction error, below which it is slight
WHITE_CHANCE: Annotated[float, Q(8)] = 8.0  # the drift test's chance, past which x is not white
REST_AFTER = 2048  # samples
FAINT: Annotated[float, Log()] = 0.25  # x's recent power over that in the covariance
UNLIKE: Annotated[float, Log()] = 8.0  # the same of its prediction error, for new content
LONG_MISFIT = 2048  # samples for which x is unlike the covariance, that start a new one
LEVEL_SHIFT = 512  # samples to one side of the centre that start a new covariance
LONGEST_COVARIANCE = 1 << 26  # samples, at which it is halved

# The step
FIRST_LEVERAGE: Annotated[float, Log()] = 2.5  # the weights' error power over σ², at the start
YOUTH = 768  # samples, and four for each tap, in which a large error is put down to the weights
WELL_EXPLAINED: Annotated[float, Log()] = 8.0  # d's power over σ², past which it is not
GIVEN_ERROR: Annotated[float, Log()] = 2.0**-12  # the relative error power of given weights
STEADY_LEVERAGE: Annotated[float, Log()] = 1 / 3  # below this is the steady mode
SUBBAND_LEVERAGE: Annotated[float, Log()] = 1 / 16  # below this all bands take the same step
LEAST_INFORMATION: Annotated[float, Log()] = 1 / 32
GAIN_RATE: Annotated[float, Log()] = 1.5  # how fast the gain learns, over a single weight
OFFSET_RATE: Annotated[float, Log()] = 0.75
MOST_OFFSET_STEP: Annotated[float, Log()] = 0.5  # its uncertainty, over that of a block's mean
OFFSET_ALARM: Annotated[float, Log()] = 3.0  # the squared z-score of a block's mean error
OFFSET_RUN = 3  # such blocks in a row that pass for chance,
MATURE_RUN = 5  # and once the slow averages have filled

# Drift
JUMP: Annotated[float, Log()] = 2.83  # of σ, which starts short windows
SHORTEST_WINDOW = 64  # samples
WINDOW_LESSON: Annotated[float, Q(16)] = 0.06  # the share of the weights' error that ends one
LEAST_FADING: Annotated[float, Q(16)] = 1 / 32  # of the momentum, a window
COSINE_RATE: Annotated[float, Q(8)] = 1 / 3
CHANCE_RATE: Annotated[float, Q(8)] = 0.08
SIGNIFICANT: Annotated[float, Q(8)] = 2.3  # deviations of the mean cosine
RISE_PER_DEVIATION: Annotated[float, Q(8)] = 1.0  # octaves of uncertainty
LAG_LIMIT: Annotated[float, Log()] = 0.25  # over the share of the error that a window explains
ALARM_FADING: Annotated[float, Q(8)] = 0.1
ALARM: Annotated[float, Q(12)] = 0.5  # summed lags that mean a changed system
FIRST_ALARM: Annotated[float, Q(12)] = 0.1  # the same, after σ has jumped
NEW_SYSTEM: Annotated[float, Log()] = 1.4  # σ² over d's power, once it has
CERTAIN_LEVERAGE: Annotated[float, Log()] = 1 / 64  # below which such a jump was not expected
LAG_LEVERAGE: Annotated[float, Log()] = 2.0  # that a lag calls for
JUMP_LEVERAGE: Annotated[float, Log()] = 4.0  # the same, after σ has jumped
PLAIN_LAG: Annotated[float, Q(12)] = 0.5  # the last cosine, for that to hold now
QUIET_WINDOW: Annotated[float, Log()] = 1 / 16  # x's power below which a window raises nothing

# Onsets
ONSET: Annotated[float, Log()] = 64.0  # the whitened power in the taps, over x's in a lull
SAME_LULL: Annotated[float, Log()] = 4.0  # the rise of x's variance within which one goes on
ONSET_ERROR: Annotated[float, Log()] = 2.83  # the most that weights give: σ times the rise's root
LARGE_PAIR: Annotated[float, Log()] = 4.0  # deviations that two errors in a row do not reach
SLIGHT_ERROR: Annotated[float, Log()] = 1 / 32  # of the distance between the rails
ONSET_DOUBT: Annotated[float, Log()] = 4.0  # the weights' error power, over the one that showed
IMPULSE: Annotated[float, Q(10)] = 16.0  # deviations
IMPULSE_MEMORY = 1024  # samples
MOVING: Annotated[float, Log()] = 4.0  # whitened power over x's roughness, past which x is held
FIXED_SURPLUS: Annotated[float, Log()] = 4.0  # of the unproven factor, that a fixed step covers
MOST_UNPROVEN: Annotated[float, Log()] = 2.0**20

# Reliability
MARGIN = 11  # deviations by which a signal stands clear of its error
HALFWAY_MARGIN = 9  # and by which the mean of a restored value and its rail must
WIDEST_ERROR: Annotated[float, Log()] = 1 / 16  # such a deviation, over the rails' distance
MODEL_ERROR: Annotated[float, Log()] = 3.0  # the weights' error power, over its estimate
WORST_MODEL_ERROR: Annotated[float, Log()] = 32.0  # the same, with bad luck
UNSEEN_ERROR: Annotated[float, Log()] = 8.0  # over σ²: measured samples would show any more
USUAL_HIDING: Annotated[float, Log()] = 4.0  # the probe's error, clipped over measured
SPARSE_HIDING: Annotated[float, Log()] = 32.0  # from which a few samples may hold all of its error
CREST: Annotated[float, Log()] = 32.0  # their error's power is then this many times the mean
PROVEN: Annotated[float, Log()] = 1 / 256  # the share of the probe that may be left
NEARLY_PROVEN: Annotated[float, Log()] = 1 / 2048  # and the share at which probes become rare
SPENT: Annotated[float, Log()] = 2.0**-18  # the share that ends probing while nothing is clipped
PROBE_LUCK: Annotated[float, Log()] = 32.0  # the hidden error's power, over a random probe's
OWN_LUCK: Annotated[float, Log()] = 4.0  # and over that of the weights' own
UNDER_WAY: Annotated[float, Log()] = 1 / 16  # the first probe's share at which it may be replaced
HEAVY_CLIPPING: Annotated[float, Q(15)] = 1 / 8  # the share past which one draw is not enough
NOISY_MODEL: Annotated[float, Log()] = 128.0  # d's power over σ², under which its proof then lapses
CLEAR_MODEL: Annotated[float, Log()] = 32.0  # d's power over σ² that bounds the gain error
SETTLED_LEVERAGE: Annotated[float, Log()] = 1 / 128  # below which less will do, in time
UNEXPLAINED: Annotated[float, Log()] = 2.8  # d's power over σ², when the weights explain little
WORSE_THAN_NONE: Annotated[float, Log()] = 9.0  # σ² over d's power
PROBE_SEED = 1_191_982  # leaves no early tap, nor their sums or differences, near zero
PROBE_STEP: Annotated[float, Log()] = 3.0  # its largest, over that for a usual chunk
PROBE_SPACING = 2  # the rest after a probe, over its own length, unless the updates need no time
PROBE_REST = 2048  # samples between probes, once the step is small
SHORT_REST = 64  # the most that is left of that, once the step is large and samples clip
