"""How a long computation tells its caller how far it has come."""

import dataclasses
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class Progress:
    """The state of one stage of work. ``str`` gives it as a line for a reader.

    Attributes
    ----------
    stage : str
        What is being done, such as ``"bootstrap"``.
    done : int or None
        The steps finished, if the stage counts any.
    total : int or None
        The steps in all, if that is known.
    unit : str
        What a step is, in the plural.
    failed : int
        The finished steps that failed.
    fraction : float or None
        The share of the work that is done, where the steps differ in cost.
    """

    stage: str
    done: int | None = None
    total: int | None = None
    unit: str = ""
    failed: int = 0
    fraction: float | None = None

    def __str__(self) -> str:
        if self.done is None:
            return self.stage
        count = f"{self.done:,}" if self.total is None else f"{self.done:,} of {self.total:,}"
        line = f"{self.stage}: {count} {self.unit}".rstrip()
        return f"{line}, {self.failed:,} failed" if self.failed else line


ProgressCallback = Callable[[Progress], None]
