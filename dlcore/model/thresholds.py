"""Every threshold that decides a claim. Budgets of effort stand beside the code that spends them.

Leads and gains are in N · score, which is twice a log-likelihood ratio. `benchmarks/thresholds.py`
derives again those that are marked "by simulation".
"""

from collections.abc import Sequence
from math import sqrt

LEVEL = 0.05
"""The significance level of a test, after adjusting for how many were made."""
Z_95 = 1.959963984540054
"""Standard errors in half of a 95% interval."""
TIE = 6.0
"""Graphs this close to the best are ties: the others are over 20 times less likely."""
EXACT_TIE = 0.05
"""Graphs this close differ by rounding alone."""

# The fit

MISFIT_RATIO = 1.5
"""A model fits badly when Pearson's statistic is this many times its degrees of freedom,"""
MISFIT_DEVIATIONS = 5.0
"""and also this many standard deviations above them."""
FEW_ROWS_INFORMATION = 10.0
"""A condition of n rows informs the weights less by 1 + this · (m − 1) / m / (n − 4), since its
variances are estimated too. By simulation."""
NOISE_FLOOR = 0.05
"""A noise variance stays above this share of what all other variables leave unexplained. Lower, a
hidden cause can become a copy of its variable."""
LARGE_WEIGHT = 3.0
"""A fit is degenerate if a loading cancels a standardized weight above this."""
LEAST_LOADING = 0.1
"""A hidden cause with no standardized loading this large is empty."""
NOTICE_LEVEL, LEAST_CURVED_SHARE, LEAST_KURTOSIS = 0.01, 0.02, 1.0
"""A notice of a curve or of heavy tails needs this significance, and a size that matters."""
TAIL_DEVIATIONS = 6.0
"""Heavy tails need this many standard errors, since a kurtosis has a long tail of its own."""
LEAST_ROWS_FOR_CURVES = 20
"""Fewer rows are not searched for a curve."""
LEAST_TESTABLE = 0.3
"""A fit cannot be tested if true models leave less deviance than this: no freedom is left."""
NEAR_BOUND = 2.0
"""The fit test simulates a variance within this many standard errors of its bound as on it."""
CULPRIT_CONDITION = 0.4
"""A condition breaks the model if it holds its rows' share of the misfit, and this of the rest."""
CULPRIT_LINK, LINK_OVER_CONDITION = 0.4, 0.75
"""A link does if it holds this share. It is named first if that is this much of the condition's."""

# What a condition hit, under the paper's models

DIFFERENCE_CAUTION = 1.5
"""A difference of noise variances is tested with this many times its computed variance, which takes
the loadings as known."""
LEAST_NOISE_SHARE = 0.2
"""Where the noise is less of a residual than this, heavy tails are more likely a hidden cause's."""
GLARING_DEVIATIONS = 10.0
"""A plain variance that changes by this many standard errors shows a perturbation by itself."""

# Stability and plans

STABLE_SHARE = 0.9
"""An edge is called stable if it comes back in this share of the repeats."""
POWER = 0.8
"""A planned condition can settle an edge if it has this chance."""
DOUBT_SHARE, LEAST_DOUBT = 0.1, 0.02
"""In a whole screen, an effect rests on a doubtful edge if that carries this share of it, and this
many standard deviations for one of the cause."""
LEAST_SEPARATION = 0.1
"""One that settles none is still advised if it adds this share of the lacking evidence."""

# Reading a screen

KNOCKDOWN_DEVIATIONS = 3.0
"""A knock-down worked if its target moved by this many standard errors: F is about 10, the usual
bar for an instrument."""
NEARLY_CONFOUNDED, CONFOUNDED = 1.0, 10.0
"""Adjusting for a column adds so many times the variance of a condition's effect. Above the first
there is a note, and above the second a refusal."""

# Choosing the settings

BROAD_DIRECTIONS = 3
"""A condition is broad if its covariance changes in this many directions more than its declared
targets explain, and in a third of all."""
BROAD_RISE = 2.0
"""A whole study is broad if most of its variances are this many times the control's."""
MOST_REPLICATES = 4
"""Conditions of so few rows call for the targeted model, even if no mean is seen to move."""
SMALL_CONDITION = 40
"""Up to so many rows one condition may not show its shift, so all are also tested together."""
SIGNAL_LEVEL = 0.001
"""Means count as moved, which calls for the targeted model, at this level over all their tests."""
HIDDEN_PRICE = 0.5
"""The share of BIC's price that a hidden cause pays, since most of its loadings are near zero."""
LEAST_HIDDEN_GAIN = 0.04
"""Where the targeted model misfits, a hidden cause must also lower the loss by this: as much as a
correlation of 0.2 between two residuals. Spare ones become copies of measured variables."""
FREE_DEVIATIONS, FREE_MARGIN = 4.0, 10.0
"""Falling variances must gain this many standard deviations more than chance does, and this."""
EQUAL_ALLOWANCE = 2.5
"""What equal shifts may lose for each parameter that they save."""
BOUND_ALLOWANCE = 4.0
"""What a tighter bound on the hidden shifts may lose."""

# What a condition hit, under the targeted model

PLACE_PRICE = 2.0
"""Each way in which a variable is hit costs log N, as in BIC. An undeclared target also costs
2 log p for its place among the variables, and this. Beside a declared target, where a miss is the
exception, it pays 2 log m too, for its place among the conditions."""
BROAD_PRICE = 10
"""A condition that frees every mean and variance pays log N a variable, for at least so many."""
LOOP_PRICE = 0.5
"""Each variable on a feedback loop costs this many times log N, beside the loop's edges."""
LOOP_DEVIATIONS = 2.0
"""A search puts an edge on a loop only if the means alone show it, by this many standard errors."""
REFUTED = 8.0
"""A search drops an edge that should have moved its effect this many times further than a condition
can have moved it, allowing two standard errors. A hit cannot be trusted to cancel it so exactly."""
UNFOLLOWED = 1 / 3
"""With no hit to explain it, it is enough that the effect made under this share of the move,"""
UNFOLLOWED_DEVIATIONS = 3.0
"""and fell short by this many standard errors, in a condition that shifted the cause itself."""
COPY_FLOOR, MOST_COPY_FLOOR = 20.0, 0.45
"""In a search the share of `NOISE_FLOOR` is this over √N, and at most the second. A hidden cause
that copies a variable then loses about as much as three edges cost, whatever N is."""
LEAST_ROWS_FOR_SPREAD = 8
"""A smaller condition can show a shifted mean, and no change of variance or weight."""
LEAST_ROWS_A_WELL = 8
"""Covariances are taken within wells that have this many rows on average. Centring then takes
so few degrees of freedom that the likelihood can ignore them."""

LEAST_SHIFT, LEAST_SPREAD_CHANGE, LEAST_GAIN_CHANGE = 0.1, 1.3, 0.15
"""No smaller hit is proposed: in standard deviations, as a factor on a variance, and as a share of
the weights. With many rows, the model's own errors would otherwise all pass for hits."""
CUT = 0.75
"""A hit is called a knock-out or an inhibitor if it leaves less than this share of the weights."""
CLEAR_HIT = 2.0
"""A hit is supported when it gains this many times log N; a change of spread, times the misfit."""
MAIN_HIT = 0.25
"""A shift under this share of its condition's largest may be the model's own error."""
CLAMP_DEVIATIONS, CLAMP_LEAK = 4.0, 0.1
"""A do-target still depends on the others if a correlation is this many errors, and this large."""

# Whole screens

LEAST_OWN_SHARE = 0.4
"""A variable's noise and error are at least this share of what all others leave unexplained. Lower,
a hidden cause can become a copy of a gene with many effects."""
NOISY_SHARE = 0.3
"""A smaller screen is fitted as a whole one if this share of its variance is measurement error."""
TYPICAL_LINKS = 10.0
"""An edge must gain this many times what a typical pair without one would."""
MOST_DOUBT = 4.0
"""While hits do less than predicted, an edge that they do not show costs up to so many more."""
STRONG_HIDDEN_SHARE = 0.25
"""A hidden cause pays this share of its gain, up to the price of an edge to every variable."""
LEAST_SPREAD_OF_LOADINGS = 0.3
"""A hidden cause has at least this share of its strength beyond its two largest loadings."""
SHOWN_DEVIATIONS = 2.5
"""Where only the hits tell anything, an edge is tried if a hit on its cause moved its effect by
so many standard deviations."""
ERROR_SPREAD = 0.15
"""How far the variables' measurement errors are expected to differ, as shares of their variance."""

# An edge's witness

CHANGE_LEVEL = 0.01
"""A variable's mean or spread has changed in a condition at this level, over all such tests."""
WITNESS_DEVIATIONS = 4.0
"""An effect must follow its cause by this many standard errors,"""
FORETOLD_DEVIATIONS, FORETOLD_ERROR = 2.5, 0.5
"""or by this many, where the model fits and the prediction has under this share of that error: it
then comes from the other rows, and the condition is one test of it and not the best of many,"""
OTHERS_BLUR = 0.25
"""by this share of what its other causes did to it in that condition,"""
FOLLOWED_WITHIN = 2.0
"""and by the predicted amount within this factor. By less, the condition contradicts the edge."""
WEIGHT_DOUBT = 0.3
"""A second estimate of the weight, from the means alone, lets every other standardized weight into
the effect be off by about this, unless some condition shows it."""
SECOND_DEVIATIONS = 3.0
"""Under a misfit that estimate must stand this many standard errors from zero. A slope between
rows that is flatter by as many marks a variable that may only report what was hit."""

# An edge's leads over its rivals, where the model fits

LINK_LEAD = 10.0
"""How far the best graph without a link must trail. By simulation."""
DIRECTION_LEAD = 7.5
"""The same for a direction, times √(m − 1). Where the data do not decide a direction, its lead is
still a difference of two χ² variables with a degree for each perturbed condition. By simulation."""
FEW_ROWS_LEAD = 15.0
"""Small conditions fatten the tails of both leads, by 1 + this · mean(1 / n). By simulation."""
EXCESS_DEVIATIONS = 2.0
"""Where Pearson's statistic is this far above its freedom, both leads must also make up that."""
SPARE_HIDDEN = 2
"""An edge must keep its leads with this many more hidden causes,"""
WILD_DEVIATIONS = 10.0
"""and without the rows that have a value this far out. Normal and Laplace data never get so far,
and a lost decimal point does."""


def needed_leads(sizes: Sequence[int]) -> tuple[float, float]:
    """The leads that a link and a direction need, where the model fits."""
    few_rows = 1 + FEW_ROWS_LEAD * sum(1 / size for size in sizes) / len(sizes)
    return LINK_LEAD * few_rows, max(LINK_LEAD, DIRECTION_LEAD * sqrt(len(sizes) - 1)) * few_rows
