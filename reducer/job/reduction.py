"""Reduce one case. The command line, batch, the service and the Python API all call `reduce_case`."""

import importlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from oracles.checks.as_bitcode import AsBitcode
from oracles.checks.conditions import StillCompiles
from oracles.checks.lock_on import FirstRun, lock_on
from oracles.checks.retries import Retrying
from oracles.errors import NotFailingError, ReduceError
from oracles.execution.loop import Task, pause
from oracles.execution.workspace import Workspace
from oracles.tools.invocation import Invocation
from reducer.job.checkpoint import Checkpoint, resumed_note, stage_name
from reducer.job.explanation import advice_if_hang_ends, ignores_input
from reducer.job.first_failure import Finder, Found
from reducer.job.gate import Delivery, EarlyGate, pass_gate
from reducer.job.publisher import Publisher
from reducer.job.result import Best, Ending, Interrupted, Progress, Result, Step, StoppedEarlyError
from reducer.job.settings import Settings
from reducer.languages import MACHINE_IR, language_of
from reducer.languages.base import FileLanguage
from reducer.search.state import Case

if TYPE_CHECKING:
    from reducer.job.driver import Driver

# A first run that lasts longer than this may be a hang, so the search starts on that guess while it goes on.
_GUESS_S = 0.06
_GUESS_BYTES_PER_SECOND = 200_000
_PROGRESS_S = 0.1
_QUICK_TEST_S = 1.0  # after Ctrl-C, the best case is confirmed only if that takes no longer


class Hooks(NamedTuple):
    """How a caller follows a reduction."""

    on_best: Callable[[Best], None] = lambda best: None
    """Gets each better case that was seen to fail."""
    on_progress: Callable[[Progress], None] = lambda progress: None
    delivery: Callable[[Best], Delivery | None] = lambda best: None
    """Tells how the user will find the last of them. With that, the result gets a line that reproduces it."""
    cores: Callable[[], int] | None = None
    """Is asked now and then how many tests may run at once."""
    is_cancelled: Callable[[], bool] = lambda: False
    """Once it is true the search ends, as "interrupted". Unlike Ctrl-C, this takes the time to prove the best case."""
    defined_ir: Callable[[bytes, Settings, str], FileLanguage[Any]] | None = None
    """For `keep_defined`, gives the language of a named input. It needs the search for witnesses, a layer above."""
    on_step: Callable[[Step], None] = lambda step: None
    on_note: Callable[[str], None] = lambda note: None
    """Gets what the user should hear of before the end."""
    checkpoint: Checkpoint | None = None
    """Holds the best case of an interrupted run to go on from, and gets those of this run."""
    explain: bool = False
    """Find out what happens without each line of a finished result."""


def reduce_case(
    source: bytes,
    settings: Settings,
    hooks: Hooks | None = None,
    *,
    name: str = "the input",
    language: FileLanguage[Any] | None = None,
) -> Result:
    """Reduce `source`, which is text or bitcode. Its language is told by its content, unless one is given.

    Raises NotFailingError, ReduceError, or on Ctrl-C Interrupted with the best result.
    """
    hooks = hooks or Hooks()
    if settings.keep_defined:
        if not hooks.defined_ir:
            raise ReduceError("--keep-defined is not available in this command")
        language = hooks.defined_ir(source, settings, name)
    language = language or language_of(source)
    if settings.output_bitcode and language is MACHINE_IR:
        raise ReduceError(f"{name} is Machine IR, which has no bitcode form")
    with settings.workspace(language) as workspace:
        try:
            return _Reduction(workspace, settings, hooks, source, name, language).run()
        except language.input_errors as error:
            raise language.invalid_input(error) from None


class _Reduction:
    """Takes one input through the first run, the search and the final gate. Nothing is published before it fails."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        hooks: Hooks,
        source: bytes,
        name: str,
        language: FileLanguage[Any],
    ) -> None:
        self._language = language
        self._workspace = workspace
        self._settings = settings
        self._hooks = hooks
        self._source = source
        self._name = name
        self._demand = settings.demand()
        self._finder = Finder(workspace, settings, language, name, self._first_run)
        self._started = self._reported = time.monotonic()
        self._parsed: Case | None = None
        self._driver: Driver | None = None
        self._publisher: Publisher | None = None
        """Set once the input is known to fail, and not before."""
        self._early_steps: list[Step] = []
        """Taken on the guess of a hang, and held back until that is proven."""
        self._stage = ""
        """This reduction's name in the checkpoint. Set once what the checkpoint held has been tried."""
        self._has_told_obstacle = False
        self._early_gate: EarlyGate | None = None

    def run(self) -> Result:
        found = self._finder.find(self._source)
        if not self._driver or self._driver.original is not found.text or found.has_missed:
            self._start_search(found)
        assert self._driver
        self._check_that_the_input_matters(found, self._driver)
        self._driver.is_provisional = False
        self._publisher = Publisher(self._workspace, self._settings, found, self._source, self._on_best)
        try:
            self._tell_progress()
            for step in self._early_steps:
                self._hooks.on_step(step)
            self._early_steps.clear()
            self._resume(self._driver)
            if confirming := self._driver.confirming:  # the search has ended on the guess of a hang
                self._on_confirming(confirming)
            return self._finish(found, self._publisher)
        except KeyboardInterrupt:
            raise Interrupted(self._interrupted(self._publisher)) from None

    def _resume(self, driver: "Driver") -> None:
        if not self._hooks.checkpoint:
            return
        stage = stage_name(self._source, driver.check.facts.compiler, driver.check.facts.failure)
        saved = self._hooks.checkpoint.load(stage)
        if saved and len(saved) < driver.best_bytes and driver.go_on_from(saved):
            note = resumed_note(saved)
            driver.result().notes.append(note)
            self._hooks.on_note(note)
        self._stage = stage

    def _on_best(self, best: Best) -> None:
        self._hooks.on_best(best)
        if self._hooks.checkpoint and self._stage:
            self._hooks.checkpoint.update(self._stage, best.text)

    def _on_step(self, step: Step) -> None:
        if self._publisher:
            self._hooks.on_step(step)
        else:
            self._early_steps.append(step)

    def _on_confirming(self, data: bytes) -> None:
        assert self._driver
        self._drop_early_gate()
        facts = self._driver.check.facts
        is_text = not self._settings.output_bitcode and not facts.takes_bitcode
        if not self._publisher or not is_text or self._driver.check.jobs == 1:
            return
        if delivery := self._hooks.delivery(Best(data, facts.failure)):
            self._early_gate = EarlyGate(self._workspace, self._driver.check, delivery)

    def _drop_early_gate(self) -> None:
        if self._early_gate:
            self._early_gate.cancel()
            self._early_gate = None

    def _check_that_the_input_matters(self, found: Found, driver: "Driver") -> None:
        loop, check = self._workspace.loop, driver.check
        compiler = check.facts.compiler
        if found.has_missed:
            loop.run(check.measure_input(has_missed=True))
        on_nothing = loop.start(check.test(b""))
        if self._settings.job_count > 1:
            driver.is_provisional = True
            driver.run(lambda: not on_nothing.done and self._keep_going())
        if loop.wait_for(on_nothing).interesting:
            driver.cancel()  # a script's runs may have disturbed each other
            if loop.run(check.prove(b"")).interesting:
                raise ignores_input(compiler)
        others = StillCompiles(check, self._workspace, self._demand, self._settings.must_compile(compiler))
        if objection := loop.run(others.objection(found.text)):
            other, failure = objection
            raise NotFailingError(f"{self._name} must compile with {other.describe()}, but: {failure.describe()}")

    def _finish(self, found: Found, publisher: Publisher) -> Result:
        ending = self._search_to_the_end()
        assert self._driver
        if not publisher.publish(self._driver.check, self._driver.data):
            # The text fails and its bitcode does not. Go on from the last that did, and test bitcode from now on.
            assert publisher.best and publisher.converter
            before = self._driver.result().before
            check = AsBitcode(found.check, self._workspace, publisher.converter)
            self._start_search(found._replace(text=publisher.best.text, check=check))
            self._driver.result().before = before
            ending = self._search_to_the_end()
            publisher.publish(self._driver.check, self._driver.data)
        result = self._gated(publisher, ending)
        if ending == "finished" and result.after.instructions == result.before.instructions:
            result.notes += self._workspace.loop.run(
                advice_if_hang_ends(self._workspace, self._demand, found.check, found.text)
            )
        if self._hooks.explain and ending == "finished":
            result.without_line = self._explained(self._driver)
        return result

    def _explained(self, driver: "Driver") -> list[tuple[str, str]]:
        from reducer.job.without_line import describe_verdict, explain_lines  # imported only here, for a quick start

        settings, compiler = self._settings, driver.check.facts.compiler
        has_conditions = bool(compiler.is_test or settings.keep_defined or settings.must_compile(compiler))
        driver.pass_name = "explaining"

        def outcome_of(case: bytes) -> str:
            return describe_verdict(self._workspace.loop.run(driver.check.prove(case)), has_conditions=has_conditions)

        return explain_lines(driver.data, outcome_of, self._keep_going, is_ir=self._language is not MACHINE_IR)

    def _search_to_the_end(self) -> Ending:
        assert self._driver
        if self._driver.run(self._keep_going):
            return "finished"
        self._driver.cut_short()
        if self._hooks.is_cancelled():
            self._driver.prove_best()
            return "interrupted"
        return "time limit"

    def _interrupted(self, publisher: Publisher) -> Result:
        driver = self._driver
        assert driver
        driver.cancel()
        self._drop_early_gate()
        if driver.test_seconds < _QUICK_TEST_S:
            driver.cut_short()
            publisher.publish(driver.check, driver.data)
            return self._gated(publisher, "interrupted")
        if not self._settings.output_bitcode:
            publisher.publish(driver.check, driver.data)
        return self._result("interrupted")

    def _gated(self, publisher: Publisher, ending: Ending) -> Result:
        assert self._driver and publisher.best
        result = self._result(ending)
        pass_gate(self._workspace, self._driver.check, result, self._hooks.delivery(publisher.best), self._early_gate)
        return self._driver.result()  # with the gate's time and runs

    def _result(self, ending: Ending) -> Result:
        assert self._driver
        result = self._driver.result()
        result.ending = ending
        wanted = self._settings.compiler
        if (not wanted or wanted.uses_llvmlite) and not result.compiler.uses_llvmlite:
            result.notes.append(f"the embedded LLVM does not show the failure; took {result.compiler.describe()}")
        return result

    def _first_run(self, compiler: Invocation, text: bytes) -> FirstRun:
        """While the compiler runs, parse the input. If it takes long, search on the guess that it hangs."""
        workspace, settings = self._workspace, self._settings
        seconds = self._finder.seconds_for(compiler, text)
        first = workspace.loop.start(lock_on(workspace, self._demand, compiler, text, seconds))
        may_run_beside = settings.job_count > 1 and not compiler.is_test
        if may_run_beside:
            workspace.loop.start(compiler.snapshot(workspace, text))  # so that it is ready for the first candidate
        self._prepare_search(compiler, text)
        if may_run_beside and self._demand.oracle.allows("hang"):
            first = self._with_second_run(first, compiler, text)
        self._wait(first)
        check = first.result.check
        if self._driver and not (check and check.facts.failure.same_as(self._driver.check.facts.failure)):
            self._driver.cancel()
            self._driver = None
        return first.result

    def _with_second_run(self, first: Task[FirstRun], compiler: Invocation, text: bytes) -> Task[FirstRun]:
        """Make a brief run beside a first run that is overdue. Gives the one whose failure is to be reduced."""
        patience = _GUESS_S + len(text) / _GUESS_BYTES_PER_SECOND
        may_crash = self._demand.oracle.allows("signal")
        may_guess = patience < self._demand.timeout_for(text) / 4
        if not may_crash and not may_guess:
            return first
        delay = 2 * patience if may_crash else 0  # a crash is likelier than a hang, and will soon show
        brief = self._workspace.loop.start(self._brief_run(compiler, text, delay, patience))
        self._wait(first, brief)
        brief.cancel()
        if first.done or not (found := self._finder.found_by(brief.result)):
            return first
        if found.failure.kind == "signal":
            # A pass that corrupts memory hangs in some runs. Few of its candidates would, and each costs a timeout.
            first.cancel()
            return brief
        if may_guess and brief.result.outcome.exhausted == "time":
            driver = self._start_search(found)
            driver.is_provisional = True
            driver.run(lambda: not first.done and self._keep_going())
        return first

    async def _brief_run(self, compiler: Invocation, text: bytes, delay: float, seconds: float) -> FirstRun:
        if delay:
            await pause((), delay)
        return await lock_on(self._workspace, self._demand, compiler, text, seconds)

    def _wait(self, *tasks: Task[FirstRun]) -> None:
        while not any(task.done for task in tasks):
            self._report_progress()
            if self._is_past_time_limit():
                raise StoppedEarlyError(f"the time limit came before {self._name} was seen to fail")
            # What the search has gained on the guess of a hang can be kept only once this run has proven the hang.
            if self._hooks.is_cancelled() and not self._driver:
                raise StoppedEarlyError(f"the work was cancelled before {self._name} was seen to fail")
            self._workspace.loop.step()

    def _prepare_search(self, compiler: Invocation, text: bytes) -> None:
        """Each of these takes a while the first time, and is remembered."""
        self._case(text)
        self._settings.selected_passes(self._language)
        _ = compiler.adapter
        importlib.import_module("reducer.job.driver")

    def _case(self, text: bytes) -> Case:
        if not self._parsed or self._parsed.data is not text:
            self._parsed = Case(self._language, self._language.parse(text), text)
        return self._parsed

    def _start_search(self, found: Found) -> "Driver":
        from reducer.job.driver import Driver  # imported late, while the first compile runs

        workspace, check = self._workspace, found.check
        if others := self._settings.must_compile(check.facts.compiler):
            check = StillCompiles(check, workspace, self._demand, others)
        retrying = Retrying(self._language.screened(check, workspace, found.text), workspace, found.text)
        self._driver = Driver(workspace, self._settings, found, retrying, self._case(found.text), self._started)
        self._driver.on_step, self._driver.on_confirming = self._on_step, self._on_confirming
        self._early_steps.clear()
        return self._driver

    def _keep_going(self) -> bool:
        self._report_progress()
        return not self._is_past_time_limit() and not self._hooks.is_cancelled()

    def _report_progress(self) -> None:
        driver = self._driver
        if driver and self._publisher and self._publisher.is_due:
            self._publisher.publish(driver.check, driver.data)
        if time.monotonic() - self._reported > _PROGRESS_S:
            self._tell_progress()
            if driver and self._hooks.cores:
                driver.use_jobs(self._hooks.cores())

    def _tell_progress(self) -> None:
        driver, self._reported = self._driver, time.monotonic()
        size, doing = (driver.best_bytes, driver.pass_name) if driver else (len(self._source), "first run")
        failure = driver.check.facts.failure if driver and self._publisher else None
        self._hooks.on_progress(Progress(self._reported - self._started, self._workspace.runs, size, doing, failure))
        if driver and failure and not self._has_told_obstacle and (obstacle := driver.obstacles.describe()):
            self._has_told_obstacle = True
            self._hooks.on_note(f"so far, {obstacle}")

    def _is_past_time_limit(self) -> bool:
        limit = self._settings.time_limit
        return limit is not None and time.monotonic() - self._started >= limit
