"""A fit's folder, its picture and its page."""

import base64
import dataclasses
import itertools
import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread

import clsverify as cv
from clsverify.network import folder as folders
from clsverify.network.graph import as_network
from clsverify.network.pictures import EmbeddingFigure, shown_edges
from clsverify.network.projections import usual_view

RELEASED = Path(__file__).parents[1] / "sweep" / "data" / "released" / "fit"
MARKUP = "</script><img src=x onerror=alert(1)>$x^$"
ODD = {0: "007", 1: "7", 2: MARKUP, 3: "=1+1", 4: "Lee, Zoë", 32: "서울", 33: "灿圾"}
CLUB = as_network(nx.relabel_nodes(nx.karate_club_graph(), lambda node: ODD.get(node, f"n{node}")))


def placed(network=CLUB, manifold="euclidean", dim=2):
    """A fit with random positions, which is all that storing and drawing need."""
    space = cv.LatentSpace.standard(manifold, n=network.nodes, dim=dim)
    return cv.NetworkFit(
        network=network,
        manifold=manifold,
        space=space,
        positions=cv.sample_positions(space, n=network.nodes),
        loglik=-0.3,
        converged=True,
        optimum="finite",
        notes=("A note.",),
        seed=0,
        effort=1.0,
        iterations=0,
        start_gaps=(0.0, 0.25),
    )


def drawn(fit, radii=None):
    figure = Figure(layout="constrained", figsize=(6.5, 3))
    picture = EmbeddingFigure(fit, radii)
    picture(figure)
    FigureCanvasAgg(figure).draw()
    return figure, picture


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    command = "clsverify fit '<b>.csv'"
    return cv.write_fit(placed(), tmp_path_factory.mktemp("fit"), title=MARKUP, command=command)


def test_a_two_mode_fit_is_read_back_whole(tmp_path):
    network = as_network(nx.davis_southern_women_graph()).hiding(np.array([[0, 18]]))
    fit = placed(dataclasses.replace(network, names=["a\0", *network.names[1:]]))
    folders.write_model(fit, tmp_path, options={})
    stored = cv.load_fit(tmp_path)
    assert (stored.network.names, stored.network.dyads) == (fit.network.names, 18 * 14 - 1)
    assert (stored.network.adjacency != network.adjacency).nnz == 0
    assert np.array_equal(stored.positions, fit.positions)
    for field in ("space", "notes", "start_gaps", "iterations"):
        assert getattr(stored, field) == getattr(fit, field)
    (tmp_path / "model.npz").write_bytes(b"PK\3\4")
    with pytest.raises(cv.InputError, match=r"cannot read.*model\.npz"):
        cv.load_fit(tmp_path)


def test_another_fit_is_moved_aside_and_never_deleted(tmp_path):
    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder): path.read_bytes() for path in found}

    out = shutil.copytree(RELEASED, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    for seed in (0, 0, 1):
        folders.write_model(placed(), out, options={"seed": seed})
    assert sorted(path.name for path in (out / "earlier").iterdir()) == ["1", "2"]
    assert files(out / "earlier" / "1") == files(RELEASED)
    assert cv.load_fit(out / "earlier" / "2").network.names == CLUB.names
    assert (out / "notes.txt").read_text() == "mine"
    assert not folders.holds_other_fit(out, CLUB, {"seed": 1})
    assert folders.holds_other_fit(out, CLUB.hiding(np.array([[0, 9]])), {"seed": 1})
    (out / "comparison.csv").write_text("mine")
    with pytest.raises(cv.InputError, match=r"comparison\.csv, which no earlier fit wrote"):
        cv.write_fit(placed(), out)


@pytest.mark.parametrize(
    ("manifold", "dim"),
    [("hyperbolic", 2), ("hyperbolic", 3), ("euclidean", 1), *(("sphere", d) for d in (1, 2, 3))],
)
def test_edges_are_drawn_from_node_to_node(manifold, dim):
    fit, edges = placed(CLUB, manifold, dim), shown_edges(CLUB)
    ax = cv.plot_network(fit, Figure().add_subplot())
    view = usual_view(fit.space.manifold, fit.positions, edges)
    assert np.array_equal(ax.collections[-1].get_offsets(), view.points)
    assert view.lines[:, 0] == pytest.approx(view.points[edges[:, 0]])
    if (manifold, dim) == ("hyperbolic", 2):
        along = cv.distances(fit.space, cv.from_poincare_disc(view.lines[0]))
        assert along[0] + along[-1] == pytest.approx(along[0, -1])


def test_a_small_cap_of_the_sphere_is_drawn_to_scale():
    fit = placed(manifold="sphere")
    x = fit.positions / 50
    points = usual_view(fit.space.manifold, x, shown_edges(CLUB)).points
    gaps = np.linalg.norm(points - points[0], axis=1)
    assert gaps == pytest.approx(cv.distances(fit.space, x)[0], rel=0.01, abs=1e-6)


def test_a_manifold_of_unknown_shape_keeps_its_axes():
    class Taxicab(cv.Euclidean):
        def distance(self, x, y):
            return abs(x - y).sum(axis=-1)

    x = placed(dim=3).positions
    assert np.array_equal(usual_view(Taxicab(3, 1.0), x, shown_edges(CLUB)).points, x[:, :2])


def test_names_do_not_overlap_and_the_least_certain_node_is_darkest():
    radii = np.random.default_rng(0).random(34)
    figure, _ = drawn(placed(manifold="hyperbolic"), radii)
    ax = figure.axes[1]
    texts = [text for text in ax.texts if text.get_visible()]
    assert {"灿圾", "서울", "007"} <= {text.get_text() for text in texts}
    assert len(texts) > 25
    boxes = [text.get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    lightness = ax.collections[-1].get_facecolors()[:, :3] @ [0.3, 0.6, 0.1]
    assert (lightness.argmin(), lightness.argmax()) == (radii.argmax(), radii.argmin())


def test_the_page_is_offline_and_gives_its_command(page):
    text = page.read_text()
    assert text.count('src="data:image/png') == text.count("<img") == 1
    assert text.count("</script>") == 2
    assert "clsverify fit &#39;&lt;b&gt;.csv&#39;" in text
    assert json.loads((page.parent / "fit.json").read_text())["command"].endswith("'<b>.csv'")
    assert "'=1+1" in set(pd.read_csv(page.parent / "positions.csv")["node"])


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_node_is_found_by_name_and_by_pointing(page):
    playwright = pytest.importorskip("playwright.sync_api")

    image = imread(page.parent / "figures" / "embedding.png")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(offline=True, viewport={"width": 1000, "height": 1400})
        faults = []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", lambda dialog: faults.append(dialog))
        tab.goto(page.as_uri())
        tab.fill("#query", "lee, zoe")
        assert tab.inner_text("#status").startswith("Lee, Zoë: degree 3")
        tab.fill("#query", "7")
        assert tab.inner_text("#status").startswith("7: degree 9")
        tab.click("#matches >> text=n27")
        assert tab.inner_text("#status").startswith("n27: degree 4")
        packed = json.loads(tab.text_content("#nodes"))["places"]
        places = np.frombuffer(base64.b64decode(packed), "<f4").reshape(-1, 2) * [1, -1] + [0, 1]
        columns, rows = (places * image.shape[1::-1]).astype(int).T
        assert (image[rows, columns, :3].min(axis=1) < 0.9).all()
        box = tab.locator("#picture").bounding_box()
        for node in ODD:
            x, y = places[node] * [box["width"], box["height"]] + [box["x"], box["y"]]
            tab.mouse.move(x, y)
            assert tab.inner_text("#tip").startswith(f"{ODD[node]}: degree")
        tab.fill("#query", "onerror")
        tab.click("#closer")
        assert tab.inner_text("#status").startswith(MARKUP)
        assert (faults, tab.locator("img").count()) == ([], 1)
