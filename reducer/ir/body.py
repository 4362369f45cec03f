"""A function while it is being edited. Edits say what they want; `repair` makes the result valid."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from reducer.ir.function import Function
from reducer.ir.header import Header, Parameter
from reducer.ir.instruction import TERMINATORS, Instruction
from reducer.ir.text import Line, Splice, lazy
from reducer.ir.types import Type

if TYPE_CHECKING:
    from reducer.ir.draft import Draft

DeadValues = Literal["leave", "keep-alive", "prune"]


class Body:
    def __init__(self, function: Function, draft: "Draft") -> None:
        self.function = function
        self.draft = draft
        self.blocks = {label: list(instructions) for label, instructions in function.blocks}
        self.parameters = list(function.header.parameters)
        self.returns = function.header.returns.type
        self.variadic = function.header.variadic
        self.cuts = set(function.cuts)
        self.rewrites: dict[Instruction, list[Instruction]] = {}
        self.splices: dict[Line, list[Splice]] = {}
        self.replacements: dict[str, str] = {}
        """What the uses of a value, or the phi entries of a block, become."""
        self.redirections: dict[str, str] = {}
        """Where the branches to a block go instead."""
        self.dead_values: DeadValues = "leave"
        """What becomes of values that lose their last use."""
        self.reshaped = False
        """Whether edges or definitions moved, so that phis and dominance need checking."""
        self.names: dict[str, str] = {}
        """New names, given last."""

    @lazy
    def _taken(self) -> set[str]:
        return set(self.function.names)

    @lazy
    def detached(self) -> set[str]:
        """Blocks that stay though the entry does not reach them: one that came so may be the trigger."""
        return set(self.function.unreachable)

    def fresh_name(self, stem: str) -> str:
        name, number = f"%{stem}", len(self._taken)
        while name in self._taken or name in self.function.type_names:
            name, number = f"%{stem}.{number}", number + 1
        self._taken.add(name)
        return name

    def add_parameter(self, of: Type, name: str = "") -> str:
        name = name or self.fresh_name("cut")
        self.parameters.append(Parameter(of, name))
        self.cuts.add(name)
        return name

    def drop_parameter(self, name: str) -> None:
        self.parameters = [parameter for parameter in self.parameters if parameter.name != name]

    def rewrite(self, instruction: Instruction, *texts: str) -> None:
        """Put any number of instructions in its place. If its result is gone, the uses get a new parameter."""
        self.rewrites.setdefault(instruction, [Instruction(text) for text in texts])
        self.reshaped |= instruction.opcode in TERMINATORS

    def replace(self, name: str, value: str) -> None:
        if name not in self.replacements and self.resolve(value) != name:
            self.replacements[name] = value

    def resolve(self, name: str) -> str:
        """What a name stands for after all replacements."""
        chain = []
        while name in self.replacements:
            chain.append(name)
            name = self.replacements[name]
        self.replacements.update(dict.fromkeys(chain, name))
        return name

    def splice(self, line: Instruction | Header, splices: Iterable[Splice]) -> None:
        self.splices.setdefault(line, []).extend(splices)
        self.reshaped |= isinstance(line, Instruction) and line.opcode in ("switch", "indirectbr", "phi")
