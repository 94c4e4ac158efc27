#!/usr/bin/env python3
"""Write what is derived from the operators' declarations in megimg/_ops: `make generate`.

The results are checked in, so that editors and mypy see real signatures, and so that the command
line can show its help without loading NumPy. A test fails when they are out of date.
"""

import inspect
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import megimg
from megimg._ops.declaration import REQUIRED, Op
from megimg._ops.registry import MODULES, declared
from megimg._recipes import array_values, geometry_values, values

PACKAGE = Path(megimg.__file__).parent
STEPS = [declared(name) for name in MODULES]
OPS = [step for step in STEPS if issubclass(step, Op) and not step.is_step_only]
OPS.sort(key=lambda op: op.name)
DIFFERENTIABLE = [op for op in OPS if op.has_gradient]

SHELL_KINDS = vars(values) | vars(geometry_values) | vars(array_values)

# Where generated code finds a name. The first that has it is taken.
HOMES = [
    "._options",
    "._arrays.checks",
    "._arrays.quantized",
    "._arrays.images",
    "._arrays.signatures",
    "._ops.gradients",
    "._recipes.definition",
    "._recipes.values",
    "._recipes.geometry_values",
    "._recipes.array_values",
]
OUTSIDE = {
    "Sequence": "from collections.abc import Sequence",
    "Self": "from typing import Self",
    "ArrayLike": "from numpy.typing import ArrayLike",
    "DTypeLike": "from numpy.typing import DTypeLike",
}

LAYOUT_AND_OUT_HELP = """layout : str, optional
    The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
out : ndarray, optional
    An array to fill and return.
"""
GRAD_HELP = """The gradient of each operator.

Each function takes `grad_output`, which is shaped like the forward result, and then the forward
call's arguments, less `out`. It returns the gradient of whatever `wrt` names: "image", and for
warps "matrix" or for remap "map_xy"; or a tuple of gradients for a tuple of names. The image's
has the dtype of `grad_output`, and a matrix's or map's has its own. Every pixel that ties for a
window's maximum gets all of that window's gradient.

Examples
--------
>>> import numpy as np
>>> resize(np.ones((1, 4)), np.zeros((1, 2)), (1, 4))
array([[2., 2.]])"""
TORCH_HELP = """The operators on PyTorch's CPU tensors, with autograd; see docs/gradients.md.

Each takes the arguments of its namesake in `megimg`. Without a `layout`, a tensor is NCHW, CHW or
HW, by its rank."""


def kind_of(argument, in_step):
    return (in_step and argument.kind.in_step) or argument.kind


def parameters(step, in_step=False, last=()):
    """Those of its arguments, and then the keywords `last`."""
    words = {True: [], False: []}
    for name, argument in step.arguments.items():
        default = "" if argument.default is REQUIRED else f" = {argument.default!r}"
        annotation = kind_of(argument, in_step).annotation
        words[argument.by_position].append(f"{name}: {annotation}{default}")
    keywords = [*words[False], *last]
    return ", ".join([*words[True], *(["*", *keywords] if keywords else [])])


def docstring(step, in_step):
    text = "".join(
        f"{textwrap.fill(part, 88)}\n\n" for part in inspect.cleandoc(step.__doc__).split("\n\n")
    )
    text += "Parameters\n----------\n" if step.arguments or not in_step else ""
    if not in_step:
        quantized = " or Quantized" * (step.keeps_quantization or step.has_gradient)
        text += f"{step.image_name} : array_like{quantized}\n    One image or a batch.\n"
    for name, argument in step.arguments.items():
        words = f"{argument.help} {kind_of(argument, in_step).form}"
        text += f"{name}\n{textwrap.indent(textwrap.fill(words, 84), '    ')}\n"
    if not in_step:
        text += LAYOUT_AND_OUT_HELP
        if step.examples:
            text += (
                f"\nExamples\n--------\n>>> import numpy as np\n{inspect.cleandoc(step.examples)}\n"
            )
    text = text if "\n" in text.strip() else text.strip()  # as the formatter leaves one line
    return textwrap.indent(f'"""{text}"""', "    ")


def function(op):
    decorator, result, out = "@image_operator", "Result", "Array | Quantized"
    if not op.keeps_quantization:
        decorator, result, out = "", "Array", "Array"
    last = "layout: LayoutName | None = None", f"out: {out} | None = None"
    call = f"call({op.name!r}, {op.image_name}, layout, out, {', '.join(op.arguments)})"
    body = (
        f"return {call}" if op.keeps_quantization else f"result: Array = {call}\n    return result"
    )
    return (
        f"{decorator}\ndef {op.name}({op.image_name}: Image, {parameters(op, last=last)})"
        f" -> {result}:\n"
        f"{docstring(op, in_step=False)}\n    {body}\n"
    )


def method(step):
    code = (
        f"def {step.name}(self, {parameters(step, in_step=True)}) -> Self:\n"
        f"{docstring(step, in_step=True)}\n"
        f"    return self._then({step.name!r}, {', '.join(step.arguments)})\n"
    )
    return textwrap.indent(code, "    ")


def gradient(op):
    if op.has_own_function:
        return f"{op.name} = {op.name}_gradient\n"
    last = "layout: LayoutName | None = None", "wrt: Wrt = 'image'"
    return (
        f"def {op.name}(grad_output: ArrayLike, image: Image, {parameters(op, last=last)})"
        f' -> Gradients:\n    """The gradient of `megimg.{op.name}`."""\n    return gradient('
        f"{op.name!r}, grad_output, image, layout, wrt, {', '.join(op.arguments)})\n"
    )


def shell_default(argument):
    return argument.default if argument.shell.default is REQUIRED else argument.shell.default


def option(name, argument):
    kind, default = argument.kind.shell, shell_default(argument)
    flag = argument.shell.name or name.replace("_", "-")
    help = argument.shell.help or argument.help
    if kind is None:
        return f"Option({'no-' * default + flag!r}, None, {help!r}, {name!r}, {default})"
    help = f"{help} {eval(kind, SHELL_KINDS).form}".strip()
    if default is REQUIRED:
        return f"Option({flag!r}, {kind}, {help!r}, {name!r}, required=True)"
    shown = ",".join(f"{end:g}" for end in default) if isinstance(default, tuple) else default
    help += "" if default is None else f"  [default: {shown}]"
    return f"Option({flag!r}, {kind}, {help!r}, {name!r}, {default!r})"


def command(step):
    first, _, rest = step.command.strip().partition("\n\n")
    paragraphs = [inspect.cleandoc(first)]
    for text in rest.split("\n\n"):
        is_example, text = text.startswith(" " * 8), textwrap.dedent(text)
        paragraphs.append("\b\n" + textwrap.indent(text, "  ") if is_example else text)
    help = "\n\n".join(paragraphs)
    shown = [option(*item) for item in step.options.items() if not item[1].shell.is_hidden]
    fixed = {name: shell_default(a) for name, a in step.options.items() if a.shell.is_hidden}
    name = step.command_name or step.name.replace("_", "-")
    options = "".join(f"{option}," for option in shown)
    return f"Command({name!r}, {step.name!r}, {help!r}, ({options}), {fixed}),\n"


def imports(code, depth):
    """For the capitalised names in `code`, and a few others, from a module so far down."""
    bare = re.sub(r'"""[\s\S]*?"""|"[^"\n]*"|\'[^\'\n]*\'', "", code)
    lines = []
    for name in set(re.findall(r"\b(?:(?!TYPE_CHECKING)[A-Z]\w+|image_operator|choice)\b", bare)):
        homes = ["._recipes.values"] if name == "choice" else HOMES
        found = [home for home in homes if hasattr(import_module(home, "megimg"), name)]
        if f"import {name} " in code:
            continue
        if name in OUTSIDE:
            lines.append(OUTSIDE[name])
        elif found:
            lines.append(f"from {'.' * depth}{found[0]} import {name}")
    return "\n".join(lines)


def module(help, code, *more_imports, depth=1):
    notice = "# Written by tools/generate.py. Do not edit."
    return "\n".join([notice, f'"""{help}"""\n', imports(code, depth), *more_imports, "", code])


def sources():
    """The text of each file, by its path in the package."""
    differentiable = f"__all__ = {[op.name for op in DIFFERENTIABLE]}\n\n"
    own_gradients = [
        f"from ._ops.{MODULES[op.name]} import {op.name}_gradient"
        for op in DIFFERENTIABLE
        if op.has_own_function
    ]
    homes = {
        op.name: f"_ops.{MODULES[op.name] if op.has_own_function else 'functions'}" for op in OPS
    }
    homes |= {name: home for home, names in megimg._HOMES.items() for name in names}
    typed = [f"from .{home} import {name} as {name}" for name, home in homes.items()]
    typed += [f"from . import {name} as {name}" for name in megimg._MODULES]
    return {
        "_ops/functions.py": module(
            "The operators' functions.",
            "\n".join(function(op) for op in OPS if not op.has_own_function),
            "from .calls import call",
        ),
        "_pipeline/methods.py": module(
            "The methods of `Pipeline` that add a step.",
            "class StepMethods:\n    def _then(self, name: str, *values: object) -> Self:\n"
            "        raise NotImplementedError\n\n" + "\n".join(map(method, STEPS)),
        ),
        "_recipes/commands.py": module(
            "The operators' commands, which are a recipe's steps too.",
            f"COMMANDS = (\n{''.join(command(step) for step in STEPS if step.command)})\n",
        ),
        "grad.py": module(
            GRAD_HELP,
            differentiable + "\n".join(map(gradient, DIFFERENTIABLE)),
            "from ._ops.gradients import gradient",
            *own_gradients,
            depth=0,
        ),
        "torch.py": module(
            TORCH_HELP,
            differentiable
            + "\n".join(f"{op.name} = _on_tensors(_arrays.{op.name})" for op in DIFFERENTIABLE),
            "import megimg as _arrays",
            "from ._torch.operators import on_tensors as _on_tensors",
        ),
        "_names.py": module(
            "The module of each public name, and the same for type checkers.",
            "if TYPE_CHECKING:\n"
            + textwrap.indent("\n".join(typed), "    ")
            + f"\n\n__all__ = {sorted([*homes, *megimg._MODULES])}\n\nHOMES = {homes}\n",
            "from typing import TYPE_CHECKING",
        ),
    }


def tidied(path, text):
    for action in ["check", "--select", "I", "--fix"], ["format"]:
        line = [
            sys.executable,
            "-m",
            "ruff",
            *action,
            "--quiet",
            "--stdin-filename",
            str(path),
            "-",
        ]
        text = subprocess.check_output(line, input=text, encoding="utf-8")
    return text


if __name__ == "__main__":
    for name, text in sources().items():
        (PACKAGE / name).write_text(tidied(PACKAGE / name, text), encoding="utf-8")
