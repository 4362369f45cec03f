"""The search's question for wrong code: does some well-defined call of the candidate still go wrong?"""

import time
from collections.abc import Iterator
from itertools import chain

from oracles.checks.check import Check, Facts, Regression, Run, Verdict
from oracles.execution.outcome import Limits, Outcome
from oracles.failures.failure import Failure
from oracles.tools.converters import verifies
from oracles.tools.invocation import Invocation
from reducer.ir.module import Module
from reducer.languages import LLVM_IR
from reducer.miscompile.comparison import (
    Comparer,
    Expectation,
    Hints,
    Miscompile,
    Sought,
    attempts,
    expectations,
    is_optimizer,
    parsed,
)
from reducer.miscompile.narrowing import step_limit, traced
from reducer.miscompile.refinement import Difference
from reducer.miscompile.witness import with_buffers
from reducer.search.speculation import digest

# For each function of a candidate. One that has lost the bug uses them all, and a native run costs a process.
_WITNESSES, _NATIVE_WITNESSES = 24, 8
_RUNS_OF_STEPS = 4  # together they may take this many times the limit of one
_LINE_S = 60.0  # for `reduce run` to start, beside the compile


async def shows_wrong_code(run: Run, limits: Limits) -> bool:
    """Whether a `reduce run` line reports it. The limits are those of one compile."""
    outcome = await run(limits._replace(seconds=limits.seconds + _LINE_S))
    return outcome.status == 1 and Failure("miscompile").describe().strip() in outcome.output


class MiscompileCheck(Check):
    """A candidate's arguments are first those that its parameters held in the case which the check started from.

    An instruction that is deleted becomes a parameter of the same name, so it keeps its value. These hints never
    change, so a verdict depends on the candidate alone and not on the order of the tests.
    """

    def __init__(self, comparer: Comparer, start: Miscompile, failure: Failure) -> None:
        self._comparer = comparer
        self._start = start
        self._failure = failure
        self._hints: Hints = traced(start.module, start, start.entry.name).values
        self.steps = step_limit(start)
        self._evidence: dict[bytes, tuple[Expectation, Difference, Sought]] = {}
        """By the digest of each candidate that was interesting. Their modules would fill the memory."""

    def remember(self, data: bytes, found: Miscompile) -> None:
        self._evidence[digest(data)] = (found.expectation, found.difference, found.sought)

    def found_in(self, data: bytes) -> Miscompile:
        """What goes wrong in a candidate that was interesting."""
        expectation, difference, sought = self._evidence[digest(data)]
        module = with_buffers(LLVM_IR.parse(data), expectation.witness)
        return Miscompile(module, self._comparer.compiler, expectation, difference, sought)

    @property
    def facts(self) -> Facts:
        return Facts(self._comparer.compiler, self._failure, verifies_input=True)

    def expectations(self, module: Module) -> Iterator[Expectation]:
        tried = attempts(module, self._hints, _WITNESSES if is_optimizer(self._start.compiler) else _NATIVE_WITNESSES)
        entry = module.function(self._start.entry.name)
        if entry and entry.kind == "function" and entry.header.type == self._start.entry.header.type:
            tried = chain([self._start.witness], tried)
        return expectations(module, tried, self.steps, _RUNS_OF_STEPS * self.steps)

    async def test(self, data: bytes) -> Verdict:
        started = time.monotonic()
        if found := await self._find(self._comparer, data):
            self.remember(data, found)
        return Verdict(bool(found), seconds=time.monotonic() - started)

    async def _find(self, comparer: Comparer, data: bytes) -> Miscompile | None:
        module = parsed(data)
        return await comparer.find(module, self.expectations(module), self._start.sought) if module else None

    async def prove(self, data: bytes) -> Verdict:
        """Without the snapshot, or a worker that has run before."""
        return (await self.try_with(self._comparer.compiler, data))[0]

    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        return await self.test(data)

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        comparer = self._comparer.with_compiler(compiler)
        comparer.limits = comparer.limits._replace(fresh=True)
        found = await self._find(comparer, data)
        return Verdict(bool(found), failure=self._failure if found else None), comparer.failed or Outcome(status=0)

    async def is_shown_by(self, run: Run, data: bytes, *, as_regression_test: bool = False) -> bool:
        return await shows_wrong_code(run, self._comparer.limits)

    async def describe_outcome(self, data: bytes) -> str:
        """For --explain: completes "Without this line, the case ..."."""
        module, comparer = parsed(data), self._comparer.with_compiler(self._comparer.compiler)
        if not module or not await verifies(comparer.workspace, data):
            return "is invalid"
        expected = list(self.expectations(module))
        if not expected:
            return "has no well-defined call"
        if await comparer.find(module, expected, self._start.sought):
            return "still fails"
        if comparer.failed:
            return "does not compile"
        return "shows no wrong code"

    def regression(self, data: bytes) -> Regression:
        return Regression("is compiled correctly", needs_reduce=True)

    def run_options(self, data: bytes) -> list[str]:
        return ["--oracle", "miscompile"]

    def note_best(self, data: bytes, seconds: float | None) -> None:
        """It has no budget to adjust."""

    def distrust(self) -> None:
        """It takes no shortcuts."""
