"""Turns a crash into an error that says whose it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hookcheck.model.errors import CrashError, HookcheckError, PluginError
from hookcheck.plugins.conformance import conforming, each_conforming


class PluginFaultError(PluginError):
    """Raised where the plugin is known. A `blaming` further out adds what was being worked on."""

    def __init__(self, part: "Part", fault: str, remedy: str = "") -> None:
        super().__init__(
            f"plugin {part.plugin}: {part.name} failed: {fault}",
            remedy or "Mend or remove the plugin. --traceback shows where it failed.",
        )
        self.part = part
        self.fault = fault


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except PluginFaultError as error:
        part = error.part
        if culprit.startswith(part.name):
            raise PluginFaultError(Part(part.plugin, culprit), error.fault, error.remedy) from error.__cause__
        if part.is_grammar:
            placed = Part(part.plugin, f"{part.name}, during {culprit},")
            raise PluginFaultError(placed, error.fault, error.remedy) from error.__cause__
        raise
    except HookcheckError:
        raise
    except Exception as error:
        raise CrashError(
            f"{culprit} failed: {type(error).__name__}: {error}",
            "This is a fault in hookcheck or in a plugin. Run again with --traceback and report it.",
        ) from error


@dataclass(frozen=True, slots=True)
class Part:
    """Some of a plugin's own code."""

    plugin: str
    name: str
    expected: tuple[type[Exception], ...] = ()  # What it may raise.
    is_grammar: bool = False  # It is called from deep inside other work, which is worth naming too.

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        except PluginFaultError:
            raise
        except self.expected:
            raise
        except HookcheckError as error:
            raise PluginFaultError(self, error.cause, error.remedy) from error.__cause__ or error
        except (Exception, SystemExit) as error:  # A `sys.exit(0)` must not end the gate as a pass.
            raise PluginFaultError(self, f"{type(error).__name__}: {error}") from error

    def returning(self, kind: Any, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.running():
                return conforming(function(*arguments, **keywords), kind)

        return call

    def yielding(self, kind: Any, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.running():
                return each_conforming(function(*arguments, **keywords), kind)

        return call
