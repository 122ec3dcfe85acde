"""Holds data from TOML or JSON against annotations, so that a class is its own schema.

pydantic and cattrs would add a fifth to a run just by being imported, and msgspec does not name the key at fault.
"""

from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

_T = TypeVar("_T")
NOT_A_KEY = "not a key"  # in Annotated: a field that the program fills in
_PLAIN = {str: "a string", int: "an integer", float: "a number", bool: "true or false"}


def read_as(cls: type[_T], value: object, key: str = "") -> _T:
    """Builds a NamedTuple from a table. A ValueError names the key at fault."""
    built: _T = converted(cls, value, key)
    return built


def converted(annotation: Any, value: Any, key: str) -> Any:
    if type(value) is annotation:
        return value
    if isinstance(annotation, UnionType):
        for option in get_args(annotation):
            if isinstance(value, _container(option)):
                return converted(option, value, key)
    elif annotation not in _PLAIN and isinstance(value, _container(annotation)):
        return _filled(annotation, value, key)
    raise ValueError(f"{key}: expected {_described(annotation)}")


def _container(annotation: Any) -> Any:
    """The class that the parser gives for it."""
    if annotation in _PLAIN or annotation is NoneType:
        return annotation
    return list if get_origin(annotation) is Sequence else dict


def _described(annotation: Any) -> str:
    if isinstance(annotation, UnionType):
        return " or ".join(_described(option) for option in get_args(annotation) if option is not NoneType)
    return _PLAIN.get(annotation) or ("a list" if _container(annotation) is list else "a table")


def _filled(annotation: Any, value: Any, key: str) -> Any:
    if isinstance(value, list):
        (item,) = get_args(annotation)
        if item is str and not all(type(entry) is str for entry in value):
            raise ValueError(f"{key}: expected a list of strings")
        return tuple(converted(item, entry, key) for entry in value)
    if get_origin(annotation) is Mapping:
        return read_table(dict.fromkeys(value, get_args(annotation)[1]), value, key)
    known = {name: hint for name, hint in annotation.__annotations__.items() if NOT_A_KEY not in get_args(hint)}
    values = read_table(known, value, key)
    if missing := known.keys() - values.keys() - annotation._field_defaults.keys():
        raise ValueError(f"{_joined(key, min(missing))}: this key is missing")
    return annotation(**values)


def read_table(annotations: Mapping[str, Any], table: object, key: str) -> dict[str, Any]:
    """The keys that the table has, each converted by its annotation."""
    if not isinstance(table, dict):
        raise ValueError(f"{key}: expected a table")
    if unknown := table.keys() - annotations.keys():
        raise ValueError(f"{_joined(key, min(unknown))}: unknown key; the keys are {', '.join(annotations)}")
    return {name: converted(annotations[name], value, _joined(key, name)) for name, value in table.items()}


def _joined(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name
