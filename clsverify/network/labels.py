"""Names beside the nodes of a picture, in a font that has their letters, and never overprinted."""

from collections.abc import Sequence
from typing import Any

import noto_cjk_sans_jp_regular
import numpy as np
from matplotlib import font_manager, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..report.plots import plain

_MAX_LETTERS = 24
_FONT_POINTS = 6
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
"""Where a name may stand from its node, the best first."""
_BACKING = {"boxstyle": "square,pad=0.05", "facecolor": "white", "alpha": 0.6, "linewidth": 0}


class Labels(Artist):
    """Names some nodes, the first first. A name for which there is no room is left out.

    Places are chosen each time that the axes are drawn, since a layout or a colour bar may have
    changed their size.
    """

    def __init__(
        self,
        ax: Axes,
        names: Sequence[str],
        points: np.ndarray,
        sizes: np.ndarray,
        *,
        crowded: bool,
    ) -> None:
        super().__init__()
        self.set(in_layout=False, zorder=0)  # So that it is drawn before the names.
        self.points = points
        self.texts = []
        for name, point, size in zip(names, points, sizes, strict=True):
            words = " ".join("".join(c if c.isprintable() else " " for c in name).split())
            words = words if len(words) <= _MAX_LETTERS else f"{words[: _MAX_LETTERS - 1]}…"
            if (font := _font_options(words)) is not None:
                text = ax.annotate(plain(words), point, (0, 0), textcoords="offset points", **font)
                text.set(fontsize=_FONT_POINTS, ha="center", va="center", in_layout=False)
                # A backing makes the dots under it paler, so it is kept for a crowd of them.
                text.set_bbox(_BACKING if crowded else None)
                self.texts.append((text, np.sqrt(size) / 2 + 1))
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        dots, point = ax.transData.transform(self.points), renderer.points_to_pixels(1)
        frame = ax.bbox.padded(0 if ax.axison else _FONT_POINTS * point)
        taken = np.empty((0, 2, 2))
        for text, gap in self.texts:
            text.set_visible(True)
            size = np.array(text.get_window_extent(renderer).size)
            # For each side: the name's centre from its node, and its box's two corners.
            offsets = _SIDES * (size / 2 + gap * point / np.hypot(*_SIDES.T)[:, None])
            centres = ax.transData.transform(text.xy) + offsets
            low, high = centres - (size + point) / 2, centres + (size + point) / 2
            inside = ((low >= frame.min) & (high <= frame.max)).all(axis=1)
            crossing = (low[:, None] < taken[:, 1]) & (high[:, None] > taken[:, 0])
            hiding = (low[:, None] < dots) & (high[:, None] > dots)
            free = np.flatnonzero(inside & ~crossing.all(axis=2).any(axis=1))
            text.set_visible(len(free) > 0)
            if len(free):
                best = free[hiding[free].all(axis=2).sum(axis=1).argmin()]
                text.xyann = offsets[best] / point
                taken = np.append(taken, [[low[best], high[best]]], axis=0)


def _font_options(words: str) -> dict[str, Any] | None:
    """Options for a text in the first font that has all of these letters; ``None`` if none has."""

    def has_letters(path: Any) -> bool:
        font = font_manager.get_font(path)
        return all(font.get_char_index(ord(letter)) for letter in words)

    if has_letters(font_manager.findfont(font_manager.FontProperties())):
        return {}
    # The Last Resort font has a box for every letter.
    installed = [f for f in font_manager.fontManager.ttflist if not f.name.startswith("Last Res")]
    upright = [font.fname for font in installed if (font.style, font.weight) == ("normal", 400)]
    for path in [str(noto_cjk_sans_jp_regular.FONT_PATH), *sorted(upright)]:
        if has_letters(path):
            # As outlines, since matplotlib cannot embed every kind of font in a PDF.
            font = font_manager.FontProperties(fname=path)
            return {"fontproperties": font, "path_effects": [patheffects.Normal()]}
    return None
