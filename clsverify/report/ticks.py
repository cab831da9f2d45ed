"""Ticks for logarithmic axes that stay legible in small panels, however short the range."""

import math
from collections.abc import Sequence

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator


class _FewTicks(LogLocator):
    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        decades = math.log10(high / low) if low > 0 else math.inf
        if decades < 0.7:
            return MaxNLocator(4).tick_values(low, high)
        steps = (1, 2, 5) if decades < 1.6 else (1, 3) if decades < 2.6 else (1,)
        return LogLocator(subs=steps, numticks=7).tick_values(low, high)


def label_log_axis(axis: Axis) -> None:
    """A handful of labelled ticks. Minor ticks would double the time that a figure takes."""
    axis.set_major_locator(_FewTicks())
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_label))


def _label(value: float, _: int) -> str:
    if value <= 0 or 1e-3 <= value < 1e5:
        return f"{value:g}"
    digits, exponent = f"{value:.2e}".split("e")
    factor = "" if float(digits) == 1 else rf"{float(digits):g}\times"
    return f"${factor}10^{{{int(exponent)}}}$"
