"""Settings that the command line makes for itself and its workers; the library makes none."""

import os
import platform
import warnings

import platformdirs

_WIDE_VECTORS = "--xla_cpu_prefer_vector_width"


def configure_jax() -> None:
    """Keep compiled code between runs, and use the widest vectors. The user's settings win."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = platformdirs.user_cache_path("clsverify") / "jax"
        # JAX warns at every compilation if it cannot write there.
        if os.access(next(path for path in (cache, *cache.parents) if path.exists()), os.W_OK):
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(cache)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    ignore_cache_faults()
    # Workers share a GPU, if there is one.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    flags = os.environ.get("XLA_FLAGS", "")
    if _WIDE_VECTORS not in flags and platform.machine().lower() in ("x86_64", "amd64"):
        os.environ["XLA_FLAGS"] = f"{flags} {_WIDE_VECTORS}=512".strip()


def ignore_cache_faults() -> None:
    """JAX does not write its cache atomically, so a process may find an entry that another is
    writing, or that a killed one left. It then compiles again, which needs no warning."""
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
