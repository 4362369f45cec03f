"""The compiler crashes, asserts, reports an error or runs out of memory, in the same way as on the input."""

from collections.abc import Iterator

from oracles.checks.check import Facts, Regression, Verdict
from oracles.checks.demand import Baseline, Demand
from oracles.checks.single_run import SingleRunCheck
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.failures.verifier import is_verifier
from oracles.tools.invocation import Invocation

# A candidate gets this many times what the best case takes to crash, plus a floor.
_BUDGET_FACTOR = 4
_BUDGET_FLOOR_S = 0.1
_SLOW_CRASH_MARGIN = 2  # a crash that comes near the timeout, or after it, must not be cut off on a slower run
_SNAPSHOT_WORTH_S = 0.15  # a snapshot saves about 15 ms a run, and checking it costs one run
# Once this many candidates have crashed elsewhere in the pass, a failing case is run a few times, to see if it does.
_TWINS_BEFORE_SAMPLING, _SITE_SAMPLES = 2, 4
_START_UP_S = 5  # for a line that goes through `reduce run`


class CrashCheck(SingleRunCheck):
    """Candidates must crash in the same place as the input, unless that place turns out to be a matter of chance."""

    def __init__(self, workspace: Workspace, demand: Demand, baseline: Baseline) -> None:
        super().__init__(workspace, demand, baseline)
        self._floor = _BUDGET_FLOOR_S
        self._site_is_chance = _trips_verifier(baseline)
        """The pass has corrupted memory, so any wild access in that pass is the bug."""
        self._shown = {hash(baseline.data)}
        """The cases that have shown the bug."""
        self._latest_shown = baseline.data
        self._twins_seen = 0

    @property
    def facts(self) -> Facts:
        # A limit is met by all members together, and an error does not stop the compiler at the first that has one.
        stops_at_once = self._baseline.failure.kind not in ("memory", "disk", "error")
        return super().facts._replace(
            allows_pools=stops_at_once and not self._needs_fresh_runs, is_fragile=self._site_is_chance
        )

    async def _observe(self, compiler: Invocation, data: bytes, limits: Limits) -> tuple[Verdict, Outcome]:
        verdict, outcome = await super()._observe(compiler, data, limits)
        baseline = self._baseline
        if verdict.interesting:
            self._shown.add(hash(data))
            self._latest_shown = data
        elif verdict.failure and limits.symbolize == baseline.symbolize and self._is_wild_twin(verdict.failure):
            self._twins_seen += 1
            if compiler is baseline.compiler and hash(data) in self._shown:
                self._site_is_chance = True  # one case has now crashed in two places
            elif self._twins_seen == _TWINS_BEFORE_SAMPLING:
                await self._sample_site(self._latest_shown)
            verdict = self._verdict(outcome)
        return verdict, outcome

    async def _sample_site(self, shown: bytes) -> None:
        """The copies of a snapshot share their addresses, so only ordinary runs show what those decide."""
        for _ in range(_SITE_SAMPLES):
            if not self._site_is_chance:
                await self._observe(self._baseline.compiler, shown, self._test_limits(shown))

    def _is_the_bug(self, failure: Failure) -> bool:
        return super()._is_the_bug(failure) or (self._site_is_chance and self._is_wild_twin(failure))

    def _is_wild_twin(self, failure: Failure) -> bool:
        wanted = self._baseline.failure
        is_alike = _is_wild(wanted) and _is_wild(failure) and failure.pass_name == wanted.pass_name
        return is_alike and not self._baseline.anchor and not failure.adds_diagnostic_to(wanted)

    def _timeout(self, data: bytes) -> float:
        return max(super()._timeout(data), _SLOW_CRASH_MARGIN * self._baseline.outcome.seconds)

    def _test_seconds(self, data: bytes) -> float:
        return self._floor + _BUDGET_FACTOR * self._best_seconds

    def _line_budgets(self, data: bytes) -> Iterator[float]:
        yield self._timeout(data) + _START_UP_S

    def _wants_snapshot(self) -> bool:
        return self._best_seconds < _SNAPSHOT_WORTH_S

    def regression(self, data: bytes) -> Regression:
        return Regression(needs_reduce=self._baseline.failure.kind == "memory")

    def distrust(self) -> None:
        super().distrust()
        self._floor *= _BUDGET_FACTOR


def _is_wild(failure: Failure) -> bool:
    """It may come from a dangling pointer, or from a size that was read through one."""
    is_fault = failure.kind == "signal" or (failure.kind, failure.message) == ("fatal", "out of memory")
    return is_fault and bool(failure.site)  # a dump that was cut short shows no other place


def _trips_verifier(baseline: Baseline) -> bool:
    """The verifier crashes on what the only pass has left, wherever it first meets a value that was deleted."""
    failure, compiler = baseline.failure, baseline.compiler
    is_in_verifier = failure.kind == "signal" and is_verifier(failure.running_pass)
    has_one_pass = compiler.adapter.runs_one_pass(compiler.flags)
    return is_in_verifier and has_one_pass and not is_verifier(compiler.adapter.pipeline(compiler.flags) or "")
