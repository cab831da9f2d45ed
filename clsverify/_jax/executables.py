"""Compiled code on disk, shared between processes, with no change to the caller's JAX settings.

An entry is named by a hash of the program that XLA is given, so it cannot be stale. A call made
only of the library's own code has a second name, from the library's source, which spares tracing.
"""

import contextlib
import copyreg
import functools
import hashlib
import math
import os
import pickle
import platform
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jaxlib
import numpy as np
import platformdirs
import psutil
from jax._src import config as jax_settings
from jax.experimental import serialize_executable
from jax.experimental.layout import Layout
from jax.stages import Compiled, Lowered

from .settings import CACHE_SUFFIX, WIDE_VECTORS

_CONFIG: Any = jax.config
_PACKAGE = Path(__file__).parents[1]
_UNUSED_SECONDS = 30 * 24 * 3600
"""An entry that nothing has loaded for so long is deleted."""
_PLAIN_TYPES = (str, int, float, bool, type(None), np.dtype)

# JAX 0.12 compares this singleton by identity, so a loaded copy would make equal types differ.
copyreg.pickle(type(Layout.AUTO), lambda _: (getattr, (Layout, "AUTO")))


def compile_once(lowered: Lowered, options: dict[str, Any], alias: str | None) -> Compiled:
    """The executable, from disk if it is there. `load` also finds it under ``alias``."""
    program = lowered.as_text()
    # A callback or a library's kernel is an address, which holds only in this process.
    if "custom_call" in program:
        return lowered.compile(options)
    # JAX may keep a constant's values outside the program, whose text then does not identify it.
    is_whole = "jax.const" not in program
    name = _entry_name(program, options, lowered.in_tree, lowered.out_tree) if is_whole else None
    if name and (compiled := load(name)):
        with contextlib.suppress(OSError):
            _write([alias], (_folder() / name).read_bytes())
        return compiled
    # This keeps it out of JAX's own cache, which never mends a truncated entry, and whose
    # executables cannot be serialised again.
    with jax_settings.persistent_cache_min_compile_time_secs(math.inf):
        compiled = lowered.compile(options)
    # A full disk, or a device that cannot serialise, costs only a later compilation.
    with contextlib.suppress(Exception):
        _write([name, alias], zlib.compress(pickle.dumps(serialize_executable.serialize(compiled))))
    return compiled


def load(name: str | None) -> Compiled | None:
    """A stored executable; None if it is absent or damaged, and will then be written anew."""
    if name is None or not _CONFIG.jax_enable_compilation_cache:
        return None
    path = _folder() / name
    try:
        code, inputs, outputs = pickle.loads(zlib.decompress(path.read_bytes()))
        compiled = serialize_executable.deserialize_and_load(
            code, inputs, outputs, execution_devices=jax.local_devices()[:1]
        )
    except Exception:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return compiled


def library_alias(function: Callable, structure: Any, constants: Any, rest: Any) -> str | None:
    """A name for this call that needs no tracing; None if any of its code is a user's."""
    parts = list(_parts([function, constants, structure]))
    if _source_digest() is None or not all(map(_is_bundled, parts)):
        return None
    names = [
        (part.__module__, part.__qualname__) if callable(part) else repr(part) for part in parts
    ]
    return _entry_name(_source_digest(), names, rest)


def _parts(value: Any) -> Iterator[Any]:
    """Every class, function and constant in nested tuples and pytree structures."""
    if isinstance(value, jax.tree_util.PyTreeDef):
        yield from _parts([value.node_data(), value.children()])
    elif isinstance(value, tuple | list):
        yield from (type(value), len(value))
        for each in value:
            yield from _parts(each)
    else:
        yield value


def _is_bundled(part: Any) -> bool:
    if isinstance(part, _PLAIN_TYPES):
        return True
    if not isinstance(part, type):
        return _is_in_package(part) and not part.__closure__
    if part.__module__ == "builtins":
        return True
    # A user may have replaced a method of a bundled class.
    methods = [getattr(part, name, None) for name in dir(part) if not name.startswith("_")]
    return part.__module__.startswith(f"{_PACKAGE.name}.") and all(
        _is_in_package(method) for method in methods if hasattr(method, "__code__")
    )


def _is_in_package(function: Any) -> bool:
    return hasattr(function, "__code__") and _PACKAGE in Path(function.__code__.co_filename).parents


@functools.cache
def _source_digest() -> str | None:
    """Of the library; None if it was edited after this process began, so may not be what runs."""
    began, digest = psutil.Process().create_time(), hashlib.sha256()
    paths = sorted(_PACKAGE.rglob("*.py"))
    for path in paths:
        digest.update(path.read_bytes())
    if not paths or any(path.stat().st_ctime > began for path in paths):
        return None
    return digest.hexdigest()


def _entry_name(*parts: Any) -> str:
    return hashlib.sha256(repr((_machine(), parts)).encode()).hexdigest() + CACHE_SUFFIX


@functools.cache
def _machine() -> tuple:
    """All that the compiler's output depends on, beside its input."""
    device, flags = jax.local_devices()[0], os.environ.get("XLA_FLAGS", "")
    if flags.strip() and not flags.lstrip().startswith("--"):
        flags = Path(flags).read_text()
    # The nodes of a cluster may share a home folder but not an instruction set.
    processor = [platform.node()]
    with contextlib.suppress(OSError):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = [line for line in lines if line.startswith(("flags", "Features"))] or processor
    versions = jax.__version__, jaxlib.__version__, np.__version__, platform.python_version()
    compiler = device.client.platform_version, flags.replace(WIDE_VECTORS, "").split()
    return versions, compiler, device.device_kind, platform.machine(), processor[0]


def _folder() -> Path:
    chosen = _CONFIG.jax_compilation_cache_dir
    if chosen and "://" not in chosen:
        return Path(chosen)
    return platformdirs.user_cache_path("clsverify") / "jax"


def _write(names: list[str | None], content: bytes) -> None:
    """Each entry appears whole or not at all."""
    if not _CONFIG.jax_enable_compilation_cache:
        return
    folder = _folder()
    folder.mkdir(parents=True, exist_ok=True)
    _delete_unused(folder)
    for name in filter(None, names):
        with tempfile.NamedTemporaryFile(dir=folder, suffix=CACHE_SUFFIX, delete=False) as file:
            file.write(content)
        Path(file.name).replace(folder / name)


@functools.cache
def _delete_unused(folder: Path) -> None:
    for path in folder.glob(f"*{CACHE_SUFFIX}"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                path.unlink()
