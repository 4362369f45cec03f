"""Keep Machine IR valid up to the failing pass.

Otherwise a bug such as "Using an undefined physical register" is reduced to a case that simply uses one.
"""

import re
from collections.abc import Iterator

from oracles.checks.check import Check, Facts, Verdict, Wrapper
from oracles.checks.demand import default_timeout
from oracles.execution.loop import Task, result_of
from oracles.execution.outcome import Limits
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.tools.command import Command
from oracles.tools.flags import without
from oracles.tools.invocation import Invocation
from oracles.tools.programs import installed, script_text

_ONLY_VERIFY = ("-x=mir", "-run-pass=none", "-verify-machineinstrs", "-o", "/dev/null")
_PIPELINE_FLAGS = ("x", "o", "run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after")
# A value that comes from a shell variable is not matched, since we cannot know it.
_TARGET_FLAG_IN_SCRIPT = r"""(?<![\w-])--?(mtriple|march|mcpu|mattr)[= ]["']?([\w.,+-]+)(?![\w.,+$-])"""
_TRIPLE_IN_MIR = rb'(?m)^\s*target\s+triple\s*=\s*"([\w.-]+)"'


class MachineVerified(Wrapper):
    """An interesting candidate must also pass the machine verifier before any pass has run, if the input does.

    llc, from 14 to 22, verifies each function as it parses it, whatever its flags. So a second run is needed only
    where its complaint could be taken for the bug: under a test script or a wrapper, or if the bug names no pass.
    """

    def __init__(self, inner: Check, workspace: Workspace, original: bytes) -> None:
        super().__init__(inner)
        self._workspace = workspace
        self._original = original
        self._finding_verifier: Task[Invocation | None] | None = None
        facts = inner.facts
        self._llc_decides = facts.compiler.adapter.name == "llc" and not _may_be_from_parser(facts.failure)

    @property
    def facts(self) -> Facts:
        return self.inner.facts._replace(verifies_input=True, allows_pools=False)

    async def test(self, data: bytes) -> Verdict:
        verdict = await self.inner.test(data)
        if self._llc_decides:
            is_invalid = verdict.failure is not None and _may_be_from_parser(verdict.failure)
        else:
            is_invalid = verdict.interesting and not await self._is_valid(data)
        return Verdict(False, invalid=True, seconds=verdict.seconds) if is_invalid else verdict

    async def _is_valid(self, data: bytes) -> bool:
        if not self._finding_verifier:  # tests overlap, and all wait for this one search
            self._finding_verifier = self._workspace.loop.start(self._find_verifier())
        verifier = await result_of(self._finding_verifier)
        return verifier is None or await self._accepts(verifier, data)

    async def _find_verifier(self) -> Invocation | None:
        """The first llc that accepts the input, as a snapshot if that does too."""
        for verifier in _verifiers(self.inner.facts.compiler, self._original):
            forked = await verifier.snapshot(self._workspace, self._original)
            if forked and await self._accepts(forked, self._original):
                return forked
            if await self._accepts(verifier, self._original):
                return verifier
        return None

    async def _accepts(self, verifier: Invocation, data: bytes) -> bool:
        limits = Limits(default_timeout(data), self._workspace.memory)
        return (await self._workspace.run(verifier, data, limits)).succeeded


def _may_be_from_parser(failure: Failure) -> bool:
    """The parser's own run of the verifier prints no banner, and happens in no pass."""
    return failure.is_from_verifier and not failure.pass_name and not failure.running_pass


def _verifiers(compiler: Invocation, original: bytes) -> Iterator[Invocation]:
    """Commands that only parse and verify. For a script or a function we have to guess its llc and its target."""
    if compiler.adapter.name == "llc":
        yield compiler.with_flags([*without(compiler.flags, *_PIPELINE_FLAGS), *_ONLY_VERIFY])
        return
    text = "\n".join([compiler.describe(), *map(script_text, compiler.program_files())])
    target = dict(re.findall(_TARGET_FLAG_IN_SCRIPT, text))
    in_mir = re.search(_TRIPLE_IN_MIR, original)
    if triple := compiler.triple or (in_mir and in_mir[1].decode()):
        target.setdefault("mtriple", triple)
    flags = [f"-{name}={value}" for name, value in target.items()]
    named = [program for program in compiler.llvm_programs() if Command((program,)).adapter.name == "llc"]
    for program in named or installed("llc"):
        yield Command((program, *flags, *_ONLY_VERIFY))
