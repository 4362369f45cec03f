"""Repeat the tests of a failure that comes and goes."""

import math
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from oracles.checks.check import Check, Facts, Run, Verdict, Wrapper
from oracles.execution.outcome import Outcome
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation

_ACCEPTED_MISS_RATE = 0.03  # of candidates that do fail at the measured rate
_HIGHEST_RATE = 0.7  # a failure that was missed once is not trusted to show more often than this
_MAX_REPEATS = 50
_RATE_SAMPLES = 30
_CONFIRMATIONS = 3
_FRAGILE_SAMPLES = 6  # to search again costs far more than a case that fails in most runs, and not in all
_STEADY_RUNS = 10  # a case that fails this often in a row is taken always to fail
_SURE_SHOWINGS = 5  # the runs in which a failure is expected this often miss it less than 1% of the time

_Test = Callable[[bytes], Coroutine[Any, Any, Verdict]]


def runs_to_show(rate: float) -> int:
    """How many runs all but surely show a failure that shows in this share of them."""
    return 1 if rate == 1 else round(_SURE_SHOWINGS / rate)


class Retrying(Wrapper):
    """Tests each candidate once, until verdicts disagree. Then it measures the failure's rate and repeats to suit."""

    def __init__(self, inner: Check, workspace: Workspace, original: bytes) -> None:
        super().__init__(inner)
        self._workspace = workspace
        self._original = original
        self._repeats = 1
        """Runs that a candidate gets to show the failure."""
        self._needed_hits = 1
        """Times that it must show it, which keeps the search from drifting to cases that seldom fail."""
        self.jobs = workspace.jobs
        """How many runs of one case may go on at once."""
        self.rate = 1.0
        """How often the last confirmed case fails."""

    @property
    def is_intermittent(self) -> bool:
        return self._repeats > 1

    @property
    def facts(self) -> Facts:
        facts = self.inner.facts
        return facts._replace(allows_pools=False) if self.is_intermittent else facts

    async def test(self, data: bytes) -> Verdict:
        for _ in range(self._needed_hits):
            verdict = await self._repeated(self._test_once, data)
            if not verdict.interesting:
                break
        return verdict

    async def prove(self, data: bytes) -> Verdict:
        return await self._repeated(self.inner.prove, data)

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        for _ in range(runs_to_show(self.rate)):
            verdict, outcome = await self.inner.try_with(compiler, data, symbolize=symbolize)
            if verdict.failure:
                break
        return verdict, outcome

    async def is_shown_by(self, run: Run, data: bytes, *, as_regression_test: bool = False) -> bool:
        for _ in range(max(self._repeats, 2 * runs_to_show(self.rate) - 1)):
            if await self.inner.is_shown_by(run, data, as_regression_test=as_regression_test):
                return True
        return False

    def distrust(self) -> None:
        self.inner.distrust()
        if self.facts.test_is_proof:  # a wrong guess says nothing about how often the failure shows
            self._needed_hits += 1

    async def still_fails(self, data: bytes) -> bool:
        return (await self._repeated(self._test_once, data)).interesting

    async def confirm(self, data: bytes) -> bool:
        """By a proof. A few more runs show a failure that comes and goes."""
        if self.facts.is_fragile and not self.is_intermittent:
            hits = await self._count_hits(data, [self.inner.prove] * _FRAGILE_SAMPLES)
            if hits < _FRAGILE_SAMPLES / 2:
                return False
            self.rate = hits / _FRAGILE_SAMPLES
            return True
        if not self.is_intermittent:
            runs = [self.prove] + [self._test_once] * (_CONFIRMATIONS - 1)
            return await self._count_hits(data, runs) == _CONFIRMATIONS
        if not (await self.prove(data)).interesting:
            return False
        self.rate = max(await self._hits(data), 1) / _RATE_SAMPLES
        return True

    async def is_reliable(self, data: bytes) -> bool:
        """Whether the search can go on from this case, after a later one has turned out not to fail."""
        if self.is_intermittent:
            return await self.still_fails(data)
        return await self._fails_in_a_row(data, _STEADY_RUNS if self.facts.test_is_proof else _CONFIRMATIONS)

    async def measure_input(self, *, has_missed: bool = False) -> bool:
        """Have tests repeated as the input's rate of failure requires. False if it does not fail any more."""
        if not has_missed and await self._fails_in_a_row(self._original, _STEADY_RUNS):
            return True
        hits = await self._hits(self._original)
        if not hits and not has_missed and not await self._hits(self._original):
            return False
        rate = min(max(hits, 1) / _RATE_SAMPLES, _HIGHEST_RATE)
        runs = math.ceil(math.log(_ACCEPTED_MISS_RATE) / math.log(1 - rate))
        self._repeats = max(self._repeats, min(runs, _MAX_REPEATS))
        return True

    async def _test_once(self, data: bytes) -> Verdict:
        if data is self._original and self.facts.test_is_proof:
            return await self.inner.prove(data)  # it may be far slower than the best case, which sets a test's budget
        return await self.inner.test(data)

    async def _repeated(self, run: _Test, data: bytes) -> Verdict:
        for _ in range(self._repeats):
            verdict = await run(data)
            if verdict.interesting or verdict.invalid:
                break
        return verdict

    async def _fails_in_a_row(self, data: bytes, runs: int) -> bool:
        for _ in range(runs):
            if not (await self._test_once(data)).interesting:
                return False
        return True

    async def _hits(self, data: bytes) -> int:
        return await self._count_hits(data, [self._test_once] * _RATE_SAMPLES)

    async def _count_hits(self, data: bytes, runs: Sequence[_Test]) -> int:
        verdicts = await self._workspace.loop.gather([partial(run, data) for run in runs], self.jobs)
        return sum(verdict.interesting for verdict in verdicts)
