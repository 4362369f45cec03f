"""The stack that a compiler gets. It stands alone, so that asking for it does not load the embedded LLVM."""

import resource


def usual_stack_bytes() -> int:
    """The limit that a compiler inherits from us. It is RLIM_INFINITY if there is none."""
    return resource.getrlimit(resource.RLIMIT_STACK)[0]
