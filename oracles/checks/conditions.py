"""Wrappers that ask more of a candidate than that it shows the failure."""

from collections.abc import Awaitable, Callable, Sequence

from oracles.checks.check import Check, Facts, Verdict, Wrapper
from oracles.checks.demand import Demand
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.failures.reader import read_failure
from oracles.tools.invocation import Invocation


class Screened(Wrapper):
    """The candidate must be valid, for a compiler or a test that would not notice if it were not.

    The screen is dropped if it refuses the input too, since then it does not know the input's dialect.
    """

    def __init__(self, inner: Check, is_valid: Callable[[bytes], Awaitable[bool]], original: bytes) -> None:
        super().__init__(inner)
        self._is_valid = is_valid
        self._original = original
        self._reads_original: bool | None = None

    @property
    def facts(self) -> Facts:
        return self.inner.facts._replace(verifies_input=True)

    async def test(self, data: bytes) -> Verdict:
        return Verdict(False, invalid=True) if await self._is_screened_out(data) else await self.inner.test(data)

    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        if await self._is_screened_out(data):
            return Verdict(False, invalid=True)
        return await self.inner.test_pool(data, runs)

    async def _is_screened_out(self, data: bytes) -> bool:
        if self._reads_original is False or await self._is_valid(data):
            return False
        # Only now does it matter whether the screen reads the input, which may be large.
        if self._reads_original is None:
            self._reads_original = await self._is_valid(self._original)
        return self._reads_original


class StillCompiles(Wrapper):
    """The candidate must keep compiling with some other compilers, as --ok-on and --ok-with ask."""

    def __init__(self, inner: Check, workspace: Workspace, demand: Demand, compilers: Sequence[Invocation]) -> None:
        super().__init__(inner)
        self._workspace = workspace
        self._demand = demand
        self._compilers = compilers

    @property
    def facts(self) -> Facts:
        return self.inner.facts._replace(allows_pools=False)

    async def test(self, data: bytes) -> Verdict:
        verdict = await self.inner.test(data)
        return Verdict(False) if verdict.interesting and await self.objection(data) else verdict

    async def objection(self, data: bytes) -> tuple[Invocation, Failure] | None:
        """The first compiler that fails on it, and how."""
        limits = Limits(self._demand.timeout_for(data), self._workspace.memory)
        for compiler in self._compilers:
            if failure := read_failure(await self._workspace.run(compiler, data, limits)):
                return compiler, failure
        return None


class SameGuiltyPass(Wrapper):
    """The same pass must break the module. The verifier at the end of a pipeline does not say which did.

    `blame` is a check of the same compiler with the verifier after each pass.
    """

    def __init__(self, inner: Check, blame: Check) -> None:
        super().__init__(inner)
        self._blame = blame
        compiler = inner.facts.compiler
        self._has_one_pass = compiler.adapter.runs_one_pass(compiler.flags)
        """Then no other can be guilty, and the two checks agree."""

    @property
    def facts(self) -> Facts:
        facts, blamed = self.inner.facts, self._blame.facts.failure
        failure = facts.failure._replace(pass_name=blamed.pass_name, function=blamed.function or facts.failure.function)
        return facts._replace(failure=failure)

    async def test(self, data: bytes) -> Verdict:
        verdict = await self.inner.test(data)
        return await self._blame.test(data) if verdict.interesting and not self._has_one_pass else verdict

    async def test_pool(self, data: bytes, runs: float) -> Verdict:
        if self._has_one_pass:
            return await self._blame.test_pool(data, runs)  # which names the function
        verdict = await self.inner.test_pool(data, runs)
        # Without a name the member that fails is looked for, and is then asked about its guilty pass alone.
        return verdict._replace(failure=verdict.failure and verdict.failure._replace(function=""))

    async def prove(self, data: bytes) -> Verdict:
        verdict = await self.inner.prove(data)
        return await self._blame.prove(data) if verdict.interesting and not self._has_one_pass else verdict

    async def try_with(self, compiler: Invocation, data: bytes, *, symbolize: bool = False) -> tuple[Verdict, Outcome]:
        verdict, outcome = await self.inner.try_with(compiler, data, symbolize=symbolize)
        if verdict.interesting and (flags := compiler.adapter.verifying_each_pass(compiler.flags)):
            verdict, _ = await self._blame.try_with(compiler.with_flags(flags), data)
        return verdict, outcome

    def note_best(self, data: bytes, seconds: float | None) -> None:
        for check in (self.inner, self._blame):
            check.note_best(data, seconds)

    def distrust(self) -> None:
        self.inner.distrust()
        self._blame.distrust()
