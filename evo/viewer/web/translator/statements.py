"""Translates the body of a function."""

import ast
import json

from evo.viewer.web.translator.expressions import Expressions
from evo.viewer.web.translator.scope import UNKNOWN, Scope, variable
from evo.viewer.web.translator.source import Definition, assigned_names, free_names, parameters_of

_INDENT = "  "


def body_lines(definition: Definition, outer: Scope, expressions: Expressions) -> list[str]:
    """Return the lines of a function's body. `outer` has its parameters already."""
    if isinstance(definition, ast.Lambda):
        return indented([f"return {expressions.code(definition.body, outer)};"])
    assigned = [name for node in definition.body for name in assigned_names(node)]
    parameters = parameters_of(definition)
    if changed := set(assigned) & set(parameters) - outer.varying:
        raise outer.refusal(ast.copy_location(ast.Name(changed.pop(), ast.Load()), definition))
    own = sorted(set(assigned) - set(parameters))
    once = {name for name in own if assigned.count(name) == 1}
    lines = _Statements(outer.within(own), once, expressions).block(definition.body)
    declaration = [f"let {', '.join(map(variable, own))};"] if own else []
    return [*indented(declaration), *lines, *indented(["return null;"])]


def indented(lines: list[str]) -> list[str]:
    """Return lines one step further in."""
    return [_INDENT + line for line in lines]


class _Statements:
    def __init__(self, scope: Scope, assigned_once: set[str], expressions: Expressions) -> None:
        self._scope = scope
        self._assigned_once = assigned_once
        self._expressions = expressions

    def block(self, nodes: list[ast.stmt]) -> list[str]:
        return indented([line for node in nodes for line in self._lines(node)])

    def _code(self, node: ast.expr) -> str:
        return self._expressions.code(node, self._scope)

    def _lines(self, node: ast.stmt) -> list[str]:
        scope, expressions = self._scope, self._expressions
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                return []
            case ast.Break() | ast.Continue():
                return [f"{ast.unparse(node)};"]
            case ast.Return(value):
                return [f"return {self._code(value) if value else 'null'};"]
            case ast.Expr(value) if free_names(value) & scope.varying:
                return [f"{self._code(value)};"]
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._assign(target, value)
            case ast.Assign(targets, value):
                steps = [expressions.assignment(target, "value", scope) for target in targets]
                return [f"{{ const value = {self._code(value)}; {' '.join(steps)} }}"]
            case ast.AugAssign():
                return [self._change(node)]
            case ast.If(condition, yes, no):
                otherwise = ["} else {", *self.block(no)] if no else []
                test = expressions.test(condition, scope)
                return [f"if ({test}) {{", *self.block(yes), *otherwise, "}"]
            case ast.While(condition, body, []):
                return [f"while ({expressions.test(condition, scope)}) {{", *self.block(body), "}"]
            case ast.For(target, source, body, []):
                step = expressions.assignment(target, "one", scope)
                heading = f"for (const one of py.each({self._code(source)})) {{"
                return [heading, *indented([step]), *self.block(body), "}"]
            case ast.Assert(condition):
                return [f"if (!{expressions.test(condition, scope)}) {self._failure(node)}"]
            case ast.Raise():
                return [self._failure(node)]
            case ast.FunctionDef(name, given, _, []) if not (
                given.defaults or given.kwonlyargs or given.vararg or given.kwarg
            ):
                names = parameters_of(node)
                heading = f"{variable(name)} = ({', '.join(map(variable, names))}) => {{"
                return [heading, *body_lines(node, scope.within(names), expressions), "};"]
        raise scope.refusal(node)

    def _assign(self, target: ast.expr, value: ast.expr) -> list[str]:
        if isinstance(target, ast.Name) and target.id in self._assigned_once:
            known = self._expressions.opaque(value, self._scope)
            if known is not UNKNOWN:  # As in `maze = self.layout`: the name is only a shorthand.
                self._scope.varying.remove(target.id)
                self._scope.known[target.id] = known
                return []
        return [self._expressions.assignment(target, self._code(value), self._scope)]

    def _change(self, node: ast.AugAssign) -> str:
        """Return the statement for `+=` and its like."""
        operation = f"{json.dumps(type(node.op).__name__)}, {self._code(node.value)}"
        match node.target:
            case ast.Name(name):
                return f"{variable(name)} = py.inPlace({variable(name)}, {operation});"
            case ast.Attribute(owner, name):  # Only a record's fields can change.
                index = json.dumps(name)
            case ast.Subscript(owner, place):
                index = self._expressions.index(place, self._scope)
        return f"py.changeItem({self._code(owner)}, {index}, {operation});"

    def _failure(self, node: ast.stmt) -> str:
        return f"py.fail({json.dumps(f'{self._scope.place(node)}: {ast.unparse(node)}')});"
