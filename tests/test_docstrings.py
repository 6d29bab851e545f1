"""Every public function explains its parameters and has an example, and every example runs."""

import doctest
import inspect
import re

import pytest

import dlcore as dl
from dlcore import lessons


def public_names(module):
    own = (
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", None) == module.__name__
    )
    return [getattr(module, name) for name in getattr(module, "__all__", own)]


def full_name(value):
    return f"{value.__module__}.{value.__name__}"


MODULES = [dl, *filter(inspect.ismodule, public_names(dl))]
DOCUMENTED = [lessons.Lesson, lessons.Scene, lessons.own_pair]
PUBLIC = {
    full_name(value): value
    for value in (*(value for module in MODULES for value in public_names(module)), *DOCUMENTED)
    if callable(value) and value.__module__.startswith("dlcore.")
}
FUNCTIONS = [name for name, value in PUBLIC.items() if not inspect.isclass(value)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_names_its_parameters_and_has_an_example(name):
    text, example, _ = (inspect.getdoc(PUBLIC[name]) or "").partition(">>> ")
    words = set(re.findall(r"\w+", text))
    assert [each for each in inspect.signature(PUBLIC[name]).parameters if each not in words] == []
    assert example


EXAMPLES = [
    found
    for name, value in PUBLIC.items()
    for found in doctest.DocTestFinder().find(value, name, globs={})
    if found.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs_by_itself(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(example, out=report.append).failed, "".join(report)
