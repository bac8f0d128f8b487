"""The public names, signatures and flags, against those of each release.

`surface-COMMIT.txt` is what that commit released, and is never written again. `surface.txt` is
today's list: after adding to the surface on purpose, run this file to rewrite it.
"""

import ast
import inspect
import re
from collections import namedtuple
from pathlib import Path

import click
import pytest

import probkern as pk
from probkern.cli import main

LIST = Path(__file__).with_name("surface.txt")
RELEASES = sorted(LIST.parent.glob("surface-*.txt"))
RETURNED = [
    "Corpus",
    "Decision",
    "Estimate",
    "GroupBounds",
    "Interval",
    "LabelSummary",
    "Labels",
    "TagSummary",
    "LazyLabels",
    "Report",
    "Sheet",
    "Tags",
    "Witness",
]
Parameter = namedtuple("Parameter", "name kind default")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def documented_attributes(cls):
    section = re.search(r"Attributes\n-+\n(.*?)\n\n", inspect.getdoc(cls), re.DOTALL)
    heads = re.findall(r"^(\w[\w, ]*?)(?: :|$)", section[1] if section else "", re.MULTILINE)
    return {name for head in heads for name in head.split(", ")}


def of_class(name, cls):
    built = name not in RETURNED and not issubclass(cls, Exception)
    bases = [
        c.__name__ for c in cls.__mro__ if c.__name__ in ("PriorKernel", "tuple", "ValueError")
    ]
    yield f"class {name}{signature(cls) if built else ''}" + "".join(
        f" is {b}" for b in bases if b != name
    )
    ours = [c for c in cls.__mro__ if c.__module__.startswith("probkern")]
    if cls is not pk.PriorKernel:
        ours = [c for c in ours if c not in pk.PriorKernel.__mro__]
    members = {
        member for c in ours for member in vars(c) if not re.match(r"_|set_\w+_request", member)
    }
    for member in sorted(members | documented_attributes(cls)):
        value = getattr(cls, member, None)
        yield f"{name}.{member}{signature(value) if inspect.isroutine(value) and callable(value) else ''}"


def surface():
    public = {name: getattr(pk, name) for name in pk.__all__ if name != "plot"}
    public |= {f"plot.{name}": getattr(pk.plot, name) for name in pk.plot.__all__}
    for name, value in sorted(public.items()):
        yield from of_class(name, value) if inspect.isclass(value) else [name + signature(value)]
    for name, command in sorted(main.commands.items()):
        yield f"probkern {name}"
        for p in command.params:
            default = f" = {p.default}" if type(p.default) in (int, float, str) else ""
            choices = f" of {' '.join(p.type.choices)}" if isinstance(p.type, click.Choice) else ""
            yield f"probkern {name} {' '.join(p.opts)}{default}{choices}"


def read_entry(line):
    """A line's name, its parameters in order (None if it has no signature), and its other facts."""
    if line.startswith("probkern "):
        head, _, choices = line.partition(" of ")
        head, _, default = head.partition(" = ")
        command, *spellings = head.split()[1:]
        facts = {*spellings, f"default {default}", *(f"choice {c}" for c in choices.split())}
        return " ".join(["probkern", command, *spellings[-1:]]), None, facts
    name, arguments, bases = re.fullmatch(r"((?:class )?[\w.]+)(\(.*\))?(.*)", line).groups()
    facts = set(bases.split(" is ")[1:])
    return name, None if arguments is None else read_parameters(arguments), facts


def read_parameters(text):
    found = ast.parse(f"def f{text}: ...").body[0].args
    positional = [*found.posonlyargs, *found.args]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults
    groups = {
        "positional": zip(positional, defaults, strict=True),
        "keyword": zip(found.kwonlyargs, found.kw_defaults, strict=True),
        "*": [(found.vararg, None)],
        "**": [(found.kwarg, None)],
    }
    return [
        Parameter(argument.arg, kind, default and ast.unparse(default))
        for kind, pairs in groups.items()
        for argument, default in pairs
        if argument is not None
    ]


def breaks(released_lines, current_lines):
    """Each way in which a program that was written against the released lines could now fail."""

    def entries(lines):
        found = [read_entry(line) for line in lines if not line.startswith("stored ")]
        return {name: (parameters, facts) for name, parameters, facts in found}

    current = entries(current_lines)
    for name, (old, old_facts) in entries(released_lines).items():
        if name not in current:
            yield f"{name} is gone"
            continue
        new, new_facts = current[name]
        for fact in sorted(old_facts - new_facts):
            yield f"{name} has lost {fact}"
        if (old is None) != (new is None):
            yield f"{name} was {'not ' if old is None else ''}called"
        elif old is not None:
            yield from (f"{name}: {fault}" for fault in changed_parameters(old, new))


def changed_parameters(old, new):
    old_names = [parameter.name for parameter in old]
    for parameter in old:
        if parameter not in new:
            yield f"{parameter.name} is gone, or has another default or kind"
    kept = [parameter.name for parameter in new if parameter.name in old_names]
    if kept != [name for name in old_names if name in kept]:
        yield "the order has changed"
    for parameter in new:
        optional_keyword = parameter.kind == "keyword" and parameter.default is not None
        if parameter.name not in old_names and not optional_keyword:
            yield f"the new {parameter.name} must be keyword-only, with a default"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_programs_for_a_release_keep_working(release):
    assert list(breaks(release.read_text("utf-8").splitlines(), surface())) == []


@pytest.mark.parametrize(
    ("released", "current", "broken"),
    [
        ("f(a, b=1, *, c=2)", "f(a, b=1, *, d=0, c=2)", False),
        ("f(a, b=1)", "g(a, b=1)", True),
        ("f(a, b=1)", "f(a, b=2)", True),
        ("f(a, b=1)", "f(a, *, b=1)", True),
        ("f(a, b=1)", "f(a, b=1, c=2)", True),
        ("f(a, b=1)", "f(a, b=1, *, c)", True),
        ("f(a, b)", "f(b, a)", True),
        ("A.size", "A.size()", True),
        ("class A(a) is tuple", "class A(a)", True),
        ("probkern x --way = a of a b", "probkern x -w --way = a of a b c", False),
        ("probkern x --way = a of a b", "probkern x --way = b of a b", True),
        ("probkern x -w --way", "probkern x --way", True),
    ],
)
def test_the_comparison_tells_additions_from_breaks(released, current, broken):
    assert bool(list(breaks([released], [current]))) == broken


def test_every_addition_is_on_purpose():
    listed = LIST.read_text("utf-8").splitlines()
    assert list(surface()) == listed, "if the change is meant, run tests/test_surface.py"


def test_the_reference_has_every_public_name():
    page = (Path(__file__).parents[1] / "docs/reference/api.md").read_text("utf-8")
    listed = re.findall(r"auto(?:class|function|exception):: (?:probkern\.)?([\w.]+)", page)
    assert {*listed, "plot"} == {*pk.__all__, *(f"plot.{name}" for name in pk.plot.__all__)}


if __name__ == "__main__":
    LIST.write_text("\n".join(surface()) + "\n", "utf-8")
