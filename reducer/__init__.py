"""A test-case reducer for LLVM IR. The Python API is `reducer.api`."""

__version__ = "0.1.0"
