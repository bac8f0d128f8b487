"""The public names, signatures, flags and stored fields, against the list that was released.

After adding to them on purpose, run this file to rewrite the list. Its diff may only add.
"""

import inspect
import re
from pathlib import Path

import click

import probkern as pk
from probkern.cli import main
from probkern.io.model_kinds import KINDS

LIST = Path(__file__).with_name("surface.txt")
RETURNED = [
    "Corpus",
    "Decision",
    "Interval",
    "Labels",
    "LazyLabels",
    "Report",
    "Sheet",
    "Tags",
    "Witness",
]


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
    for name, kind in sorted(KINDS.items()):
        if kind.place.startswith("probkern"):
            cls = kind.find()
            built = hasattr(cls, "get_params") or not kind.state
            fields = [*inspect.signature(cls).parameters] * built + [*kind.state, *kind.optional]
            yield f"stored {name}: {' '.join(fields)}"


def test_nothing_public_has_changed():
    released, now = set(LIST.read_text("utf-8").splitlines()), set(surface())
    assert sorted(released - now) == [], "these would break programs or stored files"
    assert sorted(now - released) == [], (
        "these are new: if they are meant, run tests/test_surface.py"
    )


def test_the_reference_has_every_public_name():
    page = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    listed = re.findall(r"auto(?:class|function|exception):: (?:probkern\.)?([\w.]+)", page)
    assert {*listed, "plot"} == {*pk.__all__, *(f"plot.{name}" for name in pk.plot.__all__)}


if __name__ == "__main__":
    LIST.write_text("\n".join(surface()) + "\n", "utf-8")
