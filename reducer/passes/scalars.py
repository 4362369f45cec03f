"""Narrower integers, plainer floats and shorter vectors, changed in all their uses at once."""

from collections.abc import Iterator

from reducer.ir import types
from reducer.ir.body import Body
from reducer.ir.constants import lanes, vector_constant
from reducer.ir.edit import Edit, function_edit, rewrite
from reducer.ir.function import Function
from reducer.ir.module import Module
from reducer.ir.retype import Change, Slot, Trait, groups, retype
from reducer.passes.registry import Stage, function_pass

_WIDTHS = (8, 16, 32, 64)


@function_edit
def change_type(body: Body, slots: frozenset[Slot], change: Change) -> None:
    retype(body, slots, change)


def _simpler(trait: Trait) -> list[Trait]:
    if isinstance(trait, int):
        # A vector of one element is odder than one of two, but it is what some bugs need.
        return [length for length in dict.fromkeys((0, 2, 1, 3, 4, trait // 2, trait - 1)) if length < trait]
    if trait.kind == "int":
        return [types.integer(bits) for bits in (*_WIDTHS, 128) if bits < trait.size]
    if trait.kind == "float":
        return [types.floating(name) for name in ("float", "double") if trait.text not in (name, "float")]
    return [types.pointer(types.I8, trait.size)] if trait.members and trait.members[0] != types.I8 else []


def type_changes(function: Function, module: Module, lengths: bool) -> Iterator[Edit]:
    """For each trait, all its groups together and then each alone. Groups of constants alone are left as they are."""
    by_trait: dict[Trait, list[frozenset[Slot]]] = {}
    for trait, slots in groups(function, module):
        if isinstance(trait, int) == lengths and any(isinstance(slot, str) for slot in slots):
            by_trait.setdefault(trait, []).append(frozenset(slots))
    for trait, found in by_trait.items():
        for members in [frozenset().union(*found), *found] if len(found) > 1 else found:
            yield from (change_type(members, Change(trait, new)) for new in _simpler(trait))


@function_pass(Stage.POLISH, 1, alone=True)
def vector_lengths(function: Function, module: Module) -> Iterator[Edit]:
    """Shorten vectors, or make them scalars."""
    return type_changes(function, module, lengths=True)


@function_pass(Stage.POLISH, 0.4, alone=True)
def scalar_types(function: Function, module: Module) -> Iterator[Edit]:
    """Narrow integers, use `float` or `double` for other floats, and `i8*` for other typed pointers."""
    return type_changes(function, module, lengths=False)


@function_pass(Stage.POLISH, 0.4, alone=True)
def shuffle_sources(function: Function, module: Module) -> Iterator[Edit]:
    """Make a shuffle read one of its vectors only."""
    for line in function.instructions:
        if line.opcode == "shufflevector" and len(line.operands) == 3 and (mask := lanes(line.operands[2])):
            first, second, selector = line.operands
            folded = [str(int(lane) % first.type.size) if lane.isdecimal() else lane for lane in mask]
            ending = f"{first.type} zeroinitializer, {selector.type} {vector_constant(selector.type, folded)}"
            for source in (first, second):
                yield rewrite(line, (f"{line.result} = shufflevector {source.type} {source.value}, {ending}",))
