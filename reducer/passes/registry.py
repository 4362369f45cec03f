"""What a pass is: a function that lists the edits it could make, and a few facts for the search."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from reducer.ir.edit import Edit
from reducer.ir.function import Function
from reducer.ir.module import Module


class Stage(IntEnum):
    """A pass runs only while those of all earlier stages have nothing left to try."""

    FOCUS = 0
    """Bold guesses about the module, each tried once."""
    GLOBALS = 1
    GUESS = 2
    """Bold guesses about a function, each tried once."""
    STRUCTURE = 3
    POLISH = 4
    ESCAPE = 5
    """Steps sideways, kept only if they lead somewhere simpler."""
    FINISH = 6
    """The last word on names and order."""


class Clues(NamedTuple):
    """What is known about the failure."""

    function: str = ""
    message: str = ""
    triple_is_given: bool = False
    """The compiler's flags name the target, so the module need not."""
    is_hang: bool = False


ModuleLister = Callable[[Module, Clues], Iterable[Edit]]
FunctionLister = Callable[[Function, Module], Iterable[Edit]]


class Pass(NamedTuple):
    name: str
    summary: str
    stage: Stage
    promise: float
    """About how many instructions its first test removes. Within a stage, the most promising pass goes first."""
    alone: bool
    """Its edits are alternatives to each other, or seldom work, so they are not tried in chunks."""
    neutral: bool
    """Its edits change names or order, and are made once, though they make nothing simpler."""
    walks: bool
    """A walk may take its edits as steps."""
    covers: tuple[str, ...]
    """The llvm-reduce passes whose work it does."""
    edits: ModuleLister


def positions_by_stage(passes: Sequence[Pass]) -> dict[Stage, list[int]]:
    return {stage: [position for position, entry in enumerate(passes) if entry.stage == stage] for stage in Stage}


REGISTERED: list[Pass] = []


def module_pass(
    stage: Stage,
    promise: float = 1,
    *,
    alone: bool = False,
    neutral: bool = False,
    walks: bool = True,
    covers: str = "",
) -> Callable[[ModuleLister], ModuleLister]:
    def register(lister: ModuleLister) -> ModuleLister:
        summary = " ".join((lister.__doc__ or "").partition("\n\n")[0].split())
        name = lister.__name__.replace("_", "-")
        facts = alone or stage == Stage.ESCAPE, neutral or stage == Stage.FINISH, walks, tuple(covers.split())
        REGISTERED.append(Pass(name, summary, stage, promise, *facts, lister))
        return lister

    return register


def function_pass(
    stage: Stage, promise: float = 1, *, alone: bool = False, walks: bool = True, covers: str = ""
) -> Callable[[FunctionLister], FunctionLister]:
    """A pass that looks at one function at a time."""

    def register(lister: FunctionLister) -> FunctionLister:
        def over_module(module: Module, clues: Clues) -> Iterator[Edit]:
            for function in module.functions:
                yield from within(function, lister(function, module))

        over_module.__name__, over_module.__doc__ = lister.__name__, lister.__doc__
        module_pass(stage, promise, alone=alone, walks=walks, covers=covers)(over_module)
        return lister

    return register


def within(function: Function, edits: Iterable[Edit]) -> Iterator[Edit]:
    name = function.name
    return (Edit(edit.action, edit.arguments, name) for edit in edits)
