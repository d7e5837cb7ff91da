"""Scenario keys that come from the parameters of a class, so that no list of them is kept by hand.

Each parameter of the constructor, which for a dataclass is each field, becomes a key. A key that
is left out is not passed, so the class's own default applies. The class checks the ranges.

| Annotation | In TOML |
|---|---|
| `bool`, `int`, `float`, `str` | The same |
| `Literal["a", "b"]` | One of those words, in any letter case |
| `Sequence[T]`, `tuple[T, ...]` and the like | An array |
| `ArrayLike` | A number, or arrays of numbers |
| A dataclass, such as `Schedule` | A table of its fields: `{ theta = 0.5 }` |
| A dataclass without fields, such as `Adaptive` | Its name: `"adaptive"` |
| A union | Any member that TOML can hold |

A parameter of any other type, such as a function, gets no key and keeps its default.
"""

import inspect
from collections import abc
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    PrivateAttr,
    ValidationInfo,
    create_model,
    model_validator,
)

from equilearn._util.signatures import union_members
from equilearn.scenarios.keys import Keys, lower_case, unknown

#: The id of a link, a node or a zone.
Id = int | str
#: Arrays of three or more dimensions are left to the class to check.
_NUMBERS = float | list[float] | list[list[float]] | list[list[list]]
_CONTAINERS = list, tuple, abc.Sequence, abc.Collection, abc.Iterable
#: Starts the name of each generated field, so that none can shadow an attribute of pydantic's.
_PREFIX = "argument_"


class Arguments(Keys):
    """The base of the models that `arguments_of` generates."""

    @classmethod
    def required_keys(cls) -> list[str]:
        return [str(field.alias) for field in cls.model_fields.values() if field.is_required()]

    def given(self) -> dict[str, Any]:
        """The keys that the user gave, as keyword arguments."""
        given = self.model_fields_set
        return {name.removeprefix(_PREFIX): value for name, value in self if name in given}


@cache
def arguments_of(
    *classes: type, without: tuple[str, ...] = (), key_types: tuple[tuple[str, Any], ...] = ()
) -> type[Arguments]:
    """A model with a key for each parameter of these classes, except those named in `without`.

    `key_types` pairs the names of some parameters with types that replace their annotations.
    """
    fields: dict[str, Any] = {}
    for parameter in (p for named in classes for p in _parameters(named) if p.name not in without):
        key_type = dict(key_types).get(parameter.name) or toml_type(parameter.annotation)
        if key_type is not None:
            default: Any = ... if parameter.default is parameter.empty else None
            field = Field(default, alias=parameter.name.lower())
            fields[_PREFIX + parameter.name] = key_type, field
    return create_model(f"{classes[0].__name__}Arguments", __base__=Arguments, **fields)


def _parameters(named: type) -> list[inspect.Parameter]:
    """The constructor's parameters that can be passed by name."""
    every = inspect.signature(named, eval_str=True).parameters.values()
    return [p for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def toml_type(hint: Any) -> Any:
    """The type with which pydantic reads a parameter that is annotated so, or None if it cannot."""
    origin, inner = get_origin(hint) or hint, get_args(hint)
    if hint in (bool, int, float, str):
        return hint
    if hint in (Any, inspect.Parameter.empty):
        return Any
    if hint == ArrayLike or origin is np.ndarray:
        return _NUMBERS
    if origin is abc.Hashable:
        return Id
    if origin is Annotated:
        return toml_type(inner[0])
    if origin is Literal:
        return _word(inner)
    if origin in (Union, UnionType):
        return _any_of(union_members(hint))
    if origin in _CONTAINERS:
        item = _any_of(inner) if inner else Any
        return None if item is None else list[item]  # type: ignore[valid-type]
    if isinstance(hint, type) and is_dataclass(hint):
        return _instance_of(hint)
    return None


def _any_of(hints: tuple[Any, ...]) -> Any:
    members = [member for member in map(toml_type, hints) if member is not None]
    return reduce(or_, members) if members else None


def _word(choices: tuple[Any, ...]) -> Any:
    """One of the choices in any letter case, handed on as the choice is spelled."""
    spelling = {lower_case(choice): choice for choice in choices}

    def respell(word: Any) -> Any:
        return spelling.get(lower_case(word), word) if isinstance(word, str) else word

    return Annotated[Literal[choices], BeforeValidator(respell)]


def _instance_of(named: type) -> Any:
    if not _parameters(named):
        return Annotated[_word((named.__name__.lower(),)), AfterValidator(lambda word: named())]
    if _inexpressible(named):
        return None
    return Annotated[arguments_of(named), AfterValidator(lambda keys: named(**keys.given()))]


def _inexpressible(named: type) -> list[str]:
    """The parameters that have no default and that TOML cannot hold."""
    required = [p for p in _parameters(named) if p.default is p.empty]
    return [p.name for p in required if toml_type(p.annotation) is None]


#: Reads a declared key as the table above says: `step: Annotated[float | Schedule, FromToml]`.
FromToml = GetPydanticSchema(lambda hint, handler: handler.generate_schema(toml_type(hint)))


class ClassKeys(Keys):
    """A table that names a class, and holds that class's arguments beside its own keys.

    In `{ rule = "tsallis", q = 0.3, population = 50 }`, `rule` and `population` are fields of the
    subclass, and `q` is an argument of the class that `rule` names.
    """

    #: The field that holds the name of the class.
    naming_key: ClassVar[str] = "kind"
    #: The parameters that the table fills in itself, and which therefore get no key.
    supplied: ClassVar[tuple[str, ...]] = ()

    _named: type = PrivateAttr()
    _arguments: dict[str, Any] = PrivateAttr()

    @classmethod
    def choices(cls, given: Mapping[str, Any]) -> Mapping[str, type]:
        """The classes that a table with these unchecked keys may name."""
        raise NotImplementedError

    @classmethod
    def arguments_model(cls, named: type) -> type[Arguments]:
        """The further keys that the table takes if it names this class."""
        return arguments_of(named, without=cls.supplied)

    def check_keys(self, taken: list[str], foreign: list[str], missing: list[str]) -> None:
        """Override this to refuse `foreign` or `missing` keys with a more specific message.

        `taken` are the keys that the named class takes, and `foreign` ones belong to other classes.
        """

    @property
    def named_class(self) -> type:
        return self._named

    @property
    def arguments(self) -> dict[str, Any]:
        """The keyword arguments that the table gives its class."""
        return dict(self._arguments)

    @model_validator(mode="wrap")
    @classmethod
    def _split_off_arguments(cls, given: Any, validate_own: Any, info: ValidationInfo) -> Self:
        if not isinstance(given, dict):
            return validate_own(given)
        own, choices = cls.key_names(), cls.choices(given)
        rest = {key: value for key, value in given.items() if key not in own}
        if rest:
            cls._refuse_unknown(rest, choices, given.get(cls.naming_key))
        table = validate_own({key: given[key] for key in given if key in own})
        if (name := getattr(table, cls.naming_key)) not in choices:
            raise ValueError(unknown(cls.naming_key, name, choices))
        model = cls._usable_model(choices[name])
        taken, missing = model.key_names(), [k for k in model.required_keys() if k not in rest]
        table.check_keys(taken, sorted(set(rest) - set(taken)), missing)
        table._named, table._arguments = (
            choices[name],
            model.model_validate(rest, context=info.context).given(),
        )
        return table

    @classmethod
    def _refuse_unknown(
        cls, keys: Mapping[str, Any], choices: Mapping[str, type], name: object
    ) -> None:
        """Refuse a key that no choice takes. Do so first: it may be a misspelt `naming_key`."""

        def keys_of(classes: abc.Iterable[type]) -> list[str]:
            further = [key for named in classes for key in cls.arguments_model(named).key_names()]
            return list(dict.fromkeys([*cls.key_names(), *further]))

        chosen = [named for word, named in choices.items() if word == lower_case(name)]
        known = keys_of(choices.values())
        for key in keys:
            if key not in known:
                raise ValueError(unknown("key", key, keys_of(chosen) if chosen else known))

    @classmethod
    def _usable_model(cls, named: type) -> type[Arguments]:
        """Return the class's model. Refuse a class with a parameter that no key could set."""
        model = cls.arguments_model(named)
        if shared := [key for key in model.key_names() if key in cls.key_names()]:
            raise ValueError(
                f"{named.__name__} has a parameter {shared[0]}, and that key has another meaning "
                "in this table. Rename the parameter."
            )
        if needed := [name for name in _inexpressible(named) if name not in cls.supplied]:
            raise ValueError(
                f"{named.__name__} needs {needed[0]}, of a type that a scenario cannot hold. Give "
                "that parameter a default."
            )
        return model
