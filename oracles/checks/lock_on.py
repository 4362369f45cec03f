"""Run the input, and make the check for the failure that it shows. This is the only place that chooses a kind."""

from typing import NamedTuple

from oracles.checks.check import Check
from oracles.checks.conditions import SameGuiltyPass
from oracles.checks.crash import CrashCheck
from oracles.checks.demand import Baseline, Demand
from oracles.checks.hang import HangCheck, probe_seconds
from oracles.checks.output import OutputCheck
from oracles.checks.product import writing_to_stdout
from oracles.checks.script import ScriptCheck, script_timeout
from oracles.checks.single_run import SingleRunCheck
from oracles.execution.outcome import Limits, Outcome
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure, Kind
from oracles.failures.messages import denoise
from oracles.failures.reader import read_failure
from oracles.tools.converters import converters_for, run_llvmlite
from oracles.tools.invocation import Invocation

_CHECKS: dict[Kind, type[SingleRunCheck]] = {"hang": HangCheck, "output": OutputCheck}
# A slow crash looks like a hang, so the input gets this many times the timeout to show what it really does.
_PATIENCE = 3
_SAMPLES, _SAMPLE_SHARE = 5, 0.15  # further runs of a hang, and the share of the timeout that each gets


class FirstRun(NamedTuple):
    """What one compiler did with the input."""

    compiler: Invocation
    data: bytes
    outcome: Outcome
    failure: Failure | None
    """With the names in its stack, where they were asked for."""
    check: Check | None = None
    """Set if the failure is the one that was demanded."""

    @property
    def rejected(self) -> bool:
        return bool(self.failure and self.failure.kind == "rejected")


def first_run_seconds(demand: Demand, compiler: Invocation, data: bytes, at_most: float | None = None) -> float:
    """How long the input may run: the timeout or, within `at_most`, longer.

    An oracle that takes nothing but hangs asks for a compile that outlasts the timeout, whatever it does afterwards.
    """
    if compiler.is_test:
        return script_timeout(demand)
    timeout = demand.timeout_for(data)
    if all(form.kind == ["hang"] for form in demand.oracle.forms):
        return timeout
    return max(timeout, min(_PATIENCE * timeout, at_most or _PATIENCE * timeout))


def hang_budgets(demand: Demand, data: bytes) -> list[float]:
    """Time limits, shortest first, under which to look where a compile is stuck. The last is the timeout."""
    timeout = demand.timeout_for(data)
    return sorted({min(probe_seconds(data), timeout), timeout})


async def lock_on(
    workspace: Workspace, demand: Demand, compiler: Invocation, data: bytes, seconds: float, *, symbolize: bool = False
) -> FirstRun:
    limits = Limits(seconds, workspace.memory, symbolize, fresh=True)
    outcome = await demand.run(workspace, compiler, data, limits)
    if compiler.is_test:
        return _lock_on_to_test(workspace, demand, compiler, data, outcome)
    if demand.slower_than:
        from oracles.checks.slow import lock_on_to_slowness

        slow = await lock_on_to_slowness(workspace, demand, compiler, data, outcome)
        return FirstRun(compiler, data, outcome, slow.facts.failure if slow else read_failure(outcome), slow)
    failure = read_demanded(demand, outcome)
    if not failure:
        return FirstRun(compiler, data, outcome, None)
    if outcome.stdout and not demand.is_in_messages(outcome):
        compiler = writing_to_stdout(compiler)  # so the line to reproduce shows it
    if demand.compares_code:
        return await _lock_on_to_difference(workspace, demand, Baseline(compiler, data, outcome, failure), limits)
    if failure.is_broken_ir and await _came_broken(workspace, compiler, data, failure):
        return FirstRun(compiler, data, outcome, Failure("rejected", outcome.output.partition("\n")[0]))
    if outcome.exhausted:
        limits = limits._replace(seconds=min(seconds, demand.timeout_for(data)))  # it is known not to end
    # The oracle may ask for a function's name, or --match for a line of the stack. That takes a second, slower run.
    with_names = outcome
    if _needs_names(demand, failure, outcome) and not (compiler.names_frames or symbolize):
        with_names = await demand.run(workspace, compiler, data, limits._replace(symbolize=True))
    named = read_demanded(demand, with_names)
    if named and named.kind == "hang" and demand.oracle.needs_symbols and demand.oracle.allows("hang"):
        named = await _with_lasting_frames(workspace, compiler, data, limits, named)
    if not named or not _is_demanded(demand, named, outcome, with_names):
        return FirstRun(compiler, data, outcome, named)
    baseline = _baseline(demand, Baseline(compiler, data, outcome, failure), named)
    check: Check = _CHECKS.get(failure.kind, CrashCheck)(workspace, demand, baseline)
    if failure.is_broken_ir and not failure.pass_name and (blame := await _blame(workspace, demand, baseline, limits)):
        check = SameGuiltyPass(check, blame)
        named = named._replace(pass_name=check.facts.failure.pass_name)
    return FirstRun(compiler, data, outcome, named, check)


def _baseline(demand: Demand, plain: Baseline, named: Failure) -> Baseline:
    """Candidates are compared without names, by the address of the oracle's frame, wherever that is enough."""
    form = demand.oracle.form_of(named)
    baseline = plain._replace(anchor=form.find_frame(named) if form else None)
    # A hang is stopped at any address within its function.
    if not demand.matches(plain.outcome) or (baseline.anchor and named.kind == "hang"):
        return baseline._replace(failure=named, symbolize=True)
    return baseline


async def lock_on_again(
    workspace: Workspace, demand: Demand, compiler: Invocation, data: bytes, known: Failure
) -> FirstRun:
    """For a case that was proven to show `known`. A hang is not proven again."""
    seconds = first_run_seconds(demand, compiler, data)
    if known.kind == "hang":
        seconds = min(demand.timeout_for(data), probe_seconds(data))
    run = await lock_on(workspace, demand._replace(known_message=known.message), compiler, data, seconds)
    return run if run.failure and run.failure.kind == known.kind else run._replace(check=None)


def _lock_on_to_test(workspace: Workspace, demand: Demand, test: Invocation, data: bytes, outcome: Outcome) -> FirstRun:
    failure = Failure("interesting") if outcome.succeeded else None
    if not failure or not demand.matches(outcome):
        return FirstRun(test, data, outcome, failure)
    return FirstRun(
        test, data, outcome, failure, ScriptCheck(workspace, demand, Baseline(test, data, outcome, failure))
    )


async def _lock_on_to_difference(workspace: Workspace, demand: Demand, first: Baseline, limits: Limits) -> FirstRun:
    from oracles.checks.difference import lock_on_to_difference

    if not first.outcome.succeeded:
        return FirstRun(first.compiler, first.data, first.outcome, first.failure)
    check = await lock_on_to_difference(workspace, demand, first, limits)
    return FirstRun(first.compiler, first.data, first.outcome, check.facts.failure if check else None, check)


def read_demanded(demand: Demand, outcome: Outcome) -> Failure | None:
    """The failure of a compiler's run. A clean run counts as one if it prints what the patterns ask for."""
    if outcome.succeeded and demand.reads_code and demand.matches(outcome):
        return Failure("output")
    return read_failure(outcome)


async def _came_broken(workspace: Workspace, compiler: Invocation, data: bytes, failure: Failure) -> bool:
    """LLVM says the same of an input that came broken as of one that a pass broke. An opt can be asked."""
    if not failure.may_be_broken_input and compiler.adapter.verifies_input(compiler.flags):
        return False
    verified, _ = await run_llvmlite(workspace, "verify", data)
    if verified.succeeded:
        return False
    if compiler.adapter.pipeline(compiler.flags) is None:
        if any(line.strip() and failure.message.endswith(denoise(line)) for line in verified.output.splitlines()):
            return True
        # llvmlite has another complaint, which may be about the dialect alone.
        for converter in converters_for(compiler):
            if converter.disassembler and await converter.assemble(workspace, data):
                return False
        return True
    limits = Limits(60, workspace.memory)
    return not (await workspace.run(compiler.with_flags(["-passes=verify", "-disable-output"]), data, limits)).succeeded


def _needs_names(demand: Demand, failure: Failure, outcome: Outcome) -> bool:
    has_stack = demand.oracle.allows(failure.kind) if outcome.exhausted else bool(failure.frames)
    return has_stack and (demand.oracle.needs_symbols or not demand.matches(outcome))


def _is_demanded(demand: Demand, failure: Failure, *outcomes: Outcome) -> bool:
    # A diagnostic may be the compiler doing its job, so it counts only when the user describes it.
    is_described = failure.kind == "output" or (failure.kind == "error" and bool(demand.match or demand.filecheck))
    is_described = is_described and demand.oracle.name == "auto"
    return any(map(demand.matches, outcomes)) and (is_described or demand.oracle.form_of(failure) is not None)


async def _with_lasting_frames(
    workspace: Workspace, compiler: Invocation, data: bytes, limits: Limits, hang: Failure
) -> Failure:
    """A hang's stack is one moment of its loop. It is stuck only in the functions that further samples show too."""
    brief = limits._replace(seconds=limits.seconds * _SAMPLE_SHARE, symbolize=True)
    for _ in range(_SAMPLES):
        sample = read_failure(await workspace.run(compiler, data, brief))
        if sample and sample.frames and sample.same_as(hang) and sample.function == hang.function:
            seen = {frame.identity for frame in sample.frames}
            hang = hang._replace(frames=tuple(frame for frame in hang.frames if frame.identity in seen))
    return hang


async def _blame(workspace: Workspace, demand: Demand, baseline: Baseline, limits: Limits) -> Check | None:
    """A check that names the pass which breaks the module, if the tool can be made to verify after each."""
    flags = baseline.compiler.adapter.verifying_each_pass(baseline.compiler.flags)
    if not flags:
        return None
    compiler = baseline.compiler.with_flags(flags)
    outcome = await workspace.run(compiler, baseline.data, limits._replace(symbolize=False))
    failure = read_failure(outcome)
    if not failure or not failure.is_broken_ir or not failure.pass_name:
        return None
    return CrashCheck(workspace, demand.without_patterns(), Baseline(compiler, baseline.data, outcome, failure))
