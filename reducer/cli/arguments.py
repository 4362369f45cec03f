"""Prepare a command line for Typer: set the compiler's command aside, and accept LLVM's spellings."""

import os
from collections.abc import Sequence
from typing import Any

# The module of each, which is imported only when it is used.
SUBCOMMANDS = {
    "batch": "reducer.cli.batch",
    "export": "reducer.cli.export",
    "serve": "reducer.cli.serve",
    "run": "reducer.cli.inspect",
    "oracles": "reducer.cli.inspect",
    "passes": "reducer.cli.inspect",
}


def split_arguments(words: Sequence[str], command: Any) -> tuple[list[str], list[str] | None]:
    """Our own words, and those after `--`, if there is one."""
    command = next(iter(getattr(command, "commands", {}).values()), command)
    options = {name: option for option in command.params for name in option.opts if name.startswith("-")}
    own: list[str] = []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        name, equals, value = word.partition("=")
        name = f"-{name}" if f"-{name}" in options else name  # -test=x, as LLVM's tools have it
        if word == "--" and not (rest and _is_dashed_file(rest[0])):
            return own, rest
        if name in options:
            has_value = not options[name].is_flag
            own += [name, value] if equals and has_value else [name + equals + value, *rest[:has_value]]
            del rest[: has_value and not equals]
        elif word != "--":
            own.append(f"./{word}" if _is_dashed_file(word) else word)
    return own, None


def _is_dashed_file(word: str) -> bool:
    return word.startswith("-") and word != "-" and os.path.exists(word)
