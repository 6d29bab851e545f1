import dlcore as dl
from dlcore import report


def test_the_verdict_names_the_strongest_supported_edges():
    ranking = dl.discover(dl.simulate(dl.Design(shifts="uneven")).study)
    table = ranking.edge_table().query("status == 'supported'")
    top = table.loc[table.standardized.abs().idxmax()]
    claim = f"that {top.cause} {'raises' if top.weight > 0 else 'lowers'} {top.effect} and "
    assert claim in report.verdict(ranking)


def test_the_verdict_names_no_cause_that_is_undecided_or_imposed():
    study = dl.simulate(dl.Design(hidden=0, conditions=1)).study
    edge = dl.simulate().dag.edges[0]
    dag, settings = dl.Dag(study.variables, [edge]), dl.Settings(hidden=1)
    for knowledge in (None, dl.Knowledge([edge])):
        verdict = report.verdict(dl.rank(study, [dag], settings, knowledge))
        assert "does not settle what causes what" in verdict and "hidden" not in verdict
