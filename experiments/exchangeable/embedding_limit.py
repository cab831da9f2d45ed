"""What an embedding learns from a graph drawn from a graphon."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

import clsverify as cv

from .common import lines
from .laws import fresh
from .rules import falls_rule

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
CLAIMS = {
    "embedding_limit": "On a graph from a graphon, an embedding depends in the limit only on the "
    "latent values and the graphon. Under vertex sampling and the cross-entropy its inner products "
    "tend to logit w, if an inner product can represent that."
}
METHODS = (
    "Each replicate draws one graph and embeds it in two dimensions, by stochastic gradients on "
    "subsamples of 16 uniform vertices, with minibatches that grow as n². It compares the Gram "
    "matrix with logit w at the latent values, by root mean square over dyads. The graphons are "
    "the block models (0.8, 0.4) and (0.4, 0.8), and expit(1.5·cos 2π(u − v)). The logits of "
    "(0.4, 0.8) are not positive semidefinite: the best ordinary product is the constant "
    "logit 0.6 = 0.405, and a product with one negative dimension represents them. Below about 100 "
    "vertices the risk may have no finite minimiser, and the result then depends on the steps."
)
MEASURES = ["gram_error", "within", "between"]
NAMES = {
    "assortative": "Blocks (0.8, 0.4)",
    "circular": "Circular graphon",
    "disassortative": "Blocks (0.4, 0.8)",
}
HIGH, LOW, MIDDLE = np.log(0.8 / 0.2), np.log(0.4 / 0.6), np.log(0.6 / 0.4)
SHOWN = 64


@dataclass(frozen=True)
class Parameters:
    law: Literal["assortative", "circular", "disassortative"] = "assortative"
    n: int = 128
    negative_dims: int = cv.method(0)
    steps: int = cv.method(150)

    def __post_init__(self) -> None:
        cv.check_count("n", self.n, least=16, most=2048)
        cv.check_count("negative_dims", self.negative_dims, least=0, most=2)
        cv.check_count("steps", self.steps, most=10**5)


def replicate(p: Parameters, seed: int) -> cv.Outcome:
    rng = np.random.default_rng(seed)
    law = {
        "assortative": cv.BlockModel.balanced(0.8, 0.4),
        "circular": cv.Graphon(lambda u, v: 1 / (1 + np.exp(-1.5 * np.cos(2 * np.pi * (u - v))))),
        "disassortative": cv.BlockModel.balanced(0.4, 0.8),
    }[p.law]
    graph, latents, chances = law.sample(p.n, seed=fresh(rng))
    gram = cv.embed(
        graph,
        cv.UniformVertices(16),
        dim=2,
        negative_dims=p.negative_dims,
        steps=p.steps,
        batch=max(8, p.n**2 // 1024),
        learning_rate=0.15,
        seed=fresh(rng),
    ).gram()
    dyads = np.tri(p.n, k=-1, dtype=bool)
    learnt, logits = gram[dyads], np.log(chances[dyads] / (1 - chances[dyads]))
    values = {"gram_error": np.sqrt(np.mean((learnt - logits) ** 2))}
    values["constant_error"] = np.sqrt(np.mean((learnt - logits.mean()) ** 2))
    if p.law != "circular":
        same = np.equal.outer(latents, latents)[dyads]
        values |= {"within": learnt[same].mean(), "between": learnt[~same].mean()}
        values["collapse_error"] = np.sqrt(np.mean((learnt - MIDDLE) ** 2))
    shown = latents[:SHOWN].argsort(kind="stable")
    return cv.Outcome(values, {"gram": gram[np.ix_(shown, shown)].astype(np.float16)})


def cost(p: Parameters) -> cv.Cost:
    return cv.Cost(p.steps * (3e-4 + 1e-8 * p.n**2), 100 * p.n**2, (p.n, p.negative_dims))


ORDINARY = "negative_dims == 0"
COLLAPSED = f"law == 'disassortative' and {ORDINARY}"
ASSORTATIVE = f"law == 'assortative' and {ORDINARY}"
CONSTANT = cv.Rival("a constant limit", {"gram_error": "constant_error"}, control=True)
CHECKS = [
    cv.Check(
        "embedding_limit",
        "gram",
        "The Gram matrix tends to logit w, a function of the latent values alone.",
        falls_rule("gram_error"),
        where=ORDINARY,
        hypotheses={"an ordinary product can represent logit w": "law != 'disassortative'"},
        rivals=[CONSTANT],
    ),
    cv.Check(
        "embedding_limit",
        "within",
        "In the block model (0.8, 0.4), products within a block tend to logit 0.8 = 1.386.",
        cv.limit_rule("within", round(HIGH, 3), tolerance=0.1, skewness=0.5),
        where=ASSORTATIVE,
        form="beyond",
    ),
    cv.Check(
        "embedding_limit",
        "between",
        "In the block model (0.8, 0.4), products between blocks tend to logit 0.4 = −0.405.",
        cv.limit_rule("between", round(LOW, 3), tolerance=0.1, skewness=0.5),
        where=ASSORTATIVE,
        form="beyond",
    ),
    cv.Check(
        "embedding_limit",
        "collapse",
        "In the block model (0.4, 0.8), all ordinary products tend to logit 0.6 = 0.405.",
        falls_rule("collapse_error"),
        where=COLLAPSED,
        form="beyond",
        rivals=[cv.Rival("the limit logit w", {"collapse_error": "gram_error"}, control=True)],
    ),
    cv.Check(
        "embedding_limit",
        "indefinite",
        "In the block model (0.4, 0.8), indefinite products tend to logit w.",
        falls_rule("gram_error"),
        where="law == 'disassortative' and negative_dims == 1",
        form="beyond",
        rivals=[CONSTANT],
    ),
]


def _named(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    products = rows["negative_dims"].map({0: ", ordinary", 1: ", indefinite", 2: ", negative"})
    rows = rows.assign(line=rows["law"].map(NAMES) + products)
    return rows, {name: name for name in sorted({*rows["line"]})}


def draw_errors(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax, (rows, names) = cv.panels(figure)[0, 0], _named(rows)
    rows = rows[rows["role"] == "check"]
    table = lines(ax, rows, "gram_error", "line", names, slopes=True)
    ax.set(xlabel="Vertices $n$", ylabel=r"Distance of the Gram matrix to $\mathrm{logit}\,w$")
    cv.legend_below(figure, columns=2)
    return table


def draw_grams(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    largest = _named(rows[rows["n"] == rows["n"].max()])[0].sort_values("replicate")
    tables = []
    for ax, group in cv.facets(figure, largest, "line", aspect=0.9):
        gram, name = group["arrays"].iloc[0]["gram"].astype(float), group["line"].iloc[0]
        image = ax.imshow(gram, cmap="RdBu_r", vmin=-2, vmax=2, interpolation="none")
        ax.set(xticks=[], yticks=[])
        ax.set_title(",\n".join(name.rsplit(", ", 1)), y=1)
        ax.spines[:].set_visible(True)
        row, column = np.indices(gram.shape).reshape(2, -1)
        columns = {"panel": name, "row": row, "column": column, "product": gram.ravel().round(3)}
        tables.append(pd.DataFrame(columns))
    figure.colorbar(image, ax=figure.axes, label="Inner product", extend="both", shrink=0.9)
    return pd.concat(tables)


KEYS = ("law", "n", "negative_dims")
FIGURES = [
    cv.Plot(
        "embedding_limit",
        "The root mean square distance to logit w of learnt inner products, ordinary or "
        "indefinite, with 95% intervals. Blocks (a, b) have probability a within and b between.",
        draw_errors,
        across=KEYS,
    ),
    cv.Plot(
        "gram_matrices",
        "Learnt inner products among 64 vertices of the largest graphs, sorted by latent value. An "
        "ordinary product cannot see the blocks of the model (0.4, 0.8).",
        draw_grams,
        across=KEYS,
        where="role == 'check'",
        arrays=True,
    ),
]
RATES = [cv.Rate("gram_error", -0.5, where=f"not ({COLLAPSED})")]
