import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

import dlcore as dl

DRAWING = dl.figures.draw_graph(dl.Dag(["激酶", "β"], [("激酶", "β")]))


def font_with(letters, path):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for point in ((500, 800), (900, 0)):
        pen.lineTo(point)
    pen.closePath()
    builder, names = FontBuilder(1000), [".notdef", "shape"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "shape"))
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Tri"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.filterwarnings("error")  # matplotlib warns of each box that it draws
def test_a_png_takes_other_scripts_from_the_computers_fonts(tmp_path, monkeypatch):
    (broken := tmp_path / "broken.ttf").write_bytes(b"no font")
    installed = [str(broken), font_with("激酶", tmp_path / "triangles.ttf")]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: installed)
    assert dl.figures.graph_png(DRAWING).startswith(b"\x89PNG")


def test_with_no_such_font_it_says_so_and_the_svg_still_serves(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.raises(dl.InputError, match=r"no font for 激 酶.*Use SVG"):
        dl.figures.graph_png(DRAWING)
    assert "激酶" in dl.figures.graph_svg(DRAWING)
