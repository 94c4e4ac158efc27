"""The library's options and kinds of value, in click's terms."""

import math
from typing import TYPE_CHECKING, Any, Literal

import click

from megimg._options import as_bytes
from megimg._recipes.definition import Kind, Option
from megimg._recipes.typed_numbers import parse_numbers
from megimg._recipes.values import COLOUR
from megimg._recipes.values import Shape as Shape

from .help import check_habits, format_options

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class _Typed(click.ParamType[Any]):
    def __init__(self, kind: Kind) -> None:
        self.name, self.kind = kind.metavar, kind

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.kind.parse(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list["CompletionItem"]:
        like = click.Path() if self.kind.names_files else click.Choice(self.kind.choices)
        return like.shell_complete(ctx, param, incomplete)


class Strict(click.Command):
    """A command that ignores nothing. Click would keep only the last of a repeated option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            check_habits(self, ctx, args)
            order = self.make_parser(ctx).parse_args(list(args))[2]
            for option in {p for p in order if order.count(p) > 1 and isinstance(p, click.Option)}:
                if not (option.multiple or option.is_flag):
                    raise click.UsageError(f"{option.opts[-1]} is given twice: keep one", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        format_options(self, ctx, formatter)


def as_click_option(option: Option) -> click.Option:
    """It has no default: one that is left out is None, and the command supplies its own."""
    names = [f"--{option.name}"]
    if option.kind is None:
        return click.Option(names, is_flag=True, help=option.help)
    return click.Option(
        names,
        type=_Typed(option.kind),
        metavar=option.kind.metavar,
        required=option.required,
        help=option.help,
    )


check_background = _Typed(COLOUR)
check_bytes = _Typed(Kind("SIZE", as_bytes, ""))


def parse_range(text: str) -> tuple[float, float] | Literal["auto"]:
    """LOW,HIGH or auto."""
    if text.lower() == "auto":
        return "auto"
    ends = parse_numbers(text) or []
    if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
        raise click.BadParameter(f"{text!r} is not auto, or LOW,HIGH such as 0,4095.")
    return ends[0], ends[1]
