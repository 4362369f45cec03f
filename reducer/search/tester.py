"""How the search has its candidates tested, without knowing what a test is."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from reducer.search.language import Pool


class Verdict(Protocol):
    @property
    def interesting(self) -> bool: ...

    @property
    def invalid(self) -> bool: ...

    @property
    def other_failure(self) -> object:
        """True if the candidate fails in another way."""


V_co = TypeVar("V_co", bound=Verdict, covariant=True)


class RunningTest(Protocol[V_co]):
    @property
    def done(self) -> bool: ...

    @property
    def result(self) -> Mapping[int, V_co]:
        """The verdicts by position in the pool, or at 0 for a single candidate. A pool need not give them all."""

    def cancel(self) -> None: ...


class Tester(Protocol[V_co]):
    """Runs any number of tests at once. They may end in any order."""

    @property
    def pools_name_culprit(self) -> bool:
        """A pool that fails names a member, so it need not be searched, and a member too many costs little."""

    def start(self, candidate: bytes) -> RunningTest[V_co]: ...

    def new_pool(self) -> Pool | None:
        """None while pools cannot be trusted."""

    def start_pool(self, pool: Pool) -> RunningTest[V_co]: ...

    def poll(self) -> None:
        """Take note of the tests that have ended, without waiting."""
