"""The parameters and results of functions and declarations. Calls follow."""

from collections.abc import Iterator

from reducer.ir import types
from reducer.ir.body import Body
from reducer.ir.edit import Edit, function_edit
from reducer.ir.function import Function
from reducer.ir.header import Parameter
from reducer.ir.module import Module
from reducer.ir.smells import is_worse
from reducer.ir.types import Type, one, zero
from reducer.passes.registry import Clues, Stage, function_pass, module_pass, within

_MOST_ARGUMENT_REGISTERS = 32  # an array this long uses them all up on common targets
_MAX_MERGE_TARGETS = 3  # trying every pair of parameters would take a quadratic number of tests
_NAN = "0x7FF8000000000000"


@function_edit
def _drop(body: Body, name: str, value: str) -> None:
    body.drop_parameter(name)
    body.replace(name, value)


@function_edit
def _drop_declared(body: Body, parameter: Parameter) -> None:
    body.parameters.remove(parameter)


@function_edit
def _drop_variadic(body: Body) -> None:
    body.variadic = False


@function_edit
def _drop_result(body: Body) -> None:
    body.returns = types.VOID


@function_pass(Stage.POLISH, 10, likely=True, covers="arguments")
def unused_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Remove a parameter that nothing uses."""
    return (_drop(p.name, zero(p.type)) for p in function.header.parameters if p.name not in function.users)


@function_edit
def _pack(body: Body, names: tuple[str, ...], packed: Type) -> None:
    body.parameters = [Parameter(packed, p.name) if p.name == names[0] else p for p in body.parameters]
    for name in names[1:]:
        body.drop_parameter(name)
    body.replace(names[0], "poison")  # which takes its debug records away


@function_pass(Stage.POLISH, 0.1, alone=True)
def pack_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Make one array of the unused parameters, where the bug needs them only to use up registers."""
    unused = [parameter for parameter in function.header.parameters if parameter.name not in function.users]
    if len(unused) > 1:
        scalars = sum(p.type.size if p.type.kind in ("vector", "array") else 1 for p in unused)
        for element in dict.fromkeys((types.I32, types.I64, unused[0].type.scalar)):
            for length in (scalars, _MOST_ARGUMENT_REGISTERS):
                yield _pack(tuple(parameter.name for parameter in unused), types.array(length, element))


@function_pass(Stage.POLISH, 2, covers="arguments")
def merge_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Use one parameter in place of another of the same type."""
    earlier: dict[Type, list[str]] = {}
    for parameter in function.header.parameters:
        if parameter.name in function.users:
            same_type = earlier.setdefault(parameter.type, [])
            yield from (_drop(parameter.name, name) for name in same_type[:_MAX_MERGE_TARGETS])
            same_type.append(parameter.name)


@function_pass(Stage.POLISH, 1.5, covers="arguments")
def zero_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Use zero in place of a parameter. Pointers stay, as null is no address to use."""
    for parameter in function.header.parameters:
        users = function.users.get(parameter.name)
        if users and parameter.type.kind != "pointer":
            name, value = parameter.name, zero(parameter.type)
            if not any(is_worse(line.renamed({name: value}, function.type_names), line) for line in users):
                yield _drop(name, value)


@function_pass(Stage.POLISH, 0.1, alone=True, covers="operands-one operands-nan operands-poison")
def constant_arguments(function: Function, module: Module) -> Iterator[Edit]:
    """Use one, NaN or, for a vector, poison in place of a parameter."""
    for parameter in function.header.parameters:
        if parameter.name in function.users:
            of = parameter.type
            if of.kind == "vector":
                yield _drop(parameter.name, "poison")
            elif unit := one(of):
                yield _drop(parameter.name, unit)
            if of.text in ("float", "double"):
                yield _drop(parameter.name, _NAN)


@module_pass(Stage.POLISH, 1, likely=True, covers="arguments")
def declared_arguments(module: Module, clues: Clues) -> Iterator[Edit]:
    """Remove a parameter or the result from a declaration, or `...` from any function."""
    for item in module.items:
        if isinstance(item, Function) and not item.name.startswith("@llvm."):
            edits = [_drop_variadic()] if item.header.variadic and "va_start" not in item.text else []
            groups = (module.index[name].text for name in item.references if name[0] == "#" and name in module.index)
            # Attributes such as `allocsize(0)` refer to parameters by position.
            if item.kind == "declaration" and not any("alloc" in group for group in groups):
                edits += map(_drop_declared, item.header.parameters)
                if item.header.returns.type != types.VOID:
                    edits.append(_drop_result())
            yield from within(item, edits)
