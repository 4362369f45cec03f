"""Reduce the compiler's command line, and then the IR again."""

import dataclasses
import time
from collections.abc import Sequence
from contextlib import suppress

from oracles.errors import NotFailingError, ReduceError, UnreadableError
from oracles.execution.words import PLACEHOLDER
from oracles.failures.named import load_oracle
from oracles.tools.bisect import Bisector, opens
from oracles.tools.converters import converters_for
from oracles.tools.flags import Flags, flattened, split_off, with_value, without
from oracles.tools.invocation import Invocation
from oracles.tools.pipeline import Step, plainer, print_pipeline, read_pipeline, with_pipeline
from reducer.export.failing_pass import Cut, cut_input, cut_to_failing_pass, is_same_failure
from reducer.export.subject import Subject
from reducer.job.reduction import Hooks, reduce_case
from reducer.job.result import Best, Interrupted, Result, StoppedEarlyError
from reducer.job.settings import Settings
from reducer.search.fewest import fewest


def reduce_with_command(
    source: bytes, settings: Settings, hooks: Hooks | None = None, *, name: str = "the input"
) -> Result:
    """`reduce_case`, for the command too. A pipeline is first cut to its failing pass, to make each test cheaper."""
    started = time.monotonic()
    cut = cut_input(source, settings, name)
    result = _reduce_cut(cut, settings, hooks, name, started) if cut else None
    result = result or reduce_case(source, _with_time_left(settings, started), hooks, name=name)
    try:
        return with_smaller_command(result, settings, hooks)
    except KeyboardInterrupt:
        raise Interrupted(dataclasses.replace(result, ending="interrupted")) from None


def _reduce_cut(cut: Cut, settings: Settings, hooks: Hooks | None, name: str, started: float) -> Result | None:
    """None if the cut does not hold: it may be slow rather than a hang, or fail with the compiler of --ok-with."""
    cut_seconds = time.monotonic() - started

    def from_the_input(result: Result) -> Result:
        result.before = cut.input_size()
        result.seconds += cut_seconds
        if (not settings.compiler or settings.compiler.uses_llvmlite) and not cut.compiler.uses_llvmlite:
            result.notes.append(f"the embedded LLVM does not show the failure; took {cut.compiler.program_word}")
        return result

    alone = dataclasses.replace(_with_time_left(settings, started), compiler=cut.compiler, try_installed=False)
    try:
        return from_the_input(reduce_case(cut.text, alone, hooks, name=name))
    except Interrupted as interruption:
        raise Interrupted(from_the_input(interruption.result)) from None
    except StoppedEarlyError:
        raise
    except ReduceError:
        return None


def _with_time_left(settings: Settings, started: float) -> Settings:
    return settings.with_time_left(time.monotonic() - started)


def for_known_hang(settings: Settings) -> Settings:
    """Settings under which the first run ends at the timeout, and does not go on to see whether a crash comes."""
    if load_oracle(settings.oracle).name != "auto":
        return settings
    return dataclasses.replace(settings, oracle="hang")


def with_smaller_command(result: Result, settings: Settings, hooks: Hooks | None = None) -> Result:
    """A result for the fewest flags and passes, or the same result if all are needed."""
    if result.compiler.is_test or result.ending != "finished":
        return result
    if result.failure.kind == "miscompile":  # its reduction has shortened the command already
        return result
    with settings.workspace() as workspace:
        subject = Subject(workspace, settings, result)
        if _needs_whole_command(subject):
            return result
        if cut := cut_to_failing_pass(workspace, settings, subject.found):
            one_pass = dataclasses.replace(result, compiler=cut.compiler, data=cut.text, failure=cut.failure)
            with suppress(NotFailingError):  # it may fail only now and then
                subject = Subject(workspace, settings, one_pass)
        shrinker = _Shrinker(subject)
        shrinker.shrink()
    if (shrinker.compiler, shrinker.data) == (result.compiler, result.data):
        return result
    # Until the new result is known to be good, the published case must keep matching the user's command.
    held: list[Best] = []

    def hold(best: Best) -> None:
        held[:] = [best]

    hooks = hooks or Hooks()
    settings = dataclasses.replace(settings, compiler=shrinker.compiler, try_installed=False)
    if result.failure.kind == "hang":
        settings = for_known_hang(settings)
    try:
        again = reduce_case(shrinker.data, settings, hooks._replace(on_best=hold))
    except ReduceError:
        return result
    if not is_same_failure(again.failure._replace(site=()), result.failure._replace(site=())):  # one may name frames
        return result
    hooks.on_best(held[0])
    again.before, again.seconds, again.tests = result.before, result.seconds + again.seconds, result.tests + again.tests
    again.notes, again.findings = result.notes, result.findings | again.findings
    return again


def _needs_whole_command(subject: Subject) -> bool:
    """Unwanted or missing code is a bug only under the user's command: with no passes, opt prints the case as it is.

    A message, or a difference between two runs, comes from the passes that it needs.
    """
    result, demand = subject.result, subject.demand
    if result.failure.kind != "output" or demand.nondeterministic:
        return False
    return bool(demand.not_match) or not demand.is_in_messages(subject.product_of(result.compiler, result.data))


class _Shrinker:
    """`compiler` always shows the failure on `data`, and still compiles an empty module if the user's command did."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.compiler = subject.result.compiler
        self.data = subject.result.data
        self._compiles_nothing = self._compiles_empty_module(self.compiler)

    def shrink(self) -> None:
        any(self._attempt(flags) for flags in self.compiler.adapter.respellings(self.compiler.flags))
        self._drop_options()
        self._drop_features()
        if steps := self._expanded_pipeline():
            self._shrink_pipeline(steps)
        if b"*" in self.data:
            self._use_opaque_pointers()

    def _compiles_empty_module(self, compiler: Invocation) -> bool:
        return self._subject.stdout_of(compiler, b"") is not None

    def _attempt(self, flags: Flags, data: bytes | None = None) -> bool:
        data = self.data if data is None else data
        if (list(flags), data) == (self.compiler.flags, self.data):
            return True
        compiler = self.compiler.with_flags(flags)
        if not opens(self._subject.workspace, compiler) or not self._subject.fails_alike(compiler, data):
            return False
        # Without `-c`, say, clang crashes just the same, but would go on failing once the bug is fixed.
        if self._compiles_nothing and not self._compiles_empty_module(compiler):
            return False
        self.compiler, self.data = compiler, data
        return True

    def _drop_options(self) -> None:
        options = self.compiler.options()
        fixed = {
            place
            for place, option in enumerate(options)
            if self.compiler.adapter.is_essential(option) or PLACEHOLDER in "".join(option)
        }

        def suffice(kept: list[int]) -> bool:
            return self._attempt(flattened(options[place] for place in sorted(fixed.union(kept))))

        fewest([place for place in range(len(options)) if place not in fixed], suffice)

    def _drop_features(self) -> None:
        if features := ",".join(split_off(self.compiler.flags, "mattr")[0]):
            fewest(features.split(","), lambda kept: self._attempt(self._with("mattr", ",".join(kept))))

    def _with(self, name: str, value: str) -> list[str]:
        return with_value(self.compiler.flags, name, value)

    def _expanded_pipeline(self) -> list[Step]:
        flags = self.compiler.flags
        written = self.compiler.adapter.pipeline(flags)
        if written is None or written:
            return read_pipeline(written or "")
        subject = self._subject
        bisector = Bisector(subject.workspace, self.compiler, self.data, subject.limits_for(self.data))
        steps = subject.workspace.loop.run(bisector.steps())
        return steps if steps and self._attempt(with_pipeline(flags, print_pipeline(steps))) else []

    def _shrink_pipeline(self, steps: list[Step]) -> None:
        def suffice(kept: Sequence[Step], data: bytes | None = None) -> bool:
            return self._attempt(self._with("passes", print_pipeline(kept)), data)

        steps = fewest(steps, suffice)
        for split in range(len(steps) - 1, 0, -1):
            earlier = [*without(self._with("passes", print_pipeline(steps[:split])), "o"), "-S"]
            before = self._subject.stdout_of(self.compiler.with_flags(earlier), self.data)
            if before and suffice(steps[split:], before):
                steps = steps[split:]
                break
        for position, step in enumerate(steps):
            simpler = (other for other in plainer(step) if suffice([*steps[:position], other, *steps[position + 1 :]]))
            steps[position] = next(simpler, step)

    def _use_opaque_pointers(self) -> None:
        """A compiler that reads typed pointers as opaque ones also prints them so."""
        workspace, converter = self._subject.workspace, next(converters_for(self.compiler))
        if not self.compiler.adapter.name or not (
            bitcode := workspace.loop.run(converter.assemble(workspace, self.data))
        ):
            return
        try:
            printed = workspace.loop.run(converter.disassemble(workspace, bitcode))
        except UnreadableError:
            return
        if printed.count(b"*") < self.data.count(b"*"):
            self._attempt(self.compiler.flags, printed)
