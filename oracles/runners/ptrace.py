"""The little of ptrace, on x86-64 Linux, that a snapshot needs."""

import ctypes
import os
import signal

_GETREGS, _SETREGS, _DETACH, _SYSCALL, _SEIZE, _INTERRUPT = 12, 13, 17, 24, 0x4206, 0x4207
_OPTIONS = 0x1 | 0x2 | 0x100000  # TRACESYSGOOD, TRACEFORK, EXITKILL
_SYSCALL_STOP = signal.SIGTRAP | 0x80
_SYSCALL_INSTRUCTION_BYTES = 2
# Positions in user_regs_struct.
_RAX, _ORIG_RAX, _RIP, _RSP = 10, 15, 16, 19
_ARGUMENTS = (14, 13, 12, 7, 9, 8)
_Registers = ctypes.c_int64 * 27

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)


def _request(request: int, pid: int, data: object = None) -> None:
    if _libc.ptrace(request, pid, None, data) == -1:
        raise OSError(ctypes.get_errno(), "ptrace failed")


class Syscall:
    """The registers of a process that was stopped in a system call."""

    def __init__(self, registers: "ctypes.Array[ctypes.c_int64]") -> None:
        self.registers = registers
        self.number: int = registers[_ORIG_RAX]
        self.arguments: list[int] = [registers[index] for index in _ARGUMENTS]
        self.free_stack: int = registers[_RSP] - 8192  # well below the red zone

    def restarted(self, number: int, *arguments: int) -> "ctypes.Array[ctypes.c_int64]":
        """Registers with which the process makes the given call from the same instruction."""
        registers = _Registers.from_buffer_copy(self.registers)
        registers[_RIP] -= _SYSCALL_INSTRUCTION_BYTES
        registers[_RAX], registers[_ORIG_RAX] = number, -1
        for index, argument in zip(_ARGUMENTS, arguments, strict=False):
            registers[index] = argument
        return registers


class Tracee:
    """A stopped child. Anything unexpected, such as its death, is an OSError."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._wait()

    @classmethod
    def seize(cls, pid: int) -> "Tracee":
        _request(_SEIZE, pid, _OPTIONS)
        _request(_INTERRUPT, pid)
        return cls(pid)

    def current_call(self) -> Syscall:
        registers = _Registers()
        _request(_GETREGS, self.pid, registers)
        return Syscall(registers)

    def inject(self, at: Syscall, number: int, *arguments: int) -> int:
        """Make the process, which is between system calls, perform one."""
        _request(_SETREGS, self.pid, at.restarted(number, *arguments))
        stops = 0
        while stops < 2:  # the call's entry and its exit
            _request(_SYSCALL, self.pid)
            stop = self._wait()
            if stop not in (_SYSCALL_STOP, signal.SIGTRAP):  # the latter reports a fork
                raise OSError(f"stopped by signal {stop}")
            stops += stop == _SYSCALL_STOP
        result: int = self.current_call().registers[_RAX]
        if result < 0:
            raise OSError(-result, os.strerror(-result))
        return result

    def resume(self, at: Syscall) -> None:
        """Let the process go, starting with the call `at`."""
        _request(_SETREGS, self.pid, at.restarted(at.number))
        _request(_DETACH, self.pid)

    def _wait(self) -> int:
        status = os.waitpid(self.pid, 0)[1]
        if not os.WIFSTOPPED(status):
            raise ChildProcessError("the traced process ended")
        return os.WSTOPSIG(status)
