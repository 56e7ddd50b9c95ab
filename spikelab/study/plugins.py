"""Users' own estimators: declared by a decorator, loaded from a file or an installed package."""

import hashlib
import inspect
import marshal
import runpy
import sys
import traceback
import typing
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from spikelab.errors import InputError
from spikelab.experiment import Estimator, Parameter
from spikelab.study import catalog

ENTRY_POINTS = "spikelab.estimators"
_RESERVED = ("name", "label", "where")
_KINDS: dict[Any, Any] = {bool: "flag", int: "count", float: "real", str: "text"}

Function = TypeVar("Function", bound=Callable[..., Any])


def estimator(kind: str, *, name: str | None = None) -> Callable[[Function], Function]:
    """Declare a function as an estimator of the experiment `kind`. Its keyword arguments are its options."""
    if callable(kind):
        raise InputError('name the experiment: @spikelab.estimator("spiked")')
    experiment = catalog.EXPERIMENTS[catalog.KIND.checked(kind, "@estimator")]

    def declare(function: Function) -> Function:
        known_as = name or function.__name__
        if any(known_as.lower() == built_in.name for built_in in experiment.estimators):
            raise InputError(f"'{known_as}' is a built-in estimator; choose another name")
        arguments = list(inspect.signature(function, eval_str=False).parameters.values())
        if not arguments:
            raise InputError(f"{known_as} must take the sample as its first argument")
        catalog.registered[experiment.name][known_as.lower()] = Estimator(
            known_as,
            (inspect.getdoc(function) or "A plug-in.").splitlines()[0],
            experiment.plugin_metrics,
            tuple(
                _option(argument, known_as)
                for argument in arguments[1:]
                if argument.name not in experiment.plugin_arguments
                and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
            ),
            function=function,
            source_hash=_source_hash(inspect.unwrap(function)),
        )
        return function

    return declare


def _option(argument: inspect.Parameter, owner: str) -> Parameter:
    if argument.name in _RESERVED:
        raise InputError(f"{owner} cannot have an option called '{argument.name}': presets use that key")
    required = argument.default is argument.empty
    default = None if required else argument.default
    hint = argument.annotation
    option = Parameter(argument.name, "real", f"Passed to {owner}.", default, required)
    if typing.get_origin(hint) is Literal and all(isinstance(each, str) for each in typing.get_args(hint)):
        return replace(option, kind="choice", choices=typing.get_args(hint))
    # Annotations may be types, unions or postponed text; their spelling covers all three.
    spelled = inspect.formatannotation(hint).strip("'").removeprefix("Optional[").removesuffix("]")
    named = [kind for kind in _KINDS if kind.__name__ in spelled.split(" | ")]
    kind = _KINDS.get(named[-1] if named else float if default is None else type(default))
    if kind is None:
        raise InputError(f"{owner}'s option '{argument.name}' must be a number, text or true/false")
    return replace(option, kind=kind, infinite=kind == "real")


def _source_hash(function: Callable[..., Any]) -> str:
    """Of the whole file, since helpers and constants shape the result; of the code where there is no file."""
    file = Path(function.__code__.co_filename)
    source = file.read_bytes() if file.is_file() else marshal.dumps(function.__code__)
    return hashlib.sha256(source).hexdigest()[:16]


def load_plugin(path: str | Path) -> list[Estimator]:
    """Run a Python file, and return the estimators that it declares."""
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"there is no file {path}", "--plugin")
    before = {kind: dict(known) for kind, known in catalog.registered.items()}
    try:
        # Run outside any module, so that its functions travel to workers whole instead of by name.
        with redirect_stdout(sys.stderr):
            runpy.run_path(str(file), run_name="spikelab_plugin")
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{place}: {cause}", "--plugin") from None
    declared = []
    for kind, known in catalog.registered.items():
        for name, each in known.items():
            earlier = before[kind].get(name)
            if each is not earlier:
                if (
                    earlier
                    and earlier.source_file not in ("", str(file))
                    and Path(earlier.source_file).exists()
                ):
                    known[name] = earlier
                    raise InputError(f"{path} and {earlier.source_file} both declare '{name}'", "--plugin")
                known[name] = replace(each, source_file=str(file))
                declared.append(known[name])
    if not declared:
        raise InputError(
            f'{path} declares no estimator; mark one with @spikelab.estimator("spiked")', "--plugin"
        )
    return declared


@cache
def load_installed() -> None:
    """Import the modules that installed packages offer as entry points."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            entry.load()
        except Exception as error:
            raise InputError(f"the installed plug-in {entry.value} does not load: {error}") from None
