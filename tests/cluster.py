"""A real Dask scheduler and workers on loopback, each in a folder of its own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.tools import eventually

DASK = Path(sys.executable).with_name("dask")


@contextmanager
def cluster(*search_paths):
    """The address, and one worker for each folder, which comes first on its PATH."""
    with ExitStack() as processes:

        def start(name, *arguments, **options):
            Path(name).mkdir(exist_ok=True)
            log = processes.enter_context(open(f"{name}/log", "wb"))
            argv = [DASK, *arguments, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = processes.enter_context(subprocess.Popen(argv, cwd=name, stdout=log, stderr=log, **options))
            processes.callback(process.kill)
            return process

        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "info.json")
        info = Path("scheduler/info.json")
        address = json.loads(eventually(lambda: info.exists() and info.read_text().endswith("}") and info.read_text()))[
            "address"
        ]
        workers = []
        for number, folder in enumerate(search_paths):
            environment = os.environ | {"PATH": f"{Path(folder).absolute()}:{os.environ['PATH']}"}
            workers.append(
                start(f"worker{number}", "worker", address, "--nthreads", "1", "--no-nanny", env=environment)
            )
        eventually(lambda: all("Registered to" in Path(f"worker{n}/log").read_text() for n in range(len(workers))))
        yield address, workers
