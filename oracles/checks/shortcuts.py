"""Quicker ways to run a compiler, each trusted only once it has shown the failure just as an ordinary run did."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from oracles.checks.check import Verdict
from oracles.execution.loop import Task, result_of
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation

_SHORT_TRIAL_BYTES = 10_000  # a larger case takes too long to try twice


class Shortcuts:
    """The first is a snapshot. The second is a snapshot of a compiler that stops after the failing pass.

    The search's first tests go to the snapshot. If one is interesting, that is its trial. Otherwise their verdicts wait
    for its run of a case that is known to fail. The second is tried in the background, once the first has worked.
    """

    def __init__(
        self,
        workspace: Workspace,
        compiler: Invocation,
        failing_pass: str,
        shows_failure: Callable[[Invocation, bytes], Coroutine[Any, Any, bool]],
    ) -> None:
        self._workspace = workspace
        self._compiler = compiler
        self._failing_pass = failing_pass
        self._shows_failure = shows_failure
        self._failing = b""
        self._snapshot: Task[Invocation | None] | None = None
        self._trial: Task[bool] | None = None
        self._stopping: Task[None] | None = None
        self._trusted: Invocation | None = None
        """The quickest way that is known to work. None while the snapshot is in doubt."""

    def consider(self, failing: bytes, *, has_one_function: bool) -> None:
        loop, self._failing = self._workspace.loop, failing
        self._snapshot = self._snapshot or loop.start(self._compiler.snapshot(self._workspace, failing))
        # With several functions, stopping early could hide a failure that comes first.
        may_stop = self._failing_pass and has_one_function and len(failing) < _SHORT_TRIAL_BYTES
        if may_stop and self._trusted not in (None, self._compiler) and not self._stopping:
            self._stopping = loop.start(self._try_stopping(failing))

    def give_up(self) -> None:
        self._trusted = self._compiler
        if self._stopping:
            self._stopping.cancel()

    async def quickest(self, test: Callable[[Invocation], Awaitable[Verdict]]) -> Verdict:
        if not self._trusted and self._snapshot and (forked := await result_of(self._snapshot)):
            verdict = await test(forked)
            if verdict.interesting or self._trusted is forked or await self._passes_trial(forked):
                self._trusted = self._trusted or forked
                return verdict
            self._trusted = self._trusted or self._compiler
        return await test(self._trusted or self._compiler)

    async def _passes_trial(self, forked: Invocation) -> bool:
        self._trial = self._trial or self._workspace.loop.start(self._shows_failure(forked, self._failing))
        return await result_of(self._trial)

    async def _try_stopping(self, failing: bytes) -> None:
        forked = await self._compiler.snapshot(self._workspace, failing, self._failing_pass)
        if forked and await self._shows_failure(forked, failing):
            self._trusted = forked
