"""The first look at an input: find a call that goes wrong, or say why there is none."""

import textwrap
from collections.abc import Iterable, Iterator

from oracles.errors import NotFailingError, ReduceError
from oracles.execution.suffix import is_bitcode
from oracles.execution.workspace import Workspace
from oracles.failures.reader import read_failure
from oracles.tools.converters import converters_for
from oracles.tools.invocation import Invocation
from reducer.interpreter.behaviour import Behaviour, Call
from reducer.interpreter.run import run
from reducer.ir.module import Module
from reducer.job.settings import Settings
from reducer.languages import LLVM_IR, MACHINE_IR
from reducer.miscompile.comparison import Comparer, Expectation, Miscompile, Sought, entries, is_optimizer
from reducer.miscompile.guilty_pass import blame
from reducer.miscompile.made_up_calls import made_up_calls
from reducer.miscompile.narrowing import narrowed
from reducer.miscompile.witness import Witness, read_witness, with_buffers

Attempt = tuple[Invocation, bytes]
"""A compiler, and the module that it may get wrong, as text or bitcode."""

PROGRAM_STEPS = 200_000_000  # some minutes of interpreting
_SHOWN_COMMAND = 200  # characters. clang's whole pipeline has thousands.


def find_miscompile(workspace: Workspace, settings: Settings, tried: Iterable[Attempt], name: str) -> Miscompile:
    """Raises NotFailingError if no compiler gets the module wrong, and ReduceError if that cannot be told."""
    inputs: dict[bytes, _Input] = {}
    verdicts: list[str] = []
    trouble: ReduceError | None = None
    for compiler, data in tried:
        if settings.untrusted and not is_optimizer(compiler):
            continue
        if not compiler.adapter.name:
            raise ReduceError(
                f"wrong code is looked for with opt, llc or clang itself, and {compiler.describe()} is none of them. "
                "To reduce with a script of your own, use --test with --keep-defined."
            )
        if data not in inputs:
            inputs[data] = _Input(as_text(workspace, compiler, data), name)
        examined = inputs[data]
        comparer = Comparer(workspace, compiler, settings.demand().timeout_for(data))
        try:
            workspace.runner(compiler)
            finding = comparer.find(examined.module, examined.expectations(), Sought(), in_every_function=True)
            if found := workspace.loop.run(finding):
                return found
        except ReduceError as error:  # the embedded LLVM has no such target or pass
            trouble = trouble or error
            continue
        if not examined.defined:
            if examined.open_call and (part := _wrong_part(comparer, examined.module, examined.open_call)):
                return part
            if not verdicts:
                raise examined.why_not_defined()
            # A later stage starts from optimised code, for which the user does not answer.
            trouble = trouble or ReduceError(
                f"the optimised code compares addresses or cannot be interpreted, so {compiler.program_word} was tried "
                "on parts of it at most. Try --reference."
            )
            continue
        if error_of_run := _why_not_judged(comparer, name):
            trouble = trouble or error_of_run
        else:
            agreement = examined.agreement(comparer.native_calls or len(examined.defined))
            verdicts.append(f"ran {textwrap.shorten(compiler.describe(), _SHOWN_COMMAND)}: {agreement}")
    if not verdicts:
        raise trouble or ReduceError("wrong code is looked for only in the middle end here, so choose an opt or passes")
    if trouble:
        raise NotFailingError("\n".join([f"no wrong code was found in {name}.", *verdicts, f"not checked: {trouble}"]))
    raise NotFailingError("\n".join([f"{name} is not miscompiled.", *verdicts]))


def _wrong_part(comparer: Comparer, module: Module, witness: Witness) -> Miscompile | None:
    """A program with no one right answer may still hold an expression, or a call, that has one and goes wrong.

    One way in which the program may run leads to it. Only the part itself is held against the compiler.
    """
    loop = comparer.workspace.loop
    one_way = run(with_buffers(module, witness), witness.call, choices="natural", max_steps=PROGRAM_STEPS)
    if not one_way.is_defined:
        return None
    suspected = loop.run(comparer.find(module, [Expectation(witness, one_way)], Sought(choices=("natural",))))
    if not suspected:
        return None
    part = loop.run(narrowed(comparer, suspected, loop.run(blame(comparer, suspected))))
    return None if part is suspected else part._replace(cut_from=module)


def as_text(workspace: Workspace, compiler: Invocation, data: bytes) -> bytes:
    if MACHINE_IR.recognizes(data):
        raise ReduceError("Machine IR cannot be run, so neither --oracle miscompile nor --keep-defined can judge it")
    if not is_bitcode(data):
        return LLVM_IR.clean_text(data)
    return workspace.loop.run(next(converters_for(compiler, data)).disassemble(workspace, data))


def _why_not_judged(comparer: Comparer, name: str) -> ReduceError | None:
    compiler = comparer.compiler.describe()
    if comparer.cannot_run:
        return comparer.cannot_run
    if outcome := comparer.failed:
        failure = read_failure(outcome)
        if failure and failure.kind in ("error", "rejected") and outcome.excerpt:
            return ReduceError(f"{compiler} does not compile {name}:{outcome.excerpt}")
        return ReduceError(f"{compiler} does not compile {name}. To reduce that failure, leave out --oracle.")
    return _cannot_interpret(comparer.unjudged, f"what {compiler} makes of {name}") if comparer.unjudged else None


def _cannot_interpret(behaviour: Behaviour, what: str) -> ReduceError:
    cause = behaviour.reason if behaviour.ending == "unsupported" else f"it reaches the {behaviour.ending}"
    return ReduceError(
        f"cannot interpret {what}: {cause}{place_of(behaviour)}\n"
        "With --reference 'COMMAND', another build or an interpreter decides what is right."
    )


def place_of(behaviour: Behaviour) -> str:
    return f"\n    in {behaviour.function}: {behaviour.instruction}" if behaviour.instruction else ""


class _Input:
    """A module, and the calls of it that have been interpreted so far. Each is interpreted once, for all compilers."""

    def __init__(self, text: bytes, name: str) -> None:
        self.module: Module = LLVM_IR.parse(text)
        self.defined: list[Expectation] = []
        self._name = name
        self._undefined: list[tuple[Witness, Behaviour]] = []
        self._stated = read_witness(text)
        self._is_program = [function.name for function in entries(self.module)] == ["@main"]
        self._unseen = self._interpreted()

    def expectations(self) -> Iterator[Expectation]:
        yield from self.defined.copy()
        while expectation := next(self._unseen, None):
            self.defined.append(expectation)
            yield expectation

    @property
    def open_call(self) -> Witness | None:
        """The call of a program that rests on a free choice."""
        open_calls = (witness for witness, behaviour in self._undefined if behaviour.ending == "free choice")
        return next(open_calls, None) if self._is_program else None

    def _calls(self) -> Iterator[tuple[Witness, Behaviour]]:
        if self._stated or self._is_program:
            witness = Witness(self._stated) if self._stated else call_of_main(self.module)
            yield witness, run(with_buffers(self.module, witness), witness.call, max_steps=PROGRAM_STEPS)
        else:
            yield from made_up_calls(self.module)

    def _interpreted(self) -> Iterator[Expectation]:
        for witness, behaviour in self._calls():
            if behaviour.is_defined:
                yield Expectation(witness, behaviour)
            elif all(other.ending != behaviour.ending for _, other in self._undefined):
                self._undefined.append((witness, behaviour))

    def agreement(self, calls: int) -> str:
        if calls == 1:
            return f"{self.defined[0].witness.call} behaves as it should"
        return f"all {calls:,} well-defined calls that were tried behave as they should"

    def why_not_defined(self) -> ReduceError:
        if not self._undefined:
            return ReduceError(f"{self._name} has no function that can be called from outside with constant arguments")
        by_ending = {behaviour.ending: (witness, behaviour) for witness, behaviour in self._undefined}
        witness, behaviour = by_ending.get("unsupported") or self._undefined[0]
        call = str(witness.call) if self._stated or self._is_program else f"every call tried, such as {witness.call},"
        if behaviour.ending == "undefined":
            return NotFailingError(
                f"{self._name} is not miscompiled: {call} has undefined behaviour before it is compiled.\n"
                f"{behaviour.reason}{place_of(behaviour)}"
            )
        if behaviour.ending == "free choice":
            return NotFailingError(
                f"{self._name} has no one right answer: {call} rests on a choice that LLVM is free to make.\n"
                f"{behaviour.reason}{place_of(behaviour)}"
            )
        return _cannot_interpret(behaviour, self._name)


def call_of_main(module: Module) -> Witness:
    """As a program is started with no arguments: `argc` is 1, and `argv` holds a name."""
    main = module.function("@main")
    assert main
    parameters = main.header.parameters
    if len(parameters) < 2 or parameters[1].type.text != "ptr" or parameters[1].name not in main.users:
        zeros = (f"{p.type} {'null' if p.type.kind == 'pointer' else 1}" for p in parameters)
        return Witness(Call("@main", tuple(zeros)))
    buffers = ('@main.name = global [2 x i8] c"a\\00"', "@main.argv = global [2 x ptr] [ptr @main.name, ptr null]")
    arguments = (f"{parameters[0].type} 1", "ptr @main.argv", *(f"{p.type} null" for p in parameters[2:]))
    return Witness(Call("@main", arguments), buffers)
