"""One reduction under way: speculation, checks on what it believes, and the best case so far."""

import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from oracles.compiler import Command, Embedded
from oracles.errors import ReduceError
from oracles.runners.loop import Task
from reducer.ir.module import Module
from reducer.passes.registry import Clues, Pass
from reducer.search.baseline import Baseline
from reducer.search.bench import Bench
from reducer.search.judge import Judge
from reducer.search.machine import Machine
from reducer.search.state import Case, Trial
from reducer.search.result import PassCounts, Result, Size
from reducer.search.source import read_module
from reducer.search.speculation import Speculation, Verdict, digest

# After this many rejections in a row, check that the best case itself still fails: once early, then once a case.
_EARLY_CONTROL, _LATER_CONTROL = 8, 100
_CONFIRMATIONS = 3
_RATE_SAMPLES = 20
_KEPT_STEPS = 8
_MOOT_EMBEDDED_S = 0.02  # about what it costs to replace a worker
_FINDING_BYTES = 1 << 20


class Search:
    def __init__(self, bench: Bench, baseline: Baseline, module: Module, passes: Sequence[Pass], started: float) -> None:
        self._bench = bench
        self._started = started
        self.judge = judge = Judge(bench, baseline)
        compiler, failure = baseline.compiler, judge.target.failure
        has_triple = isinstance(compiler, Embedded | Command) and bool(compiler.mtriple)
        self._machine = Machine(passes, Clues(failure.function, failure.message, has_triple))
        self._speculation = Speculation(bench.loop, self._machine, judge.test)
        self._speculation.jobs = bench.settings.job_count
        self._speculation.grace = _MOOT_EMBEDDED_S if isinstance(compiler, Embedded) else 0.0
        self._best = self._trusted = Case(module, baseline.data)
        """The trusted case is the one to publish: for a hang, the last one that was proven."""
        self._steps = [baseline.data]
        self._check: tuple[Case, Task[bool], bool] | None = None
        self._snapshot: Task[None] | None = None
        self._rejections = 0
        self._controls_from = _EARLY_CONTROL
        self._confirmed: Case | None = None
        size = Size.of(module, baseline.data)
        self._result = Result(baseline.data, baseline.failure or failure, compiler, size, size)
        self._result.timeline.append((0.0, size.bytes))
        self.provisional = False
        """The input's own run has yet to prove that it hangs."""
        self.pass_name = ""
        self._speculation.restart(self._machine.start(self._best))

    @property
    def data(self) -> bytes:
        return self._trusted.data

    @property
    def size(self) -> int:
        return len(self._best.data)

    def measure_rate(self) -> None:
        """For a failure that is already known to come and go."""
        self.judge.expect_rate(max(self._bench.loop.run(self._hits(self._best.data, _RATE_SAMPLES)), 1) / _RATE_SAMPLES)

    def run(self, keep_going: Callable[[], bool]) -> bool:
        """Search for as long as `keep_going` says. Tells whether the search has ended, with its result confirmed."""
        while True:
            for trial, verdict in self._speculation.settled():
                self._record(trial, verdict)
            self._settle_check()
            if not keep_going():
                return False
            position = self._speculation.position
            if isinstance(position, Trial):
                self.pass_name = self._machine.passes[position.pass_index].name
                self._start_side_work()
                self._speculation.fill()
            elif self._confirmed is self._best:
                self._result.pass_errors |= dict(position.broken)
                return True
            elif not (self._check and self._check[0] is self._best and self._check[2]):
                self.pass_name = "confirming"
                self.cancel()
                self._start_check(self._confirm(self._best.data), final=True)
            if not self._speculation.has_news and not (self._check and self._check[1].done):
                self._bench.loop.step()

    def cancel(self) -> None:
        self._speculation.cancel()
        if self._check:
            self._check[1].cancel()
            self._check = None

    def result(self) -> Result:
        result = self._result
        result.data, result.after = self.data, Size.of(self._trusted.module, self.data)
        result.seconds, result.tests = time.monotonic() - self._started, self._bench.tests
        return result

    def _record(self, trial: Trial, verdict: Verdict) -> None:
        counts = self._result.passes.setdefault(self._machine.passes[trial.pass_index].name, PassCounts())
        counts.tests += 1
        counts.accepted += verdict.interesting
        counts.invalid += verdict.invalid
        self._rejections += not verdict.interesting
        self._result.pass_errors |= dict(trial.state.broken)
        data = trial.candidate.data
        if verdict.other and verdict.other.kind != "error" and len(data) < _FINDING_BYTES:
            known = self._result.findings.get(verdict.other.key)
            self._result.findings[verdict.other.key] = min(data, known or data, key=len)
        position = self._speculation.position
        best = (position.state if isinstance(position, Trial) else position).best
        if best is not self._best:
            self.judge.check_compiler_is_unchanged()
            self.judge.best_seconds = verdict.seconds
            self._take(best)

    def _take(self, case: Case) -> None:
        self._best, self._rejections = case, 0
        if not self.judge.is_hang:
            self._trusted = case
        self._result.timeline.append((time.monotonic() - self._started, len(case.data)))
        # To go back to, keep the last few steps, and before them one for each halving of the size.
        steps = self._steps
        steps.append(case.data)
        if len(steps) > _KEPT_STEPS + 1 and 2 * len(steps[-_KEPT_STEPS]) > len(steps[-_KEPT_STEPS - 1]):
            del steps[-_KEPT_STEPS]

    def _start_side_work(self) -> None:
        judge, data = self.judge, self._best.data
        if not self._snapshot and judge.wants_snapshot:
            self._snapshot = self._bench.loop.start(judge.adopt_snapshot(data))
        if self._check or self.provisional:
            return
        if judge.is_hang:
            if self._trusted is not self._best and self._speculation.jobs > 1:
                self._start_check(self._confirm(data), final=True)
        elif self._rejections == self._controls_from or self._controls_from < self._rejections < _LATER_CONTROL * 2:
            self._controls_from, self._rejections = _LATER_CONTROL, _LATER_CONTROL * 2
            self._start_check(self._still_fails(data), final=False)

    def _start_check(self, check: Coroutine[Any, Any, bool], *, final: bool) -> None:
        self._check = self._best, self._bench.loop.start(check), final

    async def _still_fails(self, data: bytes, check: Callable[[bytes], Coroutine[Any, Any, Verdict]] | None = None) -> bool:
        for _ in range(self.judge.repeats):
            if (await (check or self.judge.recheck)(data)).interesting:
                return True
        return False

    async def _confirm(self, data: bytes) -> bool:
        """By an ordinary run. A few more, which are cheap unless the failure is a hang, show one that comes and goes."""
        if not await self._still_fails(data, self.judge.prove):
            return False
        if self.judge.repeats > 1:
            self._result.failure_rate = max(await self._hits(data, _RATE_SAMPLES), 1) / _RATE_SAMPLES
        elif not self.judge.is_hang:
            for _ in range(_CONFIRMATIONS - 1):
                if not await self._still_fails(data):
                    return False
        return True

    async def _hits(self, data: bytes, runs: int) -> int:
        check = self.judge.recheck if self.judge.is_hang else self.judge.prove
        return sum([(await check(data)).interesting for _ in range(runs)])

    def _settle_check(self) -> None:
        if not self._check or not self._check[1].done:
            return
        case, task, final = self._check
        self._check = None
        self.judge.check_compiler_is_unchanged()
        if not task.result:
            self.cancel()
            self._recover_hang(case) if self.judge.is_hang else self._recover(case)
        elif final:
            self._confirmed = case
            self._trusted = case if self.judge.is_hang else self._trusted

    def _recover_hang(self, slow: Case) -> None:
        """The case was only slow. Go back to the last one proven, with a budget that tells the two apart."""
        timeout = self._bench.full_limits(slow.data).seconds
        run = self._bench.loop.run
        hits = run(self._hits(self._trusted.data, _CONFIRMATIONS))
        if hits < _CONFIRMATIONS and self.judge.repeats == 1:
            self.judge.expect_rate(max(hits, 1) / _CONFIRMATIONS)
        self.judge.hang_floor = min(max(4 * self.judge.hang_floor, 2 * self.judge.slowest_finish), timeout)
        self._speculation.verdicts = {digest(slow.data): Verdict(False)}
        if slow is self._trusted:
            raise ReduceError("the input hung once, but does not hang again")
        self._resume_from(self._trusted)

    def _recover(self, doubted: Case) -> None:
        """A case that was interesting is not. Either the failure comes and goes, or a verdict was false."""
        judge, verdicts = self.judge, self._speculation.verdicts
        steps = [step for step in self._steps if len(step) > len(doubted.data) or step is self._steps[0]]
        judge.distrust_snapshot()
        for data in [doubted.data, *reversed(steps)]:
            samples = _RATE_SAMPLES * (2 if data is self._steps[0] else 1)
            if hits := self._bench.loop.run(self._hits(data, samples)):
                break
            verdicts[digest(data)] = Verdict(False)
        else:
            judge.check_compiler_is_unchanged()
            raise ReduceError("the input failed at first, but no longer does: has the compiler or the test changed?")
        if hits < samples:
            judge.expect_rate(hits / samples)
            self._speculation.verdicts = {key: verdict for key, verdict in verdicts.items() if verdict.interesting}
        else:
            # Alone it fails every time, so runs disturb each other, as when a script uses one fixed temporary file.
            false = {digest(step): Verdict(False) for step in self._steps if len(step) < len(data)}
            self._speculation.verdicts = false if self._speculation.jobs > 1 else verdicts | false
            self._speculation.jobs = 1 if judge.target.reading.is_test else self._speculation.jobs
            judge.crash_floor *= 4
        self._steps = [step for step in self._steps if len(step) > len(data) or step is self._steps[0]]
        self._resume_from(doubted if data is doubted.data else Case(read_module(data), data))

    def _resume_from(self, case: Case) -> None:
        self._take(case)
        self._speculation.restart(self._machine.start(case))
