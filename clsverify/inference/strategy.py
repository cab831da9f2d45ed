"""How the moves of the search are combined to reach the best local optimum."""

from .objective import Variables
from .search import Peak, Search


def maximise(search: Search, start: Variables, effort: float) -> Peak:
    n = search.dyads.n
    best = peak = search.climb(start, 1e-3, 1e-3 * n, 100)
    for _ in range(round(20 * effort)):
        moved, gains = search.relocate(peak.at, 1e-3)
        if gains.sum() < 1e-3 * n:
            break
        peak = search.climb(moved, 1e-3, 1e-3 * n, 100)
        best = max(best, peak, key=lambda each: each.value)
    return search.climb(best.at, 1e-3, 1e-4 * n, 1000)
