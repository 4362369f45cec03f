"""Calls: their unwinding, their arguments, and inlining."""

from collections.abc import Iterator

from reducer.ir.body import Body
from reducer.ir.edit import Edit, function_edit, rewrite, splice
from reducer.ir.function import Function
from reducer.ir.instruction import PADS, Instruction
from reducer.ir.module import Module
from reducer.ir.text import Splice, spliced
from reducer.passes.registry import Stage, function_pass


def as_call(invoke: Instruction) -> Instruction:
    labels = [operand for operand in invoke.operands if operand.role == "label"]
    if not labels:
        return invoke
    opcode = Splice(invoke.opcode_start, invoke.opcode_start + len("invoke"), "call")
    targets = Splice(invoke.text.rindex(" to ", 0, labels[0].start), labels[-1].end)
    profile = [extra.removal for extra in invoke.shape.extras if extra.word == "!prof"]
    return Instruction(spliced(invoke.text, [opcode, targets, *profile]))


@function_pass(Stage.STRUCTURE, 6, covers="invokes")
def invokes(function: Function, module: Module) -> Iterator[Edit]:
    """Turn an invoke into a call and a branch."""
    for line in function.instructions:
        if line.opcode == "invoke" and line.labels:
            yield rewrite(line, (as_call(line).text, f"br label {line.labels[0]}"))


@function_pass(Stage.POLISH, 0.3, covers="instructions")
def exception_pads(function: Function, module: Module) -> Iterator[Edit]:
    """Leave a landingpad only `cleanup`, a catchswitch one handler, a pad no arguments, and unwind to the caller."""
    for line in function.instructions:
        text, operands = line.text, line.operands
        if line.opcode == "landingpad" and operands:
            yield rewrite(line, (f"{line.result} = landingpad {line.type} cleanup",))
        elif line.opcode in ("catchpad", "cleanuppad") and len(operands) > 1:
            yield rewrite(line, (f"{text[: operands[0].end]} []",))
        elif line.opcode in ("catchswitch", "cleanupret") and operands:
            yield from _simpler_funclet_exits(line, function)


def _simpler_funclet_exits(line: Instruction, function: Function) -> Iterator[Edit]:
    """For a catchswitch or a cleanupret."""
    text, handlers = line.text, line.labels
    head, unwinds, _ = text.rpartition(" unwind label ")
    if unwinds:
        handlers, destination = line.labels[:-1], line.labels[-1]
        # All ways out of a funclet must unwind to the same place, so this must be the only one.
        exits = [user for user in function.users[destination] if '"funclet"' in user.text or user.opcode != "invoke"]
        if len(exits) == 1:
            yield rewrite(line, (f"{head} unwind to caller",))
    if len(handlers) > 1:
        before, after = text[: line.operands[0].end], text[text.rindex("]") :]
        for handler in handlers:
            yield rewrite(line, (f"{before} [label {handler}{after}",))


@function_pass(Stage.POLISH, 0.5, alone=True, covers="arguments")
def call_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Remove an argument, or an unused result, from a call that no declaration binds: indirect, or to `...`."""
    for line in function.instructions:
        if line.opcode in ("call", "invoke") and line.values and line.values[0].role == "callee":
            written, arguments = line.shape.bare_types[0], line.shape.arguments
            indirect = line.values[0].is_local and module.pointers == "opaque"
            if written.type.kind == "function":
                required = len(written.type.members) - 1  # the first member is the result
            elif indirect:
                required = 0
            else:
                required = len(arguments)
            for dropped in arguments[required:]:
                kept = ", ".join(argument.text for argument in arguments if argument is not dropped)
                yield splice(line, line.shape.argument_list._replace(text=kept))
            if indirect and line.result not in function.users and (line.result or written.type.kind == "function"):
                yield splice(line, Splice(0, written.end, f"{line.opcode} void"))


@function_edit
def _inline(body: Body, call: Instruction) -> None:
    callee = body.module.function(call.callee)
    assert callee
    names = {name: body.fresh_name("inlined") for name in callee.names}
    names |= {p.name: argument.value for p, argument in zip(callee.header.parameters, call.values[1:], strict=True)}
    call_block = next(label for label, lines in body.blocks.items() if call in lines)
    after = body.fresh_name("after")
    copied, returned = {}, []
    for label, originals in callee.blocks:
        copy = [line.renamed(names, callee.type_names) for line in originals]
        copied[names[label]] = copy
        last = copy[-1]
        if last.opcode == "ret":
            copy[-1] = Instruction(f"br label {after}")
            returned += [f"[ {operand.value}, {names[label]} ]" for operand in last.values]
    result = [Instruction(f"{call.result} = phi {call.type} {', '.join(returned)}")] if returned else []
    # Split the call's block in two around the copy. Its successors are now reached from the second half.
    blocks = {}
    for label, lines in body.blocks.items():
        blocks[label] = [line.renamed({call_block: after}, ()) if line.opcode == "phi" else line for line in lines]
        if label == call_block:
            position = lines.index(call)
            before, following = blocks[label][:position], blocks[label][position + 1 :]
            blocks[label] = [*before, Instruction(f"br label {next(iter(copied))}")]
            blocks |= {**copied, after: [*result, *following]}
    body.blocks = blocks
    body.needs_ssa_repair = True
    body.items.make_external(callee)


@function_pass(Stage.STRUCTURE, 0.5, alone=True, covers="inline-call-sites")
def inline_calls(function: Function, module: Module) -> Iterator[Edit]:
    """Move a function's body into a call to it."""
    for line in function.instructions:
        callee = module.function(line.callee) if line.opcode == "call" else None
        if callee and callee.blocks and callee is not function and not callee.header.variadic:
            unwinds = any(other.opcode in PADS for other in callee.instructions)
            if line.called_type == callee.header.type and not unwinds and "!dbg" not in callee.text:
                yield _inline(line)
