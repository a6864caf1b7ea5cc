"""Answers questions about templates with Jinja itself.

Usage: oracle.py QUESTION, with a JSON list of strings on stdin. The answers are
a JSON list on stdout. See jinjatest.go for the questions.
"""

import functools
import inspect
import json
import sys
import warnings
from typing import Any, Callable, Optional

import jinja2
import jinja2.idtracking
import jinja2.meta
import markupsafe._native
from jinja2 import nodes

warnings.simplefilter("ignore")  # Python warns of escapes such as "\d"

EXTENSIONS = ["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n"]
ENV = jinja2.Environment(extensions=EXTENSIONS)
PLAIN = jinja2.Environment()


def verdict(source: str) -> dict[str, Any]:
    try:
        ENV.parse(source)
    except jinja2.TemplateSyntaxError as error:
        return {"error": error.message, "line": error.lineno}
    except AttributeError as error:  # 3.1.2, for a statement in a required block
        return {"error": str(error)}
    return {}


def literal_names(target: nodes.Expr) -> list[str]:
    items = target.items if isinstance(target, (nodes.List, nodes.Tuple)) else [target]
    return [n.value for n in items if isinstance(n, nodes.Const) and isinstance(n.value, str)]


def compiles(source: str) -> bool:
    """Reports whether Jinja compiles source, given the filters and tests it uses."""
    env = jinja2.Environment(extensions=EXTENSIONS, optimized=False)
    for node in env.parse(source).find_all((nodes.Filter, nodes.Test)):
        table = env.filters if isinstance(node, nodes.Filter) else env.tests
        table.setdefault(node.name, lambda *args, **kwargs: "")
    try:
        env.compile(source)
    except (jinja2.TemplateSyntaxError, SyntaxError):
        return False
    return True


def facts(source: str) -> dict[str, Any]:
    if failure := verdict(source):
        return failure
    tree = ENV.parse(source)
    return {
        "compiles": compiles(source),
        "hasExtends": tree.find(nodes.Extends) is not None,
        "blocks": [n.name for n in tree.find_all(nodes.Block)],
        "macros": [n.name for n in tree.find_all(nodes.Macro)],
        "includes": [name for n in tree.find_all(nodes.Include) for name in literal_names(n.template)],
    }


COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "lteq": "<=", "gt": ">", "gteq": ">=", "in": "in", "notin": "not in"}


def form(head: str, *parts: Any) -> str:
    return "(" + " ".join([head, *(p if isinstance(p, str) else grouping(p) for p in parts)]) + ")"


def arguments(n: Any) -> list[Any]:
    dynamic = [form(star, value) for star, value in (("*", n.dyn_args), ("**", n.dyn_kwargs)) if value is not None]
    return [*n.args, *(form("=", k.key, k.value) for k in n.kwargs), *dynamic]


def grouping(n: Optional[nodes.Node]) -> str:
    match n:
        case None:
            return "_"
        case nodes.Name():
            return n.name
        case nodes.Const(value=str()):
            return "s" + n.value.encode().hex()
        case nodes.Const(value=None | bool()):
            return json.dumps(n.value)
        case nodes.Const():
            return f"{n.value:.6f}"
        case nodes.BinExpr():
            return form(n.operator, n.left, n.right)
        case nodes.UnaryExpr():
            return form(n.operator, n.node)
        case nodes.Concat():
            result = grouping(n.nodes[0])
            for part in n.nodes[1:]:
                result = form("~", result, part)
            return result
        case nodes.Compare(ops=[only]):
            return form(COMPARISONS[only.op], n.expr, only.expr)
        case nodes.Compare():
            return form("chain", n.expr, *(form(COMPARISONS[o.op], o.expr) for o in n.ops))
        case nodes.CondExpr():
            return form("if", n.expr1, n.test, n.expr2)
        case nodes.Filter():
            return form("|", n.node, n.name, *arguments(n))
        case nodes.Test():
            return form("is", n.node, n.name, *arguments(n))
        case nodes.Call():
            return form("call", n.node, *arguments(n))
        case nodes.Getattr():
            return form(".", n.node, n.attr)
        case nodes.Getitem():
            return form("[]", n.node, n.arg)
        case nodes.Slice():
            return form(":", n.start, n.stop, n.step)
        case nodes.List():
            return form("list", *n.items)
        case nodes.Tuple():
            return form("tuple", *n.items)
        case nodes.Dict():
            return form("dict", *(form("pair", p.key, p.value) for p in n.items))
    raise TypeError(n)


def group(source: str) -> dict[str, Any]:
    return verdict(source) or {"output": grouping(ENV.parse(source).body[0].nodes[0])}


def render(source: str) -> dict[str, Any]:
    try:
        return {"output": PLAIN.from_string(source).render()}
    except Exception as error:
        return {"error": repr(error)}


def parameters(function: Callable[..., Any]) -> Optional[list[dict[str, Any]]]:
    try:
        found = list(inspect.signature(function).parameters.values())
    except ValueError:
        # MarkupSafe's functions in C take no keywords, and have twins in Python.
        twin = getattr(markupsafe._native, function.__name__, None)
        if twin is None:  # dict and range
            return None
        found = [p.replace(kind=p.POSITIONAL_ONLY) for p in inspect.signature(twin).parameters.values()]
    if hasattr(inspect.unwrap(function), "jinja_pass_arg"):
        found = found[1:]
    return [
        {"name": p.name, "kind": p.kind.name.lower(), "default": "" if p.default is p.empty else repr(p.default)}
        for p in found
    ]


def builtins(kind: str) -> dict[str, Any]:
    table = {"filter": PLAIN.filters, "test": PLAIN.tests, "function": PLAIN.globals}[kind]
    return {"builtins": [{"name": name, "params": parameters(table[name])} for name in sorted(table)]}


def variables(source: str) -> dict[str, Any]:
    env = jinja2.Environment(extensions=EXTENSIONS, optimized=False)
    env.install_null_translations()  # type: ignore[attr-defined]
    try:
        tree = env.parse(source)
        for node in tree.find_all((nodes.Filter, nodes.Test)):
            table = env.filters if isinstance(node, nodes.Filter) else env.tests
            table.setdefault(node.name, lambda *args, **kwargs: "")
        return {"variables": sorted(jinja2.meta.find_undeclared_variables(tree) - {"_trans"})}  # Jinja's own temporary
    except Exception as error:
        return {"error": repr(error)}


def count_no_branch_as_certain() -> None:
    """Makes Jinja 3.1.2 agree with 3.1.6 about a name that an if, an elif and an else all set."""
    update = jinja2.idtracking.Symbols.branch_update
    jinja2.idtracking.Symbols.branch_update = lambda self, branches: update(self, [self.copy(), *branches])  # type: ignore


@functools.cache
def environment(options: str) -> jinja2.Environment:
    return jinja2.Environment(extensions=EXTENSIONS, **json.loads(options))


def syntax(item: str) -> dict[str, Any]:
    """The first line of item has the options of the environment, as JSON."""
    options, source = item.split("\n", 1)
    try:
        tree = environment(options).parse(source)
    except (jinja2.TemplateSyntaxError, AttributeError) as error:
        return {"error": str(error)}
    return {"variables": sorted({n.name for n in tree.find_all(nodes.Name)})}


def ansible(kind: str) -> dict[str, Any]:
    """Returns the installed Ansible's plugins of a kind, by their dotted names."""
    import importlib
    import pathlib

    import ansible.plugins.loader  # which makes the collections importable

    site = pathlib.Path(ansible.__file__).parent.parent
    found = []
    for file in sorted([*site.glob(f"ansible/plugins/{kind}/*.py"), *site.glob(f"ansible_collections/*/*/plugins/{kind}/*.py")]):
        parts = file.relative_to(site).with_suffix("").parts
        if parts[-1] == "__init__":
            continue
        collection = "ansible.builtin" if parts[0] == "ansible" else ".".join(parts[1:3])
        plugin = getattr(importlib.import_module(".".join(parts)), kind.title() + "Module")()
        found += [{"name": f"{collection}.{name}"} for name in getattr(plugin, kind + "s")()]
    return {"builtins": found}


QUESTIONS = {
    question.__name__: question for question in (verdict, facts, group, render, builtins, variables, syntax, ansible)
}

if __name__ == "__main__":
    count_no_branch_as_certain()
    json.dump([QUESTIONS[sys.argv[1]](item) for item in json.load(sys.stdin.buffer)], sys.stdout)
