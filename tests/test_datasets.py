import numpy as np
import pytest

from dlcore import InputError, class_size, datasets


def test_sachs_has_the_papers_eight_conditions():
    study = datasets.sachs()
    assert (study.control, study.variables, study.do) == ("cd3cd28", datasets.SACHS_VARIABLES, {})
    assert study.sizes == (853, 911, 723, 810, 799, 848, 913, 707)
    assert datasets.sachs(list(datasets.SACHS_REAGENTS)).total_size == 7466


def test_sachs_keeps_its_known_flaws_and_uses_natural_logs():
    raw = datasets.sachs(log=False)
    np.testing.assert_allclose(datasets.sachs().rows("pma"), np.log(raw.rows("pma")))
    assert (raw.rows("b2camp").PKC == 1).mean() == pytest.approx(0.64, abs=0.01)
    repeated = ["Raf", "Mek"]
    np.testing.assert_array_equal(raw.rows("ly")[repeated], raw.rows("aktinhib")[repeated][:848])


def test_published_networks():
    found = {name: (len(g.edges), class_size(g)) for name, g in datasets.sachs_networks().items()}
    assert found == {
        "Consensus": (18, 20),
        "Reconstructed": (17, 336),
        "Mooij and Heskes": (17, 22),
        "Eaton and Murphy": (15, 36),
    }


@pytest.mark.parametrize(("names", "message"), [(["x"], "Unknown Sachs"), ([], "No condition")])
def test_bad_conditions_are_named(names, message):
    with pytest.raises(InputError, match=message):
        datasets.sachs(names)
