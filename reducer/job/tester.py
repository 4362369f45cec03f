"""Run the search's tests on the event loop: one candidate at a time, or many unlikely ones in a pool."""

from functools import cached_property
from typing import Any

from oracles.checks.check import Check, Verdict
from oracles.execution.loop import Loop, Task
from oracles.failures.failure import Failure
from reducer.languages.base import FileLanguage
from reducer.search.language import Pool
from reducer.search.state import Case
from reducer.search.tuning import MAX_POOL_BYTES

_MEMBERS_PER_RUN = 8  # a small function compiles in far less time than the run around it takes


class CheckTester:
    """Asks a check. It offers pools only once a control run has shown that the failure survives being in one."""

    def __init__(self, loop: Loop, check: Check, language: FileLanguage[Any]) -> None:
        self._loop = loop
        self._check = check
        self._language = language
        self._control: Task[None] | None = None
        self._passed_control = False
        self.pools_name_culprit = False

    @cached_property
    def _runs_pass_once(self) -> bool:
        compiler, wanted = self._check.facts.compiler, self._check.facts.failure
        return compiler.adapter.runs_pass_once(compiler.flags, wanted.pass_name)

    def start(self, candidate: bytes) -> Task[dict[int, Verdict]]:
        return self._loop.start(self._test(candidate))

    def start_pool(self, pool: Pool) -> Task[dict[int, Verdict]]:
        return self._loop.start(self._test_pool(pool))

    def poll(self) -> None:
        self._loop.step(at_most=0)

    def new_pool(self) -> Pool | None:
        return self._language.new_pool() if self._passed_control and self._check.facts.allows_pools else None

    def start_pool_control(self, failing: Case) -> None:
        """Check, once, that the failure shows under another name, behind another function, and in order."""
        if self._control or len(failing.data) >= MAX_POOL_BYTES // 2 or not self._check.facts.allows_pools:
            return
        if (pool := self._language.control_pool(failing.module)) is not None:
            self._control = self._loop.start(self._run_control(pool))

    async def _test(self, candidate: bytes) -> dict[int, Verdict]:
        return {0: await self._check.test(candidate)}

    async def _run_control(self, pool: Pool) -> None:
        verdict = await self._check.test_pool(pool.printed(), runs=2)
        self._passed_control = verdict.interesting
        self.pools_name_culprit = verdict.failure is not None and pool.position_of(verdict.failure.function) == 0

    async def _run(self, pool: Pool, members: range) -> Verdict:
        return await self._check.test_pool(pool.printed(members), runs=1 + len(members) / _MEMBERS_PER_RUN)

    async def _test_pool(self, pool: Pool) -> dict[int, Verdict]:
        """The verdicts that it gives, by position. The compiler stops at the first member that fails."""
        verdict = await self._run(pool, range(len(pool)))
        failure = verdict.failure
        if not failure and not verdict.invalid:
            return dict.fromkeys(range(len(pool)), verdict)
        if failure and failure.kind in ("hang", "memory"):
            return {}  # each half would use up its budget too
        culprit = pool.position_of(failure.function) if failure and self.pools_name_culprit else None
        if not failure or culprit is None or verdict.invalid:
            return await self._bisect(pool)
        verdicts = {culprit: verdict._replace(pooled=True)}
        if self._has_cleared_earlier_members(failure):
            verdicts.update(dict.fromkeys(range(culprit), Verdict(False)))
        return verdicts

    def _has_cleared_earlier_members(self, failure: Failure) -> bool:
        """They have been through the pass that matters, unless that comes later, or comes round again."""
        wanted = self._check.facts.failure
        # The pass that breaks a module is named by a run that verifies more often, so its dump may differ.
        is_same_dump = failure.running_pass == wanted.running_pass or wanted.is_broken_ir
        is_same_pass = is_same_dump and failure.pass_name == wanted.pass_name
        return is_same_pass and self._runs_pass_once

    async def _bisect(self, pool: Pool) -> dict[int, Verdict]:
        """For a pool that fails without naming a member: clear those before the first that fails, and test it alone."""
        first, end = 0, len(pool)
        while end - first > 1:
            middle = (first + end) // 2
            if middle - first == 1:
                verdict = await self._check.test(pool.printed_alone(first))
                if verdict.failure or verdict.invalid:
                    return {**dict.fromkeys(range(first), Verdict(False)), first: verdict}
            else:
                verdict = await self._run(pool, range(first, middle))
            if verdict.failure or verdict.invalid:
                end = middle
            else:
                first = middle
        return {**dict.fromkeys(range(first), Verdict(False)), first: await self._check.test(pool.printed_alone(first))}
