"""The compiler is still in the same pass when the timeout ends."""

from collections import deque
from collections.abc import Iterator

from oracles.checks.check import Facts, Regression, Verdict
from oracles.checks.demand import Baseline, Demand
from oracles.checks.single_run import SingleRunCheck
from oracles.execution.outcome import Limits
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation

# A candidate gets this many times what recent ones took to finish. The proof catches those that are merely slow.
_BUDGET_FACTOR = 2
_BUDGET_FLOOR_S = 0.012
_RECENT_RUNS = 6
# What a healthy compile is taken to need until one has been seen.
_START_UP_S, _BYTES_PER_SECOND = 0.02, 500_000
# For a case that is proven to hang, and is tried with another command: many times what a small one takes to compile.
_PROBE_S, _PROBE_BYTES_PER_SECOND = 0.5, 100_000
_NAMING_TRIES = 3


def probe_seconds(data: bytes) -> float:
    return _PROBE_S + len(data) / _PROBE_BYTES_PER_SECOND


class HangCheck(SingleRunCheck):
    """Its tests stop a candidate long before the timeout, so they only guess. `prove` waits for all of it."""

    def __init__(self, workspace: Workspace, demand: Demand, baseline: Baseline) -> None:
        super().__init__(workspace, demand, baseline)
        self._floor = _BUDGET_FLOOR_S
        self._finished: deque[float] = deque(maxlen=_RECENT_RUNS)

    @property
    def facts(self) -> Facts:
        return super().facts._replace(test_is_proof=False)

    def _test_seconds(self, data: bytes) -> float:
        usual = max(self._finished, default=_START_UP_S + len(data) / _BYTES_PER_SECOND)
        return max(_BUDGET_FACTOR * usual, self._floor)

    def _probe_seconds(self, data: bytes) -> float:
        return min(self._timeout(data), probe_seconds(data))

    def _line_budgets(self, data: bytes) -> Iterator[float]:
        """The case is proven, so a line only has to get stuck in the same pass. One that starts slowly gets longer."""
        brief = self._probe_seconds(data) / 2
        yield from (brief, 4 * brief, self._timeout(data), 2 * self._timeout(data) + 2)

    def _wants_snapshot(self) -> bool:
        return True

    async def _judge(self, compiler: Invocation, data: bytes, limits: Limits) -> Verdict:
        for _ in range(_NAMING_TRIES):
            outcome = await self._workspace.run(compiler, data, limits)
            verdict = self._verdict(outcome)
            # A signal that lands inside malloc can kill a hung compiler before it has named its pass.
            is_nameless = verdict.failure and verdict.failure.kind == "hang" and not verdict.failure.pass_name
            if not (is_nameless and self._baseline.failure.pass_name):
                break
        if not outcome.exhausted and not verdict.invalid:
            self._finished.append(outcome.seconds)
        return verdict

    def regression(self, data: bytes) -> Regression:
        return Regression("does not hang", cpu_seconds=self._timeout(data))

    def distrust(self) -> None:
        """A case that was taken for a hang has finished, so give the others longer."""
        self._floor = max(4 * self._floor, _BUDGET_FACTOR * max(self._finished, default=0.0))
