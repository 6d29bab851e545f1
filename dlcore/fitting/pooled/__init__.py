"""The targeted model for whole screens: one covariance for all conditions, and hits on means.

On the standardized scale, with A = I − B and T = A⁻¹, a row's residual A x has the covariance

    M = U + Γ Γᵀ        U = noise + A diag(errors) Aᵀ

`noise` is sparse: off its diagonal are the pairs that share a small hidden cause of their own.
Each condition's mean, less its hits, is one more row with the covariance (1 / n + offset) M.
"""
