"""Joins the tracker's modules into one for Cython. `setup.py` runs this file; nothing imports it.

The modules are ordinary typed Python. Joined, they call each other in C:

- A class with no base and no decorator becomes an extension type. Its attributes are those that
  its body annotates or its methods assign.
- So does a named tuple that is not public. It can be unpacked and has `_replace`, but no index.
- A plain function or method becomes a C function, which Python can still call.
- An annotation of `float`, `complex`, `bool` or an extension type becomes a C type.
- A constant that is a plain number is written where it is used.

They must keep to what Cython 0.29 reads, which has no `:=` and no `match`.
"""

from __future__ import annotations

import ast
import zlib
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = "patchcsk_ros.tracking"
# The settings and the public class stay as Python, where users can inspect and subclass them.
INTERPRETED = {"arrays", "config", "method", "tracker", "translation"}
_TUPLES = {"Box", "Patch"}
_C_TYPES = {"float": "cython.double", "complex": "cython.doublecomplex", "bool": "cython.bint"}
_PREAMBLE = """\
# cython: language_level=3, nonecheck=True, binding=True, auto_pickle=False
import copyreg
import cython
from libc.math cimport sqrt
def pickled(thing, names):
    state = {name: getattr(thing, name) for name in names.split()}
    return copyreg.__newobj__, (type(thing),), (getattr(thing, "__dict__", None), state)
def replaced(record, changes):
    values = dict(zip(record._fields, record))
    values.update(changes)
    return type(record)(**values)
"""
_CLOSURES = ast.Lambda, ast.GeneratorExp, ast.Yield, ast.YieldFrom


def joined(folder: Path) -> str:
    """Its `MODULES` has the names of each source, and `CHECKSUMS` says which sources they were."""
    paths = {
        ".".join([PACKAGE, *parts]): path
        for path in sorted(folder.rglob("[a-z]*.py"))
        if (parts := path.relative_to(folder).with_suffix("").parts)[0]
        not in {"kernels", *INTERPRETED}
    }
    trees = {name: ast.parse(path.read_text("utf-8"), path) for name, path in paths.items()}
    needs = {name: sorted(set(_imported(tree)) & set(trees)) for name, tree in trees.items()}
    classes = (c for tree in trees.values() for c in tree.body if isinstance(c, ast.ClassDef))
    types = {
        each.name for each in classes if _is_record(each) or not (each.bases or each.decorator_list)
    }
    modules: dict[str, _Module] = {}
    for name in TopologicalSorter(needs).static_order():
        modules[name] = _Module(name, trees[name], modules, types)
    exports = (f"{name!r}: {module.exports()}" for name, module in modules.items())
    sums = {str(p.relative_to(folder)): zlib.crc32(p.read_bytes()) for p in paths.values()}
    texts = [ast.unparse(ast.fix_missing_locations(module.tree)) for module in modules.values()]
    tables = f"MODULES = {{{', '.join(exports)}}}\nCHECKSUMS = {sums}\n"
    return "\n".join([_PREAMBLE, *texts, tables])


class _Module(ast.NodeTransformer):
    """`names` has what each of its global names stands for in the joined module."""

    def __init__(
        self, name: str, tree: ast.Module, earlier: dict[str, _Module], types: set[str]
    ) -> None:
        self._earlier, self._types = earlier, types
        self._modules: dict[str, _Module] = {}
        self._hidden: set[str] = set()
        self.names: dict[str, ast.expr] = {}
        prefix = name.removeprefix(f"{PACKAGE}.").replace(".", "_")
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                self.names[node.name] = ast.Name(node.name)
            elif isinstance(node, ast.FunctionDef):
                self.names[node.name] = ast.Name(f"{prefix}_{node.name}")
            elif isinstance(node, ast.Assign):
                own = _assigned(node.targets[0])
                self.names |= {each: ast.Name(f"{prefix}_{each}") for each in sorted(own)}
        tree.body = [node for node in tree.body if not self._is_absorbed(node)]
        self.tree = self.visit(tree)

    def exports(self) -> str:
        items = (f"{name!r}: {ast.unparse(value)}" for name, value in self.names.items())
        return f"{{{', '.join(item for item in items if item[1] != '_')}}}"

    def _is_absorbed(self, node: ast.stmt) -> bool:
        """Notes a number, or an import from a joined module. Neither needs a statement."""
        if isinstance(node, ast.Assign):
            pairs = list(zip(_elements(node.targets[0]), _elements(node.value), strict=False))
            is_paired = len(_elements(node.targets[0])) == len(_elements(node.value))
            if is_paired and all(_is_number(value) for _, value in pairs):
                self.names |= {ast.unparse(target): value for target, value in pairs}
                return True
        if not isinstance(node, ast.ImportFrom):
            return False
        for alias in list(node.names):
            if module := self._earlier.get(f"{node.module}.{alias.name}"):
                self._modules[alias.name] = module
            elif module := self._earlier.get(str(node.module)):
                self.names[alias.name] = module.names[alias.name]
            else:
                continue
            node.names.remove(alias)
        return node.module == "__future__" or not node.names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return node if node.id in self._hidden else self.names.get(node.id, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name = ast.unparse(node.value)
        if name in self._modules and name not in self._hidden:
            return self._modules[name].names[node.attr]
        return ast.Name("sqrt") if ast.unparse(node) == "math.sqrt" else self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        """Cython 0.29.28 cannot subscript a type at run time."""
        is_generic = ast.unparse(node.value) in {"Sequence", "dict", "list", "set", "tuple"}
        return node.value if is_generic else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and (typed := self._c_type(node.annotation)):
            node.annotation = typed
            return node
        return ast.Assign([node.target], node.value) if node.value else ast.Pass()

    def visit_FunctionDef(self, node: ast.FunctionDef, owner: str = "") -> ast.stmt:
        arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        outer, self._hidden = self._hidden, self._hidden | _assigned(node)
        is_global = not (outer or owner)
        if is_global:
            node.name = ast.unparse(self.names[node.name])
        is_in_c = (is_global or owner in self._types) and _can_be_in_c(node)
        node.decorator_list += [ast.Name("cython.ccall")] * is_in_c
        for argument in arguments:
            argument.annotation = self._c_type(argument.annotation)
        node.returns = self._c_type(node.returns, True) if is_in_c else None
        if node.returns and ast.unparse(node.returns) in self._types:  # Cython 0.29 needs this
            node.decorator_list.append(ast.Name("cython.exceptval(check=False)"))
        self.generic_visit(node)
        self._hidden = outer
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        fields = {ast.unparse(n.target): n for n in node.body if isinstance(n, ast.AnnAssign)}
        body = [each for each in node.body if not isinstance(each, ast.AnnAssign)]
        if _is_record(node):
            body, node.bases = body + _record_methods(node.name, fields), []
            node.decorator_list, extra = [], self._declarations(fields, list(fields), "readonly")
        elif node.name in self._types:
            attributes = sorted(fields.keys() | _attributes(node))
            body += _copy_methods(node.name, attributes)
            extra = self._declarations(fields, attributes, "public")
        else:  # Cython 0.29 keeps no annotations, and a dataclass or a named tuple needs them
            body += [ast.Assign([n.target], n.value) for n in fields.values() if n.value]
            texts = {name: ast.unparse(field.annotation) for name, field in fields.items()}
            extra = ast.parse(f"__annotations__ = {texts}" if fields else "").body
        if node.name in _TUPLES:  # nor can it derive a class from a function
            node.bases = [ast.Name(f"NamedTuple({node.name!r}, {list(texts.items())})")]
            extra += ast.parse("__slots__ = ()").body
        if node.name in self._types:
            node.decorator_list = [ast.Name("cython.no_gc"), ast.Name("cython.cclass")]
        node.body = [
            self.visit_FunctionDef(n, node.name)
            if isinstance(n, ast.FunctionDef)
            else self.visit(n)
            for n in body
        ] + extra
        return node

    def _declarations(
        self, fields: dict[str, ast.AnnAssign], names: list[str], visibility: str
    ) -> list[ast.stmt]:
        kinds = {name: self._c_type(field.annotation, True) for name, field in fields.items()}
        lines = (
            f"{name} = cython.declare({kind.id if kind else 'object'}, {visibility=})"
            for name, kind in ((name, kinds.get(name)) for name in names)
        )
        return ast.parse("\n".join(lines)).body

    def _c_type(self, annotation: ast.expr | None, may_be_none: bool = False) -> ast.Name | None:
        """Cython lets an extension type be None, except as an argument."""
        name = ast.unparse(annotation) if annotation else ""
        if may_be_none and name.removesuffix(" | None") in self._types:
            name = name.removesuffix(" | None")
        is_typed = name in self._types or name in _C_TYPES
        return ast.Name(_C_TYPES.get(name, name)) if is_typed else None


def _is_record(node: ast.ClassDef) -> bool:
    return [ast.unparse(base) for base in node.bases] == ["NamedTuple"] and node.name not in _TUPLES


def _record_methods(name: str, fields: dict[str, ast.AnnAssign]) -> list[ast.stmt]:
    arguments = ", ".join(map(ast.unparse, fields.values()))
    own = "".join(f"self.{each}, " for each in fields)
    return ast.parse(
        f"_fields = {tuple(fields)}\n"
        f"def __init__(self, {arguments}): {own} = {', '.join(fields)},\n"
        f"def __iter__(self): return iter(({own}))\n"
        f"def __reduce__(self): return {name}, tuple(self)\n"
        f"def _replace(self, **changes): return replaced(self, changes)"
    ).body


def _imported(tree: ast.Module) -> list[str]:
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    inner = [f"{node.module}.{alias.name}" for node in imports for alias in node.names]
    return [*inner, *(str(node.module) for node in imports)]


def _can_be_in_c(node: ast.FunctionDef) -> bool:
    is_special = node.decorator_list or node.name.startswith("__") or node.args.kwonlyargs
    inner = (each for statement in node.body for each in ast.walk(statement))
    has_closure = any(isinstance(each, (*_CLOSURES, ast.FunctionDef)) for each in inner)
    return not (is_special or has_closure or node.args.vararg or node.args.kwarg)


def _copy_methods(name: str, attributes: list[str]) -> list[ast.stmt]:
    """Cython's own are slow to run, and slow to compile."""
    lines = [f"twin: {name} = {name}.__new__(type(self))"]
    lines += [f"twin.{each} = self.{each}" for each in attributes]
    return ast.parse(
        f"def __copy__(self): {'; '.join(lines)}; return twin\n"
        f"def __reduce__(self): return pickled(self, {' '.join(attributes)!r})"
    ).body


def _assigned(node: ast.AST) -> set[str]:
    nodes = list(ast.walk(node))
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    inner = {n.name for n in nodes if isinstance(n, ast.FunctionDef) and n is not node}
    return stored | inner | {n.arg for n in nodes if isinstance(n, ast.arg)}


def _attributes(node: ast.ClassDef) -> set[str]:
    stored = (n for n in ast.walk(node) if isinstance(n, ast.Attribute))
    return {
        n.attr for n in stored if isinstance(n.ctx, ast.Store) and ast.unparse(n.value) == "self"
    }


def _elements(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _is_number(node: ast.expr) -> bool:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)
