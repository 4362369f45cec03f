"""What an adapter can say about a tool. The defaults are the answers for a program that we know nothing about."""

from collections.abc import Iterator

from oracles.execution.words import PLACEHOLDER, with_input
from oracles.tools.flags import Flags, Target, value_of, without
from oracles.tools.pipeline import may_repeat_passes, written_pipeline


class Adapter:
    """Knows one tool's flags. It holds no state, so one instance serves every build of that tool."""

    name = ""
    """As LLVM's tests spell the program. It is "" only for an unknown one."""
    banner = ""
    """A pattern for the start of its `--help`. `--version` does not tell llc from opt."""
    version_flags: tuple[str, ...] = ("--version",)
    can_fork = False
    """It has one thread and no child when it opens its input, so runs can be forked from a snapshot."""
    compares_builds = False
    """Its flags mean the same to other versions and for other targets, so a report can try those."""
    runs_input = False
    """It executes the IR that it is given."""
    explorer_id = ""
    """Compiler Explorer's name for it."""

    def help_flags(self, flags: Flags) -> tuple[str, ...]:
        """What makes it list the options that these flags are drawn from. Nothing, if it must not be asked."""
        return ()

    def triple(self, flags: Flags) -> str:
        return value_of(flags, "mtriple", "target", "triple")

    def retargeted(self, flags: Flags, target: Target) -> list[str]:
        """With the target in place of its own. A wrapper is given llc's spelling, which it may pass on."""
        others = without(flags, "mtriple", "target", "march", "mcpu", "mattr")
        values = {"mtriple": target.triple, "mcpu": target.cpu, "mattr": target.features}
        return others + [f"-{name}={value}" for name, value in values.items() if value]

    def verifies_input(self, flags: Flags) -> bool:
        return False

    def runs_pass_once(self, flags: Flags, pass_name: str) -> bool:
        """Whether each function goes through that pass exactly once."""
        # A back end takes one function through all its passes, and only those have titles of several words.
        if " " in pass_name:
            return True
        # A wrapper that is given opt's pipeline passes it on.
        return bool(pass_name) and written_pipeline(flags).count(pass_name) == 1 and not may_repeat_passes(flags)

    def runs_one_pass(self, flags: Flags) -> bool:
        """Whether the command spells out its pipeline, and that is a single pass."""
        return False

    def verifying_each_pass(self, flags: Flags) -> list[str] | None:
        """Flags with which it names the pass that breaks a module."""
        return None

    def respellings(self, flags: Flags) -> Iterator[list[str]]:
        """The same flags as a test in LLVM would spell them, best first. The caller checks that one fails alike."""
        yield from ()

    def pipeline(self, flags: Flags) -> str | None:
        """The passes that the flags spell out; "" if they only name a default pipeline; None if it takes none."""
        return None

    def file_flags(self, path: str) -> list[str]:
        """What has to stand before a file of IR with this name for it to be read as IR."""
        return []

    def other_language_flags(self, path: str) -> list[str]:
        """For a tool of two languages: what makes it read a file as the one that its name does not suggest."""
        return []

    def public_flags(self, flags: Flags, triple: str) -> list[str]:
        """The flags for someone on another machine, whose default target may not be `triple`."""
        return list(flags)

    def lit_substitution(self, flags: Flags) -> tuple[str, list[str]]:
        """What a RUN line has in place of the program's name, if anything, and the flags that are then left."""
        return "", list(flags)

    def lit_requirements(self, flags: Flags) -> list[str]:
        """The features for a REQUIRES line."""
        return []

    def lit_words(self, flags: Flags, case: str) -> list[str]:
        """What follows the program on a RUN line. `case` is how lit spells the file."""
        return with_input(flags, case)

    def mir_lit_words(self, flags: Flags, case: str) -> list[str]:
        """The same for a file of Machine IR."""
        return self.lit_words(flags, case)

    def is_essential(self, option: Flags) -> bool:
        """A test keeps this option even if the failure shows without it. Others have other default targets."""
        return bool(self.triple(option))

    def report_words(self, flags: Flags, case: str) -> list[str]:
        """What follows the program in a bug report."""
        return with_input(flags, case)


def without_input(flags: Flags) -> list[str]:
    return [word for word in flags if word not in (PLACEHOLDER, "-")]
