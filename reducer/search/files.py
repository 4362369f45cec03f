"""Write a file so that it is whole at every moment."""

import os
from pathlib import Path

from oracles.errors import ReduceError


def write_atomically(path: Path, data: bytes) -> None:
    """Through a symbolic link to its target. A device or a pipe, such as /dev/null, is simply written to."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".llreduce-{os.getpid()}.tmp")
        try:
            temporary.write_bytes(data)
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except (OSError, RuntimeError) as error:  # the latter for a loop of links
        raise ReduceError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
