"""opt, the middle end."""

import re

from oracles.tools.adapters.llvm_tool import LlvmTool
from oracles.tools.flags import Flags, split_off
from oracles.tools.pipeline import is_level_flag, read_pipeline

# A default pipeline such as `default<O2>`, and the adaptors that run their passes several times.
_REPEATING = r"<O|\b(repeat|devirt)<"


class Opt(LlvmTool):
    name = "opt"
    banner = r"OVERVIEW: llvm \.bc -> \.bc modular optimizer"
    explorer_id = "opt-assertions-trunk"

    def runs_pass_once(self, flags: Flags, pass_name: str) -> bool:
        """The command must spell out the pipeline, with that pass in it once."""
        is_in_it_once = " ".join(flags).count(pass_name) == 1 and not _may_repeat_passes(flags)
        return is_in_it_once or self.runs_one_pass(flags)

    def runs_one_pass(self, flags: Flags) -> bool:
        return len(read_pipeline(_written_pipeline(flags))) == 1 and not _may_repeat_passes(flags)

    def verifying_each_pass(self, flags: Flags) -> list[str] | None:
        # Before LLVM 17 the verifier does not name the pass, and the last line of the pass manager's log does.
        return [*flags, "-verify-each", "-debug-pass-manager"]

    def pipeline(self, flags: Flags) -> str | None:
        written = _written_pipeline(flags)
        return "" if "<O" in written else written

    def lit_words(self, flags: Flags, case: str) -> list[str]:
        return super().lit_words(flags if "-S" in flags else [*flags, "-S"], case)


def _written_pipeline(flags: Flags) -> str:
    return ",".join(split_off(flags, "passes", "p")[0])


def _may_repeat_passes(flags: Flags) -> bool:
    """Whether a pass may run more often than the command names it."""
    return any(map(is_level_flag, flags)) or bool(re.search(_REPEATING, _written_pipeline(flags)))
