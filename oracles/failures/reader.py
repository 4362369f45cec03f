"""Read what kind of failure a compiler's run shows."""

import re
import signal

from oracles.execution.outcome import Outcome
from oracles.failures.failure import Failure
from oracles.failures.frames import Frame, bare_name, first_name, own_frames, recursion, top_identities
from oracles.failures.messages import ERROR_TEXT, denoise, read_diagnostics, read_libc_message
from oracles.failures.rejection import read_rejection
from oracles.failures.running import read_function, read_running_pass
from oracles.failures.sanitizer import read_sanitizer_report
from oracles.failures.selection import read_dumped_node, read_selection_error
from oracles.failures.stack import read_stack
from oracles.failures.verifier import read_verifier_error

# Patterns are compiled on first use: a reduction meets few of them, and start-up time counts.
_COLOUR = r"\x1b\[[\d;]*m"
_ASSERTIONS = (
    r"(?P<file>[^\s:]+):(?P<line>\d+): (?P<helper>.*?):? Assertion [`'](?P<condition>.*)' failed",  # glibc
    r"Assertion failed: \((?P<condition>.*)\), function (?P<helper>.*), file (?P<file>.*), line (?P<line>\d+)",  # BSD
    r"Assertion failed: (?P<condition>.*) \((?P<file>[^\s:]+): (?P<helper>.*): (?P<line>\d+)\)",  # musl
    r"(?P<file>)(?P<line>)(?P<helper>)Assertion [`'](?P<condition>.*)' failed",
)
_UNREACHABLE = r"(?m)^(?:(.*)\n)?UNREACHABLE executed(?: at (\S+:\d+))?"
_FATAL = r"(?:LLVM ERROR|(?:fatal error: )?error in backend): (.*)"
_REPORTERS = r"report_fatal_error|reportFatal|unreachable_internal"
_FAULTS = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT, signal.SIGTRAP}
SHELL_SIGNAL_BASE = 128  # a shell exits with this plus the signal that killed its child

_MAX_QUOTED = 300  # what comes later is usually a dump of the input
_SIGNAL_FRAMES = 3  # the fault itself is often in an accessor that many bugs share
# Frames without names cannot be told from the caller that is wanted, so they are taken along with it.
_NAMELESS_HELPER_FRAMES = 2  # a helper that asserts, and its caller
_NAMELESS_REPORTER_FRAMES = 3  # two overloads of report_fatal_error, and their caller


def read_failure(outcome: Outcome) -> Failure | None:
    """The failure that a compiler's run shows, or None if it compiled."""
    if outcome.succeeded:
        return None
    output = re.sub(_COLOUR, "", outcome.output)
    running_pass = read_running_pass(output)
    stack = read_stack(output)
    frames = own_frames(stack)
    failure = _classify(outcome._replace(output=output), stack, frames, running_pass)
    return failure._replace(
        pass_name=failure.pass_name if failure.is_from_verifier else running_pass,
        running_pass=running_pass,
        function=read_function(output),
        frames=failure.frames or tuple(frames),
        diagnostics=read_diagnostics(output),
    )


def _classify(outcome: Outcome, stack: list[Frame], frames: list[Frame], running_pass: str) -> Failure:
    output = outcome.output
    if outcome.exhausted:
        return Failure("hang" if outcome.exhausted == "time" else outcome.exhausted)
    if reason := read_rejection(output):
        return Failure("rejected", reason)
    return (
        _read_assertion(output, frames)
        or _read_unreachable(output)
        or _read_fatal(output, frames, running_pass)
        or read_sanitizer_report(output)
        or _read_overflow(stack)
        or _read_signal(outcome, frames)
        or _read_error(outcome)
    )


def _read_assertion(output: str, frames: list[Frame]) -> Failure | None:
    found = _find_assertion(output)
    if not found:
        return None
    file = found["file"].rpartition("/")[2]
    site: tuple[str, ...] = ()
    if not file.endswith(".cpp"):
        # A helper in a header, such as cast<Ty>(), stands for many bugs. Its caller tells them apart.
        helper = bare_name(found["helper"]).rpartition("::")[2]
        callers = [frame for frame in frames if not (helper and frame.identity.rpartition("::")[2] == helper)]
        site = _calling_site(callers, _NAMELESS_HELPER_FRAMES)
    location = f"{file}:{found['line']}" if file else ""
    return Failure("assertion", found["condition"], location, site=site)


def _find_assertion(output: str) -> re.Match[str] | None:
    line = next((line for line in output.split("\n") if "Assertion " in line and "failed" in line), None)
    if line is None:
        return None
    for pattern in _ASSERTIONS:
        if found := re.search(pattern, line):
            return found
    return None


def _read_unreachable(output: str) -> Failure | None:
    found = re.search(_UNREACHABLE, output) if "UNREACHABLE" in output else None
    if not found:
        return None
    message, place = found.groups("")
    node = read_dumped_node(output[: found.start()])
    return Failure("unreachable", denoise(message), place.rpartition("/")[2], variant=node, printed=_quoted(message))


def _read_fatal(output: str, frames: list[Frame], running_pass: str) -> Failure | None:
    found = re.search(_FATAL, output) if "LLVM ERROR" in output or "error in backend" in output else None
    if not found:
        return None
    preceding, message, following = output[: found.start()], found[1], output[found.end() :]
    if failure := read_selection_error(message, following) or read_verifier_error(message, preceding, running_pass):
        return failure if failure.is_from_verifier else failure._replace(printed=_quoted(message))
    if message.startswith("Inline asm not supported by this streamer"):  # llvmlite has the host's asm parser only
        return Failure("error", "this build cannot parse inline assembly for the target")
    # Without an opcode the message may be shared. The first frames, named or not, are those that report it.
    callers = [frame for frame in frames if not re.search(_REPORTERS, frame.function)]
    site = _calling_site(callers, _NAMELESS_REPORTER_FRAMES)
    return Failure("fatal", denoise(message), site=site, variant=read_dumped_node(preceding), printed=_quoted(message))


def _calling_site(callers: list[Frame], count_if_nameless: int) -> tuple[str, ...]:
    is_named = bool(callers and callers[0].function)
    return top_identities(callers, 1 if is_named else count_if_nameless)


def _read_overflow(stack: list[Frame]) -> Failure | None:
    cycle = recursion(stack)
    if not cycle:
        return None
    site = tuple(dict.fromkeys(frame.identity for frame in cycle))
    return Failure("overflow", site=site, named_frame=first_name(cycle))


def _read_signal(outcome: Outcome, frames: list[Frame]) -> Failure | None:
    name = _signal_name(outcome)
    if not name:
        return None
    return Failure(
        "signal",
        name,
        site=top_identities(frames, _SIGNAL_FRAMES),
        named_frame=first_name(frames),
        libc_message=read_libc_message(outcome.output),
    )


def _signal_name(outcome: Outcome) -> str:
    """The fatal signal, also where a shell or clang's driver stands between us and the process that died."""
    driver = re.search(r"failed with exit code (\d+)", outcome.output)
    status = int(driver[1]) if driver else outcome.status
    number = -status if status < 0 else status - SHELL_SIGNAL_BASE
    if status < 0 or number in _FAULTS:
        return next((known.name for known in signal.Signals if known == number), f"signal {number}")
    return "crash" if "Stack dump:" in outcome.output else ""


def _read_error(outcome: Outcome) -> Failure:
    error = re.search(ERROR_TEXT, outcome.output)
    if not error:
        return Failure("error", f"exit status {outcome.status}")
    return Failure("error", denoise(error[1]), printed=_quoted(error[1]))


def _quoted(message: str) -> str:
    return message.strip()[:_MAX_QUOTED]
