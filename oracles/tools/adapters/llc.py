"""llc, the back end."""

from oracles.tools.adapters.llvm_tool import LlvmTool
from oracles.tools.flags import Flags, Target, value_of


class Llc(LlvmTool):
    name = "llc"
    banner = "OVERVIEW: llvm system compiler"
    explorer_id = "llc-assertions-trunk"

    def retargeted(self, flags: Flags, target: Target) -> list[str]:
        result = super().retargeted(flags, target)
        if target.global_isel and "-global-isel" not in result:
            result.append("-global-isel")
        return result

    def runs_pass_once(self, flags: Flags, pass_name: str) -> bool:
        return True

    def other_language_flags(self, path: str) -> list[str]:
        return ["-x", "ir" if path.endswith(".mir") else "mir"]

    def mir_lit_words(self, flags: Flags, case: str) -> list[str]:
        """By name, since llc takes what comes on stdin for IR."""
        return [*flags, case, "-o", "-"]

    def is_essential(self, option: Flags) -> bool:
        """Without these, llc would take MIR through passes that it has been through already."""
        return super().is_essential(option) or bool(value_of(option, "run-pass", "start-before", "start-after"))

    def public_flags(self, flags: Flags, triple: str) -> list[str]:
        public = super().public_flags(flags, triple)
        if triple and not self.triple(flags):
            public.insert(0, f"-mtriple={triple}")
        return public
