"""Random valid IR. With odd types it soon makes some back end fail; with plain ones it is bulk around a known bug."""

import random
from collections.abc import Sequence

PLAIN_TYPES = ("i32", "i64")
_INTEGER_OPERATORS = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "srem")
_FLOAT_OPERATORS = ("fadd", "fsub", "fmul", "fdiv")
_INTEGER_INTRINSICS = (("ctpop", 1), ("bitreverse", 1), ("smax", 2), ("umin", 2), ("sadd.sat", 2), ("fshl", 3))
_FLOAT_INTRINSICS = (("fabs", 1), ("sqrt", 1), ("copysign", 2), ("minnum", 2), ("maximum", 2), ("fma", 3))
_FLOAT_NAMES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "fp128": "f128"}


def _split(of: str) -> tuple[int, str]:
    """The length, 0 for a scalar, and the element."""
    length, _, element = of.strip("<>").rpartition(" x ")
    return int(length or 0), element


def _join(length: int, element: str) -> str:
    return f"<{length} x {element}>" if length else element


class _Builder:
    def __init__(self, seed: int, palette: Sequence[str]) -> None:
        self.random = random.Random(seed)
        self.palette = palette
        self.values: dict[str, list[str]] = {}
        self.lines: list[str] = []
        self.declarations: set[str] = set()

    def emit(self, of: str, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        self.values.setdefault(of, []).append(name)
        return name

    def pick(self, of: str) -> str:
        known = self.values.get(of)
        if not known or self.random.random() < 0.04:
            return self.emit(of, f"load {of}, ptr %in")
        if self.random.random() < 0.1:
            return str(self.random.randrange(4)) if of[0] == "i" and of != "i1" else "zeroinitializer"
        return self.random.choice(known[-5:])

    def step(self) -> None:
        choice, of = self.random.choice, self.random.choice(self.palette)
        length, element = _split(of)
        is_float = element in _FLOAT_NAMES
        kind = choice(
            ["operator"] * 4 + ["intrinsic", "select", "cast", "store", "freeze"] + ["lane"] * 6 * bool(length)
        )
        first = self.pick(of)
        if kind == "operator":
            self.emit(
                of, f"{choice(_FLOAT_OPERATORS if is_float else _INTEGER_OPERATORS)} {of} {first}, {self.pick(of)}"
            )
        elif kind == "intrinsic":
            name, arity = choice(_FLOAT_INTRINSICS if is_float else _INTEGER_INTRINSICS)
            callee = f"@llvm.{name}.{f'v{length}' * bool(length)}{_FLOAT_NAMES.get(element, element)}"
            self.declarations.add(f"declare {of} {callee}({', '.join([of] * arity)})")
            self.emit(of, f"call {of} {callee}({', '.join(f'{of} {self.pick(of)}' for _ in range(arity))})")
        elif kind == "select":
            mask = _join(length, "i1")
            test = f"fcmp {choice(['olt', 'une', 'oeq'])}" if is_float else f"icmp {choice(['slt', 'ugt', 'eq'])}"
            condition = self.emit(mask, f"{test} {of} {first}, {self.pick(of)}")
            self.emit(of, f"select {mask} {condition}, {of} {self.pick(of)}, {of} {self.pick(of)}")
        elif kind == "cast":
            self._cast(of, first, _split(choice(self.palette))[1])
        elif kind == "store":
            self.lines.append(f"  store volatile {of} {first}, ptr %out")
        elif kind == "freeze":
            self.emit(of, f"freeze {of} {first}")
        else:
            self._lanes(of, first)

    def _cast(self, of: str, value: str, wanted: str) -> None:
        length, element = _split(of)
        if element in _FLOAT_NAMES or wanted in _FLOAT_NAMES:
            opcode = (
                "" if {element, wanted} <= _FLOAT_NAMES.keys() else "sitofp" if wanted in _FLOAT_NAMES else "fptoui"
            )
        else:
            opcode = "" if element == wanted else "trunc" if int(wanted[1:]) < int(element[1:]) else "sext"
        if opcode:
            self.emit(_join(length, wanted), f"{opcode} {of} {value} to {_join(length, wanted)}")

    def _lanes(self, of: str, vector: str) -> None:
        length, element = _split(of)
        index = self.pick("i32") if self.random.random() < 0.4 else self.random.randrange(length)
        kind = self.random.randrange(3)
        if kind == 0:
            self.emit(element, f"extractelement {of} {vector}, i32 {index}")
        elif kind == 1:
            self.emit(of, f"insertelement {of} {vector}, {element} {self.pick(element)}, i32 {index}")
        else:
            mask = ", ".join(f"i32 {self.random.choice([*range(2 * length), 'poison'])}" for _ in range(length))
            self.emit(of, f"shufflevector {of} {vector}, {of} {self.pick(of)}, <{length} x i32> <{mask}>")

    def diamond(self) -> None:
        of, number = self.random.choice(self.palette), len(self.lines)
        condition, first, second = self.pick("i1"), self.pick(of), self.pick(of)
        self.lines += [
            f"  br i1 {condition}, label %left{number}, label %right{number}",
            f"left{number}:\n  store volatile i32 0, ptr %out\n  br label %join{number}",
            f"right{number}:\n  br label %join{number}\njoin{number}:",
        ]
        self.emit(of, f"phi {of} [ {first}, %left{number} ], [ {second}, %right{number} ]")


def random_function(
    seed: int, size: int, palette: Sequence[str] = PLAIN_TYPES, name: str = "f", planted: str = ""
) -> tuple[str, set[str]]:
    """A function of about `size` instructions, with `planted` lines in its middle, and the declarations it needs."""
    builder = _Builder(seed, palette)
    for goal, extra in ((size // 2, planted), (size, "")):
        while len(builder.lines) < goal:
            builder.diamond() if builder.random.random() < 0.015 else builder.step()
        builder.lines += filter(None, [extra])
    kept = [f"  store volatile {of} {name}, ptr %out" for of, names in builder.values.items() for name in names[-2:]]
    body = "\n".join([*builder.lines, *kept])
    return f"define void @{name}(ptr %in, ptr %out) {{\nentry:\n{body}\n  ret void\n}}\n", builder.declarations


def random_module(seed: int, size: int, palette: Sequence[str] = PLAIN_TYPES, planted: str = "") -> str:
    text, declarations = random_function(seed, size, palette, planted=planted)
    return "\n".join([text, *sorted(declarations), ""])
