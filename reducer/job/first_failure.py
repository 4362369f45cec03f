"""Find the compiler, and the form of the input, that show a failure."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from oracles.checks.as_bitcode import AsBitcode
from oracles.checks.check import Check
from oracles.checks.lock_on import FirstRun, first_run_seconds, lock_on, lock_on_again
from oracles.checks.retries import runs_to_show
from oracles.errors import NotFailingError, ReduceError, UnreadableError
from oracles.execution.suffix import is_bitcode
from oracles.execution.workspace import Workspace
from oracles.failures.failure import Failure
from oracles.tools.command import Command
from oracles.tools.converters import Converter, converters_for
from oracles.tools.embedded.compiler import DEFAULT_LEVEL, Embedded
from oracles.tools.flags import with_value
from oracles.tools.invocation import Invocation
from oracles.tools.programs import installed
from reducer.job.explanation import explain, is_refused
from reducer.job.settings import Settings
from reducer.languages import MACHINE_IR
from reducer.languages.base import FileLanguage

_RETRIES = 20  # a failure that shows in 30% of runs is then missed once in 2,000 times
_TRIAGE_RETRIES = 8
_RETRY_S = 5.0
_MIDDLE_END = "default<O2>"
_BAD_PIPELINE = r"the embedded LLVM says: (?!Unknown command line|for the )"  # and not a complaint about an option


class Found(NamedTuple):
    """An input that fails, as text, and the check for its failure."""

    language: FileLanguage[Any]
    text: bytes
    check: Check
    failure: Failure
    """With the names in its stack, where they were asked for."""
    seconds: float
    converter: Converter | None = None
    """What made the text, if the input was bitcode."""
    has_missed: bool = False
    """An earlier run just like this one did not fail."""
    output: str = ""
    """What the compiler printed."""


def middle_end_after(settings: Settings) -> Embedded | None:
    """The opt to try when no back end fails, if the user has chosen no more than a target."""
    chosen = settings.compiler or Embedded()
    if not _falls_back(settings) or not isinstance(chosen, Embedded):
        return None
    is_chosen = chosen.passes or chosen.opt != DEFAULT_LEVEL or chosen.global_isel or chosen.extra_flags
    is_back_end_bug = bool(settings.demand().oracle.targets)
    return None if is_chosen or is_back_end_bug else chosen.with_default_pipeline(_MIDDLE_END)


def _falls_back(settings: Settings) -> bool:
    return settings.try_installed or not settings.compiler


class Finder:
    """Tries each compiler in turn, and remembers the runs that missed, to explain them if all do."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        language: FileLanguage[Any],
        name: str = "the file",
        run_text: Callable[[Invocation, bytes], FirstRun] | None = None,
    ) -> None:
        """`run_text` makes the first run of the text. A reduction passes its own, to start searching meanwhile."""
        self._language = language
        workspace.suffix = language.suffix  # triage keeps one workspace for files of any language
        self._workspace = workspace
        self._settings = settings
        self._name = name
        self._demand = settings.demand()
        self._misses: list[tuple[FirstRun, Converter | None]] = []
        self._run_text = run_text or self._read_and_run

    def found_by(self, run: FirstRun, converter: Converter | None = None) -> Found | None:
        if not run.check or not run.failure:
            return None
        seconds, output = run.outcome.seconds, run.outcome.output
        return Found(self._language, run.data, run.check, run.failure, seconds, converter, output=output)

    def seconds_for(self, compiler: Invocation, data: bytes) -> float:
        limit = self._settings.time_limit
        return first_run_seconds(self._demand, compiler, data, limit and limit / 2)

    def find(self, source: bytes, retries: int = _RETRIES) -> Found:
        """Raises NotFailingError or ReduceError if no compiler shows the failure."""
        text = self._plain_text(source)
        for compiler in self._compilers(text):
            found = self._try_bitcode(compiler, source) if is_bitcode(source) else self._try(compiler, text)
            if not found and self._settings.try_bitcode and not is_bitcode(source):
                found = self._try_assembled(text, partial(self._run, compiler), compiler)
            if found:
                return found
        started = time.monotonic()
        hopeful = [(run, converter) for run, converter in self._misses if self._may_fail_next_time(run)]
        for attempt in range(retries):
            if attempt and time.monotonic() - started > _RETRY_S:
                break
            for miss, converter in hopeful:
                if found := self.found_by(self._run(miss.compiler, miss.data), converter):
                    return found._replace(has_missed=True)
        raise explain(self._workspace, self._demand, [run for run, _ in self._misses], self._name)

    def _may_fail_next_time(self, run: FirstRun) -> bool:
        is_slow = run.outcome.exhausted or run.outcome.seconds > self._demand.timeout_for(run.data)
        return not run.rejected and not is_slow

    def find_again(self, compiler: Invocation, text: bytes, known: Failure, rate: float) -> Found | None:
        """For a reduced case that was proven to show `known`, in this share of its runs."""

        def run(data: bytes) -> FirstRun:
            for _ in range(2 * runs_to_show(rate)):
                again = self._workspace.loop.run(lock_on_again(self._workspace, self._demand, compiler, data, known))
                if again.check:
                    break
            return again

        return self.found_by(run(text)) or self._try_assembled(text, run, compiler)

    def _try_assembled(self, text: bytes, run: Callable[[bytes], FirstRun], compiler: Invocation) -> Found | None:
        workspace = self._workspace
        for converter in converters_for(compiler) if compiler.reads_bitcode else ():
            bitcode = workspace.loop.run(converter.assemble(workspace, text))
            if bitcode and (found := self.found_by(run(bitcode), converter)):
                return found._replace(text=text, check=AsBitcode(found.check, workspace, converter))
        return None

    def triage(self, source: bytes) -> Failure:
        """The failure that a reduction would lock on to, as its candidates show it."""
        return self.find(source, _TRIAGE_RETRIES).check.facts.failure

    def as_first_tried(self, source: bytes) -> tuple[bytes, Invocation]:
        """The file as a compiler reads it, and the first compiler that it would be given to."""
        data = source if is_bitcode(source) else self._language.clean_text(source)
        return data, next(self._compilers(self._plain_text(source)))

    def run_once(self, source: bytes) -> FirstRun:
        """One ordinary run of the file as it is, with a symbolised stack."""
        data, compiler = self.as_first_tried(source)
        seconds = first_run_seconds(self._demand, compiler, data, self._demand.timeout_for(data))
        return self._workspace.loop.run(lock_on(self._workspace, self._demand, compiler, data, seconds, symbolize=True))

    def _plain_text(self, source: bytes) -> bytes:
        """Bitcode is turned into text here only for the embedded LLVM, which needs to know the input's triple."""
        if not is_bitcode(source):
            return self._language.clean_text(source)
        chosen = self._settings.compiler or Embedded()
        return next(self._texts(chosen, source))[1] if chosen.uses_llvmlite and not chosen.triple else b""

    def _compilers(self, text: bytes) -> Iterator[Invocation]:
        """Back ends come first, and of each tool the embedded one. What comes later depends on the misses so far."""
        chosen = self._settings.compiler or Embedded()
        if chosen.uses_llvmlite and self._language is MACHINE_IR:
            raise ReduceError(
                f"{self._name} is Machine IR, which the embedded LLVM cannot read. "
                "It needs an llc command that names the pass, such as `llc -mtriple=aarch64 -run-pass=greedy`."
            )
        if not chosen.uses_llvmlite:
            yield from chosen.variants()
            return
        yield from self._builds_of(chosen, text)
        middle_end = middle_end_after(self._settings)
        if middle_end and not is_refused([run for run, _ in self._misses]):
            yield from self._builds_of(middle_end, text, is_optional=True)

    def _builds_of(self, embedded: Invocation, text: bytes, *, is_optional: bool = False) -> Iterator[Invocation]:
        named = embedded.triple or self._language.triple_in(text)
        triples = [named] if named else self._demand.oracle.targets or [""]
        variants = [embedded.with_flags(with_value(embedded.flags, "mtriple", triple)) for triple in triples]
        tool, falls_back = embedded.adapter.name, _falls_back(self._settings)
        for variant in variants:
            try:
                self._workspace.runner(variant)
            except ReduceError as error:
                is_mistyped = variant.adapter.pipeline(variant.flags) is not None and re.match(
                    _BAD_PIPELINE, str(error)
                )
                if not is_optional and (is_mistyped or not (falls_back and installed(tool))):
                    raise
            else:
                yield variant
        for name in installed(tool) if falls_back else ():
            yield from (Command((name, *variant.flags)) for variant in variants)

    def _run(self, compiler: Invocation, data: bytes) -> FirstRun:
        seconds = self.seconds_for(compiler, data)
        return self._workspace.loop.run(lock_on(self._workspace, self._demand, compiler, data, seconds))

    def _read_and_run(self, compiler: Invocation, text: bytes) -> FirstRun:
        self._language.parse(text)  # which says why, if it is not IR
        return self._run(compiler, text)

    def _try(self, compiler: Invocation, text: bytes, converter: Converter | None = None) -> Found | None:
        for form in self._language.text_forms(text):
            run = self._run_text(compiler, form)
            if found := self.found_by(run, converter):
                return found
            self._misses.append((run, converter))
        return None

    def _texts(self, compiler: Invocation, bitcode: bytes) -> Iterator[tuple[Converter, bytes]]:
        """The bitcode in each dialect that is at hand, the likeliest first. Raises if nothing reads it."""
        errors, has_text = [], False
        for converter in converters_for(compiler, bitcode):
            try:
                text = self._workspace.loop.run(converter.disassemble(self._workspace, bitcode))
            except UnreadableError as error:
                errors.append(error)
            else:
                has_text = True
                yield converter, text
        if not has_text:
            raise errors[0]

    def _try_bitcode(self, compiler: Invocation, bitcode: bytes) -> Found | None:
        """We edit text, so find a dialect in which the text, or else the bitcode made from it, shows the failure."""
        workspace, raw = self._workspace, None
        for converter, text in self._texts(compiler, bitcode):
            if found := self._try(compiler, text, converter):
                return found
            if compiler.reads_bitcode:
                raw = raw or self._run(compiler, bitcode)
            if not raw or not raw.check or not raw.failure:
                return None
            # Bitcode also records the order of each value's uses, and some bugs depend on it.
            ordered = workspace.loop.run(converter.disassemble(workspace, bitcode, keep_use_lists=True))
            if ordered != text and (found := self._try(compiler, ordered, converter)):
                return found
            check = AsBitcode(raw.check, workspace, converter)
            for form in dict.fromkeys([*self._language.text_forms(text), *self._language.text_forms(ordered)]):
                if workspace.loop.run(check.prove(form)).interesting:
                    return Found(self._language, form, check, raw.failure, raw.outcome.seconds, converter)
        assert raw and raw.failure
        raise _lost_in_conversion(self._name, bitcode, compiler, raw.failure)


def _lost_in_conversion(name: str, bitcode: bytes, compiler: Invocation, failure: Failure) -> ReduceError:
    from oracles.tools.bitcode import producer_version

    version = producer_version(bitcode)
    if version and all(converter.version != version for converter in converters_for(compiler, bitcode)):
        return ReduceError(
            f"{name} is bitcode from LLVM {version}, and what other versions make of it does not suit "
            f"{compiler.describe()}. Put that version's llvm-dis and llvm-as on PATH, as llvm-dis-{version} and so on."
        )
    return NotFailingError(
        f"{name} fails as bitcode ({failure.describe()}), but not once it has been turned into text, even with its "
        "use-list order preserved. Only a failure that survives that can be reduced."
    )
