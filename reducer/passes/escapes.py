"""Steps sideways from a local minimum. They make nothing simpler, but may let another pass do so."""

from collections.abc import Iterator
from itertools import combinations

from reducer.ir.body import Body
from reducer.ir.edit import Edit, function_edit, splice
from reducer.ir.function import Function
from reducer.ir.instruction import PADS, Instruction
from reducer.ir.module import Module
from reducer.passes.instructions import forward_operands, prune_instructions, removable
from reducer.passes.operands import free_operands, to_argument
from reducer.passes.registry import Stage, function_pass


@function_pass(Stage.ESCAPE, 3, alone=True, covers="operands-to-args")
def unfold_constants(function: Function, module: Module) -> Iterator[Edit]:
    """Use a new argument for a constant, or for one use of a value that has several."""
    for line, operand in free_operands(function, module):
        shared = len(function.users.get(operand.value, ())) > 1
        if (shared or not operand.is_local) and operand.role not in ("address", "callee"):
            yield to_argument(line, operand)


@function_pass(Stage.ESCAPE, 2, alone=True)
def rewire_operands(function: Function, module: Module) -> Iterator[Edit]:
    """Use another value of the same block for an operand."""
    blocks = {line: lines for _, lines in function.blocks for line in lines}
    for line, operand in free_operands(function, module):
        if line.opcode != "phi" and operand.role != "callee":
            for other in blocks[line][: blocks[line].index(line)][::-1]:
                if other.result not in ("", operand.value) and other.type == operand.type:
                    yield splice(line, operand.becomes(other.result))


@function_edit
def _both(body: Body, first: Edit, second: Edit) -> None:
    first.action(body, *first.arguments)
    second.action(body, *second.arguments)


@function_pass(Stage.ESCAPE, 1, alone=True)
def pairs(function: Function, module: Module) -> Iterator[Edit]:
    """Remove two instructions at once, one of which uses the other, where neither can go alone."""
    singles = [*forward_operands(function, module), *prune_instructions(function, module)][:100]
    for first, second in combinations(singles, 2):
        one, other = first.arguments[0], second.arguments[0]
        assert isinstance(one, Instruction) and isinstance(other, Instruction)
        if one.result in other.uses or other.result in one.uses:
            yield _both(first, second)


@function_edit
def _sink(body: Body, line: Instruction, user: Instruction) -> None:
    for lines in body.blocks.values():
        if line in lines:
            lines.remove(line)
        if user in lines:
            lines.insert(lines.index(user), line)
    body.reshaped = True


@function_pass(Stage.ESCAPE, 4, alone=True, covers="sink-defs-to-uses")
def sink_instructions(function: Function, module: Module) -> Iterator[Edit]:
    """Move an instruction into the block of its users."""
    homes = {line: label for label, lines in function.blocks for line in lines}
    for line in removable(function):
        users = function.users.get(line.result, [])
        movable = line.opcode != "phi" and all(user.opcode not in ("phi", *PADS) for user in users)
        if movable and len({homes[user] for user in users}) == 1 and homes[users[0]] != homes[line]:
            yield _sink(line, users[0])
