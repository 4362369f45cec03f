"""Read a stack trace: LLVM's (symbolised, as markup, and two forms without a symbolizer) or a sanitizer's."""

import re
from functools import lru_cache
from typing import NamedTuple

from oracles.failures.frames import PAGE_MASK, Frame, signal_return_index
from oracles.failures.unwind_table import function_start, module_file

__all__ = ["Frame", "read_sanitizer_stack", "read_stack"]

_SYMBOLIZED = r"(?m)^ *#\d+ 0x([0-9a-f]+) (?:in )?(.*)$"
_SANITIZER_TRACE = r"(?m)(?:^ +#\d+ .*\n?)+"
_SANITIZER_FRAME = r"#\d+ (?:0x([0-9a-f]+) )?(?:in )?(.*)"  # ThreadSanitizer prints no address
_MODULE = r"(?:^| )\((/[^()]*|\S+)\+0x([0-9a-f]+)\)(?: \(BuildId: \w+\))?$"
_SOURCE = r"(?:^| )(\S+?):(\d+)(?::\d+)?$"
_FROM_DLADDR = r"(?m)^\d+ +(\S+) +0x([0-9a-f]+)(?: (.*) \+ \d+)?"
_FROM_GLIBC = r"(?m)^([^\s(]+)(?:\((\S*?)(?:\+0x([0-9a-f]+))?\))?\[0x([0-9a-f]+)\]"
_MARKUP = r"\{\{\{(?:module:\d+:([^:]*):|mmap:(\w+):(\w+):load:\d+:r?x:(\w+)|bt:\d+:(\w+))"
_CACHED_FRAMES = 4096  # a stack has at most 256, and most of them come back in every run
_CACHED_STACKS = 16  # a search meets few different crashes at a time
_LOW_32 = 0xFFFF_FFFF  # LLVM 22 cuts the addresses in markup to this


class _Printed(NamedTuple):
    """A frame as the trace gives it."""

    frame: Frame
    path: str = ""
    """The module's file, if the frame's offset counts from the start of it."""


class _Segment(NamedTuple):
    """A module's code in memory."""

    path: str
    start: int
    size: int
    offset: int


def read_stack(output: str) -> list[Frame]:
    """Every frame of the trace in `output`, innermost first."""
    _, mark, rest = output.partition("{{{")
    return list(_read_markup_stack(mark + rest)) if "{{{bt:" in rest else _frames_of(_read_plain_trace(output))


@lru_cache(maxsize=_CACHED_STACKS)
def _read_markup_stack(markup: str) -> tuple[Frame, ...]:
    """The copies of a snapshot print the very same markup for the same crash. It names each module's build."""
    return tuple(_frames_of(_read_markup(markup)))


def _frames_of(trace: list[_Printed]) -> list[Frame]:
    # Each frame is a return address, except the one that the signal interrupted.
    signal_return = signal_return_index([printed.frame for printed in trace])
    interrupted = None if signal_return is None else signal_return + 1
    return _with_enclosing_functions(trace, [index != interrupted for index in range(len(trace))])


def read_sanitizer_stack(report: str) -> list[Frame]:
    """The first trace of a report. Later ones say where memory was allocated or a thread was started."""
    lines = re.search(_SANITIZER_TRACE, report)
    found = re.findall(_SANITIZER_FRAME, lines[0]) if lines else []
    trace = [_symbolized_frame(int(address or "0", 16), rest.replace("<null>", "")) for address, rest in found]
    # A sanitizer has already moved each return address back into its call.
    return _with_enclosing_functions(trace, [False for _ in trace])


def _with_enclosing_functions(trace: list[_Printed], are_return_addresses: list[bool]) -> list[Frame]:
    files = {path: module_file(path) for path in {printed.path for printed in trace}}
    known: dict[tuple[_Printed, bool], Frame] = {}  # an overflow repeats a few frames hundreds of times
    frames = []
    for printed, is_return_address in zip(trace, are_return_addresses, strict=True):
        if (printed, is_return_address) not in known:
            frame, file = printed.frame, files[printed.path]
            # After a call that never returns, the return address can be the start of the next function.
            address = frame.offset - 1 if is_return_address else frame.offset
            start = function_start(file, address) if file else None
            if start is not None:
                frame = frame._replace(enclosing=f"{frame.module}+{start:#x}", path=printed.path)
            known[printed, is_return_address] = frame
        frames.append(known[printed, is_return_address])
    return frames


def _read_plain_trace(output: str) -> list[_Printed]:
    if found := re.findall(_SYMBOLIZED, output):
        return [_symbolized_frame(int(address, 16), rest) for address, rest in found]
    if found := re.findall(_FROM_DLADDR, output):
        return [_Printed(Frame(name, module, int(address, 16) & PAGE_MASK)) for module, address, name in found]
    return [_glibc_frame(*fields) for fields in re.findall(_FROM_GLIBC, output)]


@lru_cache(maxsize=_CACHED_FRAMES)
def _symbolized_frame(address: int, text: str) -> _Printed:
    """`text` is a name, a source line and a module with an offset, any of which may be missing."""
    text = text.strip()
    path, module, offset, source = "", "", address & PAGE_MASK, ""
    if found := re.search(_MODULE, text):
        text = text[: found.start()].strip()
        path, module, offset = found[1], _file_name(found[1]), int(found[2], 16)
    if found := re.search(_SOURCE, text):
        text = text[: found.start()].strip()
        module = module or _file_name(found[1])
        source = f"{_file_name(found[1])}:{found[2]}"
    return _Printed(Frame(text, module, offset, source=source), path)


def _glibc_frame(path: str, symbol: str, offset: str, address: str) -> _Printed:
    """From `path(symbol+offset)[address]`, `path(+offset)[address]` or `path[address]`."""
    module = _file_name(path)
    if symbol:
        return _Printed(Frame("", module, int(address, 16) & PAGE_MASK, enclosing=symbol))
    # glibc leaves the offset out where it is the address, in a program that is not position-independent.
    return _Printed(Frame("", module, int(offset or address, 16)), path)


def _read_markup(output: str) -> list[_Printed]:
    segments: list[_Segment] = []
    known: dict[str, _Printed] = {}
    trace = []
    current_path = ""
    for path, start, size, offset, address in re.findall(_MARKUP, output):
        if path:
            current_path = path
        elif start:
            segments.append(_Segment(current_path, int(start, 16), int(size, 16), int(offset, 16)))
        elif address:
            if address not in known:
                known[address] = _locate(int(address, 16), segments)
            trace.append(known[address])
    return trace


def _locate(address: int, segments: list[_Segment]) -> _Printed:
    # Cut addresses can make the executable, which is listed first, overlap a library; it is rarely the place.
    for segment in reversed(segments):
        distance = (address - segment.start) & _LOW_32
        if distance < segment.size:
            return _Printed(Frame("", _file_name(segment.path), segment.offset + distance), segment.path)
    return _Printed(Frame("", "", address & PAGE_MASK))


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]
