"""Resolves each import with importlib's own finder, and runs none of the project. Arguments: its sys.path."""
import ast
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import resolve_name

roots = [os.path.abspath(root) for root in sys.argv[1:]]


def find(name, search):
    spec = None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, search)
        if not spec:
            return None
        # A namespace package's own list would look itself up again on sys.path.
        folders = spec.submodule_search_locations or []
        search = list(getattr(folders, "_path", folders))
    return spec


def home(path):
    """The search path and package of a file. One outside any package is a script, which sees its own folder."""
    folder = os.path.dirname(os.path.abspath(path))
    top = folder
    while os.path.exists(os.path.join(top, "__init__.py")):
        top = os.path.dirname(top)
    if top != folder:
        top = next((root for root in roots if folder.startswith(root + os.sep)), top)
    return [top, *roots], "" if top == folder else os.path.relpath(folder, top).replace(os.sep, ".")


for path in sys.stdin.read().splitlines():
    with open(path, "rb") as file:
        tree = ast.parse(file.read())
    print(path)
    search, package = home(path)
    for node in ast.walk(tree):
        specs = []
        if isinstance(node, ast.Import):
            specs = [find(alias.name, search) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            specs = [find(f"{base}.{alias.name}", search) or find(base, search) for alias in node.names]
        for spec in specs:
            if spec and spec.origin:
                print(path, os.path.relpath(spec.origin), sep="\t")
