"""A runaway recursion overflows any stack, and filling the usual 8 MiB takes longer than a small compile."""

from oracles.failures.failure import Failure
from oracles.tools.stack_limit import usual_stack_bytes

_STACK_BYTES = 512 << 10  # several times what a healthy compile of a small case uses
# A larger case may overflow the stack by its own depth, as a long chain of values does. That recursion has an end.
_MAX_CASE_BYTES = 20_000


class SmallStack:
    """Decides whether tests run on a small stack. `bytes` is 0 while they get the usual one."""

    def __init__(self, failure: Failure) -> None:
        self._is_allowed = failure.kind == "overflow" and usual_stack_bytes() > _STACK_BYTES
        self.bytes = 0

    def consider(self, failing: bytes) -> None:
        if self._is_allowed and len(failing) < _MAX_CASE_BYTES:
            self.bytes = _STACK_BYTES

    def give_up(self) -> None:
        self._is_allowed, self.bytes = False, 0


def may_come_from_small_stack(failure: Failure) -> bool:
    """An overflow with large frames leaves too short a trace to be known as one."""
    return failure.kind in ("overflow", "signal")
