"""The search by itself, with a toy language and a plain function as the check."""

import random
from types import SimpleNamespace
from typing import NamedTuple
from zlib import crc32

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles.tools.interestingness import Predicate
from reducer.job.reduction import Hooks, reduce_case
from reducer.job.settings import Settings
from reducer.search import tuning
from reducer.search.passes import Clues
from reducer.search.speculation import Speculation
from reducer.search.state import Case, Trial
from reducer.search.strategy import Strategy
from tests.search.toy import NUMBERS, PASSES

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
modules = st.lists(st.integers(0, 50), min_size=3, max_size=25).map(tuple)


class Verdict(NamedTuple):
    interesting: bool
    other_failure: None = None
    invalid: bool = False


class Pending:
    def __init__(self, verdicts):
        self.done, self.cancelled, self.result = False, False, verdicts

    def cancel(self):
        self.cancelled = True


class ListPool(list):
    def add(self, module):
        self.append(module)
        return True


class ShuffledTester:
    """Ends its tests in a random order. A pool gives verdicts up to its first interesting member, or none at all."""

    pools_name_culprit = True

    def __init__(self, is_interesting, seed, pools):
        self.is_interesting, self.dice, self.pools, self.pending = is_interesting, random.Random(seed), pools, []

    def start(self, candidate):
        self.pending.append(Pending({0: Verdict(self.is_interesting(NUMBERS.parse(candidate)))}))
        return self.pending[-1]

    def new_pool(self):
        return ListPool() if self.pools else None

    def start_pool(self, pool):
        verdicts = {}
        for position, module in enumerate(pool if self.dice.random() < 0.8 else ()):
            verdicts[position] = Verdict(self.is_interesting(module))
            if verdicts[position].interesting:
                break
        self.pending.append(Pending(verdicts))
        return self.pending[-1]

    def poll(self):
        if self.dice.random() < 0.2:
            self.end_one()

    def end_one(self):
        self.pending = [test for test in self.pending if not test.cancelled]
        if self.pending:
            self.pending.pop(self.dice.randrange(len(self.pending))).done = True


def searched(module, is_interesting, jobs=1, seed=0, pools=False, passes=PASSES, effort="normal"):
    """The result, and every candidate on the way to it with its verdict."""
    strategy, tester = Strategy(passes, Clues(), effort), ShuffledTester(is_interesting, seed, pools)
    speculation = Speculation(strategy, tester, jobs)
    speculation.restart(strategy.start(Case(NUMBERS, module)))
    path = []
    while isinstance(speculation.position, Trial):
        speculation.start_tests(cores=jobs, pace=0)
        tester.end_one()
        path += [(trial.candidate.module, verdict.interesting) for trial, verdict in speculation.advance()]
        assert len(path) < 20_000, "it does not end"
    return speculation.position.best.module, path


def erratic(original, share):
    """A check with no structure at all, which is the worst that a brittle bug can be."""
    return lambda module: module == original or (len(module) > 2 and crc32(repr(module).encode()) % 100 < share)


@seeded
@given(modules, st.integers(2, 9), st.integers(0, 1000), st.booleans())
def test_neither_the_job_count_nor_the_order_of_verdicts_changes_the_path(module, jobs, seed, pools):
    is_interesting = erratic(module, 30)
    assert searched(module, is_interesting, jobs, seed, pools) == searched(module, is_interesting)


@seeded
@given(modules, st.sampled_from([0, 5, 50, 100]))
def test_it_ends_on_an_interesting_case_from_which_no_single_number_can_go(module, share):
    is_interesting = erratic(module, share)
    result, _ = searched(module, is_interesting)
    assert is_interesting(result) and not NUMBERS.is_simpler(module, result)
    assert not any(is_interesting(result[:place] + result[place + 1 :]) for place in range(len(result)))


def test_a_few_needed_numbers_among_many_take_few_tests():
    result, path = searched(tuple(range(1000)), lambda module: {7, 900} <= set(module), passes=PASSES[:1])
    assert (result, len(path) < 80) == ((7, 900), True)


@pytest.mark.parametrize("seed", range(3))
def test_the_walk_leaves_a_local_minimum(monkeypatch, seed):
    """No number can go or shrink until another has grown."""
    monkeypatch.setattr(tuning, "SEED", seed)
    assert searched((3, 3, 3), lambda module: sum(module) >= 8, passes=PASSES[:2])[0] == (3, 3, 3)
    assert len(searched((3, 3, 3, 3), lambda module: sum(module) >= 11, effort="thorough")[0]) < 4


def test_more_effort_takes_more_tests():
    efforts = ("quick", "normal", "thorough")
    quick, normal, thorough = (
        searched(tuple(range(20)), lambda module: {5, 9, 13, 17} <= set(module), effort=effort) for effort in efforts
    )
    assert quick[0] == normal[0] == thorough[0] == (5, 9, 13, 17)
    assert len(quick[1]) < len(normal[1]) < len(thorough[1])


def test_where_interesting_candidates_are_slow_a_second_job_goes_on_from_an_overdue_test(monkeypatch):
    """On a simulated clock: an interesting candidate takes 50 ticks and any other 1, as for a script around a hang."""
    start = tuple(range(100_000, 100_012))
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("reducer.search.speculation.time", SimpleNamespace(monotonic=lambda: clock.now))

    def ticks(jobs):
        clock.now, ends = 0.0, {}
        strategy = Strategy(PASSES[:2], Clues())
        tester = ShuffledTester(lambda module: len(module) == 12 and erratic(start, 35)(module), 0, pools=False)
        tester.poll = lambda: None
        speculation = Speculation(strategy, tester, jobs)
        speculation.restart(strategy.start(Case(NUMBERS, start)))
        while isinstance(speculation.position, Trial):
            speculation.start_tests(cores=jobs, pace=0)
            for test in tester.pending:
                ends.setdefault(test, clock.now + (50 if test.result[0].interesting else 1))
            clock.now += 1
            for test, end in ends.items():
                test.done = end <= clock.now
            list(speculation.advance())
        return clock.now

    with_waiting_read = ticks(jobs=2)
    monkeypatch.setattr(tuning, "OVERDUE_FACTOR", 1000)
    assert with_waiting_read < ticks(jobs=2)


@pytest.mark.parametrize("lie_at", range(1, 9))
def test_a_false_verdict_is_rolled_back(lie_at):
    rejections, published = [], []

    def mostly_honest(text):
        if {"5", "17"} <= set(text.split()):
            return True
        rejections.append(text)
        return len(rejections) == lie_at + 1  # the first is the empty module

    source = NUMBERS.printed(range(30))
    result = reduce_case(source, Settings(Predicate(mostly_honest)), Hooks(published.append), language=NUMBERS)
    assert len(rejections) > lie_at + 1
    assert result.data == published[-1].text == b"5\n17\n"


def test_numbers_that_become_removable_late_still_go_in_chunks():
    """All are needed until the first has shrunk, by when each has been tried alone."""
    start = (1000, *[0] * 300)
    result, path = searched(start, lambda module: 500 in module or module == start)
    assert (result, sum(accepted for _, accepted in path) < 50) == ((500,), True)
