"""Run tests from a snapshot, which is trusted only once it has shown the failure just as an ordinary run did."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from oracles.checks.check import Verdict
from oracles.execution.loop import Task, result_of
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation


class SnapshotOnTrial:
    """The search's first tests go to the snapshot, and one that is interesting shows that it works.

    Until then a rejection waits for the snapshot's run of a case that is known to fail. Most first guesses are right,
    so the large input seldom has to be compiled again.
    """

    def __init__(
        self,
        workspace: Workspace,
        compiler: Invocation,
        shows_failure: Callable[[Invocation, bytes], Coroutine[Any, Any, bool]],
    ) -> None:
        self._workspace = workspace
        self._compiler = compiler
        self._shows_failure = shows_failure
        self._failing = b""
        self._snapshot: Task[Invocation | None] | None = None
        self._trial: Task[bool] | None = None
        self._trusted: Invocation | None = None
        """The snapshot or the ordinary compiler, once that is decided."""

    def take(self, failing: bytes) -> None:
        """Have it taken, if it has not been, and note the case to try it on."""
        self._failing = failing
        self._snapshot = self._snapshot or self._workspace.loop.start(self._compiler.snapshot(self._workspace, failing))

    def give_up(self) -> None:
        self._trusted = self._compiler

    async def run(self, test: Callable[[Invocation], Awaitable[Verdict]], *, is_control: bool) -> Verdict:
        """Make the test in the quickest way that works. A control should be rejected, so that is worth no trial."""
        if not self._trusted and self._snapshot and (forked := await result_of(self._snapshot)):
            verdict = await test(forked)
            if is_control:
                return verdict
            if verdict.interesting or self._trusted is forked or await self._passes_trial(forked):
                self._trusted = self._trusted or forked
                return verdict
            self._trusted = self._trusted or self._compiler
        return await test(self._trusted or self._compiler)

    async def _passes_trial(self, forked: Invocation) -> bool:
        self._trial = self._trial or self._workspace.loop.start(self._shows_failure(forked, self._failing))
        return await result_of(self._trial)
