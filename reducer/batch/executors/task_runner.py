"""Do tasks. This is the main module of the process that task_process.py starts."""

import dataclasses
import sys
import time
import traceback
from contextlib import ExitStack
from multiprocessing.connection import Connection

from oracles.errors import MachineError, NotFailingError, RebuiltError, ReduceError
from oracles.execution.interrupts import stop_on_signals
from oracles.execution.worker import die_with_parent
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from reducer.batch.builds import adopt_digests
from reducer.batch.executors.compiler_guard import CompilerGuard
from reducer.batch.executors.source_triage import triage_source
from reducer.batch.operations import operations_of
from reducer.batch.tasks import STOP, Answer, OnUpdate, Rank, Refusal, Task, Update
from reducer.export.bundle import bundle_of
from reducer.export.command_line import for_known_hang, with_smaller_command
from reducer.job.files import digest_of
from reducer.job.first_failure import Finder
from reducer.job.garbage import collect_garbage_less_often
from reducer.job.gate import Delivery
from reducer.job.reduction import Hooks, reduce_case
from reducer.job.result import Best, Progress, Result, StoppedEarlyError
from reducer.job.settings import Settings
from reducer.languages import case_file_name, language_of
from reducer.search.state import Case

_UPDATE_S = 0.25  # often enough for a live page and a prompt cancel; each update may cost a write to the store


class _Reporter:
    """Sends the updates of one reduction, and holds the replies to them."""

    def __init__(self, cores: int, on_update: OnUpdate) -> None:
        self.cores = cores
        self.is_cancelled = False
        self.last_update: Update | None = None
        """It may not have been sent."""
        self.failure: Failure | None = None
        """That of the best case, as candidates show it."""
        self._on_update = on_update
        self._sent_at = time.monotonic()
        self._unsent_best: bytes | None = None

    def on_best(self, best: Best) -> None:
        self._unsent_best = best.text
        self.failure = best.failure._replace(frames=())

    def on_progress(self, progress: Progress) -> None:
        self.last_update = Update(progress._replace(failure=self.failure), self._unsent_best)
        if time.monotonic() - self._sent_at > _UPDATE_S:
            reply = self._on_update(self.last_update)
            self._unsent_best = None
            self._sent_at = time.monotonic()
            if reply == STOP:
                self.is_cancelled = True
            else:
                self.cores = reply


class TaskRunner:
    """Does one task after another, and turns the errors that a task can meet into refusals.

    It keeps a workspace open only between triage tasks with equal settings, which halves the cost of a small file.
    """

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._workspace: Workspace | None = None
        self._workspace_settings: Settings | None = None

    def run(self, task: Task, on_update: OnUpdate) -> Answer:
        guard = CompilerGuard(task.profile)
        try:
            if objection := guard.objection():
                return objection
            answer = self._answer(task, on_update)
            objection = guard.objection()
            if not objection and isinstance(answer, Refusal) and answer.status in ("not-reproducing", "machine"):
                objection = guard.failure_to_start()
        except (MachineError, OSError) as error:
            objection = Refusal("machine", str(error))
        if objection:
            self.close()
            return objection
        return answer

    def _answer(self, task: Task, on_update: OnUpdate) -> Answer:
        settings = dataclasses.replace(task.profile.settings, jobs=task.cores if task.kind != "triage" else 1)
        reporter = _Reporter(task.cores, on_update)
        try:
            if task.source_path:
                return triage_source(self._workspace_for(settings), settings, task.data, task.source_path)
            if task.kind == "triage":
                return _triage(self._workspace_for(settings), settings, task.data)
            self.close()
            if task.reduced:
                return bundle_of(with_smaller_command(task.reduced, settings), settings, from_fuzzer=task.from_fuzzer)
            return _reduce(task, settings, reporter)
        except RebuiltError as error:
            return Refusal("no-compiler", str(error))  # the guard tells whether it is another build now
        except (MachineError, OSError) as error:
            self.close()
            return Refusal("machine", str(error))
        except StoppedEarlyError as error:
            return Refusal("stopped" if reporter.is_cancelled else "timed-out", str(error), reporter.last_update)
        except NotFailingError as error:
            return Refusal("not-reproducing", str(error), reporter.last_update)
        except ReduceError as error:
            return Refusal("unreadable", str(error), reporter.last_update)

    def _workspace_for(self, settings: Settings) -> Workspace:
        if self._workspace is None or self._workspace_settings != settings:
            self.close()
            self._workspace = self._resources.enter_context(settings.workspace())
            self._workspace_settings = settings
        return self._workspace

    def close(self) -> None:
        self._workspace = None
        self._resources.close()


def _triage(workspace: Workspace, settings: Settings, data: bytes) -> Failure:
    if settings.seeks_miscompile:
        from reducer.miscompile.export import unreduced  # imported only here, to keep start-up short
        from reducer.miscompile.reduction import attempts_on

        return unreduced(workspace, settings, attempts_on(data, settings), "the file").failure
    if settings.keep_defined:
        from reducer.miscompile.keep_defined import defined_ir

        defined_ir(data, settings, "the file")  # which raises if the file is not well defined
    failure = Finder(workspace, settings, language_of(data)).triage(data)
    return failure._replace(frames=())  # a stack is large, and is not stored


def _is_outdone(task: Task, best: Best) -> bool:
    """Whether its bucket has a better case, so that no page will show a line to reproduce this one.

    Running that line takes the embedded compiler longer than a small reduction does.
    """
    if not task.rivals or not task.rivals.ranks or task.profile.settings.seeks_miscompile:
        return False
    operations = operations_of(best.text, best.failure)
    if operations is None or not (rival := task.rivals.ranks.get((best.failure.key, operations))):
        return False
    language = language_of(best.text)
    instructions = Case(language, language.parse(best.text), best.text).instructions
    return rival < Rank(instructions, len(best.text), digest_of(best.text), task.rivals.input_digest)


def _reduce(task: Task, settings: Settings, reporter: _Reporter) -> Result | Refusal:
    def delivery(best: Best) -> Delivery | None:
        if best.bitcode or reporter.is_cancelled or _is_outdone(task, best):
            return None
        return Delivery(case_file_name(best.text), best.text, elsewhere=True)

    hooks = Hooks(
        reporter.on_best, reporter.on_progress, delivery, lambda: reporter.cores, lambda: reporter.is_cancelled
    )
    if task.is_known_hang:
        settings = for_known_hang(settings)
    if settings.keep_defined:
        from reducer.miscompile.keep_defined import defined_ir

        hooks = hooks._replace(defined_ir=defined_ir)
    if settings.seeks_miscompile:
        from reducer.miscompile.reduction import attempts_on, reduce_miscompile  # only here, to keep start-up short

        with settings.workspace() as workspace:
            result = reduce_miscompile(workspace, settings, attempts_on(task.data, settings), hooks, "the file")
    else:
        result = reduce_case(task.data, settings, hooks, name="the file")
    if result.ending != "interrupted":
        return result
    progress = Progress(result.seconds, result.tests, len(result.data), "", reporter.failure)
    return Refusal("stopped", "", Update(progress, result.data))


def _serve(connection: Connection, parent: int) -> None:
    """Answer each task that arrives, until the parent goes away."""
    die_with_parent(parent)
    collect_garbage_less_often()

    def send_update(update: Update) -> int:
        connection.send(update)
        return int(connection.recv())

    runner = TaskRunner()
    try:
        stop_on_signals()
        while True:
            task, digests = connection.recv()
            adopt_digests(digests)
            try:
                answer = runner.run(task, send_update)
            except Exception:  # one bad file never stops the rest
                runner.close()
                answer = Refusal("lost", f"a fault in llreduce: {traceback.format_exc(limit=-1)}")
            connection.send(answer)
    except (EOFError, ConnectionError, KeyboardInterrupt):
        pass
    finally:
        runner.close()


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
