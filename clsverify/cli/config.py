"""Composes a run's config with Hydra, and makes the design of its sweep."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from .._utils.errors import InputError
from .._utils.registry import BUNDLED
from ..sweep.design import Block, Design, Source, listed, make_block
from ..sweep.loading import MEASURE, is_import_path, kind_of, locate
from ..sweep.manifest import grid_labels
from ..sweep.parameters import ROW_COLUMNS, Schema, spell
from ..sweep.runner import make_seeds
from .catalogue import Catalogue, neighbours, read_yaml
from .hydra_adapter import YamlLoader
from .overrides import Overrides, interpolated

_GRID_FIELDS = ("replicates", "seed", "grid", "blocks")
_FIELDS = ("module", "imports", "measures", "description", "claims", *_GRID_FIELDS, "sizes")

_HYDRA_APPLIES = (
    "hydra.launcher",
    "hydra.searchpath",
    "hydra.mode",
    "hydra.verbose",
    "hydra.job_logging",
    "hydra.hydra_logging",
    "hydra.job.name",
    "hydra.job.override_dirname",
    "hydra.overrides",
    "hydra.runtime",
)
"""The settings that work as in any Hydra application, and those that Hydra fills in itself."""
_EQUIVALENTS = {
    "hydra.sweeper": "give each axis as key=a,b, or under grid in the experiment's YAML",
    "hydra.run": "give the results folder as out=DIR",
    "hydra.sweep": "give the results folder as out=DIR",
    "hydra.job.env_set": "export the variable before the command; workers and jobs inherit it",
    "hydra.job.env_copy": "workers and jobs inherit every exported variable",
    "hydra.job.chdir": "replicates run in the command's working directory",
    "hydra.output_subdir": "each run's config is recorded in OUT/runs, and -c job prints it",
}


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


def compose(catalogue: Catalogue, path: Path, overrides: list[str]) -> DictConfig:
    """The config of the experiment in ``path``."""
    folders = ",".join(
        QuotedString(f"file://{f}", Quote.double).with_quotes() for f in catalogue.own
    )
    for word in overrides:
        # Hydra cannot even apply some of these, such as a key under its empty sweeper.params.
        name = word.partition("=")[0].lstrip("+~")
        for setting in _EQUIVALENTS:
            if name.startswith(f"{setting}."):
                raise _without_effect(setting)
    typed = any(word.startswith("hydra.searchpath") for word in overrides)
    search = [f"hydra.searchpath=[{folders}]"] if folders and not typed else []
    with (
        _plain_errors(path),
        hydra.initialize_config_dir(str(BUNDLED), job_name="clsverify", version_base="1.3"),
    ):
        store = ConfigStore.instance()
        store.store(name="clsverify_settings", node=Settings)
        # Stored, so that a file outside every config folder joins the group too.
        store.store(group="experiment", name="_chosen", node=read_yaml(path, YamlLoader))
        words = ["experiment=_chosen", *search, *_with_own_launcher(catalogue, overrides)]
        config = hydra.compose("config", words, return_hydra_config=True)
        if catalogue.own or any("." in word or "/" in word for word in overrides):
            usual = hydra.compose("config", ["~experiment"], return_hydra_config=True)
            _refuse_ignored(OmegaConf.to_container(config), OmegaConf.to_container(usual), "")
    return config


def _with_own_launcher(catalogue: Catalogue, overrides: list[str]) -> list[str]:
    """Hydra finds a bundled launcher first, but a user's file of the same name must win."""
    chosen = [word for word in overrides if word.startswith("launcher=")]
    name = chosen[0].removeprefix("launcher=") if chosen else "local"
    path = catalogue.files("launcher").get(name, BUNDLED)
    if path.is_relative_to(BUNDLED):
        return overrides
    node = read_yaml(path, YamlLoader)
    ConfigStore.instance().store(group="launcher", name="_chosen", node=node, package="_global_")
    return ["launcher=_chosen", *(word for word in overrides if word not in chosen)]


def _refuse_ignored(given: Any, usual: Any, prefix: str) -> None:
    """A run is one sweep into one folder, so most of Hydra's own settings could have no effect."""
    for key, value in given.items():
        name = f"{prefix}{key}"
        if name in (*_HYDRA_APPLIES, *Settings.__annotations__) or value == usual.get(key):
            continue
        if name in ("hydra", "hydra.job"):
            _refuse_ignored(value, usual[key], f"{name}.")
        else:
            raise _without_effect(name)


def _without_effect(name: str) -> InputError:
    advice = _EQUIVALENTS.get(name, "leave it out")
    return InputError(f"setting {name} would have no effect here: {advice}")


def make_design(catalogue: Catalogue, path: Path, config: DictConfig, asked: Overrides) -> Design:
    """The study and the blocks of its grid, at the chosen size and with the command's axes."""
    with _plain_errors(path):
        text = _sized(path, config)
    modules = [locate(str(m), neighbours(path)) for m in [text["module"], *listed(text["imports"])]]
    schema = Schema(Source(modules[0], modules[1:]).load())
    axes = {key: _matching(catalogue, schema, key, value) for key, value in asked.axes.items()}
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
    # Also the axes that every block pins: a mistake is refused even where it has no effect.
    for key in axes.keys() - {"replicates"}:
        schema.axis(key, listed(axes[key]))
    plugins = _plugins(catalogue, blocks, schema.defaults) | _measures(path, text, schema)
    own = [f"--config-dir={folder}" for folder in catalogue.own if folder != Path("conf").resolve()]
    return Design(
        name=path.stem,
        source=Source(modules[0], modules[1:], plugins),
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
        if field in ("grid", "blocks", "sizes", "measures") and not isinstance(
            value, Mapping | None
        ):
            raise InputError(f"{place}: {field} must hold lines of the form `name: value`")


def _merged(base: Any, change: Any) -> Any:
    """Unlike OmegaConf's merge, this lets a list replace one value, and one value a list."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _matching(catalogue: Catalogue, schema: Schema, key: str, value: Any) -> Any:
    """The names that a ``glob()`` matches; any other value as it is."""
    if not isinstance(value, Glob):
        return value
    kind = kind_of(key)
    known = schema.choices(key) or list(catalogue.files(kind) if kind else [])
    names = {spell(choice): choice for choice in known}
    if not names:
        raise InputError(f"{key} has no list of names for glob() to match: write {key}=a,b")
    if not (matched := value.filter(list(names))):
        raise InputError(f"glob() matches no value of {key}: choose from {', '.join(names)}")
    return [names[name] for name in matched]


def _plugins(catalogue: Catalogue, blocks: list[Block], defaults: dict[str, Any]) -> dict[str, Any]:
    """The user's plug-ins that the grid names, through a group's file or an import path."""
    plugins = {}
    for label in sorted(grid_labels(defaults, [block.axes for block in blocks])):
        kind, _, name = label.partition("=")
        file = catalogue.files(kind).get(name)
        if file and not file.is_relative_to(BUNDLED):
            plugins[label] = _read_plugin(file)
        elif not file and is_import_path(name):
            plugins[label] = {"target": _target(name, [Path.cwd()]), "settings": {}}
    return plugins


def _measures(path: Path, text: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    measures = {}
    for name, target in (text.get("measures") or {}).items():
        if name in (*schema.defaults, *ROW_COLUMNS) or not str(name).isidentifier():
            raise InputError(f"{path}: {name} cannot name a measure: rename it")
        found = _target(str(target), neighbours(path))
        measures[f"{MEASURE}={name}"] = {"target": found, "settings": {}}
    return measures


def _read_plugin(path: Path) -> dict[str, Any]:
    settings = interpolated(read_yaml(path, YamlLoader), str(path))
    settings.pop("description", None)
    target = str(settings.pop("_target_", ""))
    if "." not in target and ":" not in target:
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
        names = [name for name in error.options or [] if not name.startswith("_")]
        options = f": choose from {', '.join(names)}" if names else ""
        raise InputError(f"cannot find the config {wanted}{options}") from error
    except (HydraException, OmegaConfBaseException) as error:
        causes = [str(cause).strip().splitlines() for cause in (error, error.__cause__) if cause]
        lines = ": ".join(dict.fromkeys(cause[0] for cause in causes if cause))
        raise InputError(f"cannot compose the config of {path.stem}: {lines}") from error
