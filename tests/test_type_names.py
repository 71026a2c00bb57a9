"""A type's name means one thing throughout the package."""

import ast
from collections import defaultdict
from pathlib import Path

import nmakit


def type_names(module):
    """Classes and aliases. A type variable only stands for a type, so it is left out."""
    for node in ast.parse(module.read_text(encoding="utf-8")).body:
        match node:
            case ast.Assign(
                value=ast.Call(func=ast.Name("TypeVar" | "TypeVarTuple" | "ParamSpec"))
            ):
                pass
            case ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                if (bare := name.lstrip("_"))[:1].isupper() and not bare.isupper():
                    yield bare


def test_no_two_modules_define_a_type_of_one_name():
    root, homes = Path(nmakit.__file__).parent, defaultdict(set)
    for module in root.rglob("*.py"):
        for name in type_names(module):
            homes[name].add(module.relative_to(root).as_posix())
    assert {"Network", "Floats"} <= homes.keys()
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
