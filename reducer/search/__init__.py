"""Decides which edits to try, and runs the tests. Knows no opcode."""
