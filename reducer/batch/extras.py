"""Say how to install an optional dependency."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from oracles.errors import ReduceError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        # The packages are named themselves, since no index need have this project.
        marker = f"extra == '{extra}'"
        packages = [line.partition(";")[0].strip() for line in metadata.requires("llreduce") or () if marker in line]
        install = shlex.join([sys.executable, "-m", "pip", "install", *packages])
        raise ReduceError(
            f"{feature} needs {error.name}, from the extra llreduce[{extra}]. Install it with:\n  {install}"
        ) from None
