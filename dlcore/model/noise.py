"""The noise models: what a condition may do. Other folders ask these fields, never the name."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Noise: TypeAlias = Literal["shift", "equal", "free", "targeted"]


@dataclass(frozen=True)
class NoiseModel:
    meaning: str
    """What it assumes, for a biologist."""
    may_fall: bool = False
    """Whether a variance may lie below the control's."""
    shared_rise: bool = False
    """Whether a condition adds one amount to every variance, in the data's own units."""
    hits: bool = False
    """Whether means count, and a condition changes only what it is found to hit."""

    @property
    def needs_control(self) -> bool:
        """Whether every change is measured from the control."""
        return self.hits or not self.may_fall

    def hidden_bounds(self, max_hidden_shift: float) -> tuple[float, float]:
        """The least and the most for 1 + ψ."""
        most = 1.0 + max_hidden_shift
        return 1 / most if self.may_fall else 1.0, most


NOISE_MODELS: dict[Noise, NoiseModel] = {
    "shift": NoiseModel("Perturbations add variance"),
    "equal": NoiseModel("They add the same variance to every variable", shared_rise=True),
    "free": NoiseModel("They may raise or lower any variance", may_fall=True),
    "targeted": NoiseModel(
        "Each hits a few variables, and may move their means", may_fall=True, hits=True
    ),
}
