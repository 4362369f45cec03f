"""Look inside constants, and carry them over to another type."""

from reducer.ir.reader import Operand, Reader
from reducer.ir.text import IRSyntaxError
from reducer.ir.types import I1, Type, one, zero

UNDEFINED = ("poison", "undef")
_MAX_LANES = 1024


def inner_constants(operand: Operand) -> list[Operand]:
    """The elements of an aggregate, or the operands of a constant expression, placed as in the operand's line."""
    value = operand.value
    if value[-1] not in ")]}>" or value.startswith(("blockaddress", "asm")):
        return []
    opening = (
        value.rfind("(", 0, value.index(" (") + 2) if value[0].isalpha() and " (" in value else value.startswith("<{")
    )
    try:
        reader = Reader(" " * operand.start + value, operand.start + opening + 1)
        reader.rest("flag", ("to",))
    except IRSyntaxError:
        return []
    return reader.operands


def lanes(operand: Operand) -> list[str] | None:
    """The elements of a constant vector of fixed length."""
    of = operand.type
    if of.kind != "vector" or of.scalable or of.size > _MAX_LANES:
        return None
    if operand.value in ("zeroinitializer", *UNDEFINED):
        return [zero(of.scalar) if operand.value == "zeroinitializer" else operand.value] * of.size
    elements = [element.value for element in inner_constants(operand)]
    if operand.value.startswith("splat"):
        return elements * of.size
    return elements if operand.value[0] == "<" else None


def vector_constant(of: Type, elements: list[str]) -> str:
    if set(elements) == {zero(of.scalar)}:
        return "zeroinitializer"
    if len(set(elements)) == 1 and elements[0] in UNDEFINED:
        return elements[0]
    return f"<{', '.join(f'{of.scalar} {element}' for element in elements)}>"


def resized(elements: list[str], length: int) -> list[str]:
    return elements[:length] + ["0"] * (length - len(elements))


def refitted(operand: Operand, new: Type) -> str:
    """The constant of the type `new` that is most like this one."""
    if operand.value in UNDEFINED:
        return operand.value
    if operand.value.startswith("splat") and new.kind == "vector" and (inner := inner_constants(operand)):
        return f"splat ({new.scalar} {_refitted_scalar(inner[0].value, new.scalar)})"
    elements = lanes(operand) or [operand.value]
    if new.kind == "vector" and not new.scalable and new.size <= _MAX_LANES:
        return vector_constant(new, [_refitted_scalar(element, new.scalar) for element in resized(elements, new.size)])
    return _refitted_scalar(elements[0], new)


def _refitted_scalar(value: str, new: Type) -> str:
    if value in UNDEFINED or (new == I1 and value == "true"):
        return value
    if new.kind == "int" and value.lstrip("-").isdecimal() and len(value) < 1000 and new != I1:
        half = 1 << (new.size - 1)
        return str((int(value) + half) % (2 * half) - half)
    if new.kind == "float" and value.strip("0xLKMHR.e+-"):
        return one(new) or value
    return zero(new)
