"""Run tasks on a Dask cluster. Everything travels in the task, so no file system is shared."""

import pickle
import threading
import uuid
from collections.abc import Iterable
from typing import Any

import distributed

from oracles.errors import ReduceError
from reducer import __version__
from reducer.batch.executors import Listener
from reducer.batch.helper import Helper
from reducer.batch.profile import Profile
from reducer.batch.tasks import Answer, Refusal, Task, Update

_CONNECT_S = 10
_on_worker = threading.local()


class ClusterExecutor:
    spare_cores = 1

    def __init__(self, address: str) -> None:
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ReduceError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._topic = f"llreduce-{uuid.uuid4().hex}"
        self._running: dict[str, tuple[Task, Listener, Any]] = {}
        self._client.subscribe_topic(self._topic, self._on_update)

    @property
    def slots(self) -> int:
        """One more than the workers' threads, so that a task is ready for the next one that is free or joins."""
        return sum(worker["nthreads"] for worker in self._client.scheduler_info(n_workers=-1)["workers"].values()) + 1

    def check(self, profiles: Iterable[Profile]) -> None:
        """Each task checks again, for workers that join later."""
        for profile in profiles:
            assert profile.settings.compiler
            for worker, seen in self._client.run(_build_on_worker, profile, on_error="return").items():
                if seen != (__version__, profile.build):
                    cause = (
                        seen if isinstance(seen, Exception) else f"it has llreduce {seen[0]} and another build of it"
                    )
                    raise ReduceError(
                        f"the worker {worker} lacks the same compiler, {profile.settings.compiler.describe()}: {cause}"
                    )

    def submit(self, task: Task, listener: Listener) -> None:
        key = f"{task.kind}-{uuid.uuid4().hex}"
        # As bytes, or Dask would look for tasks of its own inside the tuples.
        future = self._client.submit(_perform, pickle.dumps(task), self._topic, f"for-{key}", key=key)
        self._running[f"for-{key}"] = task, listener, future
        future.add_done_callback(self._on_done)

    def _on_update(self, event: tuple[float, tuple[str, bytes]]) -> None:
        name, update = event[1]
        if running := self._running.get(name):
            running[1](running[0], pickle.loads(update))

    def _on_done(self, future: Any) -> None:
        task, listener, _ = self._running.pop(f"for-{future.key}")
        try:
            answer: Answer = pickle.loads(future.result())
        except (Exception, distributed.CancelledError) as error:
            answer = Refusal("lost", f"the cluster lost the task: {error}")
        listener(task, answer)

    def cancel(self, task: Task) -> None:
        for name, (running, *_) in list(self._running.items()):
            if running is task:
                distributed.Event(name, client=self._client).set()

    def close(self) -> None:
        for task, *_ in list(self._running.values()):
            if self._client.status == "running":
                self.cancel(task)
        self._client.close()


def _build_on_worker(profile: Profile) -> tuple[str, str]:
    return __version__, Profile.of(profile.settings).build


def _perform(task: bytes, topic: str, name: str) -> bytes:
    worker: Any = distributed.get_worker()
    if not hasattr(_on_worker, "helper"):
        _on_worker.helper = Helper()

    def report(update: Update) -> int:
        worker.log_event(topic, (name, pickle.dumps(update)))
        if distributed.Event(name).is_set():
            return 0
        return max(worker.state.nthreads // max(worker.state.executing_count, 1), 1)

    return pickle.dumps(_on_worker.helper.perform(pickle.loads(task), report))
