"""A failure, stripped of all that varies between two inputs with the same bug."""

import re
from typing import Literal, NamedTuple

from oracles.failures.frames import Frame

Kind = Literal[
    "assertion",
    "unreachable",
    "fatal",  # LLVM ERROR: ...
    "signal",
    "overflow",  # of the stack
    "sanitizer",
    "hang",
    "slow",  # the compile ends, but takes longer than --slower-than
    "memory",
    "disk",
    "error",  # a diagnostic and a non-zero exit status
    "rejected",  # the parser or the verifier refused the input
    "output",  # a clean run that printed what --match asks for
    "miscompile",  # the compile succeeded, and its code is wrong
    "interesting",  # a script or a callable said so
]

_PHRASES: dict[Kind, str] = {
    "assertion": "assertion `{}` failed",
    "unreachable": 'UNREACHABLE "{}"',
    "fatal": 'fatal error "{}"',
    "overflow": "stack overflow",
    "hang": "hang",
    "slow": "slow compile",
    "memory": "memory limit reached",
    "disk": "disk limit reached",
    "error": 'error "{}"',
    "rejected": "input rejected: {}",
    "output": "output that matches",
    "miscompile": "wrong code: {}",
    "interesting": "the test finds it interesting",
}

BROKEN_IR = re.compile(r"Broken (?:module|function) found")
BAD_MACHINE_CODE = "Bad machine code: "
_WITH_OPCODE = r"(?:[Cc]annot select|unable to [a-z ]+|instruction is not legal): [\w:.]+$"
# Each is raised in one place on behalf of many opcodes, folds or targets, so the calling frame says nothing new.
_CATCH_ALL = (
    r"(?i)do not know how to|don't know how to|did not reach a fixpoint|stuck in an infinite loop"
    r"|unable to (?:expand|widen|scalarize)|unsupported library call|ran out of registers|cannot scavenge"
)


class Failure(NamedTuple):
    """How a run failed. Its identity is `kind`, `message`, `location`, `pass_name`, `site` and `variant`."""

    kind: Kind
    message: str = ""
    """The asserted condition, the error without its noise, or the signal's name."""
    location: str = ""
    """The file and line of an assertion or a sanitizer's report, without folders."""
    pass_name: str = ""
    """The pass at fault. For a verifier's failure it is the one that broke the code, or "" if none is named."""
    site: tuple[str, ...] = ()
    """The frames that tell this bug from others with the same message. For an overflow, those that recurse."""
    function: str = ""
    """The IR function being compiled, without `@`."""
    frames: tuple[Frame, ...] = ()
    variant: str = ""
    """The types that a selection or legalisation error names, after the node's opcode if `message` lacks that."""
    running_pass: str = ""
    """The pass that the stack dump names, which may be a verifier."""
    diagnostics: tuple[str, ...] = ()
    """The `error:` lines of the run, without their noise."""
    named_frame: str = ""
    """The innermost function that has a name, for a failure that is known by its stack."""
    libc_message: str = ""
    """Why the C or C++ runtime aborted. One corruption of the heap can give several such messages."""
    printed: str = ""
    """The compiler's own words, where `message` has lost some of them as noise."""

    @property
    def _identity_without_site(self) -> tuple[str, ...]:
        return self.kind, self.message, self.location, self.pass_name, self.variant

    def same_as(self, other: "Failure") -> bool:
        if self._identity_without_site != other._identity_without_site:
            return False
        if self.kind == "overflow" and self.site and other.site:
            # The stack runs out at an arbitrary point of the cycle.
            return self.site[0] in other.site and other.site[0] in self.site
        return self.site == other.site

    def adds_diagnostic_to(self, original: "Failure") -> bool:
        """This run printed an error that the original did not, and may fail only because of it."""
        return not set(self.diagnostics).issubset(original.diagnostics)

    @property
    def key(self) -> str:
        """The identity as text, for grouping the failures of one compiler."""
        site = sorted(self.site) if self.kind == "overflow" else self.site
        parts = [self.kind, self.message, self.location, self.pass_name, *site]
        if self.variant:
            parts.append(self.variant)
        return "|".join(parts)

    @property
    def is_known_by_stack(self) -> bool:
        """Its message says little, so its description names a frame."""
        return bool(self.site) and self.kind in ("signal", "overflow", "sanitizer")

    @property
    def is_broken_ir(self) -> bool:
        """The IR verifier stopped the compiler."""
        return self.kind == "fatal" and bool(BROKEN_IR.match(self.message))

    @property
    def may_be_broken_input(self) -> bool:
        """LLVM says the same of an input that came broken as of one that a pass broke, but then names no pass."""
        return self.is_broken_ir and not self.running_pass

    @property
    def is_from_verifier(self) -> bool:
        """The IR verifier or the machine verifier stopped the compiler."""
        return self.is_broken_ir or (self.kind == "fatal" and self.message.startswith(BAD_MACHINE_CODE))

    @property
    def is_ambiguous(self) -> bool:
        """Many bugs give this very message, and nothing else in the run tells them apart."""
        if self.kind in ("hang", "slow", "memory", "disk", "rejected", "output", "interesting"):
            return False  # these are known by a limit or by the user's own test, not by a message
        if self.location or self.variant or re.match(_WITH_OPCODE, self.message):
            return False
        if self.is_from_verifier or re.search(_CATCH_ALL, self.message):
            return True
        return all(frame == "?" for frame in self.site)

    def describe(self, *, as_printed: bool = False) -> str:
        """`as_printed` quotes the message of one run, with its names and numbers."""
        message = (as_printed and self.printed) or self.message
        if self.kind == "output" and message:
            return message
        words = _PHRASES.get(self.kind, "{}").format(message).removesuffix(' ""')
        if self.variant and " = " not in message:  # a quoted instruction shows its types itself
            words += f" for {self.variant}"
        if self.libc_message:
            words += f' after "{self.libc_message}"'
        if self.location:
            words += f" at {self.location}"
        if self.is_known_by_stack:
            if self.named_frame and self.named_frame != self.site[0]:
                words += f" under {self.named_frame}"
            else:
                words += f" in {self.site[0]}"
        if self.pass_name:
            words += f", in pass '{self.pass_name}'"
        return words
