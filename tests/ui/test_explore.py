import dlcore as dl


def test_explore_opens_on_the_library_s_sachs_ranking(open_app):
    app = open_app()
    assert "The best of 358 graphs" in app.words
    expected = app.analysis.rank().edge_table()
    assert app.dataframe[0].value.Weight.tolist() == expected.weight.tolist()
    assert app.analysis.study == dl.datasets.sachs()
