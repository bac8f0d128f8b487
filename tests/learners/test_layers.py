"""Learners know a kernel only by its public names."""

import ast
from pathlib import Path

import probkern as pk

PACKAGE = Path(pk.__file__).parent


def nodes(folder):
    for path in sorted((PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path, node


def defined_in(folder):
    """The names of its functions, classes, variables and attributes."""
    names = set()
    for _, node in nodes(folder):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return names


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_learner_uses_a_private_name_of_a_kernel():
    of_kernels = set(filter(is_private, defined_in("kernels")))
    of_learners = defined_in("learners")
    assert "_closed_form" in of_kernels
    found = []
    for path, node in nodes("learners"):
        if isinstance(node, ast.Attribute):
            # Both packages may happen to have the name, and then its owner tells.
            owner = ast.unparse(node.value)
            foreign = node.attr not in of_learners or "kernel" in owner or "view" in owner
            names = [node.attr] if foreign else []
        elif isinstance(node, ast.Constant):  # as getattr takes it
            names = [] if node.value in of_learners else [node.value]
        elif isinstance(node, ast.ImportFrom) and "kernels" in (node.module or ""):
            names = [alias.name for alias in node.names]
        else:
            continue
        found += [f"{path.name}:{node.lineno}: {name}" for name in names if name in of_kernels]
    assert not found
