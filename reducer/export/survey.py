"""Which LLVM versions and which targets a case fails with."""

from collections.abc import Sequence
from typing import NamedTuple

from oracles.errors import ReduceError
from oracles.failures.across_builds import is_same_bug
from oracles.tools.flags import Target
from oracles.tools.invocation import Invocation
from reducer.export.subject import Subject
from reducer.export.versions import other_builds
from reducer.languages import MACHINE_IR

_COMMON_TARGETS = ("x86_64", "i386", "aarch64", "armv7", "riscv64", "powerpc64le", "s390x", "wasm32")


class Row(NamedTuple):
    label: str
    verdict: str


def versions(subject: Subject, triple: str) -> list[Row]:
    compiler = subject.result.compiler
    if not compiler.adapter.compares_builds:
        return []
    tool = compiler.adapter.name
    targeted = (
        compiler if compiler.triple or not triple else compiler.with_flags([f"-mtriple={triple}", *compiler.flags])
    )
    others = other_builds(targeted)
    labelled: dict[str, Invocation] = {}
    for other in [compiler, *others]:
        build = other.build()
        labelled.setdefault(f"{tool} {build.version}{' with assertions' if build.assertions else ''}", other)
    return _rows(subject, [(label, labelled[label]) for label in sorted(labelled, reverse=True)])


def targets(subject: Subject) -> list[Row]:
    compiler = subject.result.compiler
    if not compiler.adapter.compares_builds or subject.language is MACHINE_IR:  # which only its own target reads
        return []
    # On its own architecture the case keeps the CPU and the features that it needs.
    own = compiler.triple.partition("-")[0]
    return _rows(
        subject, [(name, compiler if name == own else compiler.retargeted(Target(name))) for name in _COMMON_TARGETS]
    )


def _rows(subject: Subject, compilers: Sequence[tuple[str, Invocation]]) -> list[Row]:
    workspace = subject.workspace
    verdicts = workspace.loop.run_all((_verdict(subject, compiler) for _, compiler in compilers), workspace.jobs)
    return [Row(label, verdict) for (label, _), verdict in zip(compilers, verdicts, strict=True)]


async def _verdict(subject: Subject, compiler: Invocation) -> str:
    own = subject.result.failure
    try:
        verdict, outcome = await subject.tried_with(compiler)
    except ReduceError:
        return "not available"
    failure = verdict.failure
    if own.kind == "miscompile":
        if failure:
            return "**miscompiles**"
        return "no wrong code found" if outcome.succeeded else "cannot compile this IR"
    if not failure:
        return "compiles"
    if failure.kind == "rejected":
        return "cannot read this IR"
    seconds = f"{round(outcome.seconds, 1):g} s"
    if failure.kind == "hang":
        # A probe is short, so it cannot tell a hang from a slower compile. Only the case's own hang has been proven.
        if own.kind != "hang" or not is_same_bug(own, failure):
            return f"does not finish in {seconds}"
        if compiler is subject.result.compiler:
            return f"**hangs** (stopped after {seconds})"
        return f"**still in the same pass** after {seconds}"
    if failure.kind == "slow":
        return f"**slow** ({seconds})"
    if is_same_bug(own._replace(variant=""), failure):
        return "**fails**" if is_same_bug(own, failure) else f"fails for other types ({failure.variant})"
    return "reports an error" if failure.kind == "error" else f"fails another way ({failure.kind})"
