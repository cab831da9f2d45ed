"""Finds the YAML files of the config groups: a user's own first, then the bundled ones."""

import argparse
from pathlib import Path
from typing import Any

import yaml

from .._utils.errors import InputError
from .._utils.registry import BUNDLED


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir",
        "-cd",
        type=Path,
        metavar="DIR",
        help="a folder with your own experiment/, estimator/, link/, manifold/, density/ or "
        "launcher/ files (default: ./conf)",
    )


class Catalogue:
    """The config folders, and the names that each group offers."""

    def __init__(self, config_dir: Path | None) -> None:
        if config_dir and not config_dir.is_dir():
            raise InputError(f"--config-dir {config_dir} is not a folder")
        own = (config_dir or Path("conf")).resolve()
        self.own = [own] if own.is_dir() and own != BUNDLED else []

    def files(self, group: str) -> dict[str, Path]:
        """The file of each name in a group."""
        return {
            path.stem: path
            for folder in [BUNDLED, *self.own]
            for path in sorted((folder / group).glob("[!._]*.y*ml"))
            if path.suffix in (".yaml", ".yml")
        }

    def experiment(self, name: str) -> Path:
        """The file of an experiment, from its name or its path."""
        known = self.files("experiment")
        if name.lower().endswith((".yaml", ".yml")):
            if not Path(name).is_file():
                raise InputError(f"cannot find the file {name}")
            return Path(name).resolve()
        if name not in known:
            raise InputError(
                f"unknown experiment {name!r}: choose one of {', '.join(known)}, "
                "or give the path of a .yaml file"
            )
        return known[name]


def read_yaml(path: Path, loader: Any = yaml.SafeLoader) -> dict[str, Any]:
    """The mapping in a YAML file."""
    try:
        content = yaml.load(path.read_bytes(), loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or " ".join(str(error).split())
        raise InputError(f"cannot read {path}{place}: {cause}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form `key: value`")
    return content


def neighbours(path: Path) -> list[Path]:
    """Where the Python file that a YAML file names may lie: beside it, in the folders above its
    group, or in the working directory."""
    return [*path.parents[:3], Path.cwd()]
