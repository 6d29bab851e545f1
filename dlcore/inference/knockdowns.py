"""What a knock-down of each variable would settle, by the rule that an edge needs a witness."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from dlcore.data.signals import shift_errors
from dlcore.graph import Edge
from dlcore.inference.prospects import SIZES, USUAL, Prospect
from dlcore.inference.ranking import Ranking
from dlcore.inference.responses import own_shifts
from dlcore.inference.solos import hit_alone
from dlcore.inference.targets import actions_of
from dlcore.inference.witnesses import least_response, witnesses
from dlcore.model.thresholds import FOLLOWED_WITHIN, POWER, WITNESS_DEVIATIONS


def knockdown_prospects(ranking: Ranking, doubts: list[Edge], shift: float) -> Iterator[Prospect]:
    """For each variable, of a condition that moves its mean alone by `shift` standard deviations.

    An edge is settled if its cause is that variable, and the effect is seen to follow.
    """
    fit, study = ranking.best, ranking.study
    model = fit.standardized.at_rest()
    rows = np.ceil(np.median(study.sizes[1:] or study.sizes) * SIZES)
    place_of = {edge: i for i, edge in enumerate(fit.graph.edges)}
    places = [place_of[edge] for edge in doubts]
    causes, effects = (ends[places] for ends in np.nonzero(fit.graph.adjacency))
    # A further witness does not silence a condition that speaks against the edge.
    objections = ("contradicted", "both_ways", "roundabout")
    open_to = [witnesses(fit)[i].finding not in objections for i in places]

    maps, weights = model.residual_maps()[0], model.effects[effects, causes]
    variances = model.covariances()[0].diagonal()
    moved = shift * np.sqrt(variances[causes])
    predicted = moved * np.abs(weights)
    reached = np.abs(model.effects) @ np.abs(np.linalg.inv(maps))
    otherwise = moved * reached[effects, causes] - predicted
    units = study.scales[causes] / study.scales[effects]
    unsure = moved * fit.weight_errors[places] * units

    chances, shares = np.zeros((2, len(doubts), len(rows)))
    tried, own_row = np.unique(causes, return_inverse=True)
    hit = np.eye(len(maps), dtype=bool)[tried]
    wells = np.broadcast_to(study.well_errors.mean(axis=0), hit.shape)
    for size, count in enumerate(rows.tolist()):
        by_variable = own_shifts(fit, 0.0 * hit, hit, np.full(len(hit), count), wells)[1]
        errors, of_hit = by_variable[own_row, effects], by_variable[own_row, causes]
        # The cause must show both as a changed mean and as a hit of its own.
        of_mean = shift_errors(study, variances, count, wells[0])[causes]
        least = least_response(fit, errors, otherwise, unsure)
        least = np.maximum(least, predicted / FOLLOWED_WITHIN)
        follows = ndtr((predicted - least) / np.hypot(errors, unsure))
        shows = ndtr(moved / np.maximum(of_mean, of_hit) - WITNESS_DEVIATIONS)
        chances[:, size], shares[:, size] = follows * shows, np.minimum(predicted / least, 1) ** 2
    # Where such a knock-down was made and should have settled the edge, another will not either.
    sizes, shifts = np.array(study.sizes)[:, None], np.abs(actions_of(fit).shifts[:, causes])
    made = (hit_alone(fit)[:, causes] & (shifts >= moved) & (sizes >= rows[USUAL])).any(axis=0)
    in_vain = made & (chances[:, USUAL] >= POWER)
    for k in range(len(study.variables)):
        own = (causes == k) & open_to & ~in_vain
        separation = float((shares[:, USUAL] * own).mean())
        yield Prospect(tuple(doubts), chances * own[:, None], rows, separation)
