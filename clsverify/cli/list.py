"""List the experiments with their claims, and the manifolds, links, densities and estimators.

With a NAME, show that experiment's keys and its grid.
"""

import argparse
import textwrap
from pathlib import Path

from .._utils.registry import KINDS
from ..sweep.loading import kind_of
from .catalogue import Catalogue, add_config_dir, read_yaml


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="an experiment")
    add_config_dir(parser)


def main(arguments: argparse.Namespace) -> None:
    catalogue = Catalogue(arguments.config_dir)
    if arguments.name:
        _show(catalogue, catalogue.experiment(arguments.name))
        return
    files = catalogue.files("experiment")
    margin = max(map(len, [*files, *KINDS])) + 2
    for name, path in files.items():
        text = read_yaml(path)
        claims = text.get("claims") or []
        named = ", ".join(map(str, claims)) if isinstance(claims, list) else claims
        lines = textwrap.wrap(str(text.get("description") or ""), 100 - margin)
        lines += textwrap.wrap(f"claims: {named}", 100 - margin) if claims else []
        print(f"{name:{margin}}" + f"\n{'':{margin}}".join(lines))
    print()
    for kind in KINDS:
        print(f"{kind:{margin}}{', '.join(catalogue.files(kind))}")
    print("\nRun one with `clsverify run experiment=NAME`; `clsverify list NAME` shows its keys.")


def _show(catalogue: Catalogue, path: Path) -> None:
    from ..sweep.parameters import Schema, describe, spell
    from .config import compose, make_design
    from .overrides import Overrides

    config = compose(catalogue, path, [])
    design = make_design(catalogue, path, config, Overrides())
    schema = Schema(design.source.load())
    print(f"{design.name}: {design.description}\nclaims: {', '.join(design.claims) or 'none'}")
    settings = {key: f"{key}={spell(value)}" for key, value in schema.defaults.items()}
    margin = max(map(len, settings.values()), default=0)
    print("\nKeys, with their defaults:")
    for key, setting in settings.items():
        kind = kind_of(key) if isinstance(schema.defaults[key], str) else None
        known = catalogue.files(kind) if kind else {}
        takes = f"one of {', '.join(known)}" if schema.defaults[key] in known else schema.takes(key)
        print(f"  {setting:{margin}}  {takes}")
    for size in dict.fromkeys(["quick", *(config.experiment.get("sizes") or {})]):
        config.size = size
        print(f"\nsize={size}")
        for block in make_design(catalogue, path, config, Overrides()).blocks:
            axes = describe(block.axes | {"replicates": block.replicates})
            print(f"  {block.name} ({block.role}): {axes}")
