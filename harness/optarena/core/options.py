"""Options: frozen dataclasses whose fields give the default, the help and the valid range.

A class may have `PRESETS`, a ClassVar that maps values of its `preset` field to other defaults.
Options given by the user win over the preset.
"""

import csv
import dataclasses
import typing
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from optarena.errors import UsageError, unknown_name

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class NoOptions:
    """The options of a method or task that has none."""


def option(default: T, help: str, **limits: float) -> T:
    """Declare an option. `limits` are any of `gt`, `ge`, `lt` and `le`."""
    return dataclasses.field(default=default, metadata={"help": help, "limits": limits})


def required(help: str) -> Any:
    """Declare an option that has no default."""
    return dataclasses.field(metadata={"help": help})


def defaults(schema: type[Any]) -> dict[str, Any]:
    """The default of each option that has one."""
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(schema)
        if field.default is not dataclasses.MISSING or callable(field.default_factory)
    }


def build_options(schema: type[Any], given: Mapping[str, Any], owner: str) -> Any:
    """Check `given`, converting text to each field's type, and fill in preset and defaults."""
    fields = {field.name: field for field in dataclasses.fields(schema)}
    values = {}
    for name, value in given.items():
        if name not in fields:
            raise unknown_name(f"{owner} option", name, fields)
        if isinstance(value, str) and "\0" in value:
            raise UsageError(f"Option {name!r} of {owner} holds a NUL character.")
        values[name] = _convert(schema, fields[name], value, owner)
    if missing := sorted(fields.keys() - values.keys() - defaults(schema).keys()):
        example = ",".join(f"{name}=…" for name in missing)
        raise UsageError(f"{owner} needs {' and '.join(missing)}: write {owner}[{example}].")
    try:
        return schema(**{**_preset(schema, values), **values})
    except ValueError as error:
        raise UsageError(f"Bad options for {owner}: {error}") from error


def option_values(options: Any) -> dict[str, Any]:
    """Every option's value, by name."""
    return {field.name: getattr(options, field.name) for field in dataclasses.fields(options)}


def changed_options(options: Any) -> dict[str, Any]:
    """The options that have to be spelled out to get `options` back."""
    schema, values = type(options), option_values(options)
    implied = {**defaults(schema), **_preset(schema, values)}
    return {
        name: value
        for name, value in sorted(values.items())
        if name not in implied or value != implied[name]
    }


def _preset(schema: type[Any], values: Mapping[str, Any]) -> Mapping[str, Any]:
    presets: Mapping[Any, Mapping[str, Any]] = getattr(schema, "PRESETS", {})
    return presets.get(values.get("preset"), {})


def _convert(schema: type[Any], field: dataclasses.Field[Any], value: Any, owner: str) -> Any:
    import pydantic  # slow to import, and needed only when an option is given

    kind = typing.get_type_hints(schema)[field.name]
    alternatives = (kind, *typing.get_args(kind))
    if type(None) in alternatives and str(value).lower() == "none":
        return None
    if isinstance(value, str) and any(typing.get_origin(each) is tuple for each in alternatives):
        items = value[1:-1] if value[:1] + value[-1:] in ("()", "[]") else value
        value = next(csv.reader([items], skipinitialspace=True), [])
    limits = pydantic.Field(**field.metadata.get("limits", {}))
    config = pydantic.ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
    limited: Any = Annotated[kind, limits]
    try:
        return pydantic.TypeAdapter(limited, config=config).validate_python(value)
    except pydantic.ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Input ")
        raise UsageError(f"Option {field.name!r} of {owner} {reason}; got {value!r}.") from error


def is_paper_preset(options: Any) -> bool:
    """For `Supports.gpu`: a paper's networks are large enough to gain from one."""
    return getattr(options, "preset", "") == "paper"
