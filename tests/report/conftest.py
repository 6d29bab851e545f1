from dataclasses import replace

import pytest

import dlcore as dl
from dlcore.graph import Link

NAMES = ["<script>alert(1)</script>", "=1+1", "$a^$", 'it\'s "β"']


@pytest.fixture(scope="session")
def awkward():
    """An analysis that uses every field, with markup in every name."""
    design = dl.Design(
        "random", 4, conditions=3, shifts="uneven", control_size=60, condition_size=60
    )
    truth = dl.simulate(design, 1)
    study = dl.Study.from_samples(
        {
            f"<img src=x{e}>": truth.study.rows(name).set_axis(NAMES, axis=1)
            for e, name in enumerate(truth.study.conditions)
        },
        do={"<img src=x2>": ["=1+1"]},
    )
    dag = dl.Dag.from_adjacency(NAMES, truth.dag.adjacency)
    pattern = dl.MixedGraph(tuple(NAMES[::-1]), (Link(*dag.edges[0]), Link(*dag.edges[-1], "--")))
    knowledge = dl.Knowledge([dag.edges[0]])
    analysis = dl.Analysis(
        study,
        candidates=(dl.Candidate("<i>mine</i>\nx", dag, True), dl.Candidate("open", pattern)),
        knowledge=knowledge,
        positions={NAMES[0]: (10.0, -20.5)},
        threshold=0.05,
        reference=dl.Candidate("<u>theirs</u>", dag),
        compare=True,
    )
    analysis = analysis.with_search(dl.discover(study, None, knowledge, 3), 3)
    return replace(analysis, selected=analysis.rank().fits[1].dag)
