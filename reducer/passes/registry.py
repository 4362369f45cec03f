"""The decorators that make a function a pass over LLVM IR."""

from collections.abc import Callable, Iterable
from typing import TypedDict, Unpack

from reducer.ir.edit import Edit, new_edit
from reducer.ir.function import Function
from reducer.ir.module import Module
from reducer.search.passes import Clues, PassTable, Stage

__all__ = ["TABLE", "Clues", "Stage", "function_pass", "module_pass", "within"]

ModuleLister = Callable[[Module, Clues], Iterable[Edit]]
FunctionLister = Callable[[Function, Module], Iterable[Edit]]

TABLE = PassTable()


class _Traits(TypedDict, total=False):
    """reducer.search.passes.Pass says what they mean."""

    alone: bool
    neutral: bool
    likely: bool
    never_all: bool
    walks: bool
    covers: str


def module_pass(stage: Stage, promise: float = 1, **traits: Unpack[_Traits]) -> Callable[[ModuleLister], ModuleLister]:
    """A pass that looks at the whole module."""

    def register(lister: ModuleLister) -> ModuleLister:
        TABLE.register(lister, stage, promise, **traits)
        return lister

    return register


def function_pass(
    stage: Stage, promise: float = 1, **traits: Unpack[_Traits]
) -> Callable[[FunctionLister], FunctionLister]:
    """A pass that looks at one function at a time."""

    def register(lister: FunctionLister) -> FunctionLister:
        def over_module(module: Module, clues: Clues) -> list[Edit]:
            return [edit for function in module.functions for edit in within(function, lister(function, module))]

        over_module.__name__, over_module.__doc__ = lister.__name__, lister.__doc__
        module_pass(stage, promise, **traits)(over_module)
        return lister

    return register


def within(function: Function, edits: Iterable[Edit]) -> list[Edit]:
    name = function.name
    return [new_edit((action, arguments, name)) for action, arguments, _ in edits]
