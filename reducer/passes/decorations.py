"""The optional words of a line: flags, attributes, linkage and the like."""

import re
from collections.abc import Iterator

from reducer.ir.edit import Edit, rewrite, splice, splice_item
from reducer.ir.function import Function
from reducer.ir.header import Header
from reducer.ir.instruction import ORDERINGS, PADS, Instruction
from reducer.ir.item import Item
from reducer.ir.module import Module
from reducer.ir.reader import Extra, ExtraKind, Reader
from reducer.ir.text import STRING, IRSyntaxError, Line, Splice, spliced
from reducer.passes.registry import Clues, Stage, function_pass, module_pass, within

# Words that the verifier wants for as long as the line has the other.
_NEEDED_WITH = {"noinline": "optnone", "align": " atomic ", "hidden": "dso_local"}
_ALWAYS_NEEDED = ("immarg", "elementtype", "appending", "addrspace", "swifterror", "inalloca", '"funclet"')


def removals(module: Module, kind: ExtraKind) -> Iterator[Edit]:
    """An edit for each extra of this kind that can go, wherever it stands."""
    for item in module.items:
        if isinstance(item, Function):
            lines: tuple[Header | Instruction, ...] = (item.header, *item.instructions)
            for line in lines:
                if kind == "attachment" and "!" not in line.text:  # which spares parsing most lines
                    continue
                extras = line.extras if isinstance(line, Header) else line.shape.extras
                wanted = [extra for extra in extras if extra.kind == kind and _can_go(extra, line, item, module)]
                yield from within(item, (splice(line, extra.removal) for extra in wanted))
        else:
            for extra in _extras_of(item):
                if extra.kind == kind and _can_go(extra, item, item, module):
                    yield splice_item(item, extra.removal)


def _extras_of(item: Item) -> tuple[Extra, ...]:
    if item.kind != "attributes":
        return item.global_shape.extras if item.global_shape else ()
    reader = Reader(item.text)
    reader.position = 4  # past `attributes #0 = {`
    try:
        while reader.peek() != "}":
            reader.extra("attribute")
    except IRSyntaxError:
        return ()
    return tuple(reader.extras)


def _can_go(extra: Extra, line: Line, item: Item, module: Module) -> bool:
    if any(word in line.text[extra.start : extra.end] for word in _ALWAYS_NEEDED):
        return False
    if extra.word in _NEEDED_WITH and _NEEDED_WITH[extra.word] in line.text:
        return False
    if extra.word == "thread_local":
        return not any(name.startswith("@llvm.threadlocal.") for name in module.index)
    if extra.word == "personality" and isinstance(item, Function):
        return not any(other.opcode in PADS or other.opcode == "resume" for other in item.instructions)
    if extra.word == "!dbg" and isinstance(line, Instruction):
        callee = module.function(line.callee)
        return not line.is_debug and not (callee and "!dbg" in callee.header.text)
    if extra.word == "!dbg" and isinstance(item, Function):
        return not any("!dbg" in other.text or other.is_debug for other in item.instructions)
    return True


@module_pass(Stage.POLISH, 3, likely=True, covers="attributes")
def attributes(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove an attribute from a function, a parameter, a call or a group."""
    return removals(module, "attribute")


@module_pass(Stage.POLISH, 3, likely=True, covers="instruction-flags volatile syncscopes")
def flags(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove a flag such as `nsw`, `inbounds`, `fast`, `tail`, `volatile`, an alignment or a sync scope."""
    return removals(module, "flag")


@module_pass(Stage.POLISH, 3, likely=True, covers="function-data global-values global-objects")
def properties(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove a global's linkage, visibility, calling convention, section, comdat, personality or prefix data."""
    return removals(module, "property")


@module_pass(Stage.POLISH, 1, covers="operand-bundles")
def operand_bundles(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove a call's operand bundles, or one of them."""
    return removals(module, "bundle")


@module_pass(Stage.POLISH, 0.5, covers="target-features-attr")
def target_features(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove one feature from a `"target-features"` list."""
    for item in module.items:
        line = item.header if isinstance(item, Function) else item
        for listed in re.finditer(rf'"target-features"=({STRING})', line.text):
            features = list(re.compile(r'[^,"]+,?').finditer(line.text, *listed.span(1)))
            spans = [Splice(*feature.span()) for feature in features]
            if len(spans) > 1:  # the last feature has no comma after it, so it takes the one before it
                spans[-1] = spans[-1]._replace(start=spans[-1].start - 1)
            else:
                spans = []  # the `attributes` pass removes the whole list
            if isinstance(item, Function):
                yield from within(item, (splice(item.header, span) for span in spans))
            else:
                yield from (splice_item(item, span) for span in spans)


@function_pass(Stage.POLISH, 0.5, alone=True, covers="atomic-ordering")
def atomics(function: Function, module: Module) -> Iterator[Edit]:
    """Make a load or a store non-atomic, or an ordering monotonic."""
    ordering = rf" (?:{'|'.join(sorted(ORDERINGS))})\b"
    for line in function.instructions:
        if line.opcode in ("load", "store") and f"{line.opcode} atomic " in line.text:
            plain = spliced(line.text, [extra.removal for extra in line.shape.extras if extra.word == "syncscope"])
            yield rewrite(line, (re.sub(ordering, "", plain).replace(" atomic ", " ", 1),))
        if line.opcode in ("load", "store", "atomicrmw", "cmpxchg") and re.search(ordering, line.text):
            yield rewrite(line, (re.sub(ordering, " monotonic", line.text),))
