"""What "simpler" means. The order is well founded, so a search that follows it ends."""

import re

from reducer.ir.function import Function
from reducer.ir.instruction import Instruction
from reducer.ir.module import Module
from reducer.ir.reader import FLOAT_OPERATORS, INTEGER_OPERATORS
from reducer.ir.text import STRING, TOKEN, Line
from reducer.ir.types import FLOATS

_LARGE = 64_000
_FIELD_BITS = 48
_SMELLS, _INSTRUCTIONS, _BLOCKS, _TOKENS, _TYPES, _WORDS = (1 << _FIELD_BITS * place for place in range(5, -1, -1))
_UNDEFINED = ("null", "poison", "undef")

# Every other word ranks after these, and a longer literal after a shorter one.
_ZEROS = ("0", "false", "null", *(spelling[2] for spelling in FLOATS.values()))
_ONES = ("1", "true", "zeroinitializer", *(spelling[3] for spelling in FLOATS.values()))
_RANKS = {
    **dict.fromkeys((*_ZEROS, "eq", "oeq", "zext", "xchg", "monotonic", "global", "ret", "uitofp", "fptoui"), 0),
    **dict.fromkeys(_ONES, 1),
    "poison": 2,
    **{word: rank for words in (INTEGER_OPERATORS, FLOAT_OPERATORS) for rank, word in enumerate(words)},
}
_FLOAT_RANKS = {name: 32 + rank for rank, name in enumerate(FLOATS)}
_OTHER_WORD = 20
_STRING = re.compile(f"[c!]?{STRING}")


def is_simpler(first: Module, second: Module) -> bool:
    """Compare by these, in turn:

    1. the length of the text, while that is large: it needs no parsing;
    2. function definitions;
    3. smells: `undef`, and a null or poison address, callee or branch condition;
    4. instructions, then blocks, then tokens;
    5. the sizes of types;
    6. the ranks of opcodes and constants, with 0 before 1 before others before values;
    7. how late the values that are used are defined.

    Names play no part.
    """
    for measure in (_items_length, _nodes_length, _definitions, _weight, _lateness):
        if difference := measure(first) - measure(second):
            return difference < 0
    return False


def _items_length(module: Module) -> int:
    return max(sum(len(item.text) for item in module.items), _LARGE)


def _nodes_length(module: Module) -> int:
    return max(sum(len(node.text) for node in module.nodes.values()), _LARGE)


def _definitions(module: Module) -> int:
    return len(module.functions)


def _weight(module: Module) -> int:
    return sum(map(_line_weight, (*module.items, *module.nodes.values())))


def smells(module: Module) -> int:
    return _weight(module) // _SMELLS


def token_count(module: Module) -> int:
    return _weight(module) % _BLOCKS // _TOKENS


def _line_weight(line: Line) -> int:
    if line.weight is None:
        if isinstance(line, Function):
            line.weight = sum(map(_line_weight, (line.header, *line.instructions))) + len(line.blocks) * _BLOCKS
        else:
            line.weight = _text_weight(line.text)
        if isinstance(line, Instruction):
            line.weight += _INSTRUCTIONS + smell_count(line) * _SMELLS
    return line.weight


def _text_weight(text: str) -> int:
    tokens = TOKEN.findall(text)
    sizes = words = 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token in _FLOAT_RANKS:
            sizes += _FLOAT_RANKS[token]
        elif (token[0] == "i" or following == "x") and token.lstrip("i").isdecimal():
            sizes += int(token.lstrip("i")[:9])
        elif token in _RANKS:
            words += _RANKS[token]
        elif token[0] in "-0123456789" or _STRING.match(token):
            words += 1 + len(token)
        else:
            words += _OTHER_WORD + (token[0] == "@")
    return len(tokens) * _TOKENS + sizes * _TYPES + words * _WORDS


def smell_count(instruction: Instruction) -> int:
    text = instruction.text
    if instruction.is_debug or not any(word in text for word in _UNDEFINED):
        return 0
    critical = (operand for operand in instruction.operands if operand.role in ("address", "callee", "condition"))
    return TOKEN.findall(text).count("undef") + sum(operand.value in ("null", "poison") for operand in critical)


def _lateness(module: Module) -> int:
    total = 0
    for function in module.functions:
        for position, name in enumerate(function.definitions, 1):
            total += position * len(function.users.get(name, ()))
    return total
