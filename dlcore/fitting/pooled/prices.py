"""What the parts of a model cost, in N · loss."""

from math import comb, log

import numpy as np
from scipy.special import chdtri

from dlcore.fitting.pooled.attenuation import shortfall
from dlcore.fitting.pooled.hidden import hidden_gains, hidden_price
from dlcore.fitting.pooled.likelihood import Point
from dlcore.fitting.pooled.problem import Rules, pair_count
from dlcore.fitting.pooled.shifts import price_of_hits
from dlcore.model.thresholds import MOST_DOUBT, STRONG_HIDDEN_SHARE, TYPICAL_LINKS


def price_beside_edges(point: Point, edge_price: float) -> float:
    state, data = point.state, point.data
    pairs, edges = pair_count(state), np.count_nonzero(state.effects)
    # A strong one pays as its edges would, or it would be the cheaper way to describe a hub.
    gains = hidden_gains(point)[: point.loadings.shape[1]]
    gains[gains < hidden_price(data)] = np.inf  # it is no more than a copy of a variable
    hidden = (
        (STRONG_HIDDEN_SHARE * gains).clip(hidden_price(data), edge_price * len(state.noise)).sum()
    )
    others = edge_price * pairs + 2 * log(comb(edges + pairs, pairs)) + len(state.errors)
    return price_of_hits(data, state.hits) + hidden + others


def score_of(point: Point, rules: Rules) -> float:
    edges = point.state.effects != 0
    unshown = np.count_nonzero(edges & ~rules.shown)
    prices = rules.price * np.count_nonzero(edges) + rules.doubt * unshown
    prices += rules.surcharge * (unshown + pair_count(point.state))
    return point.loss + price_beside_edges(point, rules.price) + prices


def with_surcharge(point: Point, rules: Rules, typical: float) -> Rules:
    """An edge must stand out from chance, and from a `typical` pair's test."""
    needed = max(TYPICAL_LINKS * typical, chdtri(1, 2 / len(point.total) ** 2))
    needed *= min(rules.price / point.data.edge_price, 1)  # a low λ asks for doubtful edges
    return rules._replace(surcharge=max(needed - rules.price, 0))


def with_doubt(point: Point, rules: Rules) -> Rules:
    """Doubt grows while hits do clearly less than predicted, and fades once they do as much."""
    short, usual = shortfall(point), point.data.edge_price
    doubt = rules.doubt + usual / 2 * ((short > 1) - (short < 0))
    return rules._replace(doubt=min(max(doubt, 0), MOST_DOUBT * usual))
