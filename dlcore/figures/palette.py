"""Colour-blind-safe mid-tones, after Okabe and Ito, that read on white and on near-black."""

BLUE = "#2385c7"
VERMILION = "#dc6114"
GREEN = "#009e73"
PURPLE = "#c671a3"
AMBER = "#dd9a00"
SKY = "#56b4e9"
GREY = "#858c97"
OLIVE = "#8a9120"

POSITIVE, NEGATIVE, HIDDEN, HIGHLIGHT, CONDITION = BLUE, VERMILION, PURPLE, AMBER, OLIVE
SERIES = (BLUE, VERMILION, GREEN, PURPLE, AMBER, SKY, GREY)
DIVERGING = ((0.0, NEGATIVE), (0.5, "rgba(133,140,151,0.08)"), (1.0, POSITIVE))

# Nodes and edge labels bring their own background, so a graph needs no theme.
INK = "#1c2430"
NODE_FILL, HIDDEN_FILL, HIGHLIGHT_FILL, CONDITION_FILL = "#eef2f7", "#f8e6f0", "#ffe7ad", "#f2f4d3"


def series_colour(position: int) -> str:
    return SERIES[position % len(SERIES)]


def faded(colour: str, opacity: float) -> str:
    """A palette colour as a translucent CSS colour."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
