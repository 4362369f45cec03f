"""What the checks that judge one run of one compiler or test have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

from oracles.checks.check import Check, Facts, Regression, Run, Verdict
from oracles.checks.demand import Baseline, Demand, default_timeout
from oracles.checks.product import all_printed
from oracles.checks.small_stack import SmallStack, may_come_from_small_stack
from oracles.checks.snapshot_trial import SnapshotOnTrial
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.usage import physical_memory
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.failures.reader import SHELL_SIGNAL_BASE, read_failure
from oracles.tools.invocation import Invocation

# A candidate may use this many times the memory that the input did, and at least the floor.
_MEMORY_FACTOR = 4
_MEMORY_FLOOR = 1 << 30
# Sleep is only sampled, so the input's run may have shown none of what a wrapper always spends, as on a container.
_FREE_SLEEP_S = 1.0


class SingleRunCheck(Check):
    """A candidate is interesting if its run shows the baseline's failure. Subclasses say how long a run may take."""

    def __init__(self, workspace: Workspace, demand: Demand, baseline: Baseline) -> None:
        self._workspace = workspace
        self._demand = demand
        self._baseline = baseline
        self._best_seconds = baseline.outcome.seconds
        self._snapshot = SnapshotOnTrial(workspace, baseline.compiler, self._shows_with)
        self._small_stack = SmallStack(baseline.failure)
        self._needs_fresh_runs = False

    @abstractmethod
    def _test_seconds(self, data: bytes) -> float:
        """The budget of one of the search's tests."""

    def _timeout(self, data: bytes) -> float:
        return self._demand.timeout_for(data)

    def _probe_seconds(self, data: bytes) -> float:
        return self._timeout(data)

    def _line_budgets(self, data: bytes) -> Iterator[float]:
        """How long a line gets to show the bug, at each try."""
        yield self._timeout(data)

    def _wants_snapshot(self) -> bool:
        return False

    def _read(self, outcome: Outcome) -> Failure | None:
        return read_failure(outcome)

    @cached_property
    def _compiler_verifies(self) -> bool:
        compiler, failure = self._baseline.compiler, self._baseline.failure
        return compiler.adapter.verifies_input(compiler.flags) and not failure.may_be_broken_input

    @property
    def facts(self) -> Facts:
        return Facts(self._baseline.compiler, self._baseline.failure, verifies_input=self._compiler_verifies)

    async def test(self, data: bytes) -> Verdict:
        return await self._judge_quickly(data, self._test_limits(data))

    async def prove(self, data: bytes) -> Verdict:
        return await self._judge(self._baseline.compiler, data, self._ordinary_limits(self._timeout(data)))

    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        limits = self._test_limits(data)
        return await self._judge_quickly(data, limits._replace(seconds=limits.seconds * runs))

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        limits = self._ordinary_limits(self._probe_seconds(data))
        return await self._observe(compiler, data, limits._replace(symbolize=symbolize or limits.symbolize))

    async def is_shown_by(self, run: Run, data: bytes, *, as_regression_test: bool = False) -> bool:
        for seconds in self._line_budgets(data):
            outcome = await run(self._ordinary_limits(seconds)._replace(keep_stdout=self._reads_product))
            if self._line_shows_bug(outcome, as_regression_test):
                return True
            if not outcome.exhausted:
                break
        return False

    def _line_shows_bug(self, outcome: Outcome, as_regression_test: bool) -> bool:
        if outcome.status > SHELL_SIGNAL_BASE:
            outcome = outcome._replace(status=SHELL_SIGNAL_BASE - outcome.status)
        # `reduce run` exits with 1 for any failure, and says on its last line which it was.
        is_reported = outcome.status == 1 and f": {self._baseline.failure.describe()}\n" in all_printed(outcome)
        return is_reported or self._verdict(outcome).interesting

    def regression(self, data: bytes) -> Regression:
        return Regression()

    def run_options(self, data: bytes) -> list[str]:
        options = []
        if self._timeout(data) != default_timeout(data):
            options.append(f"--timeout={self._timeout(data):.3g}")
        if self._baseline.failure.kind == "memory" and self._workspace.memory != physical_memory() // 2:
            options.append(f"--memory-limit={self._workspace.memory >> 20}")
        return options

    def note_best(self, data: bytes, seconds: float | None) -> None:
        if seconds is not None:
            self._best_seconds = seconds
        self._small_stack.consider(data)
        needs_ordinary_runs = self._baseline.symbolize or self._needs_fresh_runs or self._reads_product
        if self._wants_snapshot() and not needs_ordinary_runs:
            self._snapshot.take(data)

    def distrust(self) -> None:
        self._needs_fresh_runs = True
        self._snapshot.give_up()
        self._small_stack.give_up()

    def _ordinary_limits(self, seconds: float) -> Limits:
        return Limits(seconds, self._workspace.memory, self._baseline.symbolize, fresh=True)

    def _test_limits(self, data: bytes) -> Limits:
        seconds = min(self._test_seconds(data), self._timeout(data))
        memory = min(max(_MEMORY_FLOOR, _MEMORY_FACTOR * self._baseline.outcome.memory), self._workspace.memory)
        free_sleep = min(_FREE_SLEEP_S, self._timeout(data) - seconds)
        return Limits(seconds, memory, self._baseline.symbolize, self._needs_fresh_runs, free_sleep=free_sleep)

    async def _shows_with(self, compiler: Invocation, data: bytes) -> bool:
        return (await self._judge(compiler, data, self._test_limits(data))).interesting

    async def _judge_quickly(self, data: bytes, limits: Limits) -> Verdict:
        stack = self._small_stack.bytes
        verdict = await self._judge_by_snapshot(data, limits._replace(stack=stack))
        if stack and verdict.other_failure and may_come_from_small_stack(verdict.other_failure):
            verdict = await self._judge_by_snapshot(data, limits)
            if verdict.interesting:
                self._small_stack.give_up()
        return verdict

    async def _judge_by_snapshot(self, data: bytes, limits: Limits) -> Verdict:
        return await self._snapshot.run(lambda compiler: self._judge(compiler, data, limits), is_control=not data)

    async def _judge(self, compiler: Invocation, data: bytes, limits: Limits) -> Verdict:
        verdict, _ = await self._observe(compiler, data, limits)
        return verdict

    async def _observe(self, compiler: Invocation, data: bytes, limits: Limits) -> tuple[Verdict, Outcome]:
        if self._reads_product:
            outcome = await self._demand.run(self._workspace, compiler, data, limits)
        else:
            outcome = await self._workspace.run(compiler, data, limits)
        return self._verdict(outcome), outcome

    @cached_property
    def _reads_product(self) -> bool:
        """Reading it rules out snapshots, so a failure whose stderr has all that --match asks for goes without."""
        demand, outcome = self._demand, self._baseline.outcome
        if self._baseline.compiler.is_test:
            return False
        if outcome.succeeded or demand.not_match or demand.filecheck:
            return True
        return not demand.matches(outcome._replace(stdout=b""))

    def _verdict(self, outcome: Outcome) -> Verdict:
        failure = self._read(outcome)
        if not failure:
            return Verdict(False, seconds=outcome.seconds)
        if failure.may_be_broken_input and self._baseline.failure.is_broken_ir and self._compiler_verifies:
            return Verdict(False, True, failure._replace(frames=()), outcome.seconds)
        interesting = self._is_the_bug(failure) and self._demand.matches(outcome)
        return Verdict(interesting, failure.kind == "rejected", failure._replace(frames=()), outcome.seconds)

    def _is_the_bug(self, failure: Failure) -> bool:
        wanted, anchor = self._baseline.failure, self._baseline.anchor
        if not failure.same_as(wanted) or failure.adds_diagnostic_to(wanted):
            return False
        return not anchor or any(anchor.is_same_place(frame) for frame in failure.frames)
