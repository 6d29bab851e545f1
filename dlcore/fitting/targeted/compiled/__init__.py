"""The targeted model's kernels. They work on standardized variables, and their loss is N · loss.

The p variables and h hidden causes are q nodes, the hidden ones last. A `State` holds:

shared     (WEIGHT + p) × q. Rows LEVEL and NOISE hold c and the control's w. The first entries of
           rows WANDER, OFFSET and ERROR hold those variances. Row WEIGHT + k is [B_k | Γ_k].
own        m × 5 × (p + 1): by condition, by kind from MEAN to ACTIVITY, and by variable. VARIANCE
           is a ratio to the control's, and its last column is 1 + ψ. ACTIVITY moves what an
           inhibited variable passes on, and not its own level.
free       Like `own`: true where the condition hit it. The last column of MEAN marks a broad one.
"""
