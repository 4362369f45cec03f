"""Run the machine's trials in parallel, ahead along its likeliest paths. Only the time depends on the job count."""

import hashlib
import heapq
import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, NamedTuple

from oracles.failure import Failure
from oracles.runners.loop import Loop, Task
from reducer.search.machine import Machine
from reducer.search.state import State, Trial

_BYTES_IN_FLIGHT = 32 << 20
# Building a candidate from a large module holds up everything else, so first give the running test that long.
_BUILD_BYTES_PER_SECOND = 20e6
_QUICK_BUILD_S = 0.005


class Verdict(NamedTuple):
    interesting: bool
    invalid: bool = False
    other: Failure | None = None
    """A failure that is not the one being reduced."""
    seconds: float = 0.0


class _Node:
    def __init__(self, step: Trial | State) -> None:
        self.step = step
        self.digest = digest(step.candidate.data) if isinstance(step, Trial) else b""
        self.children: dict[bool, _Node] = {}


class _Running(NamedTuple):
    task: Task[Verdict]
    started: float
    size: int


def digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()


class Speculation:
    def __init__(self, loop: Loop, machine: Machine, test: Callable[[bytes], Coroutine[Any, Any, Verdict]]) -> None:
        self._loop = loop
        self._machine = machine
        self._test = test
        self._running: dict[bytes, _Running] = {}
        self._root: _Node
        self.verdicts: dict[bytes, Verdict] = {}
        self.jobs = 1
        self.grace = 0.0
        """How long a moot test may go on, where ending it costs more than a short one does."""

    def restart(self, state: State) -> None:
        self.cancel()
        self._root = _Node(self._machine.next_trial(state))

    @property
    def position(self) -> Trial | State:
        """The trial whose verdict is awaited, or the final state."""
        return self._root.step

    @property
    def has_news(self) -> bool:
        return any(running.task.done for running in self._running.values())

    def settled(self) -> Iterator[tuple[Trial, Verdict]]:
        """Move past each trial whose verdict is in, in the order that one job would have taken."""
        for key, running in list(self._running.items()):
            if running.task.done:
                self.verdicts[key] = self._running.pop(key).task.result
        while isinstance(trial := self._root.step, Trial) and (verdict := self.verdicts.get(self._root.digest)):
            self._root = self._child(self._root, verdict.interesting)
            yield trial, verdict

    def fill(self) -> None:
        """Cancel the tests that no longer matter, and start the likeliest of those that may."""
        self._cancel_moot()
        frontier: list[tuple[float, int, _Node | None, bool]] = [(-1.0, 0, None, False)]
        visits = 0
        while frontier and len(self._running) < self.jobs and visits < 64 + 4 * self.jobs:
            chance, _, parent, outcome = heapq.heappop(frontier)
            if parent and outcome not in parent.children and not self._can_run_ahead(parent, outcome):
                continue
            node = self._child(parent, outcome) if parent else self._root
            if not isinstance(node.step, Trial):
                continue
            if parent:
                self._loop.step(block=False)
                if self.has_news:  # which came while this was built, and may make it moot
                    return
            verdict = self.verdicts.get(node.digest)
            if not verdict and node.digest not in self._running:
                data = node.step.candidate.data
                self._running[node.digest] = _Running(self._loop.start(self._test(data)), time.monotonic(), len(data))
            odds = float(verdict.interesting) if verdict else min(max(node.step.odds, 0.02), 0.9)
            for outcome, share in ((False, 1 - odds), (True, odds)):
                if share:
                    visits += 1
                    heapq.heappush(frontier, (chance * share, visits, node, outcome))

    def _can_run_ahead(self, parent: _Node, outcome: bool) -> bool:
        assert isinstance(parent.step, Trial)
        size = len((parent.step.candidate if outcome else parent.step.state.best).data)
        awaited = self._running.get(self._root.digest)
        waited = time.monotonic() - awaited.started if awaited else 0.0
        in_flight = sum(running.size for running in self._running.values())
        return size / _BUILD_BYTES_PER_SECOND < max(waited, _QUICK_BUILD_S) and in_flight + size < _BYTES_IN_FLIGHT

    def _child(self, node: _Node, accepted: bool) -> _Node:
        assert isinstance(node.step, Trial)
        if accepted not in node.children:
            node.children[accepted] = _Node(self._machine.next_trial(self._machine.after(node.step, accepted)))
        return node.children[accepted]

    def _cancel_moot(self) -> None:
        nodes = [self._root]
        for node in nodes:
            if verdict := self.verdicts.get(node.digest):
                node.children.pop(not verdict.interesting, None)
            nodes += node.children.values()
        now = time.monotonic()
        for key in self._running.keys() - {node.digest for node in nodes}:
            if now - self._running[key].started >= self.grace:
                self._running.pop(key).task.cancel()

    def cancel(self) -> None:
        while self._running:
            self._running.popitem()[1].task.cancel()
