"""Translates expressions, and the targets that values are assigned to."""

import ast
import functools
import inspect
import json
from typing import Any, Protocol

from evo.viewer.web.live_settings import LiveSetting
from evo.viewer.web.translator.scope import UNKNOWN, Scope, variable
from evo.viewer.web.translator.source import (
    Comprehension,
    UntranslatableError,
    assigned_names,
    parameters_of,
)
from evo.viewer.web.translator.values import OpaqueError, Values


class Calls(Protocol):
    """Translates the uses of functions, whose bodies hold expressions again."""

    def call(self, node: ast.Call, scope: Scope) -> str:
        """Return the code for a call."""

    def reference(self, function: Any) -> str | None:
        """Return the code for a function as a value, or None if there is none."""

    def getter(self, function: Any, owner: Any) -> str:
        """Return the code that reads a property of a known object."""


class Expressions:
    """Each method returns JavaScript, or raises UntranslatableError."""

    def __init__(self, values: Values, calls: Calls) -> None:
        self.attributes: dict[str, UntranslatableError] = {}
        """The attributes that the page will look up, each with the error if no value has it."""
        self._values = values
        self._calls = calls

    def code(self, node: ast.expr, scope: Scope) -> str:
        """Return the code for an expression: its value, if that can be worked out now."""
        try:
            value = UNKNOWN if isinstance(node, ast.Lambda) else scope.evaluate(node)
        except LiveSetting as read:
            try:
                return self._by_parts(node, scope)
            except UntranslatableError:
                raise read from None  # Then that setting cannot be live.
        except Exception as error:  # The page may never get here, as in `cells[0] if cells`.
            return f"py.fail({json.dumps(f'{scope.place(node)}: {error!r}')})"
        return self._by_parts(node, scope) if value is UNKNOWN else self._known(value, node, scope)

    def opaque(self, node: ast.expr, scope: Scope) -> Any:
        """Return the value of an expression if it is known and cannot be sent, or else UNKNOWN."""
        try:
            value = UNKNOWN if isinstance(node, ast.Lambda | ast.Starred) else scope.evaluate(node)
        except (Exception, LiveSetting):
            return UNKNOWN
        if value is UNKNOWN or self._values.can_send(value):
            return UNKNOWN
        is_new = isinstance(node, ast.Call) and scope.evaluate(node) is not value
        if is_new and not _is_frozen(value):  # The page would have one for all calls, as it is now.
            raise scope.refusal(node)
        return value

    def items(self, nodes: list[ast.expr], scope: Scope) -> str:
        """Return the code for an array of expressions, of which some may have a star."""
        codes = [
            f"...py.each({self.code(node.value, scope)})"
            if isinstance(node, ast.Starred)
            else self.code(node, scope)
            for node in nodes
        ]
        return f"[{', '.join(codes)}]"

    def test(self, node: ast.expr, scope: Scope) -> str:
        """Return the code for whether an expression is true."""
        return f"py.truth({self.code(node, scope)})"

    def assignment(self, target: ast.expr, value: str, scope: Scope) -> str:
        """Return the statement that assigns the code `value` to a target."""
        match target:
            case ast.Name(name):
                return f"{variable(name)} = {value};"
            case ast.Attribute(owner, name):
                self.attributes.setdefault(name, scope.refusal(target))
                return f"py.setAttribute({self.code(owner, scope)}, {json.dumps(name)}, {value});"
            case ast.Subscript(owner, index):
                place = f"{self.code(owner, scope)}, {self.index(index, scope)}"
                return f"py.setItem({place}, {value});"
            case ast.Tuple(targets) | ast.List(targets):
                stars = [place for place, one in enumerate(targets) if isinstance(one, ast.Starred)]
                bare = [one.value if isinstance(one, ast.Starred) else one for one in targets]
                steps = [self.assignment(one, f"parts[{n}]", scope) for n, one in enumerate(bare)]
                unpacked = f"py.unpack({value}, {len(targets)}, {stars[0] if stars else -1})"
                return f"((parts) => {{ {' '.join(steps)} }})({unpacked});"
        raise scope.refusal(target)

    def index(self, node: ast.expr, scope: Scope) -> str:
        """Return the code for what stands in square brackets."""
        if isinstance(node, ast.Slice):
            ends = (node.lower, node.upper, node.step)
            codes = ["null" if end is None else self.code(end, scope) for end in ends]
            return f"py.slice({', '.join(codes)})"
        if isinstance(node, ast.Constant) and node.value in (None, ...):  # A new axis, or all.
            raise scope.refusal(node, "which a browser cannot use as an index")
        if isinstance(node, ast.Tuple):
            return f"py.tuple([{', '.join(self.index(one, scope) for one in node.elts)}])"
        return self.code(node, scope)

    def _known(self, value: Any, node: ast.expr, scope: Scope) -> str:
        exists_already = isinstance(node, ast.Name | ast.Attribute)
        try:
            code = self._values.shared(value) if exists_already else self._values.fresh(value)
        except OpaqueError:
            if function := self._calls.reference(value):
                return function
            raise scope.refusal(node) from None
        has_call = not exists_already and any(isinstance(one, ast.Call) for one in ast.walk(node))
        if has_call and self._values.fresh(scope.evaluate(node)) != code:
            raise scope.refusal(node, "which gives another value each time")
        return code

    def _by_parts(self, node: ast.expr, scope: Scope) -> str:
        code = functools.partial(self.code, scope=scope)
        match node:
            case ast.Name(name):
                return variable(name)
            case ast.NamedExpr(ast.Name(name), value):
                return f"({variable(name)} = {code(value)})"
            case ast.BinOp(left, operator, right) if self._can_work_out(left, operator, scope):
                return f"py.operators.{type(operator).__name__}({code(left)}, {code(right)})"
            case ast.UnaryOp(operator, operand):
                return f"py.operators.{type(operator).__name__}({code(operand)})"
            case ast.BoolOp(operator, operands):
                lazy = ", ".join(f"() => {code(operand)}" for operand in operands)
                return f"py.operators.{type(operator).__name__}({lazy})"
            case ast.Compare(left, [operator], [right]):
                return f"py.operators.{type(operator).__name__}({code(left)}, {code(right)})"
            case ast.Compare(left, operators, others):
                links = [
                    f"[py.operators.{type(operator).__name__}, () => {code(other)}]"
                    for operator, other in zip(operators, others, strict=True)
                ]
                return f"py.chain({code(left)}, {', '.join(links)})"
            case ast.IfExp(condition, yes, no):
                return f"({self.test(condition, scope)} ? {code(yes)} : {code(no)})"
            case ast.Call():
                return self._calls.call(node, scope)
            case ast.Attribute():
                return self._attribute(node, scope)
            case ast.Subscript(owner, index):
                return f"py.item({code(owner)}, {self.index(index, scope)})"
            case ast.Lambda(given, body) if not (given.defaults or given.vararg or given.kwarg):
                names = parameters_of(node)
                result = self.code(body, scope.within(names))
                return f"(({', '.join(map(variable, names))}) => {result})"
        return self._display(node, scope)

    def _display(self, node: ast.expr, scope: Scope) -> str:
        """Return the code that builds a collection or a text."""
        code = functools.partial(self.code, scope=scope)
        match node:
            case ast.List(items):
                return self.items(items, scope)
            case ast.Tuple(items):
                return f"py.tuple({self.items(items, scope)})"
            case ast.Set(items):
                return f"py.set({self.items(items, scope)})"
            case ast.Dict(keys, items) if None not in keys:
                pairs = zip(filter(None, keys), items, strict=True)
                return f"py.dict([{', '.join(f'[{code(a)}, {code(b)}]' for a, b in pairs)}])"
            case ast.ListComp(item):
                return self._loops(node, item, scope)
            case ast.SetComp(item):
                return f"py.set({self._loops(node, item, scope)})"
            case ast.GeneratorExp(item):
                return self._loops(node, item, scope, is_lazy=True)
            case ast.DictComp(key, item):
                pair = ast.copy_location(ast.List([key, item], ast.Load()), node)
                return f"py.dict({self._loops(node, pair, scope)})"
            case ast.JoinedStr(parts):
                return f"({' + '.join(self._text(part, scope) for part in parts)})"
        raise scope.refusal(node)

    def _text(self, part: ast.expr, scope: Scope) -> str:
        """Return the code for one part of an f-string."""
        if not isinstance(part, ast.FormattedValue):
            return self.code(part, scope)
        value = self.code(part.value, scope)
        if part.conversion != -1:
            value = f"py.{'text' if part.conversion == ord('s') else 'repr'}({value})"
        form = self.code(part.format_spec, scope) if part.format_spec else '""'
        return f"py.format({value}, {form})"

    def _loops(
        self, node: Comprehension, item: ast.expr, scope: Scope, is_lazy: bool = False
    ) -> str:
        names = {name for loop in node.generators for name in assigned_names(loop.target)}
        inner = scope.within(names)
        body = f"yield {self.code(item, inner)};"
        for loop in reversed(node.generators):
            for condition in reversed(loop.ifs):
                body = f"if ({self.test(condition, inner)}) {{ {body} }}"
            source = "first" if loop is node.generators[0] else self.code(loop.iter, inner)
            step = self.assignment(loop.target, "one", inner)
            body = f"for (const one of py.each({source})) {{ {step} {body} }}"
        declared = ", ".join(map(variable, sorted(names)))
        first = self.code(node.generators[0].iter, scope)
        generator = f"(function* (first) {{ let {declared}; {body} }})({first})"
        return f"py.iterator({generator})" if is_lazy else f"[...{generator}]"

    def _attribute(self, node: ast.Attribute, scope: Scope) -> str:
        owner = self.opaque(node.value, scope)
        if owner is UNKNOWN:
            reason = "which is no field of a record or a named tuple"
            self.attributes.setdefault(node.attr, scope.refusal(node, reason))
            return f"py.attribute({self.code(node.value, scope)}, {json.dumps(node.attr)})"
        # Reading it has met a live setting. So it is one, or a property that reads one.
        member = inspect.getattr_static(owner, node.attr, None)
        if isinstance(member, property):
            return self._calls.getter(member.fget, owner)
        if isinstance(member, functools.cached_property):
            return self._calls.getter(member.func, owner)
        try:
            getattr(owner, node.attr)
        except LiveSetting as read:
            if read.game is owner and read.name == node.attr:
                return f"settings[{json.dumps(node.attr)}]"
        raise scope.refusal(node)

    def _can_work_out(self, left: ast.expr, operator: ast.operator, scope: Scope) -> bool:
        """Return False for a product of matrices, and for a text that is formatted with `%`."""
        if isinstance(operator, ast.Mod):
            return not self.code(left, scope).startswith('"')
        return not isinstance(operator, ast.MatMult)


def _is_frozen(value: Any) -> bool:
    """Return whether an object is known to stay as it is."""
    is_frozen_dataclass = getattr(getattr(value, "__dataclass_params__", None), "frozen", False)
    return is_frozen_dataclass or isinstance(value, super)
