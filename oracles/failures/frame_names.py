"""Name a frame from its module's own symbols, in a thirtieth of the time that llvm-symbolizer takes to start."""

import mmap
import struct
from collections.abc import Iterable
from contextlib import suppress

from oracles.failures.elf import SHT_DYNSYM, SHT_SYMTAB, SYMBOL_BYTES, demangle, symbol_section
from oracles.failures.failure import Failure
from oracles.failures.frames import Frame, first_name, recursion

_VALUE_OFFSET = 8  # of st_value in an Elf64_Sym
_FRAMES = 12  # a name that lies deeper says little about the bug


def with_named_frame(failure: Failure) -> Failure:
    """Stacks are not symbolised during the search. This gives the result's description a function's name."""
    if not failure.is_known_by_stack or failure.named_frame:
        return failure
    frames = list(failure.frames)
    telling = recursion(frames) if failure.kind == "overflow" else frames
    return failure._replace(
        named_frame=first_name([frame._replace(function=_name(frame)) for frame in telling[:_FRAMES]])
    )


def function_names(frames: Iterable[Frame]) -> list[str]:
    """With "" for each that has none."""
    return [_name(frame) for frame in frames]


def _name(frame: Frame) -> str:
    """A stripped library still has the symbols that it exports."""
    if not frame.path or "+0x" not in frame.enclosing:
        return frame.function
    start = struct.pack("<Q", int(frame.enclosing.rpartition("+")[2], 16))
    with (
        suppress(OSError, LookupError, ValueError, struct.error),
        open(frame.path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image,
    ):
        entries, strings = symbol_section(image, SHT_SYMTAB, SHT_DYNSYM)
        at = entries.start
        while (at := image.find(start, at + 1, entries.stop)) >= 0:
            if (at - entries.start) % SYMBOL_BYTES == _VALUE_OFFSET:
                name = strings.start + struct.unpack_from("<I", image, at - _VALUE_OFFSET)[0]
                if name > strings.start:
                    return demangle(image[name : image.find(b"\0", name)])
    return ""
