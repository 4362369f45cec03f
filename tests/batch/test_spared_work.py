"""Work that a batch leaves out, because no result depends on it."""

from contextlib import closing
from pathlib import Path

import pytest

from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.tools.command import Command
from reducer.batch import scheduler
from reducer.batch.buckets import read_buckets
from reducer.batch.executors.task_runner import TaskRunner
from reducer.batch.planning import Planner
from reducer.batch.profile import Profile
from reducer.batch.store import Store
from reducer.job.files import digest_of
from reducer.job.settings import Settings
from tests.batch.helpers import LEGALIZER_BUGS, llc_for_aarch64
from tests.cases import CGP_HANG
from tests.tools import need

# Two bugs for which a release build of llc 22 prints one message.
TWO_BUGS = list(LEGALIZER_BUGS.values())[:2]


@pytest.fixture
def store():
    with closing(Store(Path("out"))) as opened:
        yield opened


class InThisProcess:
    """An executor that answers each task before `submit` returns."""

    slots = cores_per_task = 1

    def submit(self, task, listener):
        with closing(TaskRunner()) as runner:
            listener(task, runner.run(task, lambda update: 1))


def add_inputs(store, settings, texts):
    scope = store.profiles.add(Profile.of(settings))
    cases = [store.cases.add(scope, text.encode(), digest_of(text.encode())) for text in texts]
    for case in cases:
        store.members.add_file(scope, str(case), case)
    return scope, cases


def work_through(store, scope, queue_more, kinds):
    tasks = scheduler.Scheduler(store, InThisProcess(), scope, on_other_build=print, queue_more=queue_more, kinds=kinds)
    tasks.dispatch()
    while not tasks.is_idle:
        tasks.wait(0)
        tasks.dispatch()


def test_only_a_case_that_leads_its_bucket_gets_a_line_and_planning_is_not_repeated(store, monkeypatch):
    monkeypatch.setattr(scheduler, "_QUEUE_MORE_S", float("inf"))
    texts = [f"{text}\n; copy {number}\n" for text in TWO_BUGS for number in range(4)]
    scope, cases = add_inputs(store, Settings(Command(llc_for_aarch64())), texts)
    planner, plans = Planner(store, scope, reduce_all=False), []

    def plan():
        plans.append(store.generation)
        planner.plan()

    work_through(store, scope, plan, ("triage", "reduce input"))
    buckets = read_buckets(store, scope)
    assert [len(bucket.members) for bucket in buckets] == [4, 4]
    assert all(bucket.best.result().reproduce and bucket.best.export == "queued" for bucket in buckets)
    assert not all(store.cases.get(case).result().reproduce for case in cases)
    assert len(plans) == 2  # after the triage, and after the last reduction


def test_a_known_hang_gets_no_more_than_the_timeout_in_its_reduction_and_export(store, monkeypatch):
    compiler = Command((need("llc-16"), "-mtriple=x86_64", "-O2"))
    scope, (case,) = add_inputs(store, Settings(compiler, timeout=0.5, skip_passes=("all",)), [CGP_HANG])
    hang = Failure("hang", pass_name="CodeGen Prepare")
    store.cases.set_failure(case, hang, hang.key)
    hung_for, plain_run = [], Workspace.run

    async def noting_run(workspace, compiler, data, limits):
        outcome = await plain_run(workspace, compiler, data, limits)
        if outcome.exhausted:
            hung_for.append(limits.seconds)
        return outcome

    monkeypatch.setattr(Workspace, "run", noting_run)
    work_through(store, scope, Planner(store, scope, reduce_all=False).plan, scheduler.ALL_WORK)
    assert store.cases.bundle(case)["test.ll"].startswith(b"; RUN: llc -mtriple=x86_64 < %s")
    assert max(hung_for) == 0.5
