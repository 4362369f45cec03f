"""A minimal event loop for coroutines that wait on child processes.

Importing asyncio takes longer than ten tests, and it cannot cancel a task without another turn of its loop.
"""

import math
import select
import time
import types
from collections.abc import Callable, Coroutine, Generator, Iterable, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")
# What a paused task waits for: one of these descriptors to be readable, this time on the monotonic clock, or the end
# of another task.
_Wait = tuple[Sequence[int], float, "Task[Any] | None"]


@types.coroutine
def pause(descriptors: Sequence[int], seconds: float) -> Generator[_Wait, None, None]:
    """Sleep until one of the descriptors is readable, or for `seconds`."""
    yield descriptors, time.monotonic() + seconds, None


@types.coroutine
def result_of(task: "Task[T]") -> Generator[_Wait, None, T]:
    """Sleep until another task has returned. Any number may wait for one, which must not be cancelled before them."""
    if not task.done:
        yield (), math.inf, task
    return task.result


class Task(Generic[T]):
    """A coroutine that a Loop runs.

    `wait` is set only while it is paused. `done` and `result` are set once it has returned, and so never for a task
    that raised or was cancelled before that.
    """

    result: T

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._coroutine = coroutine
        self.wait: _Wait | None = None
        self.done = False

    def advance(self) -> None:
        """Run the coroutine up to its next pause, or its end."""
        self.wait = None
        try:
            self.wait = self._coroutine.send(None)
        except StopIteration as stop:
            self.result, self.done = stop.value, True

    def cancel(self) -> None:
        """End the coroutine now. Its `finally` blocks, which kill its processes, run before this returns."""
        self.wait = None
        self._coroutine.close()


class Loop:
    """Runs tasks in turn, in this thread. It holds every paused task, so that `close` can cancel them all."""

    def __init__(self) -> None:
        self._tasks: list[Task[Any]] = []

    def start(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        """Run the coroutine up to its first pause."""
        task = Task(coroutine)
        self._tasks.append(task)
        task.advance()
        return task

    def step(self, at_most: float = math.inf) -> None:
        """Wait until some task can go on, or for `at_most` seconds, and advance all that can."""
        self._tasks = [task for task in self._tasks if task.wait]
        waits = [(task, task.wait[0], _deadline(task.wait)) for task in self._tasks if task.wait]
        if not waits:
            return
        poller = select.poll()
        for _, descriptors, _ in waits:
            for descriptor in descriptors:
                poller.register(descriptor, select.POLLIN)
        until_deadline = min(deadline for _, _, deadline in waits) - time.monotonic()
        timeout = max(min(until_deadline, at_most), 0)
        ready = {descriptor for descriptor, _ in poller.poll(timeout * 1000)}
        now = time.monotonic()
        for task, descriptors, deadline in waits:
            # A task that was advanced earlier in this round may have cancelled this one.
            if task.wait and (deadline <= now or not ready.isdisjoint(descriptors)):
                task.advance()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return self.wait_for(self.start(coroutine))

    def run_all(self, coroutines: Iterable[Coroutine[Any, Any, T]], at_once: int) -> list[T]:
        """Their results, in order."""
        tasks: list[Task[T]] = []
        for coroutine in coroutines:
            while sum(not task.done for task in tasks) >= at_once:
                self.step()
            tasks.append(self.start(coroutine))
        return [self.wait_for(task) for task in tasks]

    async def gather(self, start: Sequence[Callable[[], Coroutine[Any, Any, T]]], at_once: int) -> list[T]:
        """For use within a task, and for runs that take about equally long. Gives their results, in order."""
        tasks: list[Task[T]] = []
        try:
            for make in start:
                if len(tasks) >= at_once:
                    await result_of(tasks[-at_once])
                tasks.append(self.start(make()))
            return [await result_of(task) for task in tasks]
        finally:
            for task in tasks:
                task.cancel()

    def wait_for(self, task: Task[T]) -> T:
        while not task.done:
            self.step()
        return task.result

    def close(self) -> None:
        while self._tasks:
            self._tasks.pop().cancel()


def _deadline(wait: _Wait) -> float:
    _, deadline, awaited = wait
    return 0.0 if awaited and not awaited.wait else deadline
