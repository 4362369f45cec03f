"""The one question that the search, batch and export ask: does this candidate still show the bug?"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from oracles.execution.outcome import Limits, Outcome
from oracles.failures.failure import Failure
from oracles.tools.invocation import Invocation

Run = Callable[[Limits], Awaitable[Outcome]]
"""Runs a line that we are about to hand to the user."""


class Verdict(NamedTuple):
    interesting: bool
    invalid: bool = False
    failure: Failure | None = None
    """What the run showed, without its stack."""
    seconds: float = 0.0
    pooled: bool = False
    """The candidate was one function among several in that run."""

    @property
    def other_failure(self) -> Failure | None:
        """A failure of a valid candidate that is not the one being reduced."""
        return None if self.interesting or self.invalid else self.failure


class Facts(NamedTuple):
    """What others may know about a check. They go by these facts, and never by its class."""

    compiler: Invocation
    failure: Failure
    """As candidates show it, which is without symbols."""
    test_is_proof: bool = True
    """False where `test` only guesses, to save time, so that a case must pass `prove` before it is published."""
    verifies_input: bool = False
    """An invalid candidate is never interesting, so none needs to be screened out."""
    allows_pools: bool = False
    """One run decides, and fails if any function does, so several candidates can share it."""
    is_fragile: bool = False
    """The failure depends on where things lie in memory, so a case may show it in one run and not in the next."""
    takes_bitcode: bool = False
    """The bug shows only if the case is given as bitcode."""


class Regression(NamedTuple):
    """How a test that fails until the bug is fixed has to watch the compiler."""

    purpose: str = "compiles"
    """Completes "Check that this ..."."""
    inverted: bool = False
    """The command exits with 0 while the bug is there."""
    compares_runs: bool = False
    """The command succeeds, and the bug is that two runs of it give different code."""
    cpu_seconds: float = 0.0
    """The command does not end by itself, and has shown the bug once it has used this much."""
    needs_reduce: bool = False
    """A shell cannot see the failure, so a script has to go through `reduce run`."""


class Check(ABC):
    """Has locked on to the failure that the input shows. It owns its time budgets and its shortcuts."""

    @property
    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    async def test(self, data: bytes) -> Verdict:
        """The search's question, answered as cheaply as is safe."""

    @abstractmethod
    async def prove(self, data: bytes) -> Verdict:
        """By a run that is started the ordinary way and gets the whole timeout."""

    @abstractmethod
    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        """One run of several candidates, which may take as long as `runs` single ones."""

    @abstractmethod
    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        """One ordinary run of a small case with another command. It is a probe, and proves nothing."""

    @abstractmethod
    async def is_shown_by(self, run: Run, data: bytes, *, as_regression_test: bool = False) -> bool:
        """Whether a line that tests `data` shows the bug. A regression test must do so by failing."""

    @abstractmethod
    def regression(self, data: bytes) -> Regression: ...

    @abstractmethod
    def run_options(self, data: bytes) -> list[str]:
        """What `reduce run` has to be told in order to see the failure."""

    @abstractmethod
    def note_best(self, data: bytes, seconds: float | None) -> None:
        """Hear of the best case so far and, if it is new, of how long its test took."""

    @abstractmethod
    def distrust(self) -> None:
        """An interesting verdict has turned out wrong, so test more carefully from now on."""


class Wrapper(Check):
    """A check that adds to another. It passes on whatever a subclass does not override."""

    def __init__(self, inner: Check) -> None:
        self.inner = inner

    @property
    def facts(self) -> Facts:
        return self.inner.facts

    async def test(self, data: bytes) -> Verdict:
        return await self.inner.test(data)

    async def prove(self, data: bytes) -> Verdict:
        return await self.inner.prove(data)

    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        return await self.inner.test_pool(data, runs)

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        return await self.inner.try_with(compiler, data, symbolize=symbolize)

    async def is_shown_by(self, run: Run, data: bytes, *, as_regression_test: bool = False) -> bool:
        return await self.inner.is_shown_by(run, data, as_regression_test=as_regression_test)

    def regression(self, data: bytes) -> Regression:
        return self.inner.regression(data)

    def run_options(self, data: bytes) -> list[str]:
        return self.inner.run_options(data)

    def note_best(self, data: bytes, seconds: float | None) -> None:
        self.inner.note_best(data, seconds)

    def distrust(self) -> None:
        self.inner.distrust()
