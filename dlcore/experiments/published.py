"""What Taeb and Bühlmann print (arXiv:2101.06950v1). Shown beside results, never used in them."""

from dlcore.graph import Edge

TABLE_2: dict[tuple[str, int], tuple[float, float]] = {
    ("DirectLikelihood", 50): (10, 2.4),
    ("DirectLikelihood", 1000): (10, 0),
    ("Two-stage deconfounding", 50): (7.4, 2.6),
    ("Two-stage deconfounding", 1000): (10, 3),
    ("backShift", 50): (7.4, 53.5),
    ("backShift", 1000): (6.8, 50.1),
    ("backShift with stability", 50): (0, 0),
    ("backShift with stability", 1000): (0, 0),
}
"""Mean true and false positives, by method and by the rows of a perturbed condition (5 t)."""

TABLE_3: dict[Edge, float] = {
    ("PKC", "p38"): 1.71,
    ("Mek", "Raf"): 0.88,
    ("Akt", "Erk"): 0.67,
    ("PKC", "JNK"): 0.57,
    ("Akt", "PKA"): 0.26,
    ("PIP2", "PIP3"): 0.22,
    ("PLCg", "PIP2"): 0.20,
    ("PLCg", "PIP3"): 0.14,
    ("Erk", "PKA"): 0.12,
    ("PKA", "p38"): 0.04,
    ("PKA", "PKC"): 0.03,
    ("PKA", "JNK"): 0.02,
    ("Erk", "Mek"): 0.01,
    ("PKA", "Mek"): 0.004,
    ("PKA", "Raf"): 0.001,
}
"""The Sachs edges, with their average strengths."""
