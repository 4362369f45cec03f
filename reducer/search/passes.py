"""What a pass is: a function that lists the edits it could make, and a few facts for the search."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from enum import IntEnum
from typing import Any, NamedTuple

Edit = Hashable
"""One change to a module. Only its language knows more. The same change in two similar modules compares equal."""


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
    output: str = ""
    """All that the compiler or the test printed for the input."""
    triple_is_given: bool = False
    """The compiler's flags name the target, so the module need not."""
    interesting_is_slow: bool = False
    """A candidate that keeps the failure uses up its whole time budget, as a hang does."""
    tests_share_runs: bool = False
    """Candidates can be tested in pools, so that a rejection costs little."""


class Pass(NamedTuple):
    name: str
    summary: str
    stage: Stage
    edits: Callable[[Any, Clues], Iterable[Edit]]
    """Lists them for a module of the pass's language."""
    promise: float = 1
    """About how many instructions its first test removes. Within a stage, the most promising pass goes first."""
    alone: bool = False
    """Its edits are alternatives to each other, or seldom work, so they are not tried in chunks."""
    neutral: bool = False
    """Its edits change names or order, and are made once, though they make nothing simpler."""
    likely: bool = False
    """All its edits together nearly always keep the failure, so such passes share their first test."""
    never_all: bool = False
    """The failure nearly always needs some of what it removes, so it begins with a half."""
    walks: bool = True
    """A walk may take its edits as steps."""
    covers: tuple[str, ...] = ()
    """The llvm-reduce passes whose work it does."""


class PassTable:
    """The passes of one language, in the order in which they were registered."""

    def __init__(self) -> None:
        self._passes: list[Pass] = []

    def register(
        self,
        lister: Callable[[Any, Clues], Iterable[Edit]],
        stage: Stage,
        promise: float = 1,
        *,
        alone: bool = False,
        neutral: bool = False,
        likely: bool = False,
        never_all: bool = False,
        walks: bool = True,
        covers: str = "",
    ) -> None:
        """The function's name becomes the pass's, and the first paragraph of its docstring the summary."""
        entry = Pass(
            name=lister.__name__.replace("_", "-"),
            summary=" ".join((lister.__doc__ or "").partition("\n\n")[0].split()),
            stage=stage,
            edits=lister,
            promise=promise,
            alone=alone or stage == Stage.ESCAPE,
            neutral=neutral or stage == Stage.FINISH,
            likely=likely or stage == Stage.FINISH,
            never_all=never_all,
            walks=walks,
            covers=tuple(covers.split()),
        )
        self._passes.append(entry)

    def in_starting_order(self) -> tuple[Pass, ...]:
        return tuple(sorted(self._passes, key=lambda entry: (entry.stage, -entry.promise)))


def positions_by_stage(passes: Sequence[Pass]) -> dict[Stage, list[int]]:
    return {stage: [position for position, entry in enumerate(passes) if entry.stage == stage] for stage in Stage}


def select(
    passes: Sequence[Pass], only: Iterable[str], skip: Iterable[str], combined: Mapping[str, Set[str]] | None = None
) -> tuple[Pass, ...]:
    """A name may be a pass's, llvm-reduce's, a stage's or `all`. Raises LookupError for any other.

    `combined` gives, for each guess, the passes whose work it includes. It is skipped if one of those is.
    """
    wanted, unwanted = _named(passes, only), _named(passes, skip)
    unwanted |= {guess for guess, included in (combined or {}).items() if unwanted & included}
    return tuple(entry for entry in passes if (not wanted or entry.name in wanted) and entry.name not in unwanted)


def _named(passes: Sequence[Pass], names: Iterable[str]) -> set[str]:
    chosen = set()
    for name in names:
        matches = {entry.name for entry in passes if name in (entry.name, entry.stage.name.lower(), *entry.covers)}
        if name == "all":
            matches = {entry.name for entry in passes}
        elif not matches and name.upper() not in Stage.__members__:
            raise LookupError(f"there is no pass '{name}'; `reduce passes` lists them")
        chosen |= matches
    return chosen
