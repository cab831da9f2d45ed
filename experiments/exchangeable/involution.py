"""The neighbourhood of a uniform root looks the same from either end of an edge."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import show_matrix
from .laws import erdos_renyi, fresh
from .rules import vector_rival, zeros_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "involution": "Sampling the neighbourhood of a random vertex gives local weak limits, which "
    "are involution invariant: moving the root along an edge does not change their law."
}
METHODS = (
    "M(a, b) is the mean number of neighbours of degree b, counted where the root has degree a, "
    "for a and b from 1 to 5. Each replicate estimates it from neighbourhoods of radius 2 around "
    "uniform roots in one graph G(n, c/n), or from independent Poisson(c) branching trees, its "
    "limit. A finite graph is symmetric over all its roots by counting alone; a tree need not be. "
    "The controls count the same neighbourhoods as if the root moved to one uniform neighbour, "
    "which divides M(a, b) by a; and are the rooted binary tree, and a tree with geometric "
    "offspring of mean c."
)
MEASURES = ["largest_asymmetry", "largest_error"]
NAMES = {
    "erdos_renyi": "$G(n, c/n)$",
    "poisson_tree": "Poisson tree",
    "geometric_tree": "Geometric tree\n(control)",
    "binary_tree": "Binary tree\n(control)",
}
DEGREES = 5


@dataclass(frozen=True)
class Parameters:
    graph: Literal["erdos_renyi", "poisson_tree", "geometric_tree", "binary_tree"] = "erdos_renyi"
    n: int = 50_000
    mean_degree: float = 2.5
    draws: int = 20_000

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=100, most=10**7)
        cv.check_positive("mean_degree", self.mean_degree, most=10)
        cv.check_count("draws", self.draws, most=10**6)


def _edge_degrees(p: Parameters, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each edge at a root, the degree of the root and that of the other end."""
    if p.graph == "erdos_renyi":
        graph = erdos_renyi(p.n, p.mean_degree / p.n, rng)
        balls = cv.Neighbourhood(2).sample_many(graph, count=p.draws, seed=fresh(rng))
        degrees = np.bincount(balls.edges.ravel())
        # A ball lists its root first, so the root is the lower end of its edges.
        ends = np.sort(balls.edges)
        at_root = np.isin(ends[:, 0], balls.vertex_counts.cumsum() - balls.vertex_counts)
        return degrees[ends[at_root, 0]], degrees[ends[at_root, 1]]

    def offspring(count: int) -> np.ndarray:
        if p.graph == "poisson_tree":
            return rng.poisson(p.mean_degree, count)
        if p.graph == "geometric_tree":
            return rng.geometric(1 / (1 + p.mean_degree), count) - 1
        return np.full(count, 2)

    roots = offspring(p.draws)
    return roots.repeat(roots), 1 + offspring(roots.sum())


def limit(mean_degree: float) -> np.ndarray:
    """c·Poi(a − 1)·Poi(b − 1)."""
    poisson = np.exp(-mean_degree) * np.cumprod([1, *(mean_degree / np.arange(1, DEGREES))])
    return mean_degree * np.outer(poisson, poisson)


def _asymmetry(mass: np.ndarray) -> np.ndarray:
    rows, columns = np.triu_indices(DEGREES, 1)
    return mass[..., rows, columns] - mass[..., columns, rows]


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    roots, neighbours = _edge_degrees(p, np.random.default_rng(seed))
    mass = np.histogram2d(roots, neighbours, bins=np.arange(DEGREES + 1) + 0.5)[0] / p.draws
    asymmetry, error = _asymmetry(mass), mass - limit(p.mean_degree)
    values = {"largest_asymmetry": np.abs(asymmetry).max(), "largest_error": np.abs(error).max()}
    vectors = cv.spread(mass=mass.ravel(), asymmetry=asymmetry, departure=error.ravel())
    return cv.Outcome(values | vectors)


def cost(p: Parameters) -> cv.Cost:
    work = p.mean_degree * (p.n + p.mean_degree * p.draws) if p.graph == "erdos_renyi" else p.draws
    return cv.Cost(5e-7 * work, 200 * work)


def _one_neighbour(rows: pd.DataFrame) -> np.ndarray:
    """M(a, b)/a in each row."""
    mass = cv.gather(rows, "mass").reshape(-1, DEGREES, DEGREES)
    return mass / np.arange(1, DEGREES + 1)[:, None]


def _departure_of_one_neighbour(rows: pd.DataFrame) -> np.ndarray:
    closed_form = cv.gather(rows, "mass") - cv.gather(rows, "departure")
    return _one_neighbour(rows).reshape(len(rows), -1) - closed_form


ONE_NEIGHBOUR = "a move to one uniform neighbour"
IS_LIMIT = {
    "the graph is finite or a limit of finite ones": "graph in ('erdos_renyi', 'poisson_tree')"
}
FINITE = "graph == 'erdos_renyi'"
SYMMETRY = cv.Check(
    "involution",
    "symmetry",
    "M(a, b) = M(b, a) in the limit tree.",
    zeros_rule("asymmetry", tolerance=0.01, jump=DEGREES),
    where=f"not ({FINITE})",
    control=True,
    hypotheses=IS_LIMIT,
    rivals=[
        vector_rival(
            ONE_NEIGHBOUR,
            "asymmetry",
            DEGREES * (DEGREES - 1) // 2,
            lambda rows: _asymmetry(_one_neighbour(rows)),
        )
    ],
)
CHECKS = [
    SYMMETRY,
    SYMMETRY._replace(
        name="finite_symmetry",
        statement="M(a, b) = M(b, a) in a finite graph, where both count the same edges.",
        where=FINITE,
        control=None,
        kind="construction",
    ),
    cv.Check(
        "involution",
        "limit",
        "M(a, b) = c·Poi(a − 1)·Poi(b − 1): exactly on the tree, and to order 1/n in G(n, c/n).",
        cv.about_limit(zeros_rule("departure", 0.01, jump=DEGREES), explained=f"not ({FINITE})"),
        form="beyond",
        hypotheses=IS_LIMIT,
        rivals=[vector_rival(ONE_NEIGHBOUR, "departure", DEGREES**2, _departure_of_one_neighbour)],
    ),
]


def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    closed = limit(rows["mean_degree"].iloc[0])
    masses = {"Closed form": closed} | {
        title: cv.gather(rows[rows["graph"] == name], "mass").mean(axis=0).reshape(closed.shape)
        for name, title in NAMES.items()
        if (rows["graph"] == name).any()
    }
    axes, tables = cv.panels(figure, 1, len(masses), aspect=1.05, sharey=True)[0], []
    for ax, (title, mass) in zip(axes, masses.items(), strict=True):
        table = show_matrix(ax, mass, title, black=1.1 * closed.max())
        tables.append(
            table.assign(
                panel=title.replace("\n", " "), a=table.pop("row") + 1, b=table.pop("column") + 1
            )
        )
        ax.set_xticks(range(DEGREES), range(1, DEGREES + 1))
        ax.set_yticks(range(DEGREES), range(1, DEGREES + 1))
    axes[0].set_ylabel("Root's degree $a$")
    figure.supxlabel("Neighbour's degree $b$")
    figure.colorbar(axes[0].images[0], ax=axes, label="$M(a, b)$", extend="max", shrink=0.7)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "involution",
        "M(a, b), the mean number of neighbours of degree b, counted where the root has degree a. "
        "Involution invariance makes it symmetric about the diagonal, and the controls are not. "
        "The closed form is c·Poi(a − 1)·Poi(b − 1). The binary tree's one entry is 2.",
        draw,
        across=("graph", "draws"),
    )
]
RATES: list[cv.Rate] = []
