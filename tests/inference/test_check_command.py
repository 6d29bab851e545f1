import json

import pytest

import dlcore as dl

TRUTH = dl.simulate(dl.Design("random", 5, shifts="sparse", conditions=3), 1)
EVERYTHING = (
    "--details --bootstrap 5 --leave-one-out --shuffle 1 --dial penalty --what-if X1=2 --target X2"
)


@pytest.fixture
def check(command):
    dl.write_study(TRUTH.study, "data.csv")
    return lambda line, code=0: command(f"check data.csv {line}", code=code).out


def test_json_holds_the_library_s_answers(check):
    document, ranking = json.loads(check(f"{EVERYTHING} --json")), dl.discover(TRUTH.study)
    assert document["fit_test"]["p_value"] == pytest.approx(dl.check(ranking).fit_test.p_value)
    assert document["bootstrap"] == dl.bootstrap(ranking, 5).edge_table(0.1).to_dict("records")
    counts = dl.negative_control(ranking, 1).counts
    assert document["negative_control"]["counts"] == counts.to_dict("records")
    predicted = [row["predicted"] for row in document["predicted_means"]]
    assert predicted == pytest.approx(dl.predict_setting(ranking, "X1", 2).predicted.tolist())


def test_people_get_the_verdict_first_and_only_what_they_ask_for(check):
    brief, full = check(""), check(EVERYTHING)
    assert brief.startswith("Verdict\n- Fit: The model") and "Bootstrap" not in brief
    assert all(
        words in full for words in ("causes of 'X2'", "Leave one out", "shuffle 1", "2 × BIC")
    )


@pytest.mark.parametrize(
    "line", ["--target Y", "--what-if X1=much", "--bootstrap 0", "--shuffle 0"]
)
def test_wrong_options_are_refused(check, line):
    assert check(line, code=2) == ""


def test_a_value_on_the_wrong_scale_is_pointed_out(check, command):
    assert "outside the values of 'X1'" in command("check data.csv --what-if X1=5000").err
