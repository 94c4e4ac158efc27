"""How an operator is declared: a class whose attributes are its arguments, with a `plan` method.

The class's name, in lower case with underscores, is that of its function, its `Pipeline` method and
its gradient, and with dashes that of its command. Its docstring starts the documentation of each.
An instance holds checked arguments, and is immutable, hashable and picklable.
"""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar
from zlib import crc32

import numpy as np

from .._arrays.canvas import Canvas
from .._arrays.images import Array
from .._arrays.spec import ImageSpec
from .._arrays.view import View, copied
from .._plans.plan import Plan

T = TypeVar("T")

REQUIRED: Any = object()
_MOST_SHOWN = 36  # of an array's values, in a repr


class Kind(NamedTuple, Generic[T]):
    """A type of argument."""

    annotation: str
    """What a caller may give."""
    check: Callable[[str, Any], T]
    """From the argument's name and such a value to its one normal form, or else an error."""
    form: str = ""
    """A sentence of help on how a value is written in Python."""
    shell: str | None = None
    """How one is read in a command or a recipe: a name in `_recipes`. A flag has none."""
    in_step: "Kind[T] | None" = None
    """What a step of a pipeline takes, if that differs."""

    def or_none(self) -> "Kind[T | None]":
        """For an argument whose default is None."""
        step = self.in_step and self.in_step.or_none()
        return Kind(f"{self.annotation} | None", self.check, self.form, self.shell, step)


class Shell(NamedTuple):
    """How an argument's option differs from it."""

    name: str | None = None
    default: Any = REQUIRED
    help: str | None = None
    is_hidden: bool = False
    """There is no option, and a command gives the default."""
    is_alone: bool = False
    """There is no argument, and `from_options` takes the option."""


class Argument(Generic[T]):
    """One without a default may be given by position, and so may one that says so."""

    def __init__(
        self,
        kind: Kind[T],
        help: str,
        default: Any = REQUIRED,
        *,
        by_position: bool = False,
        shell: Shell = Shell(),  # noqa: B008
    ) -> None:
        self.kind, self.help, self.default, self.shell = kind, help, default, shell
        self.by_position = by_position or default is REQUIRED

    if TYPE_CHECKING:

        def __get__(self, step: object, owner: type) -> T: ...
        def __set__(self, step: object, value: T) -> None: ...


class Step:
    """Something that a pipeline can do: an `Op`, or a `Shorthand` for some."""

    classes: ClassVar[dict[str, type["Step"]]] = {}
    name: ClassVar[str]
    options: ClassVar[dict[str, Argument[Any]]]
    """The class's own, then those of its bases, and the border's last."""
    arguments: ClassVar[dict[str, Argument[Any]]]
    """Those of them that Python has, with the positional ones first."""
    _defaults: ClassVar[dict[str, Any]]
    _table: ClassVar[list[tuple[str, Any, Kind[Any]]]]

    examples: ClassVar[str] = ""
    """Doctests for the function."""
    command: ClassVar[str | None] = None
    """The command's help, if there is a command. An indented paragraph is shown as it stands."""
    command_name: ClassVar[str | None] = None
    is_random: ClassVar[bool] = False
    """It must be drawn before planning."""
    needs_pixels = False
    """Its geometry depends on the image's values, so `settled` must come before planning."""
    sizes_by_pixels: ClassVar[bool] = False
    """So does its result's size."""
    settles_each: ClassVar[bool] = False
    """It is settled for each page of a file and each image of a batch, not once for them all."""

    latest_plans: Any = None
    """Where the engine keeps the last that it made, which the next image may use again."""

    def __init_subclass__(cls) -> None:
        cls.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()
        Step.classes[cls.name] = cls
        names = [
            n for base in cls.__mro__ for n, v in vars(base).items() if isinstance(v, Argument)
        ]
        names.sort(key=lambda name: name.startswith("border"))  # which belong together
        cls.options = {name: getattr(cls, name) for name in names}
        ordered = sorted(cls.options.items(), key=lambda item: not item[1].by_position)
        cls.arguments = {name: given for name, given in ordered if not given.shell.is_alone}
        cls._defaults = {
            name: a.default if a.default in (None, REQUIRED) else a.kind.check(name, a.default)
            for name, a in cls.arguments.items()
        }
        cls._table = [(name, a.default, a.kind) for name, a in cls.arguments.items()]

    def __init__(self, values: Sequence[object], is_step: bool) -> None:
        """There is a value for each of `arguments`. A step keeps its own copies of arrays."""
        self.__dict__ = checked = self._defaults.copy()
        for value, (name, default, kind) in zip(values, self._table):  # noqa: B905
            if value is default:
                continue
            if is_step:
                value = (kind.in_step or kind).check(name, value)
                checked[name] = copied(value) if isinstance(value, np.ndarray) else value
            else:
                checked[name] = kind.check(name, value)
        self.is_step = is_step
        self.check()

    @classmethod
    def of(cls, **given: object) -> Self:
        """A step with these arguments."""
        values = [given.pop(name, argument.default) for name, argument in cls.arguments.items()]
        assert not given, given
        return cls(values, is_step=True)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> "Step":
        """The step that a command asks for. `options` has the names of the arguments."""
        return cls.of(**options)

    def check(self) -> None:
        """Refuse arguments that do not go together, and settle those that depend on others."""

    def settled(self, images: Sequence[Canvas]) -> Sequence["Step"]:
        """If it `needs_pixels`, the steps that it comes to for these frames of one picture."""
        raise NotImplementedError

    def with_checked(self, **changes: object) -> Self:
        """A copy with other values, already in their normal form, for the arguments that it has."""
        other, arguments = object.__new__(type(self)), self.arguments
        other.__dict__ = values = self.__getstate__()
        for name, value in changes.items():
            if name in arguments:
                values[name] = value
        return other

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__.copy()
        state.pop("latest_plans", None)
        return state

    def is_implied(self, name: str) -> bool:
        """Whether the argument would have this value if it were left out."""
        value = getattr(self, name)
        return not isinstance(value, np.ndarray | np.dtype) and value == self._defaults[name]

    def _key(self, of_array: Callable[[Array], object]) -> tuple[object, ...]:
        values = (getattr(self, name) for name in self.arguments)
        # A dtype is given by its name, since float64 finds itself equal to None.
        values = (v.name if isinstance(v, np.dtype) else v for v in values)
        return self.name, *(of_array(v) if isinstance(v, np.ndarray) else v for v in values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._key(_contents) == other._key(_contents)

    def __hash__(self) -> int:
        return hash(self._key(np.shape))

    def __repr__(self) -> str:
        """The call of its `Pipeline` method, with large arrays abridged."""
        names = (name for name in self.arguments if not self.is_implied(name))
        return f"{self.name}({', '.join(f'{n}={_shown(getattr(self, n))}' for n in names)})"


class Op(Step):
    """An operator. It is a function on arrays as well as a step."""

    has_gradient: ClassVar[bool] = True
    keeps_quantization: ClassVar[bool] = True
    image_name: ClassVar[str] = "image"
    """What its function calls the image."""
    has_positions: ClassVar[bool] = False
    """Its first argument says where each pixel is read, and is often new with each call."""
    is_step_only: ClassVar[bool] = False
    """It is what a random step draws, and has no function."""
    has_own_function: ClassVar[bool] = False
    """Its module defines the function, and any gradient, since they take no `layout` and `out`."""

    def plan(self, spec: ImageSpec) -> Plan:
        """For an image with no missing samples. `_ops.missing` makes the others from these."""
        raise NotImplementedError

    def passes(self) -> Sequence["Op"]:
        """The operators that it is a row of, if each must leave missing samples out by itself."""
        return ()

    def plan_values(self, spec: ImageSpec) -> Plan:
        """For floats that hold the plan's `neutral` value where a sample is missing."""
        return self.plan(spec)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        """For floats that are 1 where a sample is missing: the share of each result that is."""
        return self.plan(spec)

    def replanner(self, plan: Plan) -> Callable[[Any], Plan | None] | None:
        """A quick way from another value of its first argument to a plan like this, if it suits."""
        return None

    def conversions(self, spec: ImageSpec) -> Sequence[str]:
        """What must be done first to a picture from a file, as `_engine.conversions` names it."""
        return ()

    def in_profile(self, from_srgb: Callable[[Array], Array]) -> Self:
        """The same, with the pictures among its arguments in a file's own colour space."""
        return self

    def other_gradients(self, plan: Plan, dy: View, src: View) -> dict[str, Callable[[], Array]]:
        """A way to each gradient but the image's, by the argument's name."""
        return {}


class Shorthand(Step):
    """A step that stands for operators, whose arguments depend on the image's size."""

    def expand(self, spec: ImageSpec) -> Sequence[Op]:
        raise NotImplementedError


def _contents(array: Array) -> object:
    return array.dtype, array.shape, array.tobytes()


def _shown(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return repr(value.name if isinstance(value, np.dtype) else value)
    if value.size <= _MOST_SHOWN:
        return repr(value.tolist())
    return f"<{value.dtype} array of shape {value.shape}, CRC {crc32(value.data):08x}>"
