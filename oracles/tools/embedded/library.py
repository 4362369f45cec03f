"""The functions of LLVM that llvmlite's library does not export, but keeps in its symbol table."""

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from oracles.tools.embedded.symbols import SymbolTable

PROGRAM_NAME = "llreduce"  # with which LLVM starts its complaints about options
_EXPORTED = "LLVMPY_GetVersionInfo"  # any exported function tells where the library was loaded
_STREAM_BYTES = 256  # room for a raw_fd_ostream, which takes 96
DiagnosticHandler = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


class StringRef(ctypes.Structure):
    """llvm::StringRef. With no arguments it is empty."""

    _fields_ = (("data", c_char_p), ("length", c_size_t))


class _OptionalInt(ctypes.Structure):
    """std::optional of an enum."""

    _fields_ = (("value", c_int), ("has_value", c_bool))


class Error(ctypes.Structure):
    """llvm::Error. C++ returns it through a hidden pointer, which C does only for more than 16 bytes."""

    _fields_ = (("payload", c_size_t), ("padding", c_size_t * 2))


class Library:
    """Each attribute is a function of LLVM. A C++ method takes its object first."""

    def __init__(self) -> None:
        path = llvm.ffi.lib._name
        self.name = os.path.basename(path)
        self._symbols = SymbolTable(path)
        self.name_at: Callable[[int], str] = cache(self._symbols.name_at)
        loaded = ctypes.CDLL(path)
        base = _load_address(loaded)
        self.code = range(base, base + self._symbols.end_of_code)
        """The addresses from where the library was loaded to the end of its code."""
        function = self.function

        # These are in the order of the symbol table (`nm -p`), in which one pass over its 15 MB finds them all.
        self.flush_stream = function("_ZN4llvm11raw_ostream5flushEv", None, c_void_p)
        self.machine_code_model = function("_ZNK4llvm13TargetMachine12getCodeModelEv", c_int, c_void_p)
        self.print_running_passes = function("_ZL12CrashHandlerPv", None, c_void_p)
        self.print_passes_on_signal = function("LLVMEnablePrettyStackTrace", None)
        self.set_global_isel = function("LLVMSetTargetMachineGlobalISel", None, c_void_p, c_int)
        self.diagnostic_severity = function("LLVMGetDiagInfoSeverity", c_int, c_void_p)
        self.module_code_model = function("_ZNK4llvm6Module12getCodeModelEv", _OptionalInt, c_void_p)
        self.print_source_diagnostic = function(
            "_ZNK4llvm12SMDiagnostic5printEPKcRNS_11raw_ostreamEbbb", None, c_void_p, c_char_p, c_void_p, *[c_bool] * 3
        )
        self.restore_running_passes = function("_ZN4llvm23RestorePrettyStackStateEPKv", None, c_void_p)
        self.first_function = function("LLVMGetFirstFunction", c_void_p, c_void_p)
        self.dispose_pass_manager = function("LLVMDisposePassManager", None, c_void_p)
        self.create_buffer = function(
            "LLVMCreateMemoryBufferWithMemoryRange", c_void_p, c_char_p, c_size_t, c_char_p, c_int
        )
        self.construct_stream = function(
            "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE", None, c_void_p, c_int, c_bool, c_bool, c_int
        )
        self.set_asm_verbose = function("LLVMSetTargetMachineAsmVerbosity", None, c_void_p, c_int)
        self.print_stack_on_signal = function(
            "_ZN4llvm3sys28PrintStackTraceOnErrorSignalENS_9StringRefEb", None, StringRef, c_bool
        )
        self.construct_runtime_library_pass = function(
            "_ZN4llvm25RuntimeLibraryInfoWrapperC1ERKNS_6TripleENS_17ExceptionHandlingENS_8FloatABI7ABITypeE"
            "NS_4EABIENS_9StringRefENS_13VectorLibraryE",
            None,
            *(c_void_p, c_void_p, c_int, c_int, c_int, StringRef, c_int),
        )
        self.next_function = function("LLVMGetNextFunction", c_void_p, c_void_p)
        self.error_message = function("LLVMGetErrorMessage", c_char_p, c_void_p)
        self.run_passes = function("LLVMRunPassManager", c_int, c_void_p, c_void_p)
        self.set_diagnostic_handler = function(
            "_ZN4llvm11LLVMContext28setDiagnosticHandlerCallBackEPFvPKNS_14DiagnosticInfoEPvES4_b",
            None,
            *(c_void_p, DiagnosticHandler, c_void_p, c_bool),
        )
        self.create_machine = function(
            "LLVMCreateTargetMachine", llvm.ffi.LLVMTargetMachineRef, c_void_p, *[c_char_p] * 3, *[c_int] * 3
        )
        self.materialize_all = function("_ZN4llvm6Module14materializeAllEv", Error, c_void_p)
        self.add_pass = function("_ZN4llvm6legacy11PassManager3addEPNS_4PassE", None, c_void_p, c_void_p)
        self.read_bitcode_lazily = function("LLVMGetBitcodeModuleInContext", c_int, *[c_void_p] * 4)
        self.create_pass_manager = function("LLVMCreatePassManager", c_void_p)
        self.set_attribute = function("LLVMAddTargetDependentFunctionAttr", None, c_void_p, c_char_p, c_char_p)
        self.construct_triple = function("_ZN4llvm6TripleC1EPKc", None, c_void_p, c_char_p)
        self.add_passes_to_emit_file = function(
            "_ZN4llvm24CodeGenTargetMachineImpl19addPassesToEmitFileERNS_6legacy15PassManagerBaseE"
            "RNS_17raw_pwrite_streamEPS4_NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE",
            c_bool,
            *(c_void_p, c_void_p, c_void_p, c_void_p, c_int, c_bool, c_void_p),
        )
        self.construct_target_library_pass = function(
            "_ZN4llvm28TargetLibraryInfoWrapperPassC1ERKNS_6TripleE", None, c_void_p, c_void_p
        )
        self.stderr_stream = function("_ZN4llvm4errsEv", c_void_p)
        self.diagnostic_text = function("LLVMGetDiagInfoDescription", c_char_p, c_void_p)
        self.find_attribute = function("LLVMGetStringAttributeAtIndex", c_void_p, c_void_p, c_int, c_char_p, c_uint)
        self.attribute_value = function("LLVMGetStringAttributeValue", c_void_p, c_void_p, c_void_p)
        self.normalize_triple = function("LLVMNormalizeTargetTriple", c_char_p, c_char_p)
        self.operator_new = ctypes.CFUNCTYPE(c_void_p, c_size_t)(("_Znwm", loaded))

    def function(self, symbol: str, result: Any, *parameters: Any) -> Callable[..., Any]:
        """Raises LookupError if the library has no such symbol."""
        return ctypes.CFUNCTYPE(result, *parameters)(self.code.start + self._symbols.offset_of(symbol))


def error_text(library: Library, error: Error) -> bytes:
    """Consume an llvm::Error. Success has no text."""
    payload = error.payload & ~1  # the lowest bit says whether it has been checked
    return library.error_message(payload) if payload else b""


@contextmanager
def open_stream(library: Library, path: str) -> Iterator[int]:
    """A raw_fd_ostream, which its user must flush. It is never destroyed, since a crash may leave it half changed."""
    with open(path, "wb") as file:
        stream: int = library.operator_new(_STREAM_BYTES)
        library.construct_stream(stream, file.fileno(), False, False, 0)
        yield stream


def set_options(library: Library, options: Sequence[str]) -> None:
    """Set cl::opt options for the whole process. LLVM exits at a bad one, which llvmlite's set_option would ignore."""
    parse = library.function(
        "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b",
        c_bool,
        *(c_int, c_void_p, StringRef, c_void_p, c_void_p, c_char_p, c_bool),
    )
    words = [PROGRAM_NAME.encode(), *map(os.fsencode, options)]
    parse(len(words), (c_char_p * len(words))(*words), StringRef(), None, None, None, False)


def _load_address(library: ctypes.CDLL) -> int:
    info = (c_size_t * 4)()  # a Dl_info, whose second field is dli_fbase
    library.dladdr(library[_EXPORTED], info)
    return int(info[1])


@cache
def load_library() -> Library | None:
    """None unless this is one of Linux's wheels. Others have only what llvmlite exports."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()  # the only one that llvmlite is linked with
    try:
        return Library()
    except LookupError:
        return None
