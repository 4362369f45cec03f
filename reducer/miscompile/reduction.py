"""Reduce wrong code: find a witness, blame a pass, narrow the case down, search, and shorten the command."""

import dataclasses
import shlex
import time
from collections.abc import Iterable, Iterator
from functools import partial

from oracles.checks.retries import Retrying
from oracles.errors import ReduceError
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.tools.embedded.compiler import Embedded, reduce_command
from oracles.tools.invocation import CommandLine, Invocation
from reducer.ir.draft import Draft
from reducer.ir.module import Module
from reducer.job.checkpoint import resumed_note, stage_name
from reducer.job.driver import Driver, size_of
from reducer.job.first_failure import Found, middle_end_after
from reducer.job.gate import run_delivered
from reducer.job.reduction import Hooks
from reducer.job.result import Best, Ending, Interrupted, Progress, Result, Size, Step
from reducer.job.settings import Settings
from reducer.job.without_line import explain_lines
from reducer.languages import LLVM_IR
from reducer.miscompile.check import MiscompileCheck, shows_wrong_code
from reducer.miscompile.command import with_shortest_command
from reducer.miscompile.comparison import Comparer, Miscompile, entries
from reducer.miscompile.diagnosis import Attempt, find_miscompile
from reducer.miscompile.guilty_pass import Blame, blame
from reducer.miscompile.isolation import with_named_values
from reducer.miscompile.narrowing import narrowed
from reducer.miscompile.trace_passes import TracedIr
from reducer.search.state import Case

_MESSAGES = {
    "value": "a wrong value",
    "poison": "poison where there was a value",
    "undefined": "undefined behaviour or a crash where there was none",
    "endless": "an endless loop where there was none",
}
_PUBLISH_S = 0.1
# A search is started again with new hints once its case has shrunk to this share, if it is still larger than a slice.
_RESTART_SHARE, _RESTART_ABOVE = 0.5, 12


def attempts_on(data: bytes, settings: Settings) -> Iterator[Attempt]:
    """For IR. With no compiler chosen, the embedded middle end comes first, since no code has to be run for it."""
    if middle_end := middle_end_after(settings):
        yield middle_end, data
    yield settings.compiler or Embedded(), data


def failure_of(found: Miscompile, blamed: Blame) -> Failure:
    message = _MESSAGES[found.difference.kind]
    return Failure("miscompile", message, pass_name=blamed.pass_name, function=blamed.function.removeprefix("@"))


def run_words(compiler: Invocation, path: str) -> list[str]:
    """The `reduce run` line that shows what the compiler gets wrong in a file."""
    options = ["--oracle", "miscompile"]
    if compiler.uses_llvmlite:
        return next(compiler.command_lines(path, options)).words
    return [*reduce_command(), "run", path, *options, "--", *shlex.split(compiler.describe())]


def reduce_miscompile(
    workspace: Workspace, settings: Settings, attempts: Iterable[Attempt], hooks: Hooks, name: str
) -> Result:
    """Raises NotFailingError, ReduceError, or on Ctrl-C Interrupted with the best result."""
    if settings.output_bitcode:
        raise ReduceError("wrong code is handed back as text, since its witness stands in a comment")
    started = time.monotonic()
    hooks.on_progress(Progress(0, 0, 0, "interpreting"))
    try:
        found = find_miscompile(workspace, settings, attempts, name)
        return _Reduction(workspace, settings, hooks, found, started).run()
    except LLVM_IR.input_errors as error:
        raise LLVM_IR.invalid_input(error) from None


class _Reduction:
    """`_best` has always been seen to go wrong, with its own witness and command."""

    def __init__(
        self, workspace: Workspace, settings: Settings, hooks: Hooks, found: Miscompile, started: float
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._hooks = hooks
        self._started = self._published_at = started
        self._best = found
        self._blame = Blame()
        self._before = _size(found.cut_from or found.module)
        self._is_part = found.cut_from is not None
        self._timeline = [(0.0, self._before.bytes)]
        self._seconds = settings.demand().timeout_for(LLVM_IR.printed(found.module))
        self._stage = ""
        """The search's name in the checkpoint. Set once what the checkpoint held has been tried."""
        self._notes: list[str] = []

    @property
    def _comparer(self) -> Comparer:
        return Comparer(self._workspace, self._best.compiler, self._seconds)

    @property
    def _failure(self) -> Failure:
        return failure_of(self._best, self._blame)

    def run(self) -> Result:
        loop = self._workspace.loop
        try:
            self._publish(self._best, "finding the pass")
            if self._may_go_on():
                self._blame = loop.run(blame(self._comparer, self._best))
            if self._may_go_on():
                self._publish(loop.run(narrowed(self._comparer, self._best, self._blame)), "narrowing")
                self._resume()
            while self._may_go_on() and not self._search():
                pass
            if self._may_go_on():
                self._best = with_shortest_command(self._comparer, self._best)
            is_finished = self._may_go_on()
            explained = self._explained() if self._hooks.explain and is_finished else []
        except KeyboardInterrupt:
            raise Interrupted(self._result("interrupted")) from None
        ending: Ending = "interrupted" if self._hooks.is_cancelled() else "time limit"
        result = self._result("finished" if is_finished else ending)
        result.without_line = explained
        result.reproduce = self._reproduce_line(result)
        result.seconds = time.monotonic() - self._started
        return result

    def _resume(self) -> None:
        """Go on from the best case of an interrupted search that had the same start, if it goes wrong alike."""
        if not self._hooks.checkpoint:
            return
        start = self._best
        stage = stage_name(start.printed(), start.compiler, self._failure)
        saved = self._hooks.checkpoint.load(stage)
        if saved and (found := self._found_again(saved)):
            self._notes.append(resumed_note(saved))
            self._hooks.on_note(resumed_note(saved))
            self._publish(found, "resuming")
        self._stage = stage

    def _found_again(self, saved: bytes) -> Miscompile | None:
        """The text begins with its witness."""
        try:
            found = find_miscompile(self._workspace, self._settings, [(self._best.compiler, saved)], "the saved case")
        except (ReduceError, *LLVM_IR.input_errors):
            return None
        return self._workspace.loop.run(self._comparer.find(found.module, [found.expectation], self._best.sought))

    def _explained(self) -> list[tuple[str, str]]:
        check = MiscompileCheck(self._comparer, self._best, self._failure)

        def outcome_of(case: bytes) -> str:
            return self._workspace.loop.run(check.describe_outcome(case))

        return explain_lines(self._best.printed(), outcome_of, self._may_go_on, is_ir=True)

    def _search(self) -> bool:
        """Tells whether it has come to its end. If it has not, it is to go on with the values of its smaller case."""
        start = self._ready_for_search(self._best)
        comparer = self._comparer
        self._workspace.loop.run(comparer.take_snapshot())
        check = MiscompileCheck(comparer, start, self._failure)
        language, text = TracedIr(check), LLVM_IR.printed(start.module)
        check.remember(text, start)
        settings = dataclasses.replace(self._settings, compiler=start.compiler)
        case = Case(language, language.parse(text), text)
        found = Found(language, text, check, self._failure, 0.0)
        driver = Driver(self._workspace, settings, found, Retrying(check, self._workspace, text), case, self._started)

        # The first step that halves the case. How many more the driver takes before it stops depends on timing.
        halved: bytes | None = None

        def on_step(step: Step) -> None:
            nonlocal halved
            if halved:
                return
            self._hooks.on_step(step._replace(text=check.found_in(step.text).printed()))
            if _RESTART_ABOVE < step.instructions <= _RESTART_SHARE * case.instructions:
                halved = step.text

        def keep_going() -> bool:
            if not halved and time.monotonic() - self._published_at > _PUBLISH_S:
                self._publish(check.found_in(driver.data), driver.pass_name)
            return self._may_go_on() and not halved

        driver.on_step = on_step
        try:
            return driver.run(keep_going)
        finally:
            driver.cancel()
            self._best = check.found_in(halved or driver.data)

    def _ready_for_search(self, found: Miscompile) -> Miscompile:
        """With names for its values. `main` becomes an ordinary function, which may gain and lose parameters."""
        module = with_named_values(found.module, [found.entry.name])
        witness = found.witness
        if entries(module) == [module.function("@main")] and "@f" not in module.index:
            draft = Draft(module, keep_parameters=True)
            draft.rename({"@main": "@f"})
            module, witness = draft.finish(), witness._replace(call=witness.call._replace(function="@f"))
        again = self._comparer.find(module, [found.expectation._replace(witness=witness)], found.sought)
        return self._workspace.loop.run(again) or found

    def _may_go_on(self) -> bool:
        limit = self._settings.time_limit
        return not self._hooks.is_cancelled() and (limit is None or time.monotonic() - self._started < limit)

    def _publish(self, found: Miscompile, doing: str) -> None:
        self._best, text = found, found.printed()
        self._hooks.on_best(Best(text, self._failure))
        if self._hooks.checkpoint and self._stage:
            self._hooks.checkpoint.update(self._stage, text)
        self._published_at = time.monotonic()
        seconds = self._published_at - self._started
        if len(text) != self._timeline[-1][1]:
            self._timeline.append((seconds, len(text)))
        self._hooks.on_progress(Progress(seconds, self._workspace.runs, len(text), doing, self._failure))

    def _result(self, ending: Ending) -> Result:
        best, failure = self._best, self._failure
        self._publish(best, "finishing")
        result = Result(best.printed(), failure, failure.key, best.compiler, self._before, _size(best.module))
        result.after = result.after._replace(bytes=len(result.data))
        result.ending, result.has_own_command, result.timeline = ending, True, self._timeline
        result.seconds, result.tests = time.monotonic() - self._started, self._workspace.runs
        result.notes += [*self._notes, f"{best.witness.call}: {best.explained()}"]
        if self._is_part:
            result.notes.append("the input as a whole rests on a choice that LLVM is free to make; this part does not")
        elif self._blame.function:
            result.notes.append(f"in the input, {self._blame.pass_name} breaks {self._blame.function}")
        return result

    def _reproduce_line(self, result: Result) -> str:
        """The final gate: the line is run on the file as it was written."""
        delivery = self._hooks.delivery(Best(result.data, result.failure))
        if not delivery:
            return ""
        path = delivery.word
        line = CommandLine(run_words(result.compiler, path), reports_on_stdout=True)
        shown = shows_wrong_code(partial(run_delivered, self._workspace, line, delivery), self._comparer.limits)
        if not self._workspace.loop.run(shown):
            raise ReduceError(f"the result went wrong in our own runs, but `{shlex.join(line.words)}` does not show it")
        return shlex.join(line.words)


def _size(module: Module) -> Size:
    return size_of(Case(LLVM_IR, module, LLVM_IR.printed(module)))
