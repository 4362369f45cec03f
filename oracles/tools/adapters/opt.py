"""opt, the middle end."""

from oracles.tools.adapters.llvm_tool import LlvmTool
from oracles.tools.flags import Flags
from oracles.tools.pipeline import may_repeat_passes, read_pipeline, written_pipeline


class Opt(LlvmTool):
    name = "opt"
    banner = r"OVERVIEW: llvm \.bc -> \.bc modular optimizer"
    explorer_id = "opt-assertions-trunk"

    def runs_pass_once(self, flags: Flags, pass_name: str) -> bool:
        """The command must spell out the pipeline, with that pass in it once."""
        is_in_it_once = " ".join(flags).count(pass_name) == 1 and not may_repeat_passes(flags)
        return is_in_it_once or self.runs_one_pass(flags)

    def runs_one_pass(self, flags: Flags) -> bool:
        return len(read_pipeline(written_pipeline(flags))) == 1 and not may_repeat_passes(flags)

    def verifying_each_pass(self, flags: Flags) -> list[str] | None:
        # Before LLVM 17 the verifier does not name the pass, and the last line of the pass manager's log does.
        return [*flags, "-verify-each", "-debug-pass-manager"]

    def pipeline(self, flags: Flags) -> str | None:
        written = written_pipeline(flags)
        return "" if "<O" in written else written

    def lit_words(self, flags: Flags, case: str) -> list[str]:
        return super().lit_words(flags if "-S" in flags else [*flags, "-S"], case)
