"""Delete instructions, or put something that is already there in their place."""

from collections.abc import Iterator

from reducer.ir import types
from reducer.ir.body import Body
from reducer.ir.edit import Edit, delete, function_edit, replace, rewrite, splice
from reducer.ir.function import Function
from reducer.ir.instruction import CALLS, Instruction
from reducer.ir.module import Module
from reducer.ir.reader import CASTS, FLOAT_OPERATORS, INTEGER_OPERATORS
from reducer.ir.types import Type, one, zero
from reducer.passes.registry import Stage, function_pass

_SIMPLER_OPCODES = {
    **dict.fromkeys(INTEGER_OPERATORS[1:], "add"),
    **dict.fromkeys(FLOAT_OPERATORS[1:], "fadd"),
    **{"sext": "zext", "sitofp": "uitofp", "fptosi": "fptoui"},
}
# Each choice costs a test, so only the last few of each kind are tried.
_MAX_NEARBY_VALUES = 3
_MAX_BRANCHES = 2
_MAX_CONSUMERS = 4
FEW_INSTRUCTIONS = 30  # up to this size, the passes that try one edit at a time are quick enough
_SIMPLEST_PREDICATES = {"icmp": "eq", "fcmp": "oeq"}


def removable(function: Function) -> Iterator[Instruction]:
    """From the last to the first, so that users go before what they use."""
    return (line for line in reversed(function.instructions) if line.is_removable)


def used_results(function: Function) -> Iterator[tuple[Instruction, Type]]:
    """The removable instructions whose result is used, with its type."""
    for line in removable(function):
        if line.result in function.users and (of := function.type_of(line.result)) and of.can_be_argument:
            yield line, of


def return_text(function: Function) -> str:
    returns = function.header.returns.type
    return "ret void" if returns == types.VOID else f"ret {returns} {zero(returns)}"


@function_pass(Stage.STRUCTURE, 100, never_all=True, covers="instructions dbg-records operands-to-args")
def cut_instructions(function: Function, module: Module) -> Iterator[Edit]:
    """Delete an instruction. Its users get a new argument, and its operands are stored, so that nothing folds."""
    return (delete(line, "keep-alive") for line in removable(function))


@function_pass(Stage.STRUCTURE, 4, never_all=True, covers="instructions")
def prune_instructions(function: Function, module: Module) -> Iterator[Edit]:
    """Delete an instruction, and all that only it used."""
    return (delete(line, "prune") for line in removable(function))


@function_pass(Stage.STRUCTURE, 30, walks=False, covers="instructions")
def prune_roots(function: Function, module: Module) -> Iterator[Edit]:
    """Delete a store or another instruction that nothing uses, and all that only it used.

    Unlike a cut it adds no argument and no store, on whose odd types a back end may fail first.
    """
    if len(function.instructions) > FEW_INSTRUCTIONS:
        yield from (delete(line, "prune") for line in removable(function) if line.result not in function.users)


@function_pass(Stage.POLISH, 0.3, alone=True, covers="instructions")
def delete_instructions(function: Function, module: Module) -> Iterator[Edit]:
    """Delete an instruction and leave its operands dead, for bugs that dead code triggers."""
    return (delete(line, "leave") for line in removable(function))


@function_pass(Stage.STRUCTURE, 2, alone=True, covers="operands-skip simplify-instructions ir-passes")
def forward_operands(function: Function, module: Module) -> Iterator[Edit]:
    """Use an operand in place of the result: `%b = add i32 %a, 1` becomes `%a`."""
    for line, of in used_results(function):
        operands = [operand.value for operand in line.values if operand.type == of and operand.role != "callee"]
        locals_first = sorted(dict.fromkeys(operands), key=lambda value: value[0] != "%")
        for value in locals_first:
            if value != line.result:
                yield replace(line, value)


@function_pass(Stage.STRUCTURE, 1, alone=True, covers="simplify-instructions ir-passes")
def fold_values(function: Function, module: Module) -> Iterator[Edit]:
    """Use zero or one in place of a result."""
    for line, of in used_results(function):
        yield replace(line, zero(of))
        if (unit := one(of)) and function.users[line.result][0].opcode != "ret":
            yield replace(line, unit)


@function_pass(Stage.STRUCTURE, 1, covers="ir-passes")
def forward_stores(function: Function, module: Module) -> Iterator[Edit]:
    """Use the value last stored to an address in place of a load from it."""
    stored: dict[str, tuple[Type, str]] = {}
    for line in function.instructions:
        if line.opcode == "store" and len(line.operands) == 2:
            value, address = line.operands
            stored[address.value] = value.type, value.value
        elif line.opcode == "load" and line.operands and line.operands[0].value in stored:
            of, known = stored[line.operands[0].value]
            if of == line.type:
                yield _replace_and_check_dominance(line, known)


@function_edit
def _replace_and_check_dominance(body: Body, line: Instruction, value: str) -> None:
    body.replace(line.result, value)
    body.needs_ssa_repair = True  # the value may not dominate the uses
    body.dead_values = "prune"


@function_pass(Stage.POLISH, 0.2, alone=True, covers="ir-passes")
def reuse_values(function: Function, module: Module) -> Iterator[Edit]:
    """Use an argument, or a nearby value of the same type, in place of a result."""
    earlier: dict[Type, list[str]] = {}
    for parameter in function.header.parameters:
        earlier.setdefault(parameter.type, []).append(parameter.name)
    for line, of in reversed(list(used_results(function))):
        nearby = list(reversed(earlier.setdefault(of, [])[-_MAX_NEARBY_VALUES:]))
        yield from (_replace_and_check_dominance(line, value) for value in nearby)
        nearby_lines = (function.definitions[value] for value in nearby if value in function.definitions)
        if line.opcode != "phi":
            yield from (_hoist_in_place_of(other, line) for other in nearby_lines if other.opcode == line.opcode)
        earlier[of].append(line.result)


@function_edit
def _hoist_in_place_of(body: Body, earlier: Instruction, later: Instruction) -> None:
    body.rewrite(earlier, earlier.result + later.text[len(later.result) :])
    body.replace(later.result, earlier.result)
    body.needs_ssa_repair = True
    body.dead_values = "prune"


def change_return(body: Body, returned: Instruction, of: Type, value: str) -> None:
    body.returns = of
    # Where the value is returned from a block of its own, the other returns can share it.
    shared = next((label for label, lines in body.function.blocks[1:] if lines == (returned,) and value), "")
    for line in body.function.instructions:
        if shared and line.opcode == "ret" and line is not returned:
            body.rewrite(line, f"br label {shared}")
        elif line.opcode == "ret" or line is returned:
            if of == types.VOID:
                body.rewrite(line, "ret void")
            else:
                body.rewrite(line, f"ret {of} {value if line is returned else zero(of)}")


@function_edit
def _return_instead(body: Body, returned: Instruction, of: Type, value: str, replaced: Instruction | None) -> None:
    change_return(body, returned, of, value)
    if replaced:
        body.rewrite(replaced)
    body.dead_values = "prune"


@function_edit
def _return_nothing(body: Body, returned: Instruction) -> None:
    """And leave the value dead."""
    change_return(body, returned, types.VOID, "")


@function_pass(Stage.STRUCTURE, 1.5, alone=True, covers="instructions-to-return arguments-to-return")
def return_values(function: Function, module: Module) -> Iterator[Edit]:
    """Return a value instead of storing, passing or branching on it, return an earlier value, or return nothing."""
    # A GPU kernel, and a function that returns through `sret`, must return void.
    if "_kernel " in function.header.text or " sret" in function.header.text:
        return
    backwards = function.instructions[::-1]
    branches = [line for line in backwards if line.opcode in ("br", "switch") and line.values]
    for branch in branches[:_MAX_BRANCHES]:
        if branch.values[0].value in function.definitions:
            yield _return_instead(branch, branch.values[0].type, branch.values[0].value, None)
    # A `ret` in a block of its own comes first, as the other returns can branch to it.
    alone = [lines[0] for _, lines in function.blocks[::-1] if len(lines) == 1]
    returned = next((line for line in (*alone, *backwards) if line.opcode == "ret"), None)
    if not returned:
        return
    consumers = [
        line for line in removable(function) if line.opcode in ("store", "call") and line.result not in function.users
    ]
    feeding = [function.definitions[name] for name in returned.uses if name in function.definitions]
    # A value need not reach any return but the one that ends the block where it is used.
    own_returns = {line: lines[-1] for _, lines in function.blocks if lines[-1].opcode == "ret" for line in lines}
    for line in [*consumers[:_MAX_CONSUMERS], *feeding]:
        for operand in line.values:
            wanted = operand.role in ("value", "argument") or operand.value in function.definitions
            if wanted and line.is_removable and operand.type.can_be_argument and operand.role != "callee":
                yield _return_instead(own_returns.get(line, returned), operand.type, operand.value, line)
    if returned.values:
        yield from (_return_instead(returned, types.VOID, "", None), _return_nothing(returned))


@function_pass(Stage.POLISH, 0.3, alone=True, covers="opcodes")
def opcodes(function: Function, module: Module) -> Iterator[Edit]:
    """Use a simpler operation: `add` for `sdiv`, `eq` for `slt`, `zext` for `sext`, a load or a store for a call."""
    for line in removable(function):
        if simpler := _SIMPLER_OPCODES.get(line.opcode):
            operands = ", ".join(operand.value for operand in line.operands)
            target = f" to {line.type}" if line.opcode in CASTS else ""
            if line.operands:
                yield rewrite(line, (f"{line.result} = {simpler} {line.operands[0].type} {operands}{target}",))
        elif line.opcode in _SIMPLEST_PREDICATES and line.operands:
            yield splice(line, line.shape.operation._replace(text=_SIMPLEST_PREDICATES[line.opcode]))
        elif line.opcode == "atomicrmw" and line.operands and line.operands[-1].type.kind == "int":
            yield splice(line, line.shape.operation._replace(text="xchg"))
        if (line.opcode in CALLS or line.opcode in ("atomicrmw", "cmpxchg")) and not line.is_annotation:
            yield from (rewrite(line, (text,)) for text in _plainer_forms(line, module))


def _plainer_forms(line: Instruction, module: Module) -> Iterator[str]:
    arguments = [operand for operand in line.values if operand.role != "callee"]
    of = line.type
    alike = [operand.value for operand in arguments if operand.type == of]
    if of and len(alike) > 1 and of.scalar.kind in ("int", "float"):
        yield f"{line.result} = {'add' if of.scalar.kind == 'int' else 'fadd'} {of} {alike[0]}, {alike[1]}"
    address = next((o for o in arguments if o.type.kind == "pointer" and not o.type.members), None)
    if address and line.result and of and of.can_be_stored:
        yield f"{line.result} = load {of}, {address.type} {address.value}"
    elif address and not line.result:
        value = next((f"{o.type} {o.value}" for o in arguments if o is not address and o.type.can_be_stored), "i8 0")
        yield f"store {value}, {address.type} {address.value}"
