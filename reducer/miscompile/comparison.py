"""Compile a module, and compare what some calls do before and after."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from oracles.errors import ReduceError
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.output import KEPT_BYTES
from oracles.execution.workspace import Workspace
from oracles.tools.bisect import opens
from oracles.tools.flags import without
from oracles.tools.invocation import Invocation
from reducer.interpreter.behaviour import Behaviour, Choices, Seen
from reducer.interpreter.run import run
from reducer.ir.function import Function
from reducer.ir.module import Module
from reducer.ir.text import IRSyntaxError
from reducer.languages import LLVM_IR
from reducer.miscompile.refinement import Difference, difference, pure_declarations
from reducer.miscompile.witness import Witness, with_buffers, witness_line, witnesses

if TYPE_CHECKING:
    from reducer.miscompile.native import NativeRunner

Hints = Mapping[str, Sequence[Seen]]
"""Values that were seen under each name, to be tried first as arguments."""

# Optimised code may take more steps, where one instruction became a loop. This many more mean that it does not end.
_ENDLESS_FACTOR, _ENDLESS_FLOOR = 20, 300_000
_SHORT_FLOOR = 2_000  # will do where no endless loop is looked for
_SNAPSHOT_BYTES = 50_000  # whose optimised form is seldom too long to be kept
_MODULE_START = "; ModuleID"
_NATIVE_CALLS = 40  # for one function, and for one compile; each costs a process
_LOCAL_LINKAGES = ("internal", "private", "available_externally", "linkonce", "linkonce_odr")
# Undefined behaviour and endless loops come of a wrong value or of poison, which may be all that a smaller case shows.
_SIMPLER_KINDS = {"undefined": ("undefined", "poison", "value"), "endless": ("endless", "undefined", "poison", "value")}


class Expectation(NamedTuple):
    """A call that is well defined before the module is compiled, and what it does there."""

    witness: Witness
    behaviour: Behaviour


class Sought(NamedTuple):
    """Which differences count. By default all do."""

    kinds: tuple[str, ...] = _SIMPLER_KINDS["endless"]
    choices: tuple[Choices, ...] = ("natural", "opposite")
    compares_events: bool = True


class Miscompile(NamedTuple):
    module: Module
    """With the witness's buffers."""
    compiler: Invocation
    expectation: Expectation
    difference: Difference
    sought: Sought
    """What a smaller case must show to be the same bug. It is the plainest way in which this one shows."""
    cut_from: Module | None = None
    """The input, if this is a part of it because the whole has no one right answer."""

    @property
    def witness(self) -> Witness:
        return self.expectation.witness

    @property
    def entry(self) -> Function:
        function = self.module.function(self.witness.call.function)
        assert function
        return function

    def explained(self) -> str:
        return f"expected: {self.difference.expected}; got: {self.difference.got}"

    def printed(self) -> bytes:
        """The module, under its witness and what goes wrong."""
        explanation = "".join(letter if " " <= letter <= "~" else ascii(letter)[1:-1] for letter in self.explained())
        return f"{witness_line(self.witness)}\n; {explanation}\n\n".encode("latin-1") + LLVM_IR.printed(self.module)


def entries(module: Module) -> list[Function]:
    """The functions that may be called from outside. A compiler may change the others together with their callers."""
    outside = [
        function
        for function in module.functions
        if not any(extra.word in _LOCAL_LINKAGES for extra in function.header.extras)
    ]
    return [function for function in outside if function.name == "@main"] or outside


def attempts(module: Module, hints: Hints, count: int) -> Iterator[Witness]:
    """Up to `count` calls of each entry."""
    for function in entries(module):
        yield from islice(witnesses(module, function, hints), count)


def expectations(module: Module, tried: Iterable[Witness], max_steps: int, all_steps: int) -> Iterator[Expectation]:
    """For those that are well defined, until they have taken `all_steps` together."""
    for witness in tried:
        behaviour = run(with_buffers(module, witness), witness.call, max_steps=max_steps)
        if behaviour.is_defined:
            yield Expectation(witness, behaviour)
        all_steps -= behaviour.steps
        if all_steps < 0:
            return


def _native_batches(module: Module, expected: Iterable[Expectation]) -> Iterator[list[Expectation]]:
    """The first calls of each function, in batches that one object file can serve.

    That file has the buffers of the batch's first call. A call that needs others starts a new batch if its function
    has no call in this one, and is otherwise left out.
    """
    unfinished = {function.name for function in entries(module)}
    counts: Counter[str] = Counter()
    batch: list[Expectation] = []
    for expectation in expected:
        name = expectation.witness.call.function
        counts[name] += 1
        if counts[name] > _NATIVE_CALLS:
            continue
        if not batch or set(expectation.witness.buffers) <= set(batch[0].witness.buffers):
            batch.append(expectation)
        elif all(other.witness.call.function != name for other in batch):
            yield batch
            batch = [expectation]
        if counts[name] == _NATIVE_CALLS:
            unfinished.discard(name)
        if counts[name] == _NATIVE_CALLS or len(batch) == _NATIVE_CALLS:
            yield batch
            batch = []
        if not unfinished:
            break
    if batch:
        yield batch


def is_optimizer(compiler: Invocation) -> bool:
    """Its product is IR, which we interpret. That of any other compiler has to be run."""
    return compiler.adapter.pipeline(compiler.flags) is not None


def printing_ir(compiler: Invocation) -> Invocation:
    flags = [flag for flag in without(compiler.flags, "o") if flag.lstrip("-") not in ("S", "disable-output")]
    return compiler.with_flags([*flags, "-S"])


class Comparer:
    """Compares modules with what one compiler makes of them. `failed` is the last compile that gave no product."""

    def __init__(self, workspace: Workspace, compiler: Invocation, seconds: float) -> None:
        self.workspace = workspace
        self.compiler = compiler
        self.limits = Limits(seconds, workspace.memory)
        self.failed: Outcome | None = None
        self.unjudged: Behaviour | None = None
        """The last run of compiled code that the interpreter could not take to its end."""
        self.cannot_run: ReduceError | None = None
        """Why a back end's code could not be run, the last time that happened."""
        self.native_calls = 0
        """How many calls a back end's code has been given."""
        self._native_runners: dict[str, NativeRunner] = {}
        self._snapshot: Invocation | None = None

    async def take_snapshot(self) -> None:
        """Spare small modules the start-up of opt, which takes most of a test's time.

        Only the stderr of a snapshot can be read, so the module is printed there.
        """
        if is_optimizer(self.compiler):
            printing = printing_ir(self.compiler)
            printing = printing.with_flags([*printing.flags, "-o", "/dev/stderr"])
            self._snapshot = await printing.snapshot(self.workspace, b"")

    def with_compiler(self, compiler: Invocation) -> "Comparer":
        return Comparer(self.workspace, compiler, self.limits.seconds)

    async def find(
        self, module: Module, expected: Iterable[Expectation], sought: Sought, *, in_every_function: bool = False
    ) -> Miscompile | None:
        """The first call that goes wrong. The compiler is started only if some call is well defined."""
        pending = iter(expected)
        first = next(pending, None)
        if not first or not opens(self.workspace, self.compiler):
            return None
        if not is_optimizer(self.compiler):
            # Running every function costs a compile each, which only the search for a first wrong call is worth.
            further = pending if in_every_function else islice(pending, _NATIVE_CALLS - 1)
            return await self._find_by_running(module, chain([first], further), sought)
        compiled = await self.optimized(LLVM_IR.printed(module))
        if not compiled or _has_same_code(module, compiled):
            return None
        return self.find_in(module, compiled, [first], sought) or self.find_in(module, compiled, pending, sought)

    async def optimized(self, text: bytes) -> Module | None:
        if self._snapshot and len(text) < _SNAPSHOT_BYTES:
            outcome = await self.workspace.run(self._snapshot, text, self.limits)
            if not outcome.succeeded:
                return None
            if outcome.output.startswith(_MODULE_START) and len(outcome.output) < KEPT_BYTES:
                return parsed(outcome.output.encode())
        outcome = await self.workspace.run(printing_ir(self.compiler), text, self.limits._replace(keep_stdout=True))
        if not outcome.succeeded:
            self.failed = outcome
            return None
        return parsed(outcome.stdout)

    def find_in(
        self, module: Module, compiled: Module, expected: Iterable[Expectation], sought: Sought
    ) -> Miscompile | None:
        for expectation in expected:
            witness, before = expectation
            floor = _ENDLESS_FLOOR if "endless" in sought.kinds else _SHORT_FLOOR
            for choices in sought.choices:
                steps = _ENDLESS_FACTOR * before.steps + floor
                after = run(with_buffers(compiled, witness), witness.call, choices=choices, max_steps=steps)
                if after.ending in ("unsupported", "memory limit"):
                    self.unjudged = after
                found = difference(_without_events(before), _without_events(after))
                needs_events = not found and sought.compares_events and bool(before.events or after.events)
                if needs_events:
                    found = difference(before, after, pure=pure_declarations(module))
                if found and found.kind in sought.kinds:
                    return self._miscompile(module, expectation, found, Sought((), (choices,), needs_events))
                if not after.made_choices:
                    break
        return None

    async def _find_by_running(
        self, module: Module, expected: Iterable[Expectation], sought: Sought
    ) -> Miscompile | None:
        for batch in _native_batches(module, expected):
            buffered = with_buffers(module, batch[0].witness)
            differences = await self._native_differences(buffered, batch)
            if differences is None:
                break
            self.native_calls += len(batch)
            for expectation, found in zip(batch, differences, strict=True):
                if found and found.kind in sought.kinds:
                    return self._miscompile(buffered, expectation, found, sought)
        return None

    async def _native_differences(self, module: Module, batch: list[Expectation]) -> list[Difference | None] | None:
        """None if the module cannot be compiled or run."""
        from reducer.miscompile.native import NativeRunner  # imported only here, since most bugs need no native code

        triple = self.compiler.triple or module.triple
        calls = [(witness.call, behaviour) for witness, behaviour in batch]
        try:
            if triple not in self._native_runners:
                self._native_runners[triple] = NativeRunner(self.workspace, self.compiler, triple)
            runner = self._native_runners[triple]
            differences = await runner.differences(module, LLVM_IR.printed(module), calls, self.limits)
        except ReduceError as error:
            self.cannot_run = error
            return None
        if differences is None:
            self.failed = Outcome(status=1)
        return differences

    def _miscompile(self, module: Module, expectation: Expectation, found: Difference, sought: Sought) -> Miscompile:
        sought = sought._replace(kinds=_SIMPLER_KINDS.get(found.kind, (found.kind,)))
        return Miscompile(with_buffers(module, expectation.witness), self.compiler, expectation, found, sought)


def parsed(text: bytes) -> Module | None:
    try:
        return LLVM_IR.parse(text)
    except (ReduceError, IRSyntaxError):
        return None


def _has_same_code(first: Module, second: Module) -> bool:
    """Then no call needs to be tried. Settings are left out, since opt adds those of its own."""

    def lines(module: Module) -> list[str]:
        texts = (item.text for item in (*module.items, *module.nodes.values()) if item.kind != "setting")
        return [line for text in texts for line in re.sub(r" +; preds = .*", "", text).split("\n") if line]

    return lines(first) == lines(second)


def _without_events(behaviour: Behaviour) -> Behaviour:
    return dataclasses.replace(behaviour, events=[]) if behaviour.events else behaviour
