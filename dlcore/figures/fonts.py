"""Fonts for the letters of a PNG. matplotlib's own lacks Chinese and many other scripts."""

from contextlib import suppress

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from dlcore.base.errors import InputError

_OWN = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """matplotlib's font, then as many of the computer's as these letters need."""
    families, own = [_OWN], FT2Font(font_manager.findfont(_OWN))
    missing = {c for c in text if c.isprintable() and not own.get_char_index(ord(c))}
    installed = font_manager.findSystemFonts() if missing else []
    for path in sorted(installed, key=lambda path: ("regular" not in path.lower(), path)):
        with suppress(RuntimeError, OSError):  # a bitmap font, or a damaged one
            font = FT2Font(path)
            if found := {c for c in missing if font.get_char_index(ord(c))}:
                if "lastresort" in font.postscript_name.lower():  # it draws boxes
                    continue
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    if missing:
        raise InputError(
            f"The computer that runs this program has no font for {' '.join(sorted(missing)[:5])}, "
            "so a PNG would show boxes. Use SVG, which takes the viewer's fonts, or install a font "
            "for this script, such as Noto Sans CJK."
        )
    return families
