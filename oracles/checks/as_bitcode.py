"""Give a check each candidate as bitcode."""

from oracles.checks.check import Check, Facts, Verdict, Wrapper
from oracles.execution.outcome import Outcome
from oracles.execution.workspace import Workspace
from oracles.tools.converters import Converter
from oracles.tools.invocation import Invocation


class AsBitcode(Wrapper):
    """Takes text, and has one converter assemble it. What that cannot read is invalid."""

    def __init__(self, inner: Check, workspace: Workspace, converter: Converter) -> None:
        super().__init__(inner)
        self._workspace = workspace
        self._converter = converter

    @property
    def facts(self) -> Facts:
        return self.inner.facts._replace(verifies_input=True, allows_pools=False, takes_bitcode=True)

    async def _assembled(self, text: bytes) -> bytes | None:
        bitcode = await self._converter.assemble(self._workspace, text)
        return bitcode and await as_compiler_takes_it(self._workspace, self.facts.compiler, self._converter, bitcode)

    async def test(self, data: bytes) -> Verdict:
        bitcode = await self._assembled(data)
        return await self.inner.test(bitcode) if bitcode else Verdict(False, invalid=True)

    async def prove(self, data: bytes) -> Verdict:
        bitcode = await self._assembled(data)
        return await self.inner.prove(bitcode) if bitcode else Verdict(False, invalid=True)

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        return await self.inner.try_with(compiler, await self._assembled(data) or data, symbolize=symbolize)

    def note_best(self, data: bytes, seconds: float | None) -> None:
        """A shortcut would be tried on the text, so the inner check is not told, and keeps the input's budget."""


async def as_compiler_takes_it(
    workspace: Workspace, compiler: Invocation, converter: Converter, bitcode: bytes
) -> bytes:
    """A Python function takes text only, so it judges bitcode by what that reads back as."""
    return bitcode if compiler.reads_bitcode else await converter.disassemble(workspace, bitcode)
