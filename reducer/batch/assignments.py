"""For each kind of work in the store's queue, the task that does it and what its answer means."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from oracles.errors import ReduceError
from oracles.failures.failure import Failure
from reducer.batch import answers, outdated
from reducer.batch.discovery import from_fuzzer
from reducer.batch.profile import Profile
from reducer.batch.store import Store
from reducer.batch.store.records import SERVICE_SCOPE, Case
from reducer.batch.store.work_queue import Work
from reducer.batch.tasks import Answer, Lowering, Refusal, Rivals, Task
from reducer.batch.wrong_code import is_same_failure, profile_for_best
from reducer.job.result import Result


class Assignment(NamedTuple):
    """A task, and the function that records its answer."""

    task: Task
    record: Callable[[Answer], None]


class Assigner:
    """Makes the assignments for one scope. Recording an answer takes the case out of the queue for that work.

    An export takes two tasks if its case is outdated, or if the compiler has been rebuilt. The first one triages the
    reduced case, since an export would not recognise the stored failure. Its verdict is kept here until the second one
    starts. The case itself keeps the profile and the failure that it was reduced with.
    """

    def __init__(self, store: Store, scope: int) -> None:
        self._store = store
        self._scope = scope
        self._failures_to_export: dict[tuple[int, str], Failure] = {}
        """By case and build."""

    def assign(self, case: Case, work: Work, cores: int) -> Assignment:
        cases = self._store.cases
        profile = self._store.profiles.get(case.profile)
        best = cases.best(case.id) or b""
        if work == "recheck" and case.outdated == "failure":
            task = Task("triage", case.id, profile, cases.original(case.id), cores)
            return _triage(task, partial(outdated.record_input_verdict, self._store, case.id))
        if work == "recheck":
            task = Task("triage", case.id, profile, best, cores)
            return _triage(task, partial(outdated.record_best_verdict, self._store, case.id))
        if work == "export":
            return self._export(case, profile, best, cores)
        if profile.settings.seeks_miscompile:
            best = b""  # it may go wrong only under a shorter command, which is not stored until the end
        if work == "triage":
            path = self._store.sources.path_of(case.digest)
            task = Task("triage", case.id, profile, best or cases.original(case.id), cores, source_path=path)
        else:  # a reduction that was cut off goes on from its best case
            rivals = Rivals(case.digest, self._store.members.lowest_ranks(self._scope, case))
            is_known_hang = case.status == "failing" and not case.outdated and case.failure.kind == "hang"
            data = best or cases.original(case.id)
            task = Task("reduce", case.id, profile, data, cores, rivals=rivals, is_known_hang=is_known_hang)
        return Assignment(task, partial(self._record, task, case))

    def _export(self, case: Case, reduced_with: Profile, best: bytes, cores: int) -> Assignment:
        profile = reduced_with
        if self._scope == SERVICE_SCOPE:  # a batch has one build, but the service outlives many
            with suppress(ReduceError):  # the task will find the compiler missing too, and wait
                profile = Profile.of(reduced_with.settings)
        is_rebuilt = profile.build != reduced_with.build
        failure = self._failures_to_export.pop((case.id, profile.build), None)
        if not failure and (case.outdated or is_rebuilt):
            task = Task("triage", case.id, profile_for_best(profile, case), best, cores)
            return _triage(task, partial(self._prepare_export, task, case, is_rebuilt))
        result = case.result(best)
        is_fuzzed = any(from_fuzzer(name) for name in self._store.members.names_with_failure(result.key))
        if failure:
            result = dataclasses.replace(result, failure=failure, key=failure.key)
        task = Task("export", case.id, profile, b"", cores, reduced=result, from_fuzzer=is_fuzzed)
        return Assignment(task, partial(self._record, task, case))

    def _prepare_export(self, task: Task, case: Case, is_rebuilt: bool, verdict: Failure | Refusal) -> None:
        rebuilt = "the compiler has been rebuilt since the reduction"
        if isinstance(verdict, Refusal):
            if is_rebuilt and verdict.status == "not-reproducing":
                verdict = verdict._replace(reason=f"{rebuilt}, and the new build does not show the failure")
        elif is_rebuilt and not case.outdated and not is_same_failure(case.failure, verdict):
            verdict = Refusal("not-reproducing", f"{rebuilt}, and now fails in another way: {verdict.describe()}")
        else:
            self._failures_to_export[case.id, task.profile.build] = verdict
            return
        answers.record_refusal(self._store, task._replace(kind="export"), verdict)

    def _record(self, task: Task, case_at_start: Case, answer: Answer) -> None:
        store = self._store
        if isinstance(answer, Failure):
            store.cases.set_failure(task.case_id, answer, answer.key)
        elif isinstance(answer, Lowering):
            answers.record_lowering(store, task.case_id, answer)
        elif isinstance(answer, Result):
            with store.transaction():
                answers.record_result(store, task.case_id, answer, case_at_start.timeline)
                answers.record_findings(store, self._scope, task.profile, answer.findings)
        elif isinstance(answer, Refusal):
            answers.record_refusal(store, task, answer)
        elif store.cases.get(task.case_id).export == "queued":  # or else its reduction was resumed meanwhile
            answers.record_bundle(store, task.case_id, answer)


def _triage(task: Task, on_verdict: Callable[[Failure | Refusal], None]) -> Assignment:
    def record(answer: Answer) -> None:
        assert isinstance(answer, Failure | Refusal)
        on_verdict(answer)

    return Assignment(task, record)
