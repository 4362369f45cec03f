"""The first line of a function: `define ... @name(parameters) ...`, or the same with `declare`."""

from collections.abc import Sequence
from typing import NamedTuple

from reducer.ir import types
from reducer.ir.reader import Reader
from reducer.ir.text import Line, Splice, spliced
from reducer.ir.types import Type

LINKAGES = frozenset(
    {"private", "internal", "available_externally", "linkonce", "weak", "common", "appending"}
    | {"extern_weak", "linkonce_odr", "weak_odr", "external"}
)
_PROPERTIES = LINKAGES | {
    *("dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport", "cc"),
    *("unnamed_addr", "local_unnamed_addr", "addrspace", "section", "partition", "comdat", "gc"),
    *("personality", "prefix", "prologue"),
}


class Parameter(NamedTuple):
    type: Type
    name: str
    attributes: str = ""
    """With a space before each."""
    start: int = -1
    """Where it stands in its header, which also tells which parameter an edited one was."""

    def __str__(self) -> str:
        return f"{self.type}{self.attributes} {self.name}".rstrip(" ")


class Header(Line):
    def __init__(self, text: str) -> None:
        self.text = text
        reader = Reader(text)
        reader.take()
        reader.extras_before_type("attribute")
        self.returns = reader.type_span()
        self.name = reader.take()
        reader.expect("(")
        list_start = reader.last_end
        parameters = []
        while reader.peek() not in (")", "..."):
            written = reader.type_span()
            while reader.peek()[:1] not in (",", ")", "%"):
                reader.extra("attribute")
            attributes = text[written.end : reader.last_end]
            name = reader.take() if reader.peek()[0] == "%" else ""
            parameters.append(Parameter(written.type, name, attributes, written.start))
            reader.skip(",")
        self.parameters = tuple(parameters)
        self.variadic = reader.skip("...")
        self.parameter_list = Splice(list_start, reader.next_start)
        reader.expect(")")
        while reader.peek():
            reader.extra("attribute")
        self.extras = tuple(
            extra._replace(kind="property") if extra.word in _PROPERTIES or extra.word.endswith("cc") else extra
            for extra in reader.extras
        )

    @property
    def type(self) -> Type:
        return types.function_type(self.returns.type, [parameter.type for parameter in self.parameters], self.variadic)

    def with_signature(self, returns: Type, parameters: Sequence[Parameter], variadic: bool) -> "Header":
        listed = ", ".join([*map(str, parameters), *["..."] * variadic])
        splices = [self.parameter_list._replace(text=listed), Splice(*self.returns[1:], returns.text)]
        if returns != self.returns.type:  # `noundef` or `zeroext` may not suit the new type
            splices += [e.removal for e in self.extras if e.kind == "attribute" and e.end <= self.returns.start]
        return Header(spliced(self.text, splices))
