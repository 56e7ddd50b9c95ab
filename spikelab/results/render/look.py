"""Colours and symbols, and what a viewer has chosen to see."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from rich.color import Color, blend_rgb
from rich.style import Style

from spikelab.results.figure import LinePlot
from spikelab.text import one_line, to_ascii

# After Okabe and Ito, whose colours stay apart for colour-blind readers. Seven colours and eight
# markers pair differently for 56 series.
ON_DARK = ("#56b4e9", "#e69f00", "#1fc49a", "#e08fc0", "#f0e442", "#f0703a", "#b4bcc8")
ON_LIGHT = ("#0072b2", "#d55e00", "#009e73", "#c05a98", "#b07a00", "#3a9fd8", "#6b6b6b")
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
LEVELS = 21
"""Of a heat map in a terminal. Neighbours of one level are sent as one run of characters."""
_DIM = Style(dim=True)


@dataclass(frozen=True)
class View:
    hidden: frozenset[str] = frozenset()
    """Legend entries that are switched off."""
    cursor: tuple[int, int] | None = None
    """A position among the x values, and among a heat map's y values."""
    earlier: tuple[LinePlot, ...] = ()
    """Plots to show dimmed behind this one."""


@dataclass(frozen=True)
class Look:
    ascii_only: bool = False
    background: str | None = None
    """None where it is unknown, and where the colours may be dropped."""
    few_colors: bool = False
    """Too few for a colour scale."""
    no_color: bool = False
    """The colours will be dropped, so what is faded must be dim."""

    def fitted(self, text: str) -> str:
        return to_ascii(one_line(text)) if self.ascii_only else one_line(text)

    def pick(self, unicode: str, plain: str) -> str:
        return plain if self.ascii_only else unicode

    def marker(self, group: int, hollow: bool = False) -> str:
        return self.pick("○□△◇▽☆◎⊠" if hollow else "●■▲◆▼★◉✖", "ox+*#@%&")[group % 8]

    def series(self, group: int, fade: float = 0.0) -> Style:
        """A positive fade is towards the background, a negative one towards the text's colour."""
        if self.no_color:
            return _DIM if fade > 0 else _style(None, None)
        dark = self.background is not None and sum(Color.parse(self.background).get_truecolor()) < 384
        contrast = self.background and ("#ffffff" if dark else "#000000")
        return _faded(
            (ON_DARK if dark else ON_LIGHT)[group % 7], contrast if fade < 0 else self.background, abs(fade)
        )

    @property
    def muted(self) -> Style:
        return _faded("#858b98", self.background, 0.0)

    @property
    def faint(self) -> Style:
        return _faded("#858b98", self.background, 0.45)

    def shade(self, level: int) -> tuple[str, Style]:
        """A heat map's cell. Where the colours may be dropped, its character carries the level too."""
        color = _level_color(level)
        plain = self.ascii_only or self.few_colors or self.no_color
        if self.background and not plain:
            return " ", _style(None, color)
        ramp = self.pick("·░▒▓█", ".:-=+*#%@")
        character = ramp[round(level * (len(ramp) - 1) / (LEVELS - 1))]
        return character, _style(None, None) if plain else _style(color, color)


@cache
def _style(color: Color | None, background: Color | None) -> Style:
    return Style(color=color, bgcolor=background)


def _blend(one: str, other: str, share: float) -> Color:
    start, end = (Color.parse(each).get_truecolor() for each in (one, other))
    return Color.from_triplet(blend_rgb(start, end, share))


@cache
def _faded(color: str, towards: str | None, fade: float) -> Style:
    return _style(_blend(color, towards or "#909090", fade), None)


@cache
def _level_color(level: int) -> Color:
    at = level * (len(_VIRIDIS) - 1) / (LEVELS - 1)
    return _blend(_VIRIDIS[int(at)], _VIRIDIS[int(np.ceil(at))], at % 1)
