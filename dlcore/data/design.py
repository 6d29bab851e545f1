"""What a simulated experiment is like."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from dlcore.base.errors import InputError, require_amount, require_choice, require_count
from dlcore.data.checking import MAX_CONDITIONS, MAX_VARIABLES
from dlcore.data.within import kept_apart
from dlcore.model import MAX_HIDDEN

GraphKind: TypeAlias = Literal["paper", "random"]
Strength: TypeAlias = Literal["mild", "strong"]
Shifts: TypeAlias = Literal["even", "uneven", "sparse"]
Perturbation: TypeAlias = Literal["broad", "knockdown", "knockout", "inhibitor", "drug", "mixed"]
Distribution: TypeAlias = Literal["gaussian", "uniform", "laplace"]

MAX_SIMULATED_VALUES = 100_000_000
MAX_WELLS = 1536


@dataclass(frozen=True)
class Design:
    """A simulated experiment. The defaults are the paper's first setting.

    Each field is described beside it. `Design.screen` sets them for a screen of single targets.

    Examples
    --------
    >>> import dlcore as dl
    >>> dl.Design(graph="random", variables=6, conditions=3).sizes
    (300, 320, 320)
    """

    graph: GraphKind = "paper"
    variables: int = 10
    """The size of a random graph, which has 1.2 edges a variable. The paper's graph has 10."""
    hidden: int = 1
    strength: Strength = "strong"
    """Hidden effects as in the authors' scripts (mild) or in the paper's text (strong)."""
    shifts: Shifts = "even"
    """Added variance: ζ + U(0, 1) (even), U(0, 6) (uneven), or U(3, 8) on 30% (sparse)."""
    shift_size: float = 5.0
    """ζ, for even shifts."""
    conditions: int = 7
    """The control included."""
    control_size: int = 300
    condition_size: int = 320
    """Rows in each perturbed condition: the paper's 5 t."""
    do_targets: int = 0
    """Random variables held constant in each condition after the first perturbed one."""
    arbitrary_units: bool = False
    """Multiply each column by 10^U(−2, 2)."""
    distribution: Distribution = "gaussian"
    """The shape of the noise and the shifts."""
    hidden_correlation: float = 0.0
    """Above 0, hidden causes are correlated and each is shifted by its own amount."""
    nonlinearity: float = 0.0
    """ξ in X = u + ξ tanh(u) + noise, where u is the linear part."""
    perturbation: Perturbation = "broad"
    """The paper's added variance (broad), or one variable a condition: lowered (knockdown), cut
    from its causes (knockout) or from its effects (inhibitor). A drug moves one to three variables
    and the hidden causes. Mixed has a broad condition after every two knock-downs."""
    declared: bool = True
    """Whether the study names what each targeted condition hit."""
    offsets: float = 0.0
    """A batch offset on every variable in every condition, in standard deviations."""
    measurement_error: float = 0.0
    """The share of each measured variance in the control that is error."""
    wells: int = 1
    """The wells among which each condition's rows are divided. The study names them."""
    well_offsets: float = 0.0
    """An offset on every variable in every well, in standard deviations."""
    loops: int = 0
    """Further edges, each of which closes a negative feedback loop. Rows are at equilibrium."""

    @classmethod
    def screen(
        cls, perturbation: Perturbation = "knockdown", variables: int = 10, **changes: Any
    ) -> "Design":
        """A random graph with two hidden causes, and a condition of 200 rows for each variable.

        Parameters
        ----------
        perturbation, variables
            As the fields of these names.
        **changes
            Any other fields. The control has five times a condition's rows.

        Examples
        --------
        >>> import dlcore as dl
        >>> dl.Design.screen("knockout", variables=3, declared=False).sizes
        (1000, 200, 200, 200)
        """
        rows = changes.get("condition_size", 200)
        usual: dict[str, Any] = {"hidden": 2, "shifts": "uneven", "conditions": variables + 1}
        usual |= {"control_size": 5 * rows, "condition_size": rows, "arbitrary_units": True}
        return cls("random", variables, perturbation=perturbation, **usual | changes)

    def __post_init__(self) -> None:
        require_choice("graph", self.graph, GraphKind)
        require_choice("strength", self.strength, Strength)
        require_choice("shifts", self.shifts, Shifts)
        require_choice("distribution", self.distribution, Distribution)
        require_choice("perturbation", self.perturbation, Perturbation)
        shares = ("hidden_correlation", "measurement_error")
        for name in ("shift_size", "nonlinearity", "offsets", "well_offsets", *shares):
            require_amount(name, getattr(self, name))
            if name in shares and getattr(self, name) >= 1:
                raise InputError(f"{name} must be below 1.")
        if self.graph == "paper" and self.variables != 10:
            raise InputError(
                "The paper's graph has 10 variables. Choose a random graph for others."
            )
        if self.do_targets and self.perturbation != "broad":
            raise InputError("Variables can be held only in broad conditions. Use knock-outs.")
        require_count("variables", self.variables, 2, MAX_VARIABLES)
        require_count("hidden", self.hidden, 0, MAX_HIDDEN)
        require_count("conditions", self.conditions, 1, MAX_CONDITIONS)
        require_count("do_targets", self.do_targets, 0, self.variables - 1)
        require_count("wells", self.wells, 1, MAX_WELLS)
        require_count("loops", self.loops, 0, self.variables // 2)
        if self.loops and self.nonlinearity:
            raise InputError("Loops are simulated with linear effects. Set nonlinearity to 0.")
        least = fewest_rows(self.perturbation)
        require_count("control_size", self.control_size, least, MAX_SIMULATED_VALUES)
        require_count("condition_size", self.condition_size, least, MAX_SIMULATED_VALUES)
        if self.nonlinearity and not kept_apart(self.variables, self.conditions):
            raise InputError(
                "A study this large is simulated with linear effects. Set nonlinearity to 0."
            )
        if sum(self.sizes) * self.variables > MAX_SIMULATED_VALUES:
            raise InputError(
                f"A simulation is limited to {MAX_SIMULATED_VALUES:,} values. Use fewer rows."
            )

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.control_size, *[self.condition_size] * (self.conditions - 1))


def fewest_rows(perturbation: str) -> int:
    """A condition needs two rows for a variance, and one for a mean."""
    return 2 if perturbation == "broad" else 1
