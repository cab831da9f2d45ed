"""Settings for the whole suite, made before NumPy or JAX is imported."""

import contextlib
import os
from pathlib import Path

# The suite runs one process per core, and its processes share what they compile.
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")
os.environ.setdefault(
    "JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "jax")
)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")

# Importing submitit closes every log handler, and absl's then closes the stream that it was made
# with. In the middle of a test, that is pytest's capture.
with contextlib.suppress(ImportError):
    import submitit  # noqa: F401
