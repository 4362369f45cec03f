"""The inside of metadata: the elements of its tuples, the fields of debug info, and chains of nodes."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from reducer.ir.draft import Draft
from reducer.ir.edit import Edit, module_edit, splice_item, substitute
from reducer.ir.item import Item
from reducer.ir.module import Module
from reducer.ir.reader import Reader
from reducer.ir.text import STRING, IRSyntaxError, Splice, spliced
from reducer.passes.registry import Clues, Stage, module_pass

_MAX_REFERRED = 2  # tried in place of a node; the others come within reach as it loses elements
# An intrinsic's argument, or an attachment whose form the verifier checks or a pass relies on.
_CHECKED_USE = re.compile(
    r"(?:metadata|!(?:tbaa|tbaa\.struct|prof|fpmath|range|alias\.scope|noalias|noalias\.addrspace|nontemporal|align"
    r"|dereferenceable\w*|llvm\.[\w.]+|type|section_prefix|absolute_symbol|associated|callees|callback|irr_loop"
    r"|vcall_visibility|annotation|func_sanitize|memprof|callsite|kcfi_type|pcsections|mmra|callee_type|captures"
    r"|nofpclass|alloc_token|srcloc)) (!\d+)"
)
_LOCAL_SCOPES = ("DILexicalBlock", "DILexicalBlockFile", "DISubprogram")
# For each kind of debug node that forms chains, those that can follow it. A location refers to where it was inlined.
_NEXT_LINKS = {
    "DILexicalBlock": _LOCAL_SCOPES,
    "DILexicalBlockFile": _LOCAL_SCOPES,
    "DINamespace": ("DINamespace",),
    "DIDerivedType": ("DIDerivedType",),
    "DILocation": ("DILocation",),
}
_DEBUG_LINK = re.compile(rf"= (?:distinct )?!({'|'.join(_NEXT_LINKS)})\(")
_CHECKSUM = r', checksumkind: \w+, checksum: "\w*"'  # the two go together
_NAMES = re.compile(rf"{STRING}|!\d+")
# Fields that LLVM's parser or verifier insists on, for any node and for each kind of node.
_ALWAYS_NEEDED = {"tag", "unit", "language", "filename", "directory", "var", "expr", "count", "upperBound", "value"}
_NEEDED = {
    "DICompileUnit": {"file", "sourceLanguageName"},
    "DILocation": {"scope", "inlinedAt"},
    "DISubprogram": {"spFlags", "isDefinition", "keyInstructions"},
    "DILocalVariable": {"scope"},
    "DIGlobalVariable": {"name", "type", "isDefinition"},
    "DILexicalBlock": {"scope"},
    "DILexicalBlockFile": {"scope", "discriminator"},
    "DIDerivedType": {"baseType"},
    "DISubroutineType": {"types"},
    "DINamespace": {"scope"},
    "DIEnumerator": {"name", "isUnsigned"},
    "DIImportedEntity": {"scope", "entity"},
    "DITemplateTypeParameter": {"type"},
    "DILabel": {"scope", "name", "file", "line"},
    "DIModule": {"scope", "name"},
    "DIMacro": {"type", "name"},
    "DIMacroFile": {"file"},
    "DIFile": {"checksumkind", "checksum"},
}
# Optional fields that decide whether a back end emits anything for a node.
_IN_SKELETON = {"DICompileUnit": {"emissionKind"}, "DISubprogram": {"flags", "type"}}
# A field that may go only once another has.
_NEEDED_WITH = {"file": "line:", "line": "column:", "baseType": "DW_TAG_array_type", "elements": "DIFlagVector"}


@lru_cache(maxsize=256)
def _entries(node: Item) -> tuple[str, list[Splice]]:
    """The node's kind, "" for a tuple, and its fields or elements."""
    reader = Reader(node.text, len(node.name))
    entries = []
    try:
        reader.expect("=")
        reader.skip("distinct")
        kind = reader.take()[1:]
        reader.take()
        while reader.peek() not in (")", "}"):
            start = reader.next_start
            while reader.peek() not in (",", ")", "}"):
                reader.skip_group()
            entries.append(Splice(start, reader.last_end, node.text[start : reader.last_end]))
            reader.skip(",")
    except IRSyntaxError:
        return "", []
    return kind, entries


def _checked_nodes(module: Module) -> set[str]:
    """The nodes to which LLVM gives a meaning, and so a form. Any other tuple may hold anything."""
    if not module.nodes:
        return set()
    pending = [name for item in module.items if "!" in item.text for name in _checked_in(item)]
    pending += [name for name, node in module.nodes.items() if "!DI" in node.text]
    checked = set()
    while pending:
        name = pending.pop()
        if name not in checked and name in module.nodes:
            checked.add(name)
            pending += module.nodes[name].references
    return checked


def _checked_in(item: Item) -> Iterable[str]:
    if item.name.startswith("!llvm."):
        return item.references
    return _CHECKED_USE.findall(item.text)


@module_pass(Stage.STRUCTURE, 2.5)
def bypass_nodes(module: Module, clues: Clues) -> Iterator[Edit]:
    """Shorten a chain of metadata: in place of a node, use one that it refers to."""
    checked = _checked_nodes(module)
    for name, node in module.nodes.items():
        referred = [module.nodes[other] for other in sorted(node.references) if other in module.nodes]
        if name in checked:
            referred = [other for other in referred if _can_stand_in(other, node)]
        yield from (substitute(name, other.name) for other in referred[:_MAX_REFERRED])
    yield from _inlined_to_own(module)


def _inlined_to_own(module: Module) -> Iterator[Edit]:
    """Use the function's own subprogram for one that was inlined. Only then can a variable's location do without."""
    own = re.findall(r" !dbg (!\d+)", "".join(function.header.text for function in module.functions))
    if len(own) == 1:
        inlined = (node for node in module.nodes.values() if "distinct !DISubprogram(" in node.text)
        yield from (substitute(node.name, own[0]) for node in inlined if node.name != own[0])


def _can_stand_in(other: Item, node: Item) -> bool:
    """Whether the two are links of one chain, such as nested scopes, typedefs or the parents of a TBAA type."""
    if link := _DEBUG_LINK.search(node.text):
        return any(f"!{kind}(" in other.text for kind in _NEXT_LINKS[link[1]])
    return '= !{!"' in node.text and _NAMES.sub("", node.text) == _NAMES.sub("", other.text)


@module_edit
def _cut_to_skeleton(draft: Draft) -> None:
    """It reads only the nodes that stay, which are a handful among thousands."""
    module = draft.module
    pending = [name for item in module.items if "!" in item.text for name in item.references]
    reached = set()
    while pending:
        node = module.nodes.get(pending.pop())
        if node and node not in reached:
            reached.add(node)
            kind, entries = _entries(node)
            splices = [change for entry in entries if kind and (change := _in_skeleton(entry, kind, node))]
            if splices:
                draft.splice(node, splices)
            pending += re.findall(r"!\d+", spliced(node.text, splices))


def _in_skeleton(entry: Splice, kind: str, node: Item) -> Splice | None:
    """The change to a field, if any."""
    field, _, value = entry.text.partition(": ")
    if kind == "DIExpression" or field in _IN_SKELETON.get(kind, ()):
        return None
    goes_with_others = field in ("checksumkind", "checksum", "keyInstructions") or (
        field in ("file", "line") and field not in _NEEDED.get(kind, ())
    )
    if goes_with_others or _is_optional(entry, kind, node):
        return entry._replace(text="")
    if field == "types":
        return entry._replace(text="types: !{}")
    return entry._replace(text=f'{field}: "a"') if value[:1] == '"' else None


@module_pass(Stage.STRUCTURE, 10, alone=True, walks=False, covers="di-metadata")
def debug_skeleton(module: Module, clues: Clues) -> Iterator[Edit]:
    """Keep of debug info only its scopes, locations and variables, without their names, types and lines."""
    if "!llvm.dbg.cu" in module.index:
        yield _cut_to_skeleton()


@module_pass(Stage.STRUCTURE, 2, covers="di-metadata distinct-metadata named-metadata")
def metadata_nodes(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove an element of a list, or an optional field of debug info, or shorten a name or a path in it."""
    lists = [item for item in module.items if item.kind == "named-metadata" and item.name != "!llvm.dbg.cu"]
    checked = _checked_nodes(module)
    for node in (*lists, *module.nodes.values()):
        kind, entries = _entries(node)
        if kind:
            optional = [entry for entry in entries if kind != "DIExpression" and _is_optional(entry, kind, node)]
        elif node.name not in checked or all(re.fullmatch(r"!\d+|null", entry.text) for entry in entries):
            # A loop's node must refer to itself, and a named list keeps its last element.
            can_shrink = node.kind == "node" or len(entries) > 1
            optional = [entry for entry in entries if can_shrink and entry.text != node.name]
        else:
            optional = []  # a record, whose positions have meanings
        yield from (splice_item(node, entry._replace(text="")) for entry in optional)
        if not kind:
            continue
        for entry in entries:
            field, _, value = entry.text.partition(": ")
            if value[:1] == '"' and field != "checksum":
                yield splice_item(node, entry._replace(text=f'{field}: "a"'))
            elif (kind, field) == ("DIDerivedType", "baseType"):
                yield splice_item(node, entry._replace(text="baseType: null"))
            elif field in ("flags", "spFlags"):
                yield from (splice_item(node, change) for change in _without_each_flag(entry))
        if checksum := re.search(_CHECKSUM, node.text):
            yield splice_item(node, Splice(*checksum.span()))


def _without_each_flag(entry: Splice) -> Iterator[Splice]:
    """Each goes with a bar beside it. One flag always stays, and a definition must say that it is one."""
    for flag in re.finditer(r" \| (?!DISPFlagDefinition)\w+|\w+ \| (?=DISPFlagDefinition)", entry.text):
        yield Splice(entry.start + flag.start(), entry.start + flag.end())


def _is_optional(entry: Splice, kind: str, node: Item) -> bool:
    field = entry.text.partition(":")[0]
    if field in _ALWAYS_NEEDED or field in _NEEDED.get(kind, ()):
        return False
    return field not in _NEEDED_WITH or _NEEDED_WITH[field] not in node.text
