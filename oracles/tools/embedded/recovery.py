"""Outlive a crash of LLVM's passes, since a new worker costs ten times what a small test does.

The passes run on a stack of their own. A signal handler prints what LLVM's would, and then abandons that stack.
It does so only for a crash that leaves the heap sound. Any other goes to LLVM's handler, and ends the process.
"""

import ctypes
import mmap
import os
import resource
import signal
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any, NamedTuple

from oracles.tools.embedded.library import Library
from oracles.tools.embedded.trace import named_trace
from oracles.tools.stack_limit import usual_stack_bytes

_GUARD_BYTES = 1 << 20  # below the stack, as Linux leaves below a process's own
_HANDLER_STACK_BYTES = 1 << 18  # ample for a few frames of Python, or for LLVM's handler
_NULL_BYTES = 1 << 16  # Linux maps nothing below this, so a fault there is through a null pointer
_MAX_FRAMES = 256  # as many as LLVM prints
_HANDLER_FRAMES = 40  # those of Python and libffi above the signal are fewer
_ABORT_FRAMES = 8  # the C library's part of an abort is shorter
_DELIBERATE_ABORTS = (b"abort", b"__assert_fail")  # unlike one that malloc calls when it finds the heap corrupt

# The numbers and layouts of glibc on x86-64.
_SA_SIGINFO, _SA_ONSTACK = 0x4, 0x0800_0000
_SI_TKILL = -6  # the signal came from raise(), and not from the process that supervises us
_SEGV_MAPERR = 1  # the address is not mapped; a wild one that is not even canonical is reported as 0, with another code
_RDI, _RSP, _RIP = 8, 15, 16


class _Stack(ctypes.Structure):
    """stack_t."""

    _fields_ = (("start", c_size_t), ("flags", c_int), ("size", c_size_t))


class _Context(ctypes.Structure):
    """ucontext_t, with room to spare after the registers."""

    _fields_ = (
        ("flags", c_size_t),
        ("link", c_size_t),
        ("stack", _Stack),
        ("registers", c_size_t * 23),
        ("rest", c_size_t * 256),
    )


class _SignalInfo(ctypes.Structure):
    """The start of siginfo_t."""

    _fields_ = (("number", c_int), ("errno", c_int), ("code", c_int), ("address", c_size_t))


_Handler = ctypes.CFUNCTYPE(None, c_int, ctypes.POINTER(_SignalInfo), ctypes.POINTER(_Context))


class _Action(ctypes.Structure):
    """struct sigaction."""

    _fields_ = (("handler", _Handler), ("mask", c_size_t * 16), ("flags", c_int), ("restorer", c_void_p))


class _DlInfo(ctypes.Structure):
    """Dl_info."""

    _fields_ = (("path", c_char_p), ("base", c_size_t), ("symbol", c_char_p), ("symbol_address", c_size_t))


class _Place(NamedTuple):
    """Where an address of code is."""

    module: str
    offset: int
    exported_symbol: bytes | None


class CrashedError(Exception):
    """The passes have crashed. Whatever they were working on is half changed, and must not be destroyed."""

    def __init__(self, signal_number: int) -> None:
        self.status = -signal_number


def can_recover() -> bool:
    """Python 3.14 takes a call on a stack other than its own for an overflow."""
    is_known_platform = sys.platform == "linux" and os.uname().machine == "x86_64"
    return is_known_platform and sys.version_info < (3, 14) and usual_stack_bytes() != resource.RLIM_INFINITY


class Recovery:
    """The stack for the passes, and the handler. Make one in a worker, after LLVM's handler has been installed."""

    def __init__(self, library: Library, stack_bytes: int) -> None:
        self._library = library
        self._libc = libc = ctypes.CDLL(None)
        self._caller, self._passes = _Context(), _Context()
        self._signal = 0
        self._addresses = (c_size_t * (_HANDLER_FRAMES + _MAX_FRAMES))()
        self._place = cache(self._look_up)
        # The first backtrace loads libgcc, which the handler must not have to do.
        libc.backtrace(self._addresses, 1)
        self._raise = libc["raise"]

        size = _GUARD_BYTES + stack_bytes + _HANDLER_STACK_BYTES
        self._memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self._guard = range(start, start + _GUARD_BYTES)
        self._stack = _Stack(self._guard.stop, 0, stack_bytes)
        libc.mprotect(c_size_t(start), c_size_t(_GUARD_BYTES), 0)
        libc.sigaltstack(ctypes.byref(_Stack(self._guard.stop + stack_bytes, 0, _HANDLER_STACK_BYTES)), None)

        self._action = _Action(_Handler(self._handle), flags=_SA_SIGINFO | _SA_ONSTACK)
        self._llvm_actions: dict[int, _Action] = {signal.SIGSEGV: _Action(), signal.SIGABRT: _Action()}

    def call(self, function: Callable[..., Any], *pointers: Any) -> None:
        """Call a function of LLVM on the stack for passes. Raises CrashedError."""
        libc, passes = self._libc, ctypes.byref(self._passes)
        libc.getcontext(passes)
        self._passes.stack, self._passes.link = self._stack, ctypes.addressof(self._caller)
        libc.makecontext(passes, function, len(pointers), *pointers)
        self._signal = 0
        for number, llvm_action in self._llvm_actions.items():
            libc.sigaction(number, ctypes.byref(self._action), ctypes.byref(llvm_action))
        libc.swapcontext(ctypes.byref(self._caller), passes)
        self._restore_llvm_handler()
        if self._signal:
            self._library.restore_running_passes(None)
            raise CrashedError(self._signal)

    def _restore_llvm_handler(self) -> None:
        for number, llvm_action in self._llvm_actions.items():
            self._libc.sigaction(number, ctypes.byref(llvm_action), None)

    def _handle(self, number: int, info: "ctypes._Pointer[_SignalInfo]", context: "ctypes._Pointer[_Context]") -> None:
        self._restore_llvm_handler()
        registers = context.contents.registers
        if not self._leaves_heap_sound(info.contents, registers[_RIP]):
            self._raise(number)  # it is blocked until we return, and so LLVM sees the stack as we found it
            return
        self._library.print_running_passes(None)
        places = map(self._place, self._trace(registers[_RIP], _MAX_FRAMES))
        os.write(2, named_trace(self._library, [(place.module, place.offset) for place in places], 0).encode())
        self._signal = number
        # Return from the signal into a call of setcontext(&caller).
        registers[_RIP] = ctypes.cast(self._libc.setcontext, c_void_p).value
        registers[_RDI] = ctypes.addressof(self._caller)
        registers[_RSP] = self._stack.start + self._stack.size // 2

    def _leaves_heap_sound(self, info: _SignalInfo, interrupted: int) -> bool:
        """True of an overflow or a null pointer in LLVM's own code, and of an abort that LLVM asked for.

        It makes only small objects, which Python does not take from malloc: the crash may have been in there.
        """
        if info.number == signal.SIGSEGV:
            is_harmless = info.code == _SEGV_MAPERR and info.address < _NULL_BYTES
            return interrupted in self._library.code and (is_harmless or info.address in self._guard)
        if info.code != _SI_TKILL:
            return False
        called = interrupted
        for address in self._trace(interrupted, _ABORT_FRAMES):
            if address in self._library.code:
                break
            called = address
        return self._place(called - 1).exported_symbol in _DELIBERATE_ABORTS

    def _trace(self, interrupted: int, limit: int) -> list[int]:
        """At most `limit` addresses of the stack, from the return from the signal on."""
        count = self._libc.backtrace(self._addresses, _HANDLER_FRAMES + limit)
        addresses: list[int] = self._addresses[:count]
        first = addresses.index(interrupted) - 1
        return addresses[first : first + limit]

    def _look_up(self, address: int) -> _Place:
        if address in self._library.code:  # dladdr would search all its exported symbols
            return _Place(self._library.name, address - self._library.code.start, None)
        info = _DlInfo()
        self._libc.dladdr(c_size_t(address), ctypes.byref(info))
        return _Place(os.path.basename(os.fsdecode(info.path or b"")), address - info.base, info.symbol)
