"""Between a study or a model and the arrays that the targeted kernels take."""

from math import log

import numpy as np

from dlcore.data.study import Study
from dlcore.data.within import Moments
from dlcore.fitting.score import canonical_rotation
from dlcore.fitting.targeted.compiled.layout import (
    ACTIVITY,
    ERROR,
    INPUT,
    LEVEL,
    MEAN,
    NOISE,
    OFFSET,
    OUTPUT,
    OWN_KINDS,
    VARIANCE,
    WANDER,
    WEIGHT,
    Data,
    State,
)
from dlcore.model import Hits, Model, Settings, thresholds

# Unbounded, the gain of a variable with next to no inputs would mimic anything.
_GAIN_BOUNDS = -0.5, 6.0
# A constant is fitted as having this variance. With none, its likelihood would have no bound.
_CONSTANT, LEAST_RATIO = 1e-4, 1e-6


def without_constants(study: Study, moments: Moments) -> Moments:
    filler = _CONSTANT * study.constant[:, :, None] * np.eye(len(study.variables))
    return moments._replace(within=moments.covariances + filler)


def data_of(study: Study, settings: Settings, moments: Moments) -> Data:
    p, sizes = len(study.variables), np.array(study.sizes, dtype=float)
    least = np.full((WEIGHT + 1, p + 1), -np.inf)
    most = -least
    least[NOISE, :p], least[VARIANCE], least[WANDER:WEIGHT] = noise_floors(study), LEAST_RATIO, 0
    least[VARIANCE, p], most[VARIANCE, p] = settings.model.hidden_bounds(settings.max_hidden_shift)
    least[OFFSET] = study.well_errors.mean()  # conditions differ at least as their wells do
    least[INPUT : OUTPUT + 1], most[INPUT : OUTPUT + 1] = _GAIN_BOUNDS
    if not study.freedom:  # single rows cannot tell what varies between conditions from noise
        most[WANDER : OFFSET + 1] = 0
    price, place = log(study.total_size), place_price(p)
    aside = 2 * log(len(sizes)) * study.declared.any(axis=1, keepdims=True)
    shows_spread = sizes >= thresholds.LEAST_ROWS_FOR_SPREAD
    # Every array is in C order, since each other layout would compile the kernels again.
    return Data(
        covariances=np.array(moments.covariances, order="C"),
        means=np.array(moments.means, order="C"),
        sizes=sizes,
        varies=np.array(1.0 - study.constant * shows_spread[:, None], order="C"),
        shows_spread=1.0 * shows_spread,
        steady=_steady(study, moments),
        least=least,
        most=most,
        hit_price=price,
        place_prices=(place + aside) * ~study.declared,
        broad_price=price * max(p, thresholds.BROAD_PRICE) + place,
        least_changes=(
            thresholds.LEAST_SHIFT,
            thresholds.LEAST_SPREAD_CHANGE,
            thresholds.LEAST_GAIN_CHANGE,
        ),
    )


def place_price(variables: int) -> float:
    """Of naming the variable that a condition hit, where none was declared."""
    return 2 * log(variables) + thresholds.PLACE_PRICE


def _steady(study: Study, moments: Moments) -> np.ndarray:
    """Hits that leave no trace on a variable would let its noise pose as one more hidden cause."""
    logs = np.log(moments.variances + 1e-300)
    errors = np.sqrt(2 / np.array(study.sizes) + 2 / study.sizes[0])[:, None]
    return np.ascontiguousarray(
        np.abs(logs - logs[0]) + 2 * errors < log(thresholds.LEAST_SPREAD_CHANGE)
    )


def noise_floors(study: Study) -> np.ndarray:
    correlations = study.standardize(study.pooled)
    if study.freedom < 2 * len(correlations):  # the others could explain anything
        return np.full(len(correlations), thresholds.NOISE_FLOOR**2)
    return thresholds.NOISE_FLOOR / np.diag(np.linalg.inv(correlations))


def without_copies(data: Data, state: State) -> tuple[Data, State]:
    """With noise floors so high that a hidden cause loses by copying a measured variable.

    Such a copy would do the work of all that variable's edges, at no price. Measurement error
    counts towards the floor, and the floor sinks as rows are added.
    """
    least, shared, p = data.least.copy(), state.shared.copy(), data.means.shape[1]
    share = min(thresholds.COPY_FLOOR / np.sqrt(data.sizes.sum()), thresholds.MOST_COPY_FLOOR)
    higher = least[NOISE, :p] * share / thresholds.NOISE_FLOOR - shared[ERROR, 0]
    least[NOISE, :p] = np.maximum(least[NOISE, :p], higher)
    shared[NOISE, :p] = np.maximum(shared[NOISE, :p], least[NOISE, :p])
    return data._replace(least=least), state._replace(shared=shared)


def blank_state(data: Data, hidden: int) -> State:
    """No edge and no hit, but that a constant is cut from its causes."""
    m, p = data.means.shape
    shared, own = np.zeros((WEIGHT + p, p + hidden)), np.zeros((m, OWN_KINDS, p + 1))
    shared[NOISE, :p], own[:, VARIANCE : OUTPUT + 1] = 1, 1
    state, constant = State(shared, own, np.zeros(own.shape, dtype=bool)), data.varies == 0
    for kind, value in ((MEAN, data.means[constant]), (VARIANCE, 2 * _CONSTANT), (INPUT, 0)):
        own[:, kind, :p][constant], state.free[:, kind, :p][constant] = value, True
    return state


def above_least_offset(data: Data, state: State) -> State:
    """The kernels keep a parameter within its bounds only if it starts there."""
    shared = state.shared.copy()
    shared[OFFSET, 0] = max(shared[OFFSET, 0], data.least[OFFSET, 0])
    return state._replace(shared=shared)


def hits_of(state: State) -> Hits:
    by_variable = (state.free[:, kind, :-1] for kind in (MEAN, VARIANCE, INPUT, OUTPUT))
    return Hits(*by_variable, state.free[:, VARIANCE, -1], state.free[:, MEAN, -1])  # type: ignore[call-arg]


def unpack(data: Data, state: State) -> Model:
    """The model of a state, with Γ in its canonical form."""
    (m, p), (shared, own, _) = data.means.shape, state
    effects, loadings = shared[WEIGHT:, :p], shared[WEIGHT:, p:]
    h, gains = loadings.shape[1], own[:, INPUT, :p]
    return Model(
        effects,
        loadings @ canonical_rotation(loadings) if h else loadings,
        shared[NOISE, :p] * own[:, VARIANCE, :p],
        own[:, VARIANCE, p, None, None] * np.eye(h),
        np.zeros((m, p), dtype=bool),
        shared[LEVEL, :p] + own[:, MEAN, :p] + gains * (own[:, ACTIVITY, :p] @ effects.T),
        gains,
        own[:, OUTPUT, :p],
        shared[ERROR, 0] * data.varies,
        np.full(p, shared[OFFSET, 0]),
        float(shared[WANDER, 0]),
    )


def pack(data: Data, model: Model) -> State:
    """A state near a standardized model. Whatever differs from its control counts as hit."""
    model, (p, h) = model.select(range(len(data.sizes))), model.loadings.shape
    shared, own, free = state = blank_state(data, h)
    neutral = blank_state(data._replace(varies=np.ones_like(data.varies)), h).own
    shared[WEIGHT:] = np.hstack([model.effects, model.loadings])
    shared[LEVEL, :p], shared[NOISE, :p] = model.intercepts[0], model.noise[0]
    shared[WANDER:WEIGHT, 0] = model.wander, model.offsets.mean(), model.errors[0].mean()
    own[:, MEAN, :p] = model.intercepts - model.intercepts[0]
    own[:, VARIANCE, :p] = np.maximum(model.noise / model.noise[0], LEAST_RATIO)
    own[:, VARIANCE, p] = model.hidden[:, 0, 0] if h else 1
    own[:, INPUT, :p], own[:, OUTPUT, :p] = model.input_gains, model.output_gains
    free[:] = ~np.isclose(own, neutral)
    free[:, :INPUT] |= free[:, INPUT, None]
    free[:, ACTIVITY] = free[:, OUTPUT]
    return state
