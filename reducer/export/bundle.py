"""All the files of an export."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from oracles.checks.check import Regression
from oracles.checks.product import writing_to_stdout
from oracles.tools.converters import converters_for
from oracles.tools.invocation import Invocation
from reducer.export import placement, survey
from reducer.export.case_json import case_json
from reducer.export.checked_test import NO_FILECHECK, CheckedTest, can_be_checked, empty_function, refuse_unless_fixed
from reducer.export.fix_proof import prove_fix
from reducer.export.lit_test import lit_test, run_lines
from reducer.export.portable import NOT_PORTABLE, Portable, portable_forms, shell_line
from reducer.export.rehearsal import Attempt, can_pass, file_check, nothing_shows_it, shows_bug
from reducer.export.report import Observed, report
from reducer.export.repro_script import repro_script
from reducer.export.subject import Subject
from reducer.export.symptom_test import SymptomTest
from reducer.export.unfolding import with_arguments
from reducer.job.gate import failing_bitcode
from reducer.job.result import Result
from reducer.job.settings import Settings
from reducer.languages import MACHINE_IR

Bundle = dict[str, bytes]


def bundle_of(
    result: Result, settings: Settings, *, from_fuzzer: bool = False, fixed: Invocation | None = None
) -> Bundle:
    """Each file that reproduces the failure has been seen to. Raises ReduceError where that cannot be done.

    `fixed` is a build of the compiler without the bug, whose output gives the lit test its CHECK lines.
    """
    with settings.workspace() as workspace:
        if result.failure.kind == "miscompile":
            # Imported only here, since a crash needs no interpreter.
            from reducer.export.miscompile_bundle import MiscompileExporter

            return MiscompileExporter(workspace, settings, result, fixed).bundle(from_fuzzer)
        exporter = _Exporter(Subject(workspace, settings, result), settings, fixed)
        if not result.ir:
            return exporter.bundle(from_fuzzer)
        mir_files = exporter.lit_files()
        exporter = _Exporter(Subject(workspace, settings, result.ir), settings, fixed, exporter.notes)
        return exporter.bundle(from_fuzzer, mir_files["test.mir"]) | mir_files


class _Exporter:
    """Writes each reproducer in the most portable form that passes the gate."""

    def __init__(
        self, subject: Subject, settings: Settings, fixed: Invocation | None, notes: Sequence[str] = ()
    ) -> None:
        subject.result = dataclasses.replace(subject.result, data=with_arguments(subject, settings))
        self._fixed = fixed
        self._subject = subject
        self._loop = subject.workspace.loop
        self._data = subject.result.data
        self._compiler = subject.result.compiler
        self._regression: Regression = subject.check.regression(self._data)
        self._takes_bitcode = subject.check.facts.takes_bitcode
        self._bitcode: Bundle = {}
        self._empty_bitcode: Bundle = {}
        self.notes = list(notes)
        self._is_in_output = subject.result.failure.kind == "output"
        if fixed:
            refuse_unless_fixed(subject, fixed)

    @property
    def _triple(self) -> str:
        return self._subject.language.triple_in(self._data) or self._compiler.build().default_triple

    def lit_files(self) -> Bundle:
        """Only the lit test, and the files that its RUN line needs."""
        test = self._lit_test()
        return test.files | test.command.files

    def bundle(self, from_fuzzer: bool, mir_test: bytes = b"") -> Bundle:
        """`mir_test` shows the same failure from Machine IR, and goes into the report."""
        subject, build, triple = self._subject, self._compiler.build(), self._triple
        if subject.language is not MACHINE_IR:
            self._assemble()
        commands = list(portable_forms(self._compiler, triple))
        test = self._lit_test()
        script = self._first_that_works("repro.sh", self._scripts(commands, test))
        if b" FileCheck %s" in test.files[subject.test_file] and not file_check() and not self._fixed:
            self.notes.append(NO_FILECHECK)
        if test.command.folder or script.command.folder:
            self.notes.append(NOT_PORTABLE)
        has_stack = subject.result.failure.kind not in ("slow", "output")
        _, outcome = self._loop.run(subject.tried_with(self._compiler, symbolize=has_stack))
        observed = Observed(outcome, self._report_command(test), commands[0], build, subject.failure_words)
        tables = {"Version": survey.versions(subject, triple), "Target": survey.targets(subject)}
        return {
            subject.test_file: test.files[subject.test_file],
            "report.md": report(subject.result, observed, tables, from_fuzzer, mir_test).encode(),
            "repro.sh": script.files["repro.sh"],
            "case.json": case_json(subject.result, commands[0], build, tables, self.notes),
            **self._bitcode,
            **test.command.files,
            **script.command.files,
        }

    def _assemble(self) -> None:
        """There is no test.bc if no assembler at hand gives bitcode that shows the failure."""
        subject, workspace = self._subject, self._subject.workspace
        converters = [subject.converter] if subject.converter else converters_for(self._compiler)
        if made := self._loop.run(failing_bitcode(workspace, subject.check, converters, self._data)):
            converter, self._bitcode["test.bc"] = made
            if self._takes_bitcode:
                self._empty_bitcode["test.bc"] = self._loop.run(converter.assemble(workspace, b"")) or b""

    def _lit_test(self) -> Attempt:
        if self._is_in_output and not self._regression.compares_runs:
            test = self._symptom_test()
        else:
            test = self._first_that_works("lit test", self._lit_tests())
        if self._fixed:
            self.notes += prove_fix(self._subject, test, self._fixed)
        return test

    def _run_lines(self) -> Iterator[tuple[Portable, str]]:
        compiler = self._compiler
        if self._is_in_output and not compiler.adapter.name and not compiler.is_test:
            compiler = writing_to_stdout(compiler)
        for command in portable_forms(compiler, self._triple):
            for line in run_lines(
                command,
                compiler.adapter,
                self._regression,
                self._subject.language,
                takes_bitcode=self._takes_bitcode,
                reads_code=self._is_in_output,
            ):
                yield command, line

    def _symptom_test(self) -> Attempt:
        subject = self._subject
        symptom = SymptomTest(subject, self._regression)
        control = self._control_files("")
        for command, line in self._run_lines():
            if self._fixed and symptom.is_in_functions(self._fixed):
                checked = CheckedTest(subject, command, line, self._regression)
                return Attempt(command, line, {subject.test_file: checked.after_the_fix(self._fixed)}, control)
            if test := symptom.attempt(command, line, self._bitcode):
                return test._replace(control_files=control)
        raise nothing_shows_it(self._subject, "lit test")

    def _lit_tests(self) -> Iterator[Attempt]:
        for command, line in self._run_lines():
            files = {self._subject.test_file: self._test_text(command, line), **self._bitcode}
            yield Attempt(command, line, files, self._control_files(line))

    def _control_files(self, line: str) -> Bundle:
        subject = self._subject
        # `reduce run` knows Machine IR by its text, and would take an empty file for IR.
        needs_function = subject.language is MACHINE_IR and self._regression.needs_reduce
        case = empty_function(subject, "f") if needs_function else b""
        return {subject.test_file: lit_test(case, line, self._regression, subject.language), **self._empty_bitcode}

    def _test_text(self, command: Portable, line: str) -> bytes:
        """`line` runs the compiler. lit fails a pipe if any part of it fails, so `line` alone has to show the bug."""
        subject, regression = self._subject, self._regression
        if can_be_checked(subject) and not regression.compares_runs:
            checked = CheckedTest(subject, command, line, regression)
            if text := checked.after_the_fix(self._fixed) if self._fixed else checked.before_the_fix():
                return text
        requires, comments = placement.requirements(subject, command), placement.comments(subject, command)
        return lit_test(self._data, line, regression, subject.language, requires, comments)

    def _scripts(self, commands: list[Portable], test: Attempt) -> Iterator[Attempt]:
        for command in commands:
            script = {"repro.sh": repro_script(self._subject, command, self._regression)}
            yield Attempt(command, "./repro.sh", test.files | script, test.control_files | script)

    def _first_that_works(self, what: str, attempts: Iterable[Attempt]) -> Attempt:
        """One that shows the bug and passes without it. Failing that, one that shows it."""
        showing = []
        for attempt in attempts:
            passing = self._loop.start(can_pass(self._subject, attempt))
            shows = self._loop.run(shows_bug(self._subject, attempt))
            if self._loop.wait_for(passing) and shows:
                return attempt
            if shows:
                showing.append(attempt)
        # Where any failing status counts as the bug, only passing on an empty module shows that the line is sound.
        if not showing or self._regression.inverted or self._is_in_output:
            raise nothing_shows_it(self._subject, what)
        self.notes.append(f"The {what} also fails on an empty module, so it may go on failing after the fix.")
        return showing[0]

    def _report_command(self, test: Attempt) -> str:
        """The line for a reader who has the export's files, or "" if there is none that names no path of ours."""
        command, adapter = test.command, self._compiler.adapter
        if command.folder:
            return ""
        case = self._subject.tested_file
        line = shell_line([*command.program, *adapter.report_words(command.flags, case)])
        # `reduce run` stands in for llc here, and takes the file on stdin.
        tried = line.removesuffix(case) + f"< {case}" if self._compiler.uses_llvmlite else line
        attempt = test._replace(line=tried.replace("%", "%%"))
        return line if self._loop.run(shows_bug(self._subject, attempt, as_regression_test=False)) else ""
