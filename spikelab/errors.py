"""The errors that users see as one message, without a traceback."""

from collections.abc import Iterable


class SpikelabError(Exception):
    """Work could not be done: a full disk, a lost cluster. Exit status 1."""


class InputError(SpikelabError, ValueError):
    """The user's input is wrong. Exit status 2. `key` is the preset key or option at fault."""

    def __init__(self, problem: str, key: str = "") -> None:
        super().__init__(problem, key)
        self.problem = problem
        self.key = key

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem


def unknown(what: str, name: str, known: Iterable[str], key: str = "") -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    from difflib import get_close_matches

    names = list(dict.fromkeys(known))
    lowered = {known_name.lower(): known_name for known_name in names}
    close = get_close_matches(name.lower()[:80], lowered, n=1)
    hint = f" Did you mean '{lowered[close[0]]}'?" if close else ""
    listed = ", ".join(names[:24]) + (", ..." if len(names) > 24 else "")
    return InputError(f"unknown {what} '{name[:80]}'.{hint} Valid: {listed or 'none'}", key)
