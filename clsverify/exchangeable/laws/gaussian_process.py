"""A smooth random graphon."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._utils.arguments import check_positive
from ..._utils.errors import InputError
from .law import UniformLatents

# The kernel and its spectrum are cut where they fall to exp(−6²/2) ≈ 1e-8.
_REACH = 6.0
_WEIGHTS_AT_ONCE = 2**20


@dataclass(frozen=True)
class GaussianProcessGraphon(UniformLatents):
    """w = expit(mean + amplitude·f), with f a Gaussian process on the unit square.

    Cov(f(u, v), f(u', v')) = k(u − u')·k(v − v') with k(t) = exp(−t²/(2·length_scale²)). An
    undirected graph uses (f(u, v) + f(v, u))/√2.

    Parameters
    ----------
    length_scale : float
        The distance over which f varies; at least 0.001.
    amplitude, mean : float
        The standard deviation and the mean of the logit.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    length_scale: float = 0.2
    amplitude: float = 2.0
    mean: float = 0.0
    directed: bool = False

    def __post_init__(self) -> None:
        check_positive("length_scale", self.length_scale)
        check_positive("amplitude", self.amplitude)
        if self.length_scale < 1e-3:
            raise InputError(f"length_scale must be at least 0.001, not {self.length_scale}")
        if not np.isfinite(self.mean):
            raise InputError(f"mean must be finite, not {self.mean}")

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        width = self._features(np.zeros(1)).shape[-1]
        step = max(1, _WEIGHTS_AT_ONCE // width**2)
        field = np.empty((*rows.shape, columns.shape[1]))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            weights = rng.standard_normal((len(rows[part]), width, width))
            field[part] = self._features(rows[part]) @ weights @ self._features(columns[part]).mT
        if symmetric:
            field = (field + field.mT) / np.sqrt(2)
        return expit(self.mean + self.amplitude * field)

    def _features(self, u: np.ndarray) -> np.ndarray:
        """φ with φ(u)·φ(v) = k(u − v): a Fourier series, so no n×n matrix is factorised."""
        spacing = 2 * np.pi / (1 + _REACH * self.length_scale)
        frequencies = np.arange(spacing / 2, _REACH / self.length_scale + spacing, spacing)
        power = np.exp(-((frequencies * self.length_scale) ** 2) / 2)
        scale = np.sqrt(power / power.sum())
        angles = u[..., None] * frequencies
        return np.concatenate([scale * np.cos(angles), scale * np.sin(angles)], axis=-1)
