"""Composes a run's config with Hydra, and makes the design of its sweep."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf._utils import get_yaml_loader
from omegaconf.errors import OmegaConfBaseException

from .._utils.errors import InputError
from .._utils.registry import BUNDLED
from ..sweep.design import Block, Design, Source, listed, make_block
from ..sweep.loading import is_import_path, kind_of, locate
from ..sweep.parameters import Schema
from ..sweep.runner import make_seeds
from .catalogue import Catalogue, neighbours, read_yaml
from .overrides import Overrides

_GRID_FIELDS = ("replicates", "seed", "grid", "blocks")
_FIELDS = ("module", "imports", "description", "claims", *_GRID_FIELDS, "sizes")


@dataclasses.dataclass
class Settings:
    """The types of conf/config.yaml."""

    size: str
    workers: int | None
    jobs: int | None
    dry_run: bool
    report: bool
    reuse: bool
    experiment: Any = None


class Composed(NamedTuple):
    """A config, and the loader that Hydra's launchers need beside it."""

    config: DictConfig
    loader: ConfigLoaderImpl


def compose(catalogue: Catalogue, path: Path, overrides: list[str]) -> Composed:
    """The config of the experiment in ``path``."""
    # Hydra's own entry points are not used: they allow one config in a process, and exit on errors.
    setbase("1.3")
    search = create_config_search_path(str(BUNDLED))
    for folder in catalogue.own:
        search.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    loader = ConfigLoaderImpl(search)
    with _plain_errors(path):
        store = ConfigStore.instance()
        store.store(name="clsverify_settings", node=Settings)
        # Stored, so that a file outside every config folder joins the group too.
        store.store(group="experiment", name="_chosen", node=read_yaml(path, get_yaml_loader()))
        words = ["experiment=_chosen", *overrides]
        config = loader.load_configuration("config", words, RunMode.RUN, from_shell=False)
    return Composed(config, loader)


def make_design(catalogue: Catalogue, path: Path, config: DictConfig, asked: Overrides) -> Design:
    """The study and the blocks of its grid, at the chosen size and with the command's axes."""
    with _plain_errors(path):
        text = _sized(path, config)
    axes = dict(asked.axes)
    grid = dict(text.get("grid") or {})
    seeds = make_seeds(axes.pop("seed", grid.pop("seed", text.get("seed", 0))))
    shared = {"replicates": text.get("replicates", 8), **grid}
    blocks = [
        make_block(str(name), block, shared, axes)
        for name, block in (text.get("blocks") or {"main": {}}).items()
        if block is not None
    ]
    if not blocks:
        raise InputError(f"{path} has no blocks: write `main: {{}}` for the shared grid")
    modules = [locate(str(m), neighbours(path)) for m in [text["module"], *listed(text["imports"])]]
    schema = Schema(Source(modules[0], modules[1:]).load())
    # Also the axes that every block pins: a mistake is refused even where it has no effect.
    for key in axes.keys() - {"replicates"}:
        schema.axis(key, listed(axes[key]))
    parts = _parts(catalogue, blocks, schema.defaults)
    own = [f"--config-dir={folder}" for folder in catalogue.own if folder != Path("conf").resolve()]
    return Design(
        name=path.stem,
        source=Source(modules[0], modules[1:], parts),
        blocks=blocks,
        seeds=seeds,
        description=str(text.get("description") or ""),
        claims=[str(claim) for claim in listed(text.get("claims") or [])],
        arguments=[f"experiment={asked.paths.get('experiment', path.stem)}", *asked.shaping, *own],
        config={"size": config.size},
    )


def _sized(path: Path, config: DictConfig) -> dict[str, Any]:
    text = cast(dict[str, Any], OmegaConf.to_container(config.experiment, resolve=True))
    _check_fields(str(path), text, _FIELDS)
    if not text.get("module"):
        raise InputError(f"{path} must name the study's Python file, as in `module: study.py`")
    sizes = {"quick": {}, **(text.pop("sizes", None) or {})}
    if config.size not in sizes:
        raise InputError(
            f"unknown size {config.size!r} of {path.stem}: choose from {', '.join(sizes)}"
        )
    _check_fields(f"{path}: the size {config.size}", sizes[config.size] or {}, _GRID_FIELDS)
    return _merged(text, sizes[config.size] or {}) | {"imports": text.get("imports") or []}


def _check_fields(place: str, text: Any, fields: tuple[str, ...]) -> None:
    if not isinstance(text, Mapping):
        raise InputError(f"{place} must hold lines of the form `key: value`")
    for field, value in text.items():
        if field not in fields:
            raise InputError(
                f"{place} has the unknown field {field!r}: choose from {', '.join(fields)}; "
                "the study's keys go under grid"
            )
        if field in ("grid", "blocks", "sizes") and not isinstance(value, Mapping | None):
            raise InputError(f"{place}: {field} must hold lines of the form `name: value`")


def _merged(base: Any, change: Any) -> Any:
    """Unlike OmegaConf's merge, this lets a list replace one value, and one value a list."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _parts(catalogue: Catalogue, blocks: list[Block], defaults: dict[str, Any]) -> dict[str, Any]:
    """The user's parts that the grid names, through a group's file or an import path."""
    parts = {}
    for key, default in defaults.items():
        if not (kind := kind_of(key)):
            continue
        files = catalogue.files(kind)
        for name in {str(value) for block in blocks for value in block.axes.get(key, [default])}:
            if name in files:
                if not files[name].is_relative_to(BUNDLED):
                    parts[f"{kind}={name}"] = _read_part(files[name])
            elif is_import_path(name):
                parts[f"{kind}={name}"] = {"target": _target(name, [Path.cwd()]), "settings": {}}
    return dict(sorted(parts.items()))


def _read_part(path: Path) -> dict[str, Any]:
    settings = read_yaml(path, get_yaml_loader())
    settings.pop("description", None)
    target = str(settings.pop("_target_", ""))
    if not set(target) & set(".:"):
        raise InputError(f"{path} must name a function or class, as in `_target_: mine.py:fit`")
    return {"target": _target(target, neighbours(path)), "settings": settings}


def _target(name: str, folders: list[Path]) -> str:
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    if not module or attribute == "py":
        raise InputError(f"{name} names no function or class: write module:name or file.py:name")
    return f"{locate(module, folders)}:{attribute}"


@contextlib.contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        wanted = error.missing_cfg_file or ""
        if "submitit" in wanted:
            raise InputError(
                "Slurm needs the extra: pip install hydra-submitit-launcher"
            ) from error
        options = f": choose from {', '.join(error.options)}" if error.options else ""
        raise InputError(f"cannot find the config {wanted}{options}") from error
    except (HydraException, OmegaConfBaseException) as error:
        causes = [str(cause).strip().splitlines() for cause in (error, error.__cause__) if cause]
        lines = ": ".join(dict.fromkeys(cause[0] for cause in causes if cause))
        raise InputError(f"cannot compose the config of {path.stem}: {lines}") from error
