"""What `reduce INPUT` and `reduce export` share: one reduction, with progress shown."""

import os
import shlex
from itertools import count
from pathlib import Path

from oracles.errors import ReduceError
from oracles.failures.frame_names import function_names
from reducer.cli.steps import StepLog
from reducer.cli.watching import watched
from reducer.job.destination import DEFAULT_FOLDER
from reducer.job.files import digest_of, digest_on_disk, write_tree
from reducer.job.reduction import Hooks, reduce_case
from reducer.job.result import Result
from reducer.job.settings import Settings
from reducer.languages import LLVM_IR, is_named_as_ir, language_of

# A reduced case gets to where it hangs in far less CPU time. With a build so slow that it does not, a hint is lost.
_ADVICE_HANG_S = 0.15
_OUTER_FRAMES = 10  # from the start of the program to a function pass, under a pass manager for call graphs
_NOT_FOR_MIR = ("error", "output", "miscompile", "slow")  # llc does not stop in a pass for these


def reduce_file(
    path: Path,
    data: bytes,
    settings: Settings,
    hooks: Hooks,
    *,
    with_command: bool,
    to_mir: bool,
    keeps_kind: bool = False,
    verbose: bool = False,
    steps_folder: Path | None = None,
) -> Result:
    """`keeps_kind`: the result replaces the input, so a source file must not be turned into IR."""
    name = "the input" if str(path) == "-" else str(path)
    if keeps_kind and to_mir:
        raise ReduceError(f"--in-place with --mir would replace {name} with Machine IR; give -o a file")
    with watched(hooks, StepLog(steps_folder), verbose=verbose) as shown:
        needs_more = with_command or to_mir or settings.seeks_miscompile or settings.keep_defined
        if is_named_as_ir(path) and not needs_more:
            return reduce_case(data, settings, shown, name=name)
        from reducer.source.front_end import FrontEndFailure, Source  # imported only here, to keep start-up short
        from reducer.source.reduction import is_source, reduce_any

        source = Source(data, path if path.is_file() else None)
        if keeps_kind and is_source(source, settings):
            raise ReduceError(f"--in-place would replace {name} with IR; give -o a file")
        try:
            return reduce_any(source, settings, shown, name=name, with_command=with_command, to_mir=to_mir)
        except FrontEndFailure as failure:
            raise ReduceError(f"{failure}\n{_prepared_for_cvise(path, failure.files)}") from None


def advise_mir(result: Result, settings: Settings) -> None:
    """Add a note to reduced IR that fails in a machine pass."""
    failure = result.failure
    stops_llc = result.compiler.adapter.name == "llc" and failure.kind not in _NOT_FOR_MIR
    # Most bugs are in SelectionDAG, which takes IR. They are spared the imports and the run that asks.
    if not stops_llc or failure.pass_name.endswith("Instruction Selection") or result.ending != "finished":
        return
    if language_of(result.data) is not LLVM_IR:
        return
    if _is_in_machine_pass(result, settings):
        result.notes.append("the failure is in a machine pass; add --mir to go on reducing it as Machine IR")


def _is_in_machine_pass(result: Result, settings: Settings) -> bool:
    """The stack tells, where it is whole and has names. That spares a run."""
    failure = result.failure
    names = "\n".join(function_names(failure.frames[-_OUTER_FRAMES:]))
    if "FPPassManager::runOnFunction" in names:
        return "MachineFunctionPass::runOnFunction" in names and failure.pass_name != "IRTranslator"
    from oracles.tools.machine_passes import machine_passes_run

    seconds = _ADVICE_HANG_S if failure.kind == "hang" else settings.demand().timeout_for(result.data)
    with settings.workspace() as workspace:
        return bool(workspace.loop.run(machine_passes_run(workspace, result.compiler, result.data, seconds)))


def _prepared_for_cvise(path: Path, files: dict[str, bytes]) -> str:
    if not files:
        return "Reduce the source with a tool such as C-Vise."
    stem = "stdin" if str(path) == "-" else path.stem
    for number in count(1):
        folder = DEFAULT_FOLDER / (f"{stem}.cvise" if number == 1 else f"{stem}-{number}.cvise")
        is_unchanged = all(digest_on_disk(folder / name) == digest_of(data) for name, data in files.items())
        if is_unchanged or not os.path.lexists(folder):
            break
    write_tree(folder, files)
    case, script = files
    return f"C-Vise can reduce the preprocessed source:\n    cd {shlex.quote(str(folder))} && cvise ./{script} {case}"
