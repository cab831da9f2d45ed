"""What a capable user would write alone, or reach for, to fit an embedding."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import pymanopt
from jax import Array
from scipy import optimize
from scipy.sparse import linalg

import clsverify as cv


def dense_logits(x: Array, manifold: cv.Manifold, link: cv.Link) -> Array:
    """All n² logits by the textbook formulas, from matrix products."""
    r = jnp.sqrt((x**2).sum(axis=1, keepdims=True) + 1e-24)
    if isinstance(manifold, cv.Hyperbolic):
        spatial = jnp.sinh(r) * x / r
        distance = jnp.arccosh(
            jnp.maximum(jnp.cosh(r) * jnp.cosh(r).T - spatial @ spatial.T, 1 + 1e-9)
        )
    elif isinstance(manifold, cv.Sphere):
        unit = jnp.hstack([jnp.sin(r / manifold.scale) * x / r, jnp.cos(r / manifold.scale)])
        distance = manifold.scale * jnp.arccos(jnp.clip(unit @ unit.T, -1 + 1e-12, 1 - 1e-12))
    else:
        distance = jnp.sqrt(jnp.maximum(r**2 + (r**2).T - 2 * x @ x.T, 1e-12))
    return link.logit(distance)


def dense_loss(x: Array, adjacency: Array, manifold: cv.Manifold, link: cv.Link) -> Array:
    """Minus the total log-likelihood of ``x`` brought into the domain."""
    inside = x if isinstance(manifold, cv.Sphere) else manifold.project(x)
    logits = dense_logits(inside, manifold, link)
    terms = jax.nn.softplus(logits) - adjacency * logits
    return (terms.sum() - jnp.trace(terms)) / 2


_loss_and_gradient = jax.jit(jax.value_and_grad(dense_loss))


def spectral_start(adjacency: np.ndarray, space: cv.LatentSpace) -> np.ndarray:
    """The same layout as clsverify's own start, from ARPACK's eigenvectors."""
    degrees = adjacency.sum(axis=1)
    root = np.sqrt(degrees + 1)[:, None]
    count = space.manifold.dim + 2
    _, vectors = linalg.eigsh(
        adjacency / root / root.T, count, which="LA", tol=1e-3, v0=np.cos(np.arange(len(root)))
    )
    return space.manifold.arrange(vectors[:, -2::-1] / root, degrees)


def _from_spectral_start(solve: Callable) -> Callable[[np.ndarray, cv.LatentSpace], np.ndarray]:
    @functools.wraps(solve)
    def fit(adjacency: np.ndarray, space: cv.LatentSpace) -> np.ndarray:
        with jax.enable_x64(True):
            graph = adjacency.astype(float)
            start, on_device = (
                space.manifold.project(spectral_start(graph, space)),
                jnp.asarray(graph),
            )

            def loss_and_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
                loss, gradient = _loss_and_gradient(
                    x.reshape(start.shape), on_device, space.manifold, space.link
                )
                return float(loss), np.asarray(gradient).ravel()

            found = solve(loss_and_gradient, np.asarray(start).ravel())
            return np.asarray(space.manifold.project(found.reshape(start.shape)))

    return fit


@_from_spectral_start
def lbfgs(loss_and_gradient: Callable, start: np.ndarray) -> np.ndarray:
    """Jitted dense float64 autodiff under SciPy's L-BFGS-B, with its default tolerances."""
    return optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 500}
    ).x


@_from_spectral_start
def conjugate_gradients(loss_and_gradient: Callable, start: np.ndarray) -> np.ndarray:
    """The same objective under pymanopt's conjugate gradients, for at most 500 iterations."""
    flat, last = pymanopt.manifolds.Euclidean(len(start)), {}

    def evaluate(x: np.ndarray) -> tuple[float, np.ndarray]:
        if (key := x.tobytes()) not in last:
            last.clear()
            last[key] = loss_and_gradient(x)
        return last[key]

    cost = pymanopt.function.numpy(flat)(lambda x: evaluate(x)[0])
    gradient = pymanopt.function.numpy(flat)(lambda x: evaluate(x)[1])
    solver = pymanopt.optimizers.ConjugateGradient(
        max_iterations=500, min_step_size=1e-4, verbosity=0
    )
    problem = pymanopt.Problem(flat, cost, euclidean_gradient=gradient)
    return solver.run(problem, initial_point=start).point


warm_up = _from_spectral_start(
    lambda loss_and_gradient, start: start + 0 * loss_and_gradient(start)[0]
)
"""Compiles the objective for this size."""
