"""What the import-layer check cannot see: small folders, no cycles, and commands that only call."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import probkern as pk

ROOT = Path(pk.__file__).parent
NOT_THE_LIBRARY = ("self", "os", "atexit")
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def imports_of(name):
    """Each (module, name) that it imports, within functions too."""
    package = name if MODULES[name].name == "__init__.py" else name.rpartition(".")[0]
    for node in nodes_of(MODULES[name]):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                yield submodule if submodule in MODULES else source, alias.name


def test_no_folder_has_more_than_fourteen_modules():
    sizes = Counter(path.parent for path in MODULES.values())
    assert [folder for folder, size in sizes.items() if size > 14] == []


def test_there_is_no_import_cycle():
    graph = {name: {source for source, _ in imports_of(name)} for name in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_commands_use_public_names_alone():
    for name in (name for name in MODULES if name.startswith("probkern.cli")):
        for source, imported in imports_of(name):
            is_public = source == "probkern" and imported in (*pk.__all__, "__version__")
            assert is_public or source.startswith("probkern.cli"), (name, source, imported)
        attributes = [node for node in nodes_of(MODULES[name]) if isinstance(node, ast.Attribute)]
        used = [node.attr for node in attributes if ast.unparse(node.value) not in NOT_THE_LIBRARY]
        private = [a for a in used if a.startswith("_") and not a.endswith("__")]
        assert private == [], name


def test_tests_mirror_the_package():
    tests = Path(__file__).parent
    folders = {path.parent.relative_to(tests) for path in tests.rglob("test_*.py")}
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
