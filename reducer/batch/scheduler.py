"""Hand the store's waiting work to an executor, and record what comes back. Batch and the service both use it."""

import logging
import queue
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from oracles.errors import MachineError
from reducer.batch.answers import duration, reason_of, record_update
from reducer.batch.assignments import Assigner, Assignment
from reducer.batch.executors.base import Executor
from reducer.batch.store import Store
from reducer.batch.store.work_queue import Work
from reducer.batch.tasks import Answer, Refusal, Task, Update
from reducer.job.result import Progress, Result

_MAX_ATTEMPTS = 3  # a worker can be lost by chance, but a task that is lost this often is the cause
# Most urgent first. An outdated case is checked again before anything else is done with it.
# Findings come last: an input may yet show the same failure.
_QUICK_WORK: tuple[Work, ...] = ("recheck", "export", "triage")
ALL_WORK: tuple[Work, ...] = (*_QUICK_WORK, "reduce input", "reduce finding")
_COMPILER_RETRY_S = 1.0  # a try costs little, and a link step takes seconds
_QUEUE_MORE_S = 2.0  # planning reads every case, which for thousands takes as long as a small reduction


@dataclass
class _Running:
    """A task that the executor has, with its latest progress."""

    assignment: Assignment
    profile_id: int
    earlier_seconds: float
    earlier_tests: int
    progress: Progress | None = None
    """It counts the earlier runs too."""


class _Pause(NamedTuple):
    """The work of one profile waits for its compiler."""

    reason: str
    retry_at: float


class Scheduler:
    """Keeps the executor's slots filled with the most urgent work of one scope, with at most one task for each case.

    What is running is not stored, so after a restart it waits again. One thread calls `dispatch` and `wait` in turn.
    Any thread may call `wake`, `is_running`, `progress_of` and `waiting_reason`.

    While a compiler cannot be run, its work stays in the queue and is tried again at intervals.
    """

    def __init__(
        self,
        store: Store,
        executor: Executor,
        scope: int,
        *,
        on_other_build: Callable[[Task, Refusal], None],
        queue_more: Callable[[], None] = lambda: None,
        kinds: Collection[Work] = ALL_WORK,
    ) -> None:
        """`on_other_build` is called when a task meets a rebuilt compiler. Unless it raises, the task is tried again.

        `queue_more` is called when a slot is free and no quick work waits, but only at intervals while inputs wait to
        be reduced. Work that is not of `kinds` is left alone.
        """
        self._store = store
        self._executor = executor
        self._scope = scope
        self._on_other_build = on_other_build
        self._queue_more = queue_more
        self._queue_more_at = 0.0
        self._kinds = kinds
        self._assigner = Assigner(store, scope)
        self._messages: queue.SimpleQueue[tuple[Task, Update | Answer] | None] = queue.SimpleQueue()
        """From the executor's threads. None only ends a `wait`."""
        self._attempts: Counter[tuple[str, int]] = Counter()
        """By a task's kind and case."""
        self._running: dict[int, _Running] = {}
        self._pauses: dict[int, _Pause] = {}
        """By profile, until one of its tasks gets past the compiler."""
        self._paused_profiles: set[int] = set()
        """Those whose work the latest `dispatch` passed over."""
        self.finished_count = 0

    @property
    def is_idle(self) -> bool:
        return not self._running and not self._paused_profiles

    def is_running(self, case_id: int) -> bool:
        return case_id in self._running

    def progress_of(self, case_id: int) -> Progress | None:
        running = self._running.get(case_id)
        return running.progress if running else None

    def waiting_reason(self, profile_id: int) -> str:
        """Why the work of that profile cannot start, or "" if only a free slot is needed."""
        pause = self._pauses.get(profile_id)
        return pause.reason if pause else ""

    def dispatch(self) -> None:
        """Start a task in each free slot, as far as work waits."""
        now = time.monotonic()
        self._paused_profiles = {profile_id for profile_id, pause in self._pauses.items() if now < pause.retry_at}
        free = self._executor.slots - len(self._running)
        chosen = self._choose(_QUICK_WORK, free)
        if len(chosen) < free:
            has_enough_work = len(self._choose((*_QUICK_WORK, "reduce input"), free)) == free
            if not has_enough_work or now >= self._queue_more_at:
                self._queue_more()
                self._queue_more_at = time.monotonic() + _QUEUE_MORE_S
            chosen = self._choose(ALL_WORK, free)
        if not chosen:
            return
        cores = max(self._executor.cores_per_task // (len(self._running) + len(chosen)), 1)
        for case_id, work in chosen.items():
            job = self._store.jobs.get(case_id)
            assignment = self._assigner.assign(job.case, work, cores)
            self._running[case_id] = _Running(assignment, job.case.profile, duration(job.case.timeline), job.tests)
            self._executor.submit(assignment.task, lambda task, message: self._messages.put((task, message)))

    def _choose(self, kinds: Sequence[Work], count: int) -> dict[int, Work]:
        """At most `count` cases that are not running, each with the work that it waits for."""
        chosen: dict[int, Work] = {}
        for work in kinds:
            if len(chosen) >= count:
                break
            if work not in self._kinds:
                continue
            limit = len(self._running) + count  # the store also lists the running cases as waiting
            for case_id in self._store.queue.waiting_cases(work, self._scope, limit, self._paused_profiles):
                if case_id not in self._running and len(chosen) < count:
                    chosen.setdefault(case_id, work)
        return chosen

    def wake(self) -> None:
        self._messages.put(None)

    def wait(self, timeout: float) -> None:
        """Wait for updates or answers, and record all that have come. Then stop the tasks that were cancelled."""
        try:
            entry = self._messages.get(timeout=timeout)
            while True:
                if entry:
                    self._record(*entry)
                entry = self._messages.get_nowait()
        except queue.Empty:
            pass
        for case_id, running in self._running.items():
            if self._store.cases.get(case_id).reduction == "cancelled":
                self._executor.cancel(running.assignment.task)

    def _record(self, task: Task, message: Update | Answer) -> None:
        running = self._running.get(task.case_id)
        if not running or running.assignment.task is not task:
            return  # an update that its answer overtook
        if not isinstance(message, Refusal) or message.status not in ("no-compiler", "other-build"):
            self._pauses.pop(running.profile_id, None)
        if isinstance(message, Update):
            self._record_update(running, message, is_last=False)
            return
        try:
            if isinstance(message, Refusal) and message.last_update:
                self._record_update(running, message.last_update, is_last=True)
            if isinstance(message, Result):
                self._store.jobs.set_tests(task.case_id, running.earlier_tests + message.tests)
            if not isinstance(message, Refusal) or self._is_final(running, message):
                running.assignment.record(message)
                self.finished_count += 1
        finally:  # if the answer could not be recorded, the work is still waiting
            del self._running[task.case_id]

    def _record_update(self, running: _Running, update: Update, *, is_last: bool) -> None:
        running.progress = update.progress._replace(
            seconds=running.earlier_seconds + update.progress.seconds,
            tests=running.earlier_tests + update.progress.tests,
        )
        if is_last or update.best is not None:  # the others are not worth a write
            record_update(self._store, running.assignment.task.case_id, Update(running.progress, update.best))

    def _is_final(self, running: _Running, refusal: Refusal) -> bool:
        """Count the attempt, and tell whether to record the refusal rather than let the task wait again."""
        task = running.assignment.task
        if refusal.status == "stopped":
            return False
        if refusal.status == "machine":
            raise MachineError(refusal.reason)
        if refusal.status == "other-build":
            self._on_other_build(task, refusal)
        if refusal.status in ("no-compiler", "other-build"):
            if self._store.cases.get(task.case_id).profile == running.profile_id:
                self._pause(running.profile_id, reason_of(refusal))
            else:  # the work has moved to the new build
                self._pauses.pop(running.profile_id, None)
            return False
        key = task.kind, task.case_id
        self._attempts[key] += 1
        if refusal.status == "lost" and self._attempts[key] < _MAX_ATTEMPTS:
            return False
        del self._attempts[key]
        return True

    def _pause(self, profile_id: int, reason: str) -> None:
        if all(pause.reason != reason for pause in self._pauses.values()):
            logging.getLogger(__name__).warning("Waiting for the compiler: %s", reason)
        self._pauses[profile_id] = _Pause(reason, time.monotonic() + _COMPILER_RETRY_S)
