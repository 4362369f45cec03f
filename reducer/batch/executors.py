"""Where tasks run. This file has the protocol and this machine; cluster.py has Dask."""

import queue
import threading
from collections.abc import Callable, Iterable
from typing import Protocol

from reducer.batch.extras import needing_extra
from reducer.batch.helper import Helper
from reducer.batch.profile import Profile
from reducer.batch.tasks import Answer, Task, Update

Listener = Callable[[Task, Update | Answer], None]
"""Called from any thread, with any number of updates and then one answer."""


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks it can run at once."""

    @property
    def spare_cores(self) -> int:
        """How many cores a task could use if it were alone."""

    def check(self, profiles: Iterable[Profile]) -> None:
        """Raise unless every place where tasks run has these compilers."""

    def submit(self, task: Task, listener: Listener) -> None: ...

    def cancel(self, task: Task) -> None: ...

    def close(self) -> None: ...


class LocalExecutor:
    def __init__(self, cores: int) -> None:
        self.slots = self.spare_cores = cores
        self._queue: queue.SimpleQueue[tuple[Task, Listener] | None] = queue.SimpleQueue()
        self._helpers: list[Helper] = []
        self._threads: list[threading.Thread] = []
        self._running: dict[int, threading.Event] = {}
        """By the identity of each task, what is set to cancel it."""

    def check(self, profiles: Iterable[Profile]) -> None:
        """They were made here. A first helper starts meanwhile, as that takes longer than a small task."""
        if not self._threads:
            self._add_thread()

    def submit(self, task: Task, listener: Listener) -> None:
        self._running[id(task)] = threading.Event()
        if len(self._threads) < min(len(self._running), self.slots):
            self._add_thread()
        self._queue.put((task, listener))

    def _add_thread(self) -> None:
        self._threads.append(threading.Thread(target=self._work, daemon=True))
        self._threads[-1].start()

    def _work(self) -> None:
        helper = Helper()
        self._helpers.append(helper)
        while entry := self._queue.get():
            task, listener = entry

            def report(update: Update, task: Task = task, listener: Listener = listener) -> int:
                listener(task, update)
                return 0 if self._running[id(task)].is_set() else -(-self.slots // len(self._running))

            answer = helper.perform(task, report)
            del self._running[id(task)]
            listener(task, answer)

    def cancel(self, task: Task) -> None:
        if cancelled := self._running.get(id(task)):
            cancelled.set()

    def close(self) -> None:
        for helper in self._helpers:
            helper.stop()
        for _ in self._threads:
            self._queue.put(None)


def executor_for(scheduler: str | None, cores: int) -> Executor:
    if not scheduler:
        return LocalExecutor(cores)
    with needing_extra("cluster", "--scheduler"):
        from reducer.batch.cluster import ClusterExecutor
    return ClusterExecutor(scheduler)
