"""Test the strategy's trials in parallel, ahead along its likeliest paths. Only the time depends on the job count."""

import hashlib
import heapq
import math
import time
from collections import deque
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from reducer.search import tuning
from reducer.search.state import State, Trial
from reducer.search.strategy import Strategy
from reducer.search.tester import RunningTest, Tester, Verdict

V = TypeVar("V", bound=Verdict)


class _Node:
    """A point in the tree of possible futures. Its children, one for each verdict, are built when they are needed."""

    def __init__(self, step: Trial | State) -> None:
        self.step = step
        self.digest = digest(step.candidate.data) if isinstance(step, Trial) else b""
        self.children: dict[bool, _Node] = {}


class _Future(NamedTuple):
    """An entry of the heap of futures that could be tested next: the child of `parent` for the verdict `accepted`."""

    minus_chance: float
    """Of the search getting there, negated so that the likeliest comes first."""
    serial: int
    parent: _Node | None
    """None for the root itself."""
    accepted: bool


class _Running(NamedTuple, Generic[V]):
    test: RunningTest[V]
    digests: list[bytes]
    started: float
    size: int


class _RunTimes:
    """How long the latest runs took, by whether they found something interesting."""

    def __init__(self) -> None:
        self._accepted: deque[float] = deque(maxlen=tuning.RECENT_RUNS)
        self._rejected: deque[float] = deque(maxlen=tuning.RECENT_RUNS)

    def add(self, seconds: float, *, accepted: bool) -> None:
        (self._accepted if accepted else self._rejected).append(seconds)

    @property
    def shortest(self) -> float:
        return min((*self._accepted, *self._rejected), default=0.0)

    @property
    def overdue_after(self) -> float:
        """The seconds after which a test that still runs is likely to be interesting."""
        if not self._accepted or not self._rejected:
            return math.inf
        limit = tuning.OVERDUE_FACTOR * sorted(self._rejected)[len(self._rejected) // 2]
        return limit if 2 * limit < min(self._accepted) else math.inf


def digest(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()


class Speculation(Generic[V]):
    """Keeps up to `jobs` tests running on the futures that are likeliest to be reached.

    The root moves only by the verdicts that one job would have got, in the order in which it would have got them.
    """

    def __init__(self, strategy: Strategy, tester: Tester[V], jobs: int = 1, cancel_seconds: float = 0.0) -> None:
        self._strategy = strategy
        self._tester = tester
        self.jobs = jobs
        self._cancel_seconds = cancel_seconds
        """How long a test that no longer matters may go on, where ending it costs more than a short one does."""
        self._running: list[_Running[V]] = []
        self._verdicts: dict[bytes, V] = {}
        """By the candidate's digest."""
        self._unpoolable: set[bytes] = set()
        """Candidates whose pool gave no verdict, and which are now tested alone."""
        self._other_failure_odds = 0.0
        """That a candidate fails in another way, which also ends a pool's run."""
        self._run_times = _RunTimes()
        self._overdue: set[bytes] = set()
        """Candidates whose tests have run for so long that they are taken to be interesting."""
        self._root: _Node

    def restart(self, state: State, verdicts: dict[bytes, V] | None = None) -> None:
        """Forget every verdict other than these, which are by digest."""
        self.cancel()
        self._verdicts = dict(verdicts or {})
        self._root = _Node(self._strategy.next_trial(state))

    @property
    def position(self) -> Trial | State:
        """The trial whose verdict is awaited, or the final state."""
        return self._root.step

    @property
    def has_finished_tests(self) -> bool:
        return any(running.test.done for running in self._running)

    def advance(self) -> Iterator[tuple[Trial, V]]:
        """Move past each trial whose verdict is in."""
        self._collect_verdicts()
        self._running = [running for running in self._running if not running.test.done]
        while isinstance(trial := self._root.step, Trial) and (verdict := self._verdicts.get(self._root.digest)):
            self._root = self._child(self._root, verdict.interesting)
            surprise = bool(verdict.other_failure or verdict.invalid) - self._other_failure_odds
            self._other_failure_odds += surprise * tuning.OTHER_FAILURE_LEARNING_RATE
            yield trial, verdict

    def start_tests(self, cores: int, pace: float) -> float:
        """Cancel the tests that no longer matter, and start the likeliest of those that may.

        Past one for each core they start `pace` seconds apart, or the unlikely ones would hold up the likely ones.
        Gives the seconds until another may start.
        """
        next_overdue = self._note_overdue()
        self._cancel_unreachable()
        futures = [_Future(-1.0, 0, None, False)]
        visits = 0
        while futures and len(self._running) < self.jobs and visits < tuning.VISITS_PER_JOB * self.jobs:
            if len(self._running) >= cores and (wait := self._running[-1].started + pace - time.monotonic()) > 0:
                return min(wait, next_overdue)
            minus_chance, _, parent, accepted = heapq.heappop(futures)
            must_be_built = parent is not None and accepted not in parent.children
            if parent and must_be_built and not self._can_afford_to_build(parent, accepted):
                continue
            node = self._child(parent, accepted) if parent else self._root
            if not isinstance(node.step, Trial):
                continue
            if must_be_built and self._is_overtaken():
                break
            if not self._is_tested(node) and not self._start(node):
                break
            odds = self._odds(node)
            for accepted, share in ((False, 1 - odds), (True, odds)):
                if share:
                    visits += 1
                    heapq.heappush(futures, _Future(minus_chance * share, visits, node, accepted))
        return min(next_overdue, self._run_times.overdue_after)  # the latter for those that have just started

    def cancel(self) -> None:
        while self._running:
            self._running.pop().test.cancel()

    def _collect_verdicts(self) -> None:
        for test, digests, started, _ in self._running:
            if test.done:
                accepted = any(verdict.interesting for verdict in test.result.values())
                self._run_times.add(time.monotonic() - started, accepted=accepted)
                self._verdicts.update((digests[position], verdict) for position, verdict in test.result.items())
                if not test.result:
                    self._unpoolable.update(digests)

    def _note_overdue(self) -> float:
        """Gives the seconds until the next test becomes overdue."""
        earliest = time.monotonic() - self._run_times.overdue_after
        alone = [running for running in self._running if len(running.digests) == 1]
        self._overdue = {running.digests[0] for running in alone if running.started <= earliest}
        return min((running.started - earliest for running in alone if running.started > earliest), default=math.inf)

    def _is_overtaken(self) -> bool:
        """By a verdict that came while a candidate was built, and may make it pointless."""
        self._tester.poll()
        return self.has_finished_tests

    def _is_tested(self, node: _Node) -> bool:
        """It has its verdict, or is being tested."""
        return node.digest in self._verdicts or any(node.digest in running.digests for running in self._running)

    def _odds(self, node: _Node) -> float:
        assert isinstance(node.step, Trial)
        if verdict := self._verdicts.get(node.digest):
            return float(verdict.interesting)
        if node.digest in self._overdue:
            return 1.0
        return min(max(node.step.odds, tuning.LEAST_ODDS), tuning.NEAR_CERTAIN_ODDS)

    def _start(self, first: _Node) -> bool:
        """Test the node, in a pool with those that follow its rejection if they are unlikely. False if overtaken."""
        assert isinstance(first.step, Trial)
        pool, digests, size, reach = self._tester.new_pool(), [], 0, 1.0
        node = first
        while pool is not None and isinstance(node.step, Trial):
            odds, candidate = self._odds(node), node.step.candidate
            if not self._is_tested(node) and node.digest not in digests:
                size += len(candidate.data)
                if size > tuning.MAX_POOL_BYTES or node.digest in self._unpoolable or not pool.add(candidate.module):
                    break
                digests.append(node.digest)
            reach *= (1 - odds) * (1 - self._other_failure_odds)
            if reach < self._least_reach() or len(digests) == tuning.MAX_POOL_MEMBERS:
                break
            must_be_built = False not in node.children
            node = self._child(node, False)
            if must_be_built and self._is_overtaken():
                return False
        least_members = 2 if self._tester.pools_name_culprit else tuning.LEAST_MEMBERS_TO_SEARCH
        if pool is not None and len(digests) >= least_members:
            test = self._tester.start_pool(pool)
        else:
            data = first.step.candidate.data
            test, digests, size = self._tester.start(data), [first.digest], len(data)
        self._running.append(_Running(test, digests, time.monotonic(), size))
        return True

    def _least_reach(self) -> float:
        if not self._tester.pools_name_culprit or not self._run_times.shortest:
            return tuning.POOL_REACH
        return min(tuning.POOL_REACH, tuning.MEMBER_S / self._run_times.shortest)

    def _can_afford_to_build(self, parent: _Node, accepted: bool) -> bool:
        assert isinstance(parent.step, Trial)
        size = len((parent.step.candidate if accepted else parent.step.state.best).data)
        awaited = next((running for running in self._running if self._root.digest in running.digests), None)
        waited = time.monotonic() - awaited.started if awaited else 0.0
        is_quick = size / tuning.BUILD_BYTES_PER_SECOND < max(waited, tuning.QUICK_BUILD_S)
        return is_quick and sum(running.size for running in self._running) + size < tuning.BYTES_IN_FLIGHT

    def _child(self, node: _Node, accepted: bool) -> _Node:
        assert isinstance(node.step, Trial)
        if accepted not in node.children:
            node.children[accepted] = _Node(self._strategy.next_trial(self._strategy.after(node.step, accepted)))
        return node.children[accepted]

    def _cancel_unreachable(self) -> None:
        nodes = [self._root]
        for node in nodes:  # the list grows as we go
            if verdict := self._verdicts.get(node.digest):
                node.children.pop(not verdict.interesting, None)
            is_overdue = node.digest in self._overdue
            nodes += (child for accepted, child in node.children.items() if accepted or not is_overdue)
        now, reachable = time.monotonic(), {node.digest for node in nodes}
        for running in list(self._running):
            if reachable.isdisjoint(running.digests) and now - running.started >= self._cancel_seconds:
                self._running.remove(running)
                running.test.cancel()
