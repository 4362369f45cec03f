"""Where the indices of getelementptr, extractvalue and insertvalue lead."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reducer.ir.instruction import Instruction
from reducer.ir.module import Module
from reducer.ir.types import Type


class Step(NamedTuple):
    into: Type
    member: int | None
    """None where it is not a literal."""
    start: int
    end: int
    bounded: bool
    """Whether the index must be in range."""


def steps(line: Instruction, module: Module) -> Iterator[Step]:
    if line.opcode == "getelementptr" and line.shape.bare_types:
        of = line.shape.bare_types[0].type
        indices = [(operand.value, operand.start, operand.end) for operand in line.operands[2:]]
    elif line.opcode in ("extractvalue", "insertvalue") and line.operands:
        of = line.operands[0].type
        numbers = re.compile(r", (\d+)").finditer(line.text, line.operands[-1].end)
        indices = [(number[1], *number.span(1)) for number in numbers]
    else:
        return
    for text, start, end in indices:
        index = int(text) if text.isdecimal() else None
        yield Step(of, index, start, end, line.opcode != "getelementptr")
        body = module.resolved(of)
        position = (index or 0) if body.kind == "struct" else 0
        if position >= len(body.members):
            return
        of = body.members[position]


def byte_offset(line: Instruction, module: Module) -> int:
    """What a getelementptr adds, in a usual 64-bit layout and with 0 for what is not a literal. Only a guess."""
    first = line.operands[1].value
    offset = int(first) * _size(line.shape.bare_types[0].type, module)[0] if first.isdecimal() else 0
    for step in steps(line, module):
        body = module.resolved(step.into)
        if body.kind == "struct":
            offset += _field_offsets(body, module, 0)[0][min(step.member or 0, len(body.members))]
        elif body.members:
            offset += (step.member or 0) * _size(body.members[0], module)[0]
    return offset


def _size(of: Type, module: Module, depth: int = 0) -> tuple[int, int]:
    """The size and the alignment, in bytes."""
    body = module.resolved(of)
    if body.kind == "array" and depth < 8:
        size, alignment = _size(body.members[0], module, depth + 1)
        return size * body.size, alignment
    if body.kind == "struct" and depth < 8:
        offsets, alignment = _field_offsets(body, module, depth + 1)
        return offsets[-1], alignment
    size = 1 << max((body.bits or 64) - 1, 7).bit_length() - 3
    return size, size


def _field_offsets(struct: Type, module: Module, depth: int) -> tuple[list[int], int]:
    """Where each field starts and where the struct ends, and its alignment."""
    offsets, end, widest = [], 0, 1
    for member in struct.members:
        size, alignment = _size(member, module, depth)
        alignment = 1 if struct.text[0] == "<" else alignment
        offsets.append(end + -end % alignment)
        end, widest = offsets[-1] + size, max(widest, alignment)
    return [*offsets, end + -end % widest], widest
