"""opt's pass pipelines, as a flat list of passes that remember their adaptors."""

import re
from collections.abc import Sequence
from itertools import count, groupby
from typing import NamedTuple

from oracles.tools.flags import Flags, split_off, without

# A default pipeline such as `default<O2>`, and the adaptors that run their passes several times.
_REPEATING = r"<O|\b(repeat|devirt)<"


class Step(NamedTuple):
    name: str
    """With its parameters."""
    adaptors: tuple[tuple[str, int], ...] = ()
    """From the outermost, each with a number that tells it from its namesakes."""

    @property
    def bare_name(self) -> str:
        return self.name.partition("<")[0]


def read_pipeline(text: str) -> list[Step]:
    steps: list[Step] = []
    adaptors: list[tuple[str, int]] = []
    numbers = count()
    for name, mark in re.findall(r"((?:<[^>]*>|[^,()<])*)([,()]?)", text.strip()):
        if mark == "(":
            adaptors.append((name, next(numbers)))
        elif name:
            steps.append(Step(name, tuple(adaptors)))
        if mark == ")":
            del adaptors[-1:]
    return steps


def print_pipeline(steps: Sequence[Step], depth: int = 0) -> str:
    parts = []
    for adaptor, group in groupby(steps, key=lambda step: step.adaptors[depth : depth + 1]):
        inner = list(group)
        parts += [f"{adaptor[0][0]}({print_pipeline(inner, depth + 1)})"] if adaptor else [step.name for step in inner]
    return ",".join(parts)


def is_level_flag(flag: str) -> bool:
    """Whether it names a default pipeline, as `-O2` does."""
    return bool(re.fullmatch(r"--?O[0-3sz]", flag))


def with_pipeline(flags: Flags, pipeline: str) -> list[str]:
    """opt's flags, with this pipeline in place of the one that they spell out or name by a level."""
    others = [flag for flag in without(flags, "passes", "p") if not is_level_flag(flag)]
    return [*others, f"-passes={pipeline}"]


def plainer(step: Step) -> list[Step]:
    """The step without its adaptors, without its parameters, or without both."""
    bare = step.bare_name
    return [other for other in dict.fromkeys((Step(bare), Step(step.name), Step(bare, step.adaptors))) if other != step]


def innermost_adaptor(steps: Sequence[Step], step: Step) -> list[Step]:
    """All the steps of the adaptor that holds this one, without the adaptors around that."""
    return [Step(other.name, other.adaptors[-1:]) for other in steps if other.adaptors == step.adaptors]


def written_pipeline(flags: Flags) -> str:
    return ",".join(split_off(flags, "passes", "p")[0])


def may_repeat_passes(flags: Flags) -> bool:
    """Whether a pass may run more often than the command names it."""
    return any(map(is_level_flag, flags)) or bool(re.search(_REPEATING, written_pipeline(flags)))
