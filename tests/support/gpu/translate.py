"""Translate a module of PTX, as LLVM writes it, to C that uses `kernel.h`.

A function's registers are one array, which even an unoptimised compilation handles quickly.
"""

import math
import re
import struct

from tests.support.gpu import instructions
from tests.support.gpu.instructions import PtxError, width

_IGNORED = re.compile(r"//.*|^[ \t]*\.(?:version|target|address_size)\b.*", re.M)
_LINKAGE = r"(?:\.(?:visible|weak|extern|common)\s+)*"
_STATEMENT = re.compile(
    rf"\s*(?P<text>[{{}}]|[\w$]+\s*:|{_LINKAGE}\.(?:func|entry)\b[^{{;]*[{{;]|[^;]+;|\S.*)"
)
_HEADER = re.compile(
    rf"{_LINKAGE}\.(func|entry)\s*(?:\(([^)]*)\))?\s*([\w$]+)\s*(?:\(([^)]*)\))?[^{{;]*([{{;])"
)
_VARIABLE = re.compile(
    rf"{_LINKAGE}\.(?P<space>global|const|shared|local|param)\s+(?:\.align\s+(?P<align>\d+)\s+)?"
    r"\.(?P<kind>\w+)\s+(?:\.ptr\s+(?:\.\w+\s+)*?\.align\s+\d+\s+)?(?P<name>[\w$]+)"
    r"(?:\[(?P<count>\d*)\])?\s*(?:=\s*\{?(?P<values>[^}]*)\}?)?"
)
_INSTRUCTION = re.compile(r"(?:@(\S+)\s+)?([a-z][\w.:]*)\s*(.*)", re.S)
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")
_NUMBER = re.compile(r"(-?(?:0[xX][0-9a-fA-F]+|\d+))U?|0[fFdD]([0-9a-fA-F]{8}|[0-9a-fA-F]{16})")
_ADDRESS_IN_DATA = re.compile(r"(?:(0xFF0*)\()?(generic\()?([\w$]+)\)?([+-]\d+)?\)?")
_SPACES = {"global", "shared", "local", "const", "param"}
_ORDERINGS = {"volatile", "nc", "weak", "relaxed", "acquire", "release", "acq_rel"}
_ORDERINGS |= {"cta", "gpu", "sys"}  # Threads run one at a time, so these change nothing.
_RESERVED_SHARED_BYTES = 1024
_FROM_DRIVER = {"malloc": "heap_malloc", "free": "heap_free"}


def translate(ptx):
    """Return the C. Raise PtxError, with the statement's text, for one that is not allowed."""
    module, function, line, position = _Module(), None, 1, 0
    ptx = _IGNORED.sub("", ptx)
    for found in _STATEMENT.finditer(ptx):
        line += ptx.count("\n", position, found.start("text"))
        text, position = found["text"], found.start("text")
        try:
            if function is None:
                function = module.add(text, line)
            elif function.add(text, line) == "ended":
                function = None
        except (PtxError, ValueError, LookupError) as error:
            reason = error if isinstance(error, PtxError) else "cannot read it"
            raise PtxError(f"{reason}, at line {line}: {' '.join(text.split())[:200]}") from None
    if function is not None:
        raise PtxError("the last function does not end")
    return module.code()


def _variable(text):
    """Return the parts of a declaration, its alignment and its size."""
    found = _VARIABLE.fullmatch(text.strip().removesuffix(";"))
    if not found:
        raise PtxError("unknown declaration")
    item = width(found["kind"]) // 8
    return found, int(found["align"] or item), item * int(found["count"] or 1)


def _number(text):
    """Return the 64 bits of a constant, or None for anything else."""
    found = _NUMBER.fullmatch(text)
    return found and (int(found[1], 0) if found[1] else int(found[2], 16)) % 2**64


def _items(text):
    return [item.strip() for item in text.strip("{()}").split(",") if item.strip()]


def _c_type(kind):
    return kind.replace("b", "u")


class _Module:
    def __init__(self):
        self.addresses = {}  # The C for each symbol's address within its state space.
        self.windows = {}
        self.functions = {}  # Their names in C.
        self.bodies = {}
        self.entries = {}  # How many parameters each has.
        self.definitions, self.initialisers = [], []
        self.shared_alignment = 1

    def add(self, text, line):
        """Take a statement outside functions. Return the function, if it begins one."""
        if header := _HEADER.fullmatch(text):
            return self._add_function(*header.groups(), line)
        found, alignment, size = _variable(text)
        name, space = found["name"], found["space"].upper()
        self.windows[name] = f"{space}_WINDOW"
        if space == "SHARED" and ".extern" in text:
            self.addresses[name] = "shared_start"
            self.shared_alignment = max(alignment, self.shared_alignment)
        elif space in ("GLOBAL", "CONST") and ".extern" not in text:
            symbol = f"symbols[{len(self.definitions)}]"
            self.addresses[name] = f"({symbol} - {space}_WINDOW)"
            self.definitions.append(f"{symbol} = define_variable({space}, {alignment}, {size});")
            if found["values"]:
                self._initialise(symbol, width(found["kind"]) // 8, size, _items(found["values"]))
        else:
            raise PtxError("unresolved or unsupported variable")
        return None

    def _add_function(self, kind, result, name, parameters, end, line):
        self.functions.setdefault(name, _FROM_DRIVER.get(name, f"function{len(self.functions)}"))
        self.addresses[name] = f"(u64){self.functions[name]}"
        if end == ";":
            return None
        parameters = _items(parameters or "")
        if kind == "entry":
            if any(_variable(parameter)[2] != 8 for parameter in parameters):
                raise PtxError("a kernel's parameters must have 64 bits")
            self.entries[name] = len(parameters)
        self.bodies[name] = _Function(self, result, parameters, line)
        return self.bodies[name]

    def _initialise(self, symbol, item, size, values):
        if item * len(values) > size:
            raise PtxError("too many values")
        numbers = [int(value) if value.isdigit() else _number(value) for value in values]
        data = b"".join((number or 0).to_bytes(8, "little")[:item] for number in numbers)
        escaped = "\\x" + data.hex(" ").replace(" ", "\\x")
        self.initialisers.append(f'initialise({symbol}, "{escaped}", {len(data)});')
        for index in (index for index, number in enumerate(numbers) if number is None):
            if not (found := _ADDRESS_IN_DATA.fullmatch(values[index])):
                raise PtxError("unknown value")
            mask, is_generic, name, offset = found.groups()
            window = self.windows.get(name, 0) if is_generic else 0
            shift = 4 * (len(mask) - len("0xFF")) if mask else 0
            value = f"({self.addresses[name]} + {window} {offset or ''}) >> {shift}"
            place = f"{symbol} + {index * item}"
            self.initialisers.append(f"initialise({place}, &(u64){{{value}}}, {item});")

    def code(self):
        if missing := self.functions.keys() - self.bodies.keys() - _FROM_DRIVER.keys():
            raise PtxError(f"unresolved functions: {', '.join(sorted(missing))}")
        uses_heap = int("malloc" in self.functions or "free" in self.functions)
        is_function = "".join(f"address == (u64){name} || " for name in self.functions.values())
        return "\n".join(
            [
                '#include "kernel.h"',
                f"const int shared_start = {_RESERVED_SHARED_BYTES + self.shared_alignment};",
                *(f"static Function {self.functions[name]};" for name in self.bodies),
                "static Function *function_at(u64 address, int line) {",
                f'if (!({is_function}0)) trap("a call of no function", line);',
                "return (Function *)address; }",
                *(body.code(self.functions[name]) for name, body in self.bodies.items()),
                f"int symbol_count = {len(self.definitions)};",
                "void define_symbols(u64 *symbols) {",
                *self.definitions,
                *self.initialisers,
                "}\nconst Entry entries[] = {",
                *(
                    f'{{"{name}", {self.functions[name]}, {count}, {uses_heap}}},'
                    for name, count in self.entries.items()
                ),
                "{0}};\n",
            ]
        )


class _Function:
    def __init__(self, module, result, parameters, line):
        self.module, self.first_line, self.line = module, line, line
        self.lines, self.depth, self.uncounted = [], 1, 0
        self.registers, self.declared = {}, {}
        self.depots, self.targets, self.label = {}, {}, None
        self.arguments = {}  # The largest size of each `.param` that it passes in calls.
        self.parameters = {}  # The C for the address of each `.param`, and its size.
        places = [f"parameters[{index}]" for index in range(len(parameters))]
        for text, place in [*zip(parameters, places, strict=True), (result, "result")]:
            if text:
                found, _, size = _variable(text)
                self.parameters[found["name"]] = place, size

    def code(self, name):
        return "\n".join(
            [
                f"static void {name}(void *result, void **parameters) {{",
                f"Register R[{len(self.registers) + 1}], old;",
                "u128 wide; u8 carry; void *at; u64 callers_bytes = *local_bytes;",
                *(f"u64 {one}[{size // 8 + 1}];" for one, size in self.arguments.items()),
                f'if ((char *)R < stack_limit) trap("the stack is full", {self.first_line});',
                *self.lines,
                "end: *local_bytes = callers_bytes; }",
            ]
        )

    def add(self, text, line):
        self.line = line
        if text in "{}":
            self.depth += 1 if text == "{" else -1
            return None if self.depth else "ended"
        if text.endswith(":"):
            self.label = text[:-1].strip()
            self.lines.append(f"{self._count_cycles()} L{self.label}:;")
        elif text.startswith("."):
            self._directive(text[:-1])
        elif text.endswith(";") and (found := _INSTRUCTION.fullmatch(text[:-1])):
            guard, opcode, operands = found.groups()
            self.uncounted += 1
            code = self._instruction(opcode, [one.strip() for one in _OPERAND.findall(operands)])
            if guard:
                code = f"if ({self._value(guard, 'pred')}) {{ {code} }}"
            if opcode.startswith(("br", "ret", "call", "vote", "shfl", "bar")) or "%clock" in text:
                code = self._count_cycles() + code
            self.lines.append(code)
        else:
            raise PtxError("unknown statement")
        return None

    def _count_cycles(self):
        count, self.uncounted = self.uncounted, 0
        return f"cycles += {count}; " if count else ""

    def _directive(self, text):
        match text.split(None, 1):
            case ".reg", rest:
                kind, names = rest.split(None, 1)
                self.declared |= {name.split("<")[0]: kind[1:] for name in _items(names)}
            case ".param", _:
                found, _, size = _variable(text)
                name = f"P{found['name']}"
                self.arguments[name] = max(size, self.arguments.get(name, 0))
                self.parameters[found["name"]] = name, size
            case ".local", _:
                found, alignment, size = _variable(text)
                name = self.depots[found["name"]] = f"depot{len(self.depots)}"
                self.lines.append(f"u64 {name} = push_frame({alignment}, {size}, {self.line});")
            case ".branchtargets", labels:
                self.targets[self.label] = _items(labels)
            case ".pragma" | ".callprototype", _:
                pass
            case _:
                raise PtxError("unknown directive")

    # Operands

    def _is_register(self, name):
        return name in self.declared or name.rstrip("0123456789") in self.declared

    def _register(self, name, kind):
        if name not in self.registers:
            if name != "_" and not self._is_register(name):
                raise PtxError(f"unknown register {name}")
            self.registers[name] = len(self.registers)
        return f"R[{self.registers[name]}].{_c_type(kind)}"

    def _value(self, text, kind):
        if text in self.registers or self._is_register(text):
            return self._register(text, kind)
        if text.startswith("!"):
            return f"!{self._value(text[1:], kind)}"
        if (number := _number(text)) is None:
            return f"({_c_type(kind)})({self._address(text)})"
        if kind == "pred":
            return str(int(number != 0))
        if kind[0] != "f":
            return f"({_c_type(kind)}){number}ul"
        if text[:2].lower() != {"f32": "0f", "f64": "0d"}[kind]:
            raise PtxError("a constant of another type")
        (value,) = struct.unpack(f">{text[1].lower()}", bytes.fromhex(text[2:]))
        if math.isfinite(value):
            return f"({kind}){value.hex()}"
        return f"(Register){{{number}ul}}.{kind}"

    def _address(self, text):
        """Return the C for a register, a symbol or a number, with any offset."""
        name, plus, offset = text.strip("[]").replace(" ", "").partition("+")
        if self._is_register(name):
            kind = self.declared.get(name) or self.declared[name.rstrip("0123456789")]
            base = self._register(name, f"u{width(kind)}")
        elif (number := _number(name)) is not None:
            base = f"{number}ul"
        else:
            known = self.depots, self.module.addresses, instructions.SPECIAL_REGISTERS
            if not (base := next((names[name] for names in known if name in names), None)):
                raise PtxError(f"unknown operand {name}")
        return f"{base} + {int(offset, 0)}l" if plus else base

    def _set_whole(self, name, kind, value):
        """`ld` and `cvt` may fill a register that is wider than their type."""
        if kind[0] == "f":
            return f"{self._register(name, kind)} = {value};"
        return f"{self._register(name, 'u64')} = ({_c_type(kind)})({value});"

    # Instructions

    def _instruction(self, opcode, operands):
        if opcode.startswith("mov.b") and "{" in operands[0] + operands[1]:
            return self._pack_or_unpack(opcode[4:], *operands)
        if opcode in instructions.FORMULAS:
            return self._formula(*instructions.FORMULAS[opcode], operands)
        match opcode.split("."), operands:
            case ["ld" | "ldu", *modifiers, kind], [targets, address]:
                return self._load_or_store("LOAD", modifiers, kind, address, _items(targets))
            case ["st", *modifiers, kind], [address, values]:
                return self._load_or_store("STORE", modifiers, kind, address, _items(values))
            case ["atom", *modifiers, kind], [target, address, *values]:
                return self._atomic(modifiers, kind, target, address, values)
            case ["red", *modifiers, kind], [address, *values]:
                return self._atomic(modifiers, kind, "_", address, values)
            case ["setp", comparison, *joining, kind], [targets, *values]:
                return self._compare(comparison, joining, kind, targets, values)
            case ["cvt", *modifiers, to, source], [target, value]:
                value = self._value(value, source)
                return self._set_whole(
                    target, to, instructions.conversion(modifiers, to, source, value)
                )
            case ["bra"] | ["bra", "uni"], [label]:
                return f"goto L{label};"
            case ["brx", "idx"] | ["brx", "idx", "uni"], [index, table]:
                cases = (f"case {n}: goto L{one};" for n, one in enumerate(self.targets[table]))
                otherwise = f'default: trap("no such target", {self.line});'
                return f"switch ({self._value(index, 'u32')}) {{ {' '.join(cases)} {otherwise} }}"
            case ["call"] | ["call", "uni"], _:
                return self._call(operands)
            case ["ret"] | ["ret", "uni"], []:
                return "goto end;"
            case ["exit"], []:
                return "exit_thread();"
            case ["trap"], []:
                return f'trap("a trap", {self.line});'
            case ["bar", "warp", "sync"], [mask]:
                return f"meet(WARP_BARRIER, {self._value(mask, 'u32')}, 0, 0, {self.line});"
            case ["bar" | "barrier", "sync"], ["0"]:
                return f"meet(BLOCK_BARRIER, -1, 0, 0, {self.line});"
            case ["fence" | "membar", *_], []:
                return ";"
        raise PtxError("unknown or inexact instruction")

    def _formula(self, kind, letters, code, operands):
        bits = 1 if kind == "pred" else width(kind)
        kinds = {"t": kind, "w": f"{kind[0]}{2 * bits}", "n": f"u{bits}", "u": "u32", "p": "pred"}
        pairs = zip(operands[1:], letters[1:], strict=True)
        values = [self._value(operand, kinds[letter]) for operand, letter in pairs]
        code = code.format(None, *values, bits=bits, line=self.line, **kinds)
        return f"{self._register(operands[0], kinds[letters[0]])} = {code};"

    def _pack_or_unpack(self, kind, target, source):
        parts = _items(target if "{" in target else source)
        bits = width(kind) // len(parts)
        if "{" in source:
            values = (self._value(part, f"u{bits}") for part in parts)
            whole = " | ".join(f"(u64){value} << {n * bits}" for n, value in enumerate(values))
            return f"{self._register(target, kind)} = {whole};"
        return f"old.u64 = {self._value(source, kind)};" + "".join(
            self._set_whole(part, f"u{bits}", f"old.u64 >> {n * bits}")
            for n, part in enumerate(parts)
        )

    def _locate(self, access, modifiers, address, size):
        """Return the C for the place in the host's memory."""
        spaces = [one for one in modifiers if one not in _ORDERINGS] or ["generic"]
        if len(spaces) > 1 or spaces[0] not in (*_SPACES, "generic"):
            raise PtxError("unknown modifier")
        if spaces != ["param"]:
            how = f"{spaces[0].upper()} | {access}"
            return f"locate({self._address(address)}, {size}, {how}, {self.line})"
        name, _, offset = address.strip("[]").partition("+")
        place, limit = self.parameters[name]
        if int(offset or 0) % size or int(offset or 0) + size > limit:
            raise PtxError("outside the parameter, or misaligned")
        return f"((u8 *){place} + {offset or 0})"

    def _load_or_store(self, access, modifiers, kind, address, items):
        size = width(kind) // 8 * len(items)
        if size > 16 or (len(items) > 1 and f"v{len(items)}" not in modifiers):
            raise PtxError("a wrong vector")
        modifiers = [one for one in modifiers if one != f"v{len(items)}"]
        kind = f"{'s' if kind[0] == 's' else 'u'}{width(kind)}"
        place, code = self._locate(access, modifiers, address, size), ""
        if len(items) > 1:
            place, code = "at", f"at = {place};"
        for index, item in enumerate(items):
            memory = f"(({kind} *){place})[{index}]"
            if access == "LOAD":
                code += self._set_whole(item, kind, memory)
            else:
                code += f"{memory} = {self._value(item, kind)};"
        return code

    def _atomic(self, modifiers, kind, target, address, values):
        (operation,) = instructions.ATOMICS.keys() & modifiers
        modifiers.remove(operation)
        if kind[0] == "f":
            raise PtxError("the result depends on the order of the threads")
        old, memory = f"old.{_c_type(kind)}", f"*({_c_type(kind)} *)at"
        values = [self._value(value, kind) for value in values]
        new = instructions.ATOMICS[operation].format(*values, old=old)
        return (
            f"at = {self._locate('ATOMIC', modifiers, address, width(kind) // 8)};"
            f"{old} = {memory}; {memory} = {new}; {self._register(target, kind)} = {old};"
        )

    def _compare(self, comparison, joining, kind, targets, values):
        table = instructions.FLOAT_COMPARISONS if kind[0] == "f" else instructions.WHOLE_COMPARISONS
        width(kind)
        test = table[comparison].format(*(self._value(value, kind) for value in values[:2]))
        targets = [self._register(name.strip(), "pred") for name in targets.split("|")]
        if not joining and len(targets) == 1:
            return f"{targets[0]} = {test};"
        sign = {"": "|", "or": "|", "and": "&", "xor": "^"}[".".join(joining)]
        other = self._value(values[2], "pred") if joining else 0
        return f"old.u8 = !!({test}) | {other} << 1;" + "".join(
            f"{target} = (old.u8 & 1 ^ {negated}) {sign} old.u8 >> 1;"
            for negated, target in enumerate(targets)
        )

    def _call(self, operands):
        results = _items(operands.pop(0)) if operands[0].startswith("(") else []
        name, arguments = operands[0], _items(operands[1]) if operands[1:] else []
        function = self.module.functions.get(name)
        function = function or f"function_at({self._register(name, 'u64')}, {self.line})"
        result = self.parameters[results[0]][0] if results else "0"
        places = "".join(f"{self.parameters[argument][0]}, " for argument in arguments)
        return f"{function}({result}, (void *[]){{{places}0}});"
