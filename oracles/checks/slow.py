"""The compile ends, but takes more CPU time than --slower-than allows, and spends it in the same pass."""

import re
from collections import defaultdict
from collections.abc import Iterator

from oracles.checks.check import Facts, Regression, Verdict
from oracles.checks.demand import Baseline, Demand
from oracles.checks.single_run import SingleRunCheck
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.failures.reader import read_failure
from oracles.tools.invocation import Invocation

# A search ends at a case that is only just slow enough, which noise would then reject every other time. So a new case
# must be slower by this factor than one that is tested again.
_MARGIN = 1.25
# Two passes that take about as long change places from run to run. So ours needs only this share of the slowest's time.
_NEW_CASE_SHARE, _KNOWN_CASE_SHARE = 0.8, 0.5
# A candidate gets this many times what the input took, plus a floor.
_BUDGET_FACTOR, _BUDGET_FLOOR_S = 3, 1.0
_START_UP_S = 5  # for a line that goes through `reduce run`

_PASS_REPORT = r"(?ms)Pass execution timing report.*?\n===-+===$(.*?)(?:^===-|\Z)"
_TIME_COLUMN = r"(\d+\.\d+) \( *[\d.]+%\)"
# After the times may come counts of memory and instructions. "#2" marks the second instance of a pass.
_PASS_ROW = rf"(?m)^(?P<times>(?: +{_TIME_COLUMN})+)(?: +-?\d+(?= ))* +(?P<name>.+?)(?: #\d+)?$"
_NOT_A_PASS = r"Total$|.*(?:PassManager|PassAdaptor|RepeatedPass|InlinerWrapperPass)"


def read_pass_seconds(output: str) -> dict[str, float]:
    """The CPU time of each pass in the output of -time-passes, summed over its instances."""
    seconds: dict[str, float] = defaultdict(float)
    for report in re.findall(_PASS_REPORT, output):
        for row in re.finditer(_PASS_ROW, report):
            times = re.findall(_TIME_COLUMN, row["times"])
            # The last two columns are User+System and Wall. LLVM leaves out a column whose total is 0.
            if len(times) > 1 and not re.match(_NOT_A_PASS, row["name"]):
                seconds[row["name"]] += float(times[-2])
    return dict(seconds)


def _timing_passes(compiler: Invocation) -> Invocation:
    """Itself, if it cannot report on its passes. LLVM prints the report at exit, which the embedded one never does."""
    if compiler.uses_llvmlite or compiler.adapter.name not in ("llc", "opt"):
        return compiler
    return compiler.with_flags([*compiler.flags, "-time-passes"])


def _cpu_seconds(outcome: Outcome) -> float:
    return outcome.seconds - outcome.asleep


async def lock_on_to_slowness(
    workspace: Workspace, demand: Demand, compiler: Invocation, data: bytes, outcome: Outcome
) -> "SlowCheck | None":
    """None unless `outcome`, the input's first run, was slow, and a second run is too."""
    assert demand.slower_than
    if not outcome.succeeded or _cpu_seconds(outcome) < demand.slower_than or not demand.matches(outcome):
        return None
    limits = Limits(_BUDGET_FLOOR_S + _BUDGET_FACTOR * outcome.seconds, workspace.memory, fresh=True)
    timed = await workspace.run(_timing_passes(compiler), data, limits)
    if _cpu_seconds(timed) < demand.slower_than:
        return None
    passes = read_pass_seconds(timed.output)
    failure = Failure("slow", pass_name=max(passes, key=passes.__getitem__, default=""))
    return SlowCheck(workspace, demand, Baseline(compiler, data, outcome, failure))


class SlowCheck(SingleRunCheck):
    """Runs a slow candidate twice: as it is, and then with -time-passes, which itself takes time.

    Both runs must be slow, since noise mostly adds time. It remembers the cases that it has accepted, and asks less of
    them than of new ones.
    """

    def __init__(self, workspace: Workspace, demand: Demand, baseline: Baseline) -> None:
        super().__init__(workspace, demand, baseline)
        assert demand.slower_than
        # An input that is itself near the limit leaves no room for a margin above it, so the margin moves below.
        room = max(demand.slower_than, _cpu_seconds(baseline.outcome) / _MARGIN)
        self._new_case_seconds = min(_MARGIN * demand.slower_than, room)
        self._known_case_seconds = self._new_case_seconds / _MARGIN
        self._accepted = {hash(baseline.data)}

    @property
    def facts(self) -> Facts:
        return super().facts._replace(test_is_proof=False)

    def _test_seconds(self, data: bytes) -> float:
        return _BUDGET_FLOOR_S + _BUDGET_FACTOR * self._baseline.outcome.seconds

    def _timeout(self, data: bytes) -> float:
        return max(super()._timeout(data), self._test_seconds(data))

    def _probe_seconds(self, data: bytes) -> float:
        return self._test_seconds(data)  # another target may take minutes over the same case

    def _line_budgets(self, data: bytes) -> Iterator[float]:
        yield 2 * self._timeout(data) + _START_UP_S  # `reduce run` compiles twice

    async def test(self, data: bytes) -> Verdict:
        if hash(data) in self._accepted:
            return await self.prove(data)
        verdict = await self._measure(self._baseline.compiler, data, self._new_case_seconds, _NEW_CASE_SHARE)
        if verdict.interesting:
            self._accepted.add(hash(data))
        return verdict

    async def _judge(self, compiler: Invocation, data: bytes, limits: Limits) -> Verdict:
        return await self._measure(compiler, data, self._known_case_seconds, _KNOWN_CASE_SHARE)

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        verdict, outcome = await super().try_with(compiler, data, symbolize=symbolize)
        if verdict.interesting:
            verdict = await self._judge_run(compiler, data, outcome, self._known_case_seconds, _KNOWN_CASE_SHARE)
        return verdict, outcome

    async def _measure(self, compiler: Invocation, data: bytes, seconds: float, share: float) -> Verdict:
        plain = await self._workspace.run(compiler, data, self._ordinary_limits(self._test_seconds(data)))
        return await self._judge_run(compiler, data, plain, seconds, share)

    async def _judge_run(
        self, compiler: Invocation, data: bytes, plain: Outcome, seconds: float, share: float
    ) -> Verdict:
        """A plain run that was slow is followed by one that times the passes."""
        limits = self._ordinary_limits(self._test_seconds(data))
        verdict = self._verdict(plain)
        if not plain.succeeded:
            return verdict
        if verdict.interesting and _cpu_seconds(plain) >= seconds:
            timed = await self._workspace.run(_timing_passes(compiler), data, limits)
            if _cpu_seconds(timed) >= seconds and self._is_same_pass(timed, share):
                return verdict
        return Verdict(False, seconds=plain.seconds)

    def _is_same_pass(self, timed: Outcome, share: float) -> bool:
        wanted, passes = self._baseline.failure.pass_name, read_pass_seconds(timed.output)
        return not wanted or (wanted in passes and passes[wanted] >= share * max(passes.values()))

    def _read(self, outcome: Outcome) -> Failure | None:
        """A plain run names no pass, so this goes by the time alone."""
        if outcome.succeeded and _cpu_seconds(outcome) >= self._known_case_seconds:
            return self._baseline.failure
        return read_failure(outcome)

    def _line_shows_bug(self, outcome: Outcome, as_regression_test: bool) -> bool:
        if outcome.status == 1:
            return f": {Failure('slow').describe()}" in outcome.output  # as `reduce run` reports it
        # The case is proven, and one quick run at the very end must not cost the user the result.
        # A RUN line cannot fail by its time, so like that of a hang it only has to be slow.
        return outcome.succeeded and _MARGIN * _cpu_seconds(outcome) >= self._known_case_seconds

    def regression(self, data: bytes) -> Regression:
        return Regression("compiles quickly", needs_reduce=True)

    def run_options(self, data: bytes) -> list[str]:
        options = [f"--slower-than={self._known_case_seconds:.3g}"]
        if self._demand.timeout:
            options.append(f"--timeout={self._demand.timeout:g}")
        return options

    def distrust(self) -> None:
        """A case was slow only by chance, so the noise is more than the margin."""
        input_seconds = _cpu_seconds(self._baseline.outcome)
        wider = min(_MARGIN * self._new_case_seconds, input_seconds / _MARGIN)
        self._new_case_seconds = max(self._new_case_seconds, wider)
