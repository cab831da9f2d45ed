"""Settings that the command line makes for itself and its workers; the library makes none."""

import os
import platform
import warnings

CACHE_SUFFIX = ".clsverify-xla"
"""Of the files of compiled code."""
WIDE_VECTORS = "--xla_cpu_prefer_vector_width=512"


def configure_jax() -> None:
    """Share a GPU among the workers, and use the widest vectors. The user's settings win."""
    ignore_cache_faults()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    flags = os.environ.get("XLA_FLAGS", "").strip()
    names_a_file = flags and not flags.startswith("--")
    is_chosen = WIDE_VECTORS.partition("=")[0] in flags
    if platform.machine().lower() in ("x86_64", "amd64") and not (names_a_file or is_chosen):
        os.environ["XLA_FLAGS"] = f"{flags} {WIDE_VECTORS}".strip()


def ignore_cache_faults() -> None:
    """JAX does not write its own cache atomically, so where a user has turned that on, a worker
    may find an entry that another is writing. It then compiles again, which needs no warning."""
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
