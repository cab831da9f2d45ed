"""What the command line needs from Hydra and OmegaConf beyond composing a config.

This is the only file that imports a private name of either.
"""

import copy
from collections.abc import Callable
from typing import Any, cast

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig, open_dict
from omegaconf._utils import get_yaml_loader

YamlLoader = get_yaml_loader()
"""Reads 1e-3 as a number and refuses a repeated key, as Hydra does, but gives plain values."""


def make_launcher(config: DictConfig, job: Callable[[DictConfig], None]) -> Launcher:
    """The chosen launcher. A job is launched with its number, which it finds in ``share``."""
    context = HydraContext(cast(Any, _SameConfig()), cast(Any, Callback()))
    return Plugins.instance().instantiate_launcher(context, job, config)


class _SameConfig:
    """Stands for Hydra's config loader in a job.

    That one composes again from the ``hydra.*`` overrides alone. It would lose ``launcher=slurm``
    and then refuse the launcher's options, and it would need the config files on every node.
    """

    def load_sweep_config(self, master_config: DictConfig, overrides: list[str]) -> DictConfig:
        config = copy.deepcopy(master_config)
        with open_dict(config):
            config.share = int(overrides[0])
        return config
