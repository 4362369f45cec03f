"""A reduced case that is about to be exported, with a check for trying it in other ways."""

from oracles.checks.check import Verdict
from oracles.checks.product import run_for_product
from oracles.checks.retries import Retrying
from oracles.errors import NotFailingError
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation
from reducer.job.first_failure import Finder, Found
from reducer.job.result import Result
from reducer.job.settings import Settings
from reducer.languages import language_of


class Subject:
    """It has just been seen to fail again. The reduction may have been long ago, or on another machine."""

    def __init__(self, workspace: Workspace, settings: Settings, result: Result, found: Found | None = None) -> None:
        """`found` is for a failure that the caller has found again itself."""
        self.workspace = workspace
        self.result = result
        self.language = language_of(result.data)
        self.demand = settings.demand()
        found = found or Finder(workspace, settings, self.language).find_again(
            result.compiler, result.data, result.failure, result.failure_rate
        )
        if not found:
            raise NotFailingError(f"the reduced case no longer fails with {result.compiler.describe()}")
        self.found = found
        self.converter = found.converter
        self.check = Retrying(found.check, workspace, found.text)
        self.check.rate = result.failure_rate
        self._trials: dict[tuple[Invocation, bytes, bool], tuple[Verdict, Outcome]] = {}

    @property
    def test_file(self) -> str:
        """The name of the lit test in an export."""
        return f"test{self.language.suffix}"

    @property
    def tested_file(self) -> str:
        """The name of the file that an export's commands are given."""
        return "test.bc" if self.check.facts.takes_bitcode else self.test_file

    @property
    def failure_words(self) -> str:
        """For a reader who has not seen the options of the reduction."""
        demand, failure = self.demand, self.result.failure
        if failure.kind != "output" or demand.compares_code:
            return failure.describe()
        facts = [f"matches `{regex}`" for regex in demand.match]
        facts += [f"does not match `{regex}`" for regex in demand.not_match]
        if demand.filecheck:
            facts.append("passes the FileCheck lines of the lit test")
        return " ".join(f"the output {' and '.join(facts)}".split())

    def fails_alike(self, compiler: Invocation, data: bytes) -> bool:
        verdict, _ = self.workspace.loop.run(self.check.try_with(compiler, data))
        return verdict.interesting

    async def tried_with(self, compiler: Invocation, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        """What a compiler does with the case. It is remembered, since the report asks three times about our own."""
        key = compiler, self.result.data, symbolize
        if key not in self._trials:
            self._trials[key] = await self.check.try_with(compiler, self.result.data, symbolize=symbolize)
        return self._trials[key]

    def limits_for(self, data: bytes) -> Limits:
        return Limits(self.demand.timeout_for(data), self.workspace.memory)

    def product_of(self, compiler: Invocation, data: bytes) -> Outcome:
        """A run as the checks of a symptom see it, with the code in `stdout`."""
        return self.workspace.loop.run(run_for_product(self.workspace, compiler, data, self.limits_for(data)))

    def stdout_of(self, compiler: Invocation, data: bytes) -> bytes | None:
        """None if it fails."""
        limits = self.limits_for(data)._replace(keep_stdout=True)
        outcome = self.workspace.loop.run(self.workspace.run(compiler, data, limits))
        return outcome.stdout if outcome.succeeded else None
