"""Large edits that are tried first, and once each, guided by what the failure says."""

import re
from collections.abc import Iterator
from typing import Literal

from reducer.ir import cfg
from reducer.ir.body import Body
from reducer.ir.draft import Draft
from reducer.ir.edit import Edit, function_edit, module_edit
from reducer.ir.function import Function
from reducer.ir.instruction import Instruction
from reducer.ir.module import Module
from reducer.ir.text import NAME, STRING, unquoted
from reducer.ir.types import Type
from reducer.passes.calls import as_call
from reducer.passes.instructions import FEW_INSTRUCTIONS, return_text
from reducer.passes.metadata import strip_metadata, strip_metadata_unparsed
from reducer.passes.registry import Clues, Stage, function_pass, module_pass, within

# The passes whose work each guess includes.
COMBINED = {
    "focus": {"function-bodies", "global-initializers", "aliases", "debug-info", "metadata", "attributes", "unused"},
    "mentioned": {"function-bodies", "global-initializers", "aliases", "debug-info", "metadata", "unused"},
    "bare": {"debug-info", "metadata", "unused"},
    "straighten": {"merge-blocks", "bypass-blocks", "first-branches", "last-branches", "cut-instructions"},
    "isolate": {"merge-blocks", "bypass-blocks", "first-branches", "last-branches", "cut-instructions"},
    "suspects": {"cut-instructions"},
}
# Up to these sizes a guess is not worth its test, since the ordinary passes are quick enough.
_FEW_NUMBERS = 5000
_FEW_FUNCTIONS = 10
_FEW_TO_HALVE = 4
# Isolating must divide the size by this much. It saves little below that, and it may lose the smallest way to the bug.
_LEAST_ISOLATION = 3
_MOST_USER_LEVELS = 2  # a bug between functions seldom needs more than a callee, its caller and the caller's caller
_NAMES_AND_CONSTANTS = re.compile(rf"%{NAME}|(?<= )(?:-?\d+|poison|zeroinitializer)(?=[,>)]|$)", re.A)
# Machine opcodes that are not spelled like the IR that they come from.
_IR_OPCODES = {
    "setcc": ("icmp", "fcmp"),
    "vselect": ("select",),
    "selectcc": ("select",),
    "vectorshuffle": ("shufflevector",),
    "extractvectorelt": ("extractelement",),
    "insertvectorelt": ("insertelement",),
    "fpextend": ("fpext",),
    "fpround": ("fptrunc",),
    "truncate": ("trunc",),
    "signextend": ("sext",),
    "zeroextend": ("zext",),
    "sinttofp": ("sitofp",),
    "uinttofp": ("uitofp",),
    "fptosint": ("fptosi",),
    "fptouint": ("fptoui",),
}


@module_edit
def _focus(
    draft: Draft, kept: frozenset[str], strip: Literal["nothing", "metadata", "metadata and attributes"]
) -> None:
    module = draft.module
    draft.drops_unused = True
    needed = frozenset().union(*(module.index[name].references for name in kept))
    for item in module.items:
        if item.kind in ("function", "variable", "alias") and item.name not in kept:
            # Metadata that stays may mention any global.
            if item.name in needed or strip == "nothing":
                draft.items.make_external(item)
            else:
                draft.items.delete(item)
    if strip != "nothing":
        strip_metadata(draft, kept)
    if strip == "metadata and attributes":
        draft.change_everywhere(
            lambda text: re.sub(rf"({STRING})|(?<!^attributes) #\d+", r"\1", text) if "#" in text else text
        )


@module_pass(Stage.FOCUS, 100, alone=True)
def focus(module: Module, clues: Clues) -> Iterator[Edit]:
    """Keep only the function that the failure names, at first without metadata or attributes."""
    wanted = clues.function.encode().decode("latin-1")
    named = [f for f in module.functions if wanted in (f.name[1:], unquoted(f.name))] or module.functions
    if len(named) == 1:
        function = named[0]
        callees = [name for name in function.references if isinstance(module.index.get(name), Function)]
        alone = frozenset([function.name])
        yield _focus(alone, "metadata and attributes")
        yield _focus(alone, "metadata")
        yield _focus(alone, "nothing")
        yield _focus(alone.union(callees), "metadata")


@module_pass(Stage.FOCUS, 80, alone=True)
def mentioned(module: Module, clues: Clues) -> Iterator[Edit]:
    """Keep only the globals that the failure's output mentions, and then also the functions that use them.

    After a module pass the verifier names no function. But it prints what it objects to, which mostly has a global.
    """
    if len(module.functions) <= _FEW_TO_HALVE:
        return
    printed = re.findall(f"@{NAME}", clues.output.encode().decode("latin-1"), re.A)
    kept = frozenset(name for new in set(printed) if (name := _origin_of(new, module)))
    for _ in range(_MOST_USER_LEVELS + 1):
        functions = sum(function.name in kept for function in module.functions)
        if 0 < functions <= len(module.functions) / 2:
            yield _focus(kept, "metadata")
        kept = kept.union(f.name for f in module.functions if kept and not kept.isdisjoint(f.references))


def _origin_of(name: str, module: Module) -> str:
    """A pass names a new global after an old one, as `@f.cold.1` after `@f`. "" if the module has no such one."""
    while name and name not in module.index:
        name = name.rpartition(".")[0]
    return "" if name.startswith("@llvm.") else name


@module_edit
def _strip_unparsed(draft: Draft) -> None:
    draft.drops_unused = True
    strip_metadata_unparsed(draft)


@module_pass(Stage.FOCUS, 50, alone=True)
def bare(module: Module, clues: Clues) -> Iterator[Edit]:
    """Strip all metadata from many functions, as text, where the failure names none to keep."""
    functions = module.functions
    has_debug_info = len(functions) > 1 and "!llvm.dbg.cu" in module.index
    if has_debug_info or (len(functions) > _FEW_FUNCTIONS and any(" !" in function.text for function in functions)):
        yield _strip_unparsed()


@module_edit
def _name_values(draft: Draft) -> None:
    for function in draft.module.functions:
        draft.body(function.name).name_numbered_values()


@module_pass(Stage.GUESS, 0.5, alone=True, neutral=True)
def name_values(module: Module, clues: Clues) -> Iterator[Edit]:
    """Give numbered values names, which spares renumbering them in every later candidate."""
    if sum(len(function.numbered) for function in module.functions) > _FEW_NUMBERS:
        yield _name_values()


def _one_of_each_kind(function: Function) -> tuple[Instruction, ...]:
    kinds: dict[str, Instruction] = {}
    for line in function.instructions:
        matters = line.result in function.users or not line.result or line.opcode == "call"
        if matters and line.is_removable and not line.is_annotation and line.opcode not in ("phi", "alloca"):
            kinds.setdefault(_NAMES_AND_CONSTANTS.sub("", line.text), line)
    return tuple(kinds.values())


@function_edit
def _isolate(body: Body, kept: tuple[Instruction, ...], share_operands: bool) -> None:
    function = body.function
    parameters: dict[tuple[Type, int], str] = {}
    for line in kept:
        splices = []
        for position, operand in enumerate(line.values):
            if operand.is_local and operand.type.can_be_argument and operand.role != "callee":
                # A select with equal arms is an oddity, and the whole guess would be refused for it.
                place = (operand.type, 0 if share_operands and line.opcode != "select" else position)
                if place not in parameters:
                    parameters[place] = body.add_parameter(operand.type)
                splices.append(operand.becomes(parameters[place]))
        body.splice(line, splices)
    body.blocks = {function.blocks[0].label: [*kept, Instruction(return_text(function))]}
    body.dead_values = "keep-alive"


@function_pass(Stage.GUESS, 3, alone=True)
def isolate(function: Function, module: Module) -> Iterator[Edit]:
    """Keep one instruction of each kind, fed by arguments, since most bugs need just one."""
    if len(function.instructions) > FEW_INSTRUCTIONS and len(module.functions) == 1 and not function.has_funclets:
        kept = _one_of_each_kind(function)
        stores = sum(line.result in function.users for line in kept)
        if (len(kept) + stores) * _LEAST_ISOLATION < len(function.instructions):
            yield _isolate(kept, False)
            # Some bugs need equal operands: a rotate is a funnel shift of a value with itself.
            yield _isolate(kept, True)


@function_edit
def _straighten(body: Body) -> None:
    function = body.function
    order = cfg.reverse_postorder(function.successors, function.blocks[0].label)
    in_order = [line for label in order for line in body.blocks[label]]
    kept = [as_call(line) if line.opcode == "invoke" else line for line in in_order if line.opcode != "phi"]
    body.blocks = {order[0]: [*(line for line in kept if line.is_removable), Instruction(return_text(function))]}
    body.dead_values = "keep-alive"


@function_pass(Stage.GUESS, 2, alone=True)
def straighten(function: Function, module: Module) -> Iterator[Edit]:
    """Put all instructions in one block, since most bugs need no control flow."""
    if len(function.blocks) > 1 and not function.has_funclets and len(module.functions) == 1:
        yield _straighten()


@function_edit
def _keep_only(body: Body, kept: frozenset[Instruction]) -> None:
    for line in body.function.instructions:
        if line.is_removable and line not in kept:
            body.rewrite(line)
    body.dead_values = "keep-alive"


@module_pass(Stage.GUESS, 1, alone=True)
def suspects(module: Module, clues: Clues) -> Iterator[Edit]:
    """Keep only the instructions with the opcode that the failure names, or only the function's signature."""
    if len(module.functions) != 1:
        return
    function = module.functions[0]
    # The message ends with the opcode, as in "Cannot select: vector_shuffle" or "unable to legalize: G_ADD".
    opcode = re.sub(r"^g_|[_.]|^llvm", "", clues.message.rpartition(": ")[2].lower())
    spellings = _IR_OPCODES.get(opcode, (opcode,))

    def is_suspect(line: Instruction) -> bool:
        intrinsic = line.callee.removeprefix("@llvm.").replace(".", "")
        return line.opcode in spellings or (line.callee.startswith("@llvm.") and intrinsic.startswith(opcode))

    named = frozenset(filter(is_suspect, function.instructions)) if ": " in clues.message else None
    if named or re.search("argument|lower function|formal|return", clues.message):
        yield from within(function, [_keep_only(named or frozenset())])
