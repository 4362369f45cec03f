"""All that the search needs to know about what it reduces."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

M = TypeVar("M")


class Pool(Protocol):
    """Several candidates side by side in one file, so that one run of the compiler tests them all."""

    def __len__(self) -> int: ...

    def add(self, module: Any) -> bool:
        """Add it unless it could affect the other members, or they it. Tells whether it did."""

    def printed(self, members: range | None = None) -> bytes:
        """All of it, or only these members."""

    def printed_alone(self, position: int) -> bytes:
        """One member as it was added."""

    def position_of(self, function: str) -> int | None:
        """Of the member that a compiler's message names."""


class Language(ABC, Generic[M]):
    """Edits, measures and prints modules of the type M, which are immutable."""

    least_size = 2
    """The instructions that nearly any failing case needs: the one that fails, and a return."""
    input_errors: tuple[type[Exception], ...] = ()
    """If a pass raises one of these, a lazily parsed input is at fault and not the pass."""

    @abstractmethod
    def parse(self, data: bytes) -> M: ...

    @abstractmethod
    def printed(self, module: M) -> bytes: ...

    @abstractmethod
    def apply(self, module: M, edits: Sequence[Any], *, keep_leftovers: bool) -> M:
        """Make the edits, and repair what they break. Any combination of one pass's edits must be possible.

        `keep_leftovers`: keep what earlier repairs added even if it becomes unused, since some bugs count it.
        """

    @abstractmethod
    def is_simpler(self, first: M, second: M) -> bool:
        """A well-founded order, so that a search which follows it ends."""

    @abstractmethod
    def instruction_count(self, module: M) -> int: ...

    @abstractmethod
    def function_count(self, module: M) -> int: ...

    @abstractmethod
    def token_count(self, module: M) -> int: ...

    def opcodes(self, module: M) -> frozenset[str]:
        """Those that occur in it. The search learns which of them the failure needs."""
        return frozenset()

    def adds_flaws(self, new: M, old: M) -> bool:
        """Whether `new` has more of something that a reviewer would send back. A walk takes no such step."""
        return False

    def new_pool(self) -> Pool | None:
        """None if candidates cannot share a run."""
        return None
