"""Downloads of a drawn graph."""

from dlcore import figures
from dlcore.base.errors import InputError
from dlcore.ui.widgets import download, literal
from dlcore.workspace.cache import cached


def downloads(picture: "figures.Drawing", stem: str, prefix: str = "") -> None:
    """As SVG and as PNG. A PNG that could not show the names says so, and is not offered."""
    icon = {} if prefix else {"icon": None}
    svg, png = (f"{prefix} ({kind})" if prefix else kind for kind in ("SVG", "PNG"))
    names = "".join([*(node.id for node in picture.nodes), *(e.text for e in picture.legend)])
    why_not = None if names.isascii() else cached(_why_no_png, picture)
    download(svg, f"{stem}.svg", lambda: figures.graph_svg(picture), **icon)
    options = {"disabled": bool(why_not), "help": why_not, **icon}
    download(png, f"{stem}.png", lambda: figures.graph_png(picture), **options)


def _why_no_png(picture: "figures.Drawing") -> str | None:
    from dlcore.figures.static import png_fonts  # matplotlib is slow to import

    try:
        png_fonts(picture)
    except InputError as error:
        return literal(error)
    return None
