"""The reductions. Each lists edits that it could make, and knows nothing of the search."""

from collections.abc import Iterable

from reducer.passes import (  # noqa: F401  (importing a module registers its passes)
    aggregates,
    arguments,
    blocks,
    calls,
    decorations,
    escapes,
    finishing,
    folding,
    globals_,
    guesses,
    instructions,
    metadata,
    operands,
    scalars,
)
from reducer.passes.registry import REGISTERED, Pass

PASSES = tuple(sorted(REGISTERED, key=lambda entry: (entry.stage, -entry.promise)))


def select_passes(only: Iterable[str] = (), skip: Iterable[str] = ()) -> tuple[Pass, ...]:
    """A name may be ours, llvm-reduce's, a stage's or `all`. Raises LookupError for any other."""
    wanted, unwanted = _named(only), _named(skip)
    # The guesses do the work of several passes at once, so they would bring back one that was skipped.
    if unwanted:
        unwanted |= {entry.name for entry in PASSES if unwanted & guesses.COMBINED.get(entry.name, set())}
    return tuple(entry for entry in PASSES if (not wanted or entry.name in wanted) and entry.name not in unwanted)


def _named(names: Iterable[str]) -> set[str]:
    chosen = set()
    for name in names:
        matches = {
            entry.name for entry in PASSES if name in ("all", entry.name, entry.stage.name.lower(), *entry.covers)
        }
        if not matches:
            raise LookupError(f"there is no pass '{name}'; `reduce passes` lists them")
        chosen |= matches
    return chosen
