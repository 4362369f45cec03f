"""A module while it is being edited, and the repairs that reach across its items."""

import re
from collections.abc import Callable, Iterable

from reducer.ir import types
from reducer.ir.body import Body
from reducer.ir.function import Function
from reducer.ir.header import LINKAGES
from reducer.ir.instruction import Instruction
from reducer.ir.item import Item
from reducer.ir.module import BLOCK_ADDRESS, Module
from reducer.ir.repair import repaired
from reducer.ir.text import REFERENCE, STRING, Splice, renamed, spliced, without_stray_commas

_DEFINITION_ONLY = LINKAGES | {"comdat", "personality", "prefix", "prologue", "dllexport", "section"}


class Draft:
    def __init__(self, module: Module, keep_parameters: bool) -> None:
        self.module = module
        self.keep_parameters = keep_parameters
        self.swept = module.swept
        self.pointers = module.pointers
        self._changed: dict[Item, Item | None] = {}
        self._added: dict[str, Item] = {}
        self._splices: dict[Item, list[Splice]] = {}
        self._bodies: dict[str, Body] = {}
        self._text_changes: list[Callable[[str], str]] = []
        self._names: dict[str, str] = {}
        self.sort_key: Callable[[Item], int] | None = None

    def body(self, name: str) -> Body:
        """A function, or a declaration, to edit."""
        if name not in self._bodies:
            function = self.module.function(name)
            assert function
            self._bodies[name] = Body(function, self)
        return self._bodies[name]

    def delete(self, item: Item) -> None:
        """For items that nothing refers to. Others are made external, and go once they are unused."""
        self._changed[item] = None

    def make_external(self, item: Item) -> None:
        self._changed[item] = _declaration_of(item)

    def declare(self, item: Item) -> None:
        """Add a declaration, or put it in place of one with the same name."""
        if existing := self.module.index.get(item.name):
            self._changed[existing] = item
        else:
            self._added[item.name] = item

    def splice(self, item: Item, splices: Iterable[Splice]) -> None:
        self._splices.setdefault(item, []).extend(splices)

    def change_everywhere(self, change: Callable[[str], str]) -> None:
        """Apply a change to the text of every line."""
        self._text_changes.append(change)

    def rename(self, names: dict[str, str]) -> None:
        """Give items and metadata nodes new names. That comes last, when all else has been repaired."""
        self._names = names

    def finish(self) -> Module:
        changed = self._changed
        for item, splices in self._splices.items():
            changed.setdefault(item, self._spliced(item, splices))
        resigned = []
        for body in self._bodies.values():
            if body.function not in changed:
                changed[body.function] = repaired(body)
                if _signature_changed(body):
                    resigned.append(body)
        edited = (changed.get(item, item) for item in self.module.items)
        items = [item for item in edited if item] + list(self._added.values())
        for body in resigned:
            items = [self._after_signature_change(item, body) for item in items]
        items = [self._changed_everywhere(item) for item in items]
        items = _mend_aliases(items)
        if any("blockaddress(" in item.text for item in items):
            items = _mend_block_addresses(items)
        if self.sort_key:
            items.sort(key=self.sort_key)
        return self._collected(items)

    def _spliced(self, item: Item, splices: list[Splice]) -> Item | None:
        text = without_stray_commas(spliced(item.text, splices))
        if item.kind == "attributes" and text.endswith(("{ }", "{}")):  # LLVM refuses an empty group
            self.change_everywhere(lambda line: re.sub(rf"({STRING})| {item.name}\b", r"\1", line))
            return None
        return Item(item.kind, item.name, text)

    def _renamed(self, text: str) -> str:
        return renamed(text, self._names)

    def _changed_everywhere(self, item: Item) -> Item:
        for change in self._text_changes:
            item = item.with_text(change)
        return item

    def _after_signature_change(self, item: Item, callee: Body) -> Item:
        name = callee.function.name
        if item.text.count(name) <= (item.name == name):
            return item
        if isinstance(item, Function) and any(line.callee == name for line in item.instructions):
            caller = Body(item, self)
            for line in item.instructions:
                if line.callee == name and line.shape.bare_types:
                    _mend_call(caller, line, callee)
            caller.cuts.clear()  # or the caller's own signature could change in turn
            mended = repaired(caller)
            item = mended.rebuilt(mended.header, mended.blocks, item.cuts)
        if self.module.pointers != "typed":
            return item
        cast = f"bitcast ({_new_type(callee)}* {name} to {callee.function.header.type}*)"
        as_value = rf"(?<!blockaddress\(){re.escape(name)}(?![-\w.$(])"
        return item.with_text(lambda text: re.sub(as_value, lambda _: cast, text))

    def _collected(self, items: list[Item]) -> Module:
        """The module of these items, and the metadata that they reach, without what has become unused."""
        swept = self.swept or not any(item.is_optional for item in self.module.unused)
        optional = {item.name: item for item in items if swept and item.is_optional}
        pending = [item for item in items if item.name not in optional and item.kind != "use-list-order"]
        if not optional and not any("!" in item.text for item in pending):
            pending.clear()  # there is nothing to reach
        reached: set[str] = set()
        nodes: dict[str, Item] = {}
        while pending:
            for name in pending.pop().references - reached:
                reached.add(name)
                if name[0] == "!" and (node := self.module.nodes.get(name)):
                    nodes[name] = self._changed_everywhere(self._changed.get(node) or node)
                    pending.append(nodes[name])
                elif name in optional:
                    pending.append(optional[name])
        items = [item for item in items if item.name in reached or item.name not in optional]
        items = [item for item in items if item.kind != "use-list-order" or _order_holds(item, items)]
        kept = list(nodes.values())
        if self._names:
            items, kept = ([item.with_text(self._renamed) for item in group] for group in (items, kept))
        by_name = {node.name: node for node in sorted(kept, key=lambda node: int(node.name[1:]))}
        return Module(items, lambda: by_name, self.pointers, swept)


def _new_type(body: Body) -> types.Type:
    return types.function_type(body.returns, [parameter.type for parameter in body.parameters], body.variadic)


def _signature_changed(body: Body) -> bool:
    header = body.function.header
    moved = [parameter.start for parameter in body.parameters] != [parameter.start for parameter in header.parameters]
    return moved or _new_type(body) != header.type


def _mend_call(caller: Body, call: Instruction, callee: Body) -> None:
    shape = call.shape
    old = callee.function.header
    passed = {(p.start, p.type): argument.text for p, argument in zip(old.parameters, shape.arguments, strict=False)}
    arguments = [passed.get((p.start, p.type), f"{p.type} {types.zero(p.type)}") for p in callee.parameters]
    if callee.variadic:
        arguments += [argument.text for argument in shape.arguments[len(old.parameters) :]]
    written = shape.bare_types[0]
    splices = [
        shape.argument_list._replace(text=", ".join(arguments)),
        Splice(written.start, written.end, str(_new_type(callee) if callee.variadic else callee.returns)),
        Splice(call.start, call.opcode_start),
    ]
    if callee.returns != call.type:
        splices += [extra.removal for extra in shape.extras if extra.kind == "attribute" and extra.end <= written.start]
        splices.insert(0, Splice(0, call.start, "" if callee.returns == types.VOID else f"{caller.fresh_name('r')} = "))
        if call.result and call.type:
            caller.replace(call.result, types.zero(call.type))
    caller.splice(call, splices)


def _declaration_of(item: Item) -> Item:
    if isinstance(item, Function):
        header = item.header
        removals = [e.removal for e in header.extras if e.word in _DEFINITION_ONLY or e.kind == "attachment"]
        listed = [str(parameter._replace(name="")) for parameter in header.parameters] + ["..."] * header.variadic
        splices = [Splice(0, len("define"), "declare"), header.parameter_list._replace(text=", ".join(listed))]
        return Function(item.name, spliced(header.text, splices + removals), None, item.type_names)
    shape = item.global_shape
    if not shape:
        return item
    of = shape.written_type.type
    if of.kind == "function":
        result = of.members[0].text
        declaration = f"declare {result} {item.name}{of.text[len(result) + 1 :]}"
        return Function(item.name, declaration, None, item.references)
    kept = "".join(item.text[e.start : e.end] for e in shape.extras if e.word in ("thread_local", "addrspace"))
    return Item("variable", item.name, f"{item.name} = external{kept} global {of}")


def _mend_aliases(items: list[Item]) -> list[Item]:
    """An alias or an ifunc must point to a definition."""
    while any(item.kind == "alias" for item in items):
        external = {item.name for item in items if item.is_external}
        stale = {item for item in items if item.kind == "alias" and item.global_shape and item.references & external}
        if not stale:
            break
        items = [_declaration_of(item) if item in stale else item for item in items]
    return items


def _mend_block_addresses(items: list[Item]) -> list[Item]:
    functions = {item.name: item for item in items if isinstance(item, Function)}

    def mended(found: re.Match[str]) -> str:
        function = functions.get(found[1])
        exists = function and any(label == found[2] for label, _ in function.blocks[1:])
        return found[0] if exists or found[0].startswith("uselistorder") else "null"

    return [
        item.with_text(lambda text: re.sub(BLOCK_ADDRESS, mended, text)) if "blockaddress(" in item.text else item
        for item in items
    ]


def _order_holds(directive: Item, items: list[Item]) -> bool:
    """A use-list order needs one index for each use. Only a global's uses are easy to count."""
    subject, _, indexes = directive.text.rpartition(", {")
    name = subject.rpartition(" ")[2]
    users = (item for item in items if item.kind != "use-list-order" and (item.name == name or name in item.references))
    mentions = sum(REFERENCE.findall(item.text).count(name) for item in users)
    return name[0] == "@" and mentions - 1 == indexes.count(",") + 1
