"""The exact gradient and Hessian of one condition's loss.

With A = I − B, K = Ω⁻¹ (zero on do-targets), M = K A S, Q = M Aᵀ K, R = 2Q − K and F = Γ Ψ:

    gradient      B: −2 M        a direction D of Ω: tr((K − Q) D)
    B[i,j], B[k,l]    2 K[i,k] S[j,l]
    B[i,j], D         2 (K D M)[i,j]
    D₁, D₂            tr(K D₁ R D₂) + tr((K − Q) ∂²Ω)

The direction of w[i] is e_i e_iᵀ, and that of Γ[i,a] is e_i F_aᵀ + F_a e_iᵀ.
"""

import numpy as np

from dlcore.fitting.compiled.arrays import product, transposed, zeros
from dlcore.fitting.compiled.compiling import inner
from dlcore.fitting.variances.compiled.em import Workspace


@inner
def differentiate(
    covariances: np.ndarray,
    edges: np.ndarray,
    theta: np.ndarray,
    work: Workspace,
    e: int,
    out: np.ndarray,
) -> None:
    """Fill `out` for condition e, in the order w, Γ (by hidden cause), B (by edge).

    Rows of w and Γ are filled whole, and those of B from the diagonal on. Two columns follow:
    the gradient, and a positive scale for damping. `work` must be current for theta.
    """
    h, p, _ = work.filters.shape
    first_edge, gradient = p + p * h, len(out)
    S, At, Gt, Vt = zeros(p, p), zeros(p, p), zeros(h, p), zeros(h, p)
    psi, minus_posterior = zeros(h, h), zeros(h, h)
    for i in range(p):
        for j in range(p):
            S[i, j] = covariances[i, j, e]
            At[j, i] = (i == j) - theta[i, j]
    for a in range(h):
        for i in range(p):
            Gt[a, i] = theta[i, p + a]
            Vt[a, i] = Gt[a, i] * work.precisions[i, e]
        for b in range(h):
            psi[a, b] = theta[p + a * h + b, p + h + e]
            minus_posterior[a, b] = -work.posterior[a, b, e]
    K = product(transposed(Vt), product(minus_posterior, Vt))  # Woodbury
    for i in range(p):
        K[i, i] += work.precisions[i, e]
    AtK = product(At, K)
    M = transposed(product(S, AtK))
    R = product(M, AtK)
    for i in range(p):
        for k in range(p):
            R[i, k] = 2 * R[i, k] - K[i, k]
    Ft = product(psi, Gt)
    F, FK, FR, FM = transposed(Ft), product(Ft, K), product(Ft, R), product(Ft, M)
    FKF, FRF = product(FK, F), product(FR, F)

    for i in range(p):
        for k in range(p):
            out[i, k] = K[i, k] * R[i, k]
        for c in range(len(edges)):
            out[i, first_edge + c] = 2 * K[i, edges[c, 1]] * M[i, edges[c, 0]]
        out[i, gradient] = (K[i, i] - R[i, i]) / 2
        out[i, gradient + 1] = K[i, i] ** 2
        for a in range(h):
            row, fk, fr = p + a * p + i, FK[a, i], FR[a, i]
            for k in range(p):
                out[row, k] = out[k, row] = K[i, k] * FR[a, k] + R[i, k] * FK[a, k]
            for b in range(h):
                with_k, with_r = FRF[a, b] + psi[a, b], FKF[a, b] - psi[a, b]
                fk_b, fr_b, start = FK[b, i], FR[b, i], np.uint64(p + b * p)
                for k in range(p):
                    out[row, start + np.uint64(k)] = (
                        K[i, k] * with_k + R[i, k] * with_r + fk_b * FR[a, k] + fr_b * FK[a, k]
                    )
            for c in range(len(edges)):
                j, k = edges[c, 0], edges[c, 1]
                out[row, first_edge + c] = 2 * (K[i, k] * FM[a, j] + FK[a, k] * M[i, j])
            out[row, gradient] = fk - fr
            out[row, gradient + 1] = 2 * K[i, i] * psi[a, a]
    for c in range(len(edges)):
        row, j, i = first_edge + c, edges[c, 0], edges[c, 1]
        for d in range(c, len(edges)):
            out[row, first_edge + d] = 2 * K[i, edges[d, 1]] * S[j, edges[d, 0]]
        out[row, gradient] = -2 * M[i, j]
        out[row, gradient + 1] = out[row, row]
