"""Parse, model, edit, repair and print LLVM IR of any version. No processes and no I/O.

Text is decoded as Latin-1, so that every byte of a name comes back as it was.
"""
