"""Functions, variables and the other top-level items."""

import re
from collections.abc import Iterator

from reducer.ir.draft import Draft
from reducer.ir.edit import Edit, module_edit, substitute
from reducer.ir.function import Function
from reducer.ir.item import Item
from reducer.ir.module import Module
from reducer.passes.registry import Clues, Stage, module_pass

_FEW_VARIABLES = 8  # among no more, halving soon finds those that are needed


@module_edit
def _make_external(draft: Draft, name: str) -> None:
    draft.items.make_external(draft.module.index[name])


@module_edit
def delete_item(draft: Draft, item: Item) -> None:
    draft.items.delete(item)


@module_edit
def _drop_unused(draft: Draft) -> None:
    draft.drops_unused = True


@module_edit
def _drop_summary(draft: Draft) -> None:
    for item in draft.module.items:
        if item.kind == "summary":
            draft.items.delete(item)


# Before all else: opt and llvm-as refuse a summary that names a global which has gone.
@module_pass(Stage.FOCUS, 200, alone=True)
def summary(module: Module, clues: Clues) -> Iterator[Edit]:
    """Delete the ThinLTO summary."""
    if any(item.kind == "summary" for item in module.items):
        yield _drop_summary()


@module_pass(Stage.GLOBALS, 50, never_all=True, covers="functions function-bodies")
def function_bodies(module: Module, clues: Clues) -> Iterator[Edit]:
    """Turn a function into a declaration, which goes when nothing uses it."""
    if len(module.functions) > 1 or not clues.function:
        # The largest go first, so that the tests are soon quick, and the smallest of several that fail stays.
        largest_first = sorted(module.functions, key=lambda function: -len(function.text))
        yield from (_make_external(function.name) for function in largest_first)


@module_pass(Stage.GLOBALS, 25, covers="global-variables")
def unused_variables(module: Module, clues: Clues) -> Iterator[Edit]:
    """Delete a variable that nothing refers to, where others are still in use."""
    defined = [item for item in module.items if item.kind == "variable" and not item.is_external]
    if len(defined) > _FEW_VARIABLES:
        unused = [item for item in module.unused if item.kind == "variable" and not item.is_external]
        if len(unused) < len(defined):
            yield from (_make_external(item.name) for item in unused)


@module_pass(Stage.GLOBALS, 20, covers="global-initializers global-variables special-globals")
def global_initializers(module: Module, clues: Clues) -> Iterator[Edit]:
    """Turn a variable, `llvm.used` and the like included, into a declaration."""
    return (_make_external(item.name) for item in module.items if item.kind == "variable" and not item.is_external)


@module_pass(Stage.GLOBALS, 20, covers="aliases ifuncs")
def aliases(module: Module, clues: Clues) -> Iterator[Edit]:
    """Turn an alias or an ifunc into a declaration."""
    return (_make_external(item.name) for item in module.items if item.kind == "alias")


@module_pass(Stage.GLOBALS, 5)
def bypass_globals(module: Module, clues: Clues) -> Iterator[Edit]:
    """Shorten a chain of variables, aliases or functions: in place of one, use the next, which it refers to."""
    unlisted = (item for item in module.items if item.kind != "use-list-order")
    used = frozenset().union(*(item.references for item in unlisted))
    for item in module.items:
        if item.name in used and item.kind in ("variable", "alias", "function"):
            referred = (module.index[name] for name in sorted(item.references) if name in module.index)
            following = next((other for other in referred if _can_stand_in(other, item, module)), None)
            if following:
                yield substitute(item.name, following.name)


def _can_stand_in(other: Item, item: Item, module: Module) -> bool:
    if other.kind != item.kind or other.is_external:
        return False
    if isinstance(item, Function) and isinstance(other, Function):
        return item.header.type == other.header.type and _convention(item) == _convention(other)
    if not item.global_shape or not other.global_shape:
        return False
    if module.pointers == "typed" and item.global_shape.written_type.type != other.global_shape.written_type.type:
        return False
    return item.properties("thread_local", "addrspace") == other.properties("thread_local", "addrspace")


def _convention(function: Function) -> list[str]:
    return [extra.word for extra in function.header.extras if extra.word.endswith("cc")]


@module_pass(Stage.GLOBALS, 100, alone=True, covers="functions global-variables")
def sweep(module: Module, clues: Clues) -> Iterator[Edit]:
    """Drop all unused declarations, types and attribute groups, and from then on those that become unused."""
    if not module.drops_unused:
        yield _drop_unused()


@module_pass(Stage.GLOBALS, 10, covers="functions global-variables")
def unused(module: Module, clues: Clues) -> Iterator[Edit]:
    """Delete an unused declaration, where the bug needs some of them."""
    if not module.drops_unused:
        yield from map(delete_item, module.unused)


@module_pass(Stage.POLISH, 1, likely=True, covers="module-data")
def module_settings(module: Module, clues: Clues) -> Iterator[Edit]:
    """Delete the source file's name, the data layout, module asm, a use-list order or any other loose item."""
    for item in module.items:
        is_triple = item.text.startswith("target triple")
        if is_triple and not clues.triple_is_given:
            continue
        if item.kind in ("setting", "use-list-order", "summary", "unknown"):
            yield delete_item(item)


@module_pass(Stage.POLISH, 0.1, alone=True, covers="aliases global-variables")
def merge_globals(module: Module, clues: Clues) -> Iterator[Edit]:
    """Use an alias's target in its place, or one declaration in place of another just like it."""
    first: dict[str, str] = {}
    for item in module.items:
        shape = item.global_shape
        if shape and shape.keyword == "alias" and shape.initializer and shape.initializer.value[0] == "@":
            yield substitute(item.name, shape.initializer.value)
        elif item.is_external and not item.name.startswith("@llvm."):
            duplicate_of = first.setdefault(re.sub(re.escape(item.name), "", item.text), item.name)
            if duplicate_of != item.name:
                yield substitute(item.name, duplicate_of)
