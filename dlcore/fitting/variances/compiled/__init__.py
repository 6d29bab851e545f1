"""The solver's kernels. They work on variables scaled to unit pooled variance.

They share three layouts:

theta      All parameters, (p + h²) × (p + h + m). Row k < p is [B_k | Γ_k | w_k by condition].
           The last m entries of row p + a·h + b are Ψ[a, b] by condition.
inputs     The graph, p × (p + h + 2) integers. Row k lists k's parents, then the hidden causes
           (numbered from p), then k itself. Its last entry counts those before k.
moments    Second moments of (X, H), (p + h) × (p + h) × m.

Conditions come last, padded to a whole number of lanes.
"""
