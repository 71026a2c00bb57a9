"""Whatever is restated for editors agrees with the one declaration, and `help` shows it all."""

import inspect
import pydoc
import subprocess
import sys
from dataclasses import fields
from typing import get_args, get_overloads, get_type_hints

import pytest
from msgspec.inspect import DictType

import nmakit as nk
from nmakit.api.reports import ReportKeywords
from nmakit.headers import vocabulary
from nmakit.model.inconsistency import KINDS
from nmakit.model.measures import MEASURES
from nmakit.model.spec import ConsistencyKeywords, ModelKeywords
from nmakit.settings.declarations import settings_of
from nmakit.settings.model import CheckOptions, ModelOptions
from nmakit.settings.reading import ReadKeywords, ReadOptions
from nmakit.settings.report import ReportOptions
from nmakit.settings.simulation import PowerOptions, SimulationOptions
from nmakit.settings.types import ContrastMeasure, InconsistencyName, MeasureName

# Python may give more for these than the declaration, which loads no NumPy, can name.
WIDER = {"inconsistency", "priors", "baseline", "exclude", "where", "size"}
FUNCTIONS = [
    (nk.fit, [ModelOptions], []),
    (nk.Fit.refit, [ModelOptions], []),
    (nk.compare_models, [ModelOptions], []),
    (nk.check_consistency, [ModelOptions, CheckOptions], ["inconsistency"]),
    (nk.power, [ModelOptions, PowerOptions], ["inconsistency"]),
    (nk.report, [ModelOptions, CheckOptions, ReportOptions], ["output"]),
    (nk.read, [ReadOptions], []),
    (nk.example, [ReadOptions], []),
    (nk.simulate, [SimulationOptions], []),
]
each_function = pytest.mark.parametrize(("function", "declarations", "without"), FUNCTIONS)


def declared(declarations, without):
    settings = {name: s for each in declarations for name, s in settings_of(each).items()}
    return {name: setting for name, setting in settings.items() if name not in without}


def assert_types_agree(restated, declarations, names):
    hints = {name: kind for each in declarations for name, kind in get_type_hints(each).items()}
    for name in set(names) - WIDER:
        assert get_type_hints(restated)[name] == hints[name], name


@pytest.mark.parametrize(
    ("keywords", "declarations", "without"),
    [
        (ModelKeywords, [ModelOptions], []),
        (ConsistencyKeywords, [ModelOptions], ["inconsistency"]),
        (ReadKeywords, [ReadOptions], []),
        (ReportKeywords, [ModelOptions, CheckOptions, ReportOptions], ["output"]),
    ],
)
def test_typed_keywords_are_the_declared_ones(keywords, declarations, without):
    names = declared(declarations, without).keys()
    assert keywords.__optional_keys__ == names
    assert_types_agree(keywords, declarations, names)


def test_an_editor_sees_each_keyword_of_fit_with_its_type_and_default():
    spelt_out = get_overloads(nk.fit)[0]
    _, *keywords = inspect.signature(spelt_out).parameters.values()
    assert [(p.name, p.default) for p in keywords] == [
        (each.name, each.default) for each in fields(ModelOptions)
    ]
    hints = get_type_hints(spelt_out)
    assert {p.name: hints[p.name] for p in keywords} == get_type_hints(ModelKeywords)


def test_read_passes_its_keywords_straight_to_their_declaration():
    """Jedi ignores `Unpack`, and completes keywords only by following such a call."""
    assert "ReadOptions(**keywords)" in inspect.getsource(nk.read)


@pytest.mark.parametrize("declaration", [ModelOptions, ReadOptions, ReportOptions])
def test_the_help_of_a_mapping_has_no_example_that_only_a_flag_accepts(declaration):
    for setting in settings_of(declaration).values():
        assert not (isinstance(setting.kind, DictType) and "=" in setting.help), setting.name


@each_function
def test_a_signature_has_each_setting_with_its_default(function, declarations, without):
    parameters, settings = inspect.signature(function).parameters, declared(declarations, without)
    assert not [p for p in parameters.values() if p.kind == p.VAR_KEYWORD]
    assert not parameters.keys() & set(without)
    assert {name: parameters[name].default for name in settings} == {
        name: setting.default for name, setting in settings.items()
    }
    own = inspect.signature(function.__wrapped__).parameters.keys() & settings.keys()
    assert_types_agree(function.__wrapped__, declarations, own)


@pytest.mark.parametrize(
    ("function", "declarations", "without"), [*FUNCTIONS, (nk.Model, [ModelOptions], [])]
)
def test_help_has_each_setting_with_its_choices(function, declarations, without):
    shown = " ".join(pydoc.plain(pydoc.render_doc(function)).replace(" | ", " ").split())
    assert "Meta(" not in str(inspect.signature(function))
    for name, setting in declared(declarations, without).items():
        choices = ", ".join(f'"{each}"' for each in setting.choices)
        assert f"{name}: {setting.help}" in shown
        assert choices in shown


def test_the_declared_choices_are_those_that_exist():
    assert set(get_args(InconsistencyName)) == set(KINDS)
    assert set(get_args(MeasureName)) == {measure.name for measure in MEASURES}
    assert set(get_args(ContrastMeasure)) == set(vocabulary.MEASURE_OF.values())
    assert [each.name for each in fields(nk.Model)] == list(settings_of(ModelOptions))


def test_the_declarations_load_no_numerical_library():
    code = "import sys, nmakit.settings.flags; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
