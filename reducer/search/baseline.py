"""Find out how the input fails, and with which compiler."""

import re
import shlex
import time
from collections.abc import Iterator
from typing import NamedTuple

from oracles.compiler import Command, Compiler, Embedded, Script, installed
from oracles.errors import NotFailingError, ReduceError
from oracles.failure import Failure
from oracles.named import Oracle
from oracles.outcome import Limits, Outcome
from oracles.reader import BROKEN_IR
from oracles.target import Reading, Target, lock_on
from reducer.search.bench import Bench

_RETRIES = 20  # a failure that shows in 30% of runs is then missed once in 2,000 times
_RETRY_S = 10.0
_SHOWN_LINES = 12


class Baseline(NamedTuple):
    """One look at the input with one compiler."""

    compiler: Compiler
    data: bytes
    outcome: Outcome
    failure: Failure | None
    target: Target | None
    """Set if the failure is the one that was asked for."""
    as_bitcode: bool = False
    """The test wants its candidates as bitcode."""

    @property
    def rejected(self) -> bool:
        return bool(self.failure and self.failure.kind == "rejected")


def compilers_to_try(bench: Bench, oracle: Oracle, text: bytes) -> Iterator[Compiler]:
    settings = bench.settings
    chosen = settings.compiler or Embedded()
    if not isinstance(chosen, Embedded):
        yield chosen
        return
    in_input = re.search(rb'(?m)^[ \t]*target\s+triple\s*=\s*"([^"]*)"', text)
    named = chosen.mtriple or (in_input[1].decode("latin-1") if in_input else "")
    variants = [chosen._replace(mtriple=triple) for triple in ([named] if named else oracle.targets or [""])]
    falls_back = settings.try_installed or not settings.compiler
    for variant in variants:
        try:
            bench.runner(variant)
        except ReduceError:
            if not (falls_back and installed("llc")):
                raise
        else:
            yield variant
    for name in installed("llc") if falls_back else ():
        yield from (Command((name, *variant.llc_flags())) for variant in variants)


async def observe(bench: Bench, oracle: Oracle, compiler: Compiler, data: bytes, limits: Limits) -> Baseline:
    reading = Reading(bench.settings.has_test, bench.settings.match)
    outcome = symbolized = await bench.run(compiler, data, limits)
    failure = reading.failure(outcome)
    wants_names = oracle.needs_symbols or not reading.matches(outcome)
    if failure and wants_names and isinstance(compiler, Command) and (failure.frames or outcome.exhausted):
        if not outcome.exhausted or oracle.allows(failure.kind):
            symbolized = await bench.run(compiler, data, limits._replace(symbolize=True))
    if failure and BROKEN_IR.match(failure.message) and not (await bench.with_llvmlite("verify", data))[0].succeeded:
        # LLVM says the same of an input that came broken as of one that a pass broke.
        return Baseline(compiler, data, outcome, Failure("rejected", outcome.output.partition("\n")[0]), None)
    return Baseline(compiler, data, outcome, reading.failure(symbolized), lock_on(oracle, reading, outcome, symbolized))


def retried(bench: Bench, oracle: Oracle, misses: list[Baseline], rounds: int = _RETRIES) -> Baseline | None:
    """Look again for a failure that comes and goes."""
    started = time.monotonic()
    hopeful = [miss for miss in misses if not miss.rejected and not miss.outcome.exhausted]
    for attempt in range(rounds):
        if attempt and time.monotonic() - started > _RETRY_S:
            break
        for miss in hopeful:
            seen = bench.loop.run(observe(bench, oracle, miss.compiler, miss.data, bench.full_limits(miss.data)))
            if seen.target:
                return seen
    return None


def explain(bench: Bench, oracle: Oracle, misses: list[Baseline], name: str) -> ReduceError:
    """Why there is nothing to reduce."""
    first = misses[0]
    if all(miss.rejected for miss in misses):
        readable = not isinstance(first.compiler, Embedded) and _is_valid(bench, first.data)
        cause = "is too new for" if readable else "is not valid IR for"
        advice = "\nLLVM 22 reads it, so use a compiler as new as the one that wrote it." if readable else ""
        return ReduceError(f"{name} {cause} {first.compiler.describe()}:\n{_excerpt(first, name)}{advice}")
    wanted = "fail" if oracle.name == "auto" else f"show the failure '{oracle.name}' ({oracle.description})"
    lines = [f"{name} is not interesting to the test." if bench.settings.has_test else f"{name} does not {wanted}."]
    quoted = set()
    for miss in misses:
        ran = shlex.join(miss.compiler.command_line(name)) if isinstance(miss.compiler, Command | Script) else ""
        lines.append(f"ran {ran or miss.compiler.describe()}: {_how_it_went(bench, miss)}")
        gist = miss.failure and miss.failure[:2]
        if gist not in quoted and (miss is first or not miss.rejected):
            quoted.add(gist)
            lines.append(_excerpt(miss, name))
    if any(miss.failure and not miss.rejected for miss in misses):
        diagnostic = all(not miss.failure or miss.failure.kind in ("error", "rejected") for miss in misses)
        if not bench.settings.match:
            lines.append("To reduce that, " + ("describe it with --match REGEX." if diagnostic else "use --oracle auto."))
    if not bench.settings.has_test and not all(miss.failure for miss in misses):
        lines.append("The bug may be fixed here, or need another target (--mtriple) or compiler (-- COMMAND).")
    return NotFailingError("\n".join(filter(None, lines)))


def _is_valid(bench: Bench, data: bytes) -> bool:
    return bench.loop.run(bench.with_llvmlite("verify", data))[0].succeeded


def _how_it_went(bench: Bench, miss: Baseline) -> str:
    outcome = miss.outcome
    if miss.failure and not Reading(False, bench.settings.match).matches(outcome):
        return f"{miss.failure.describe()}, but its output does not match {bench.settings.match!r}"
    if miss.failure:
        return miss.failure.describe() if miss.rejected else f"it failed another way: {miss.failure.describe()}"
    if bench.settings.has_test:
        return f"it reached the {outcome.exhausted} limit" if outcome.exhausted else f"exit status {outcome.status}, not 0"
    return f"it compiled in {outcome.seconds:.2f} s" + ("" if outcome.output else " and printed nothing")


def _excerpt(seen: Baseline, name: str) -> str:
    output = re.sub(r"\S*candidate[-\d]*\.(?:ll|bc)|<string>", lambda _: name, seen.outcome.output)
    lines = [line[:300] for line in output.splitlines() if line.strip() and not line.startswith("{{{")]
    return "\n".join(f"    {line}" for line in lines[:_SHOWN_LINES] + ["..."] * (len(lines) > _SHOWN_LINES))
