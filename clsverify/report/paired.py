"""Differences between methods that were run on the same data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from ..study.summary import failed, key_columns, measured_columns, unconverged
from ..sweep.results import Results
from ..sweep.where import select
from .tables import chosen_rows


def paired_differences(
    results: Results, where: Sequence[str], baseline: str
) -> tuple[pd.DataFrame, list[str]]:
    """The chosen rows, each less its partner that has the ``baseline`` key=value; and notes.

    Partners agree in every other key and in the seed of their data. A pair has failed, or has not
    converged, if either of its rows has.
    """
    rows = chosen_rows(results, where)
    keys = key_columns(rows)
    key, equals, value = (part.strip() for part in baseline.partition("="))
    if not equals or not value or key.endswith("!"):
        raise InputError(f"cannot read --paired {baseline!r}: write KEY=VALUE, as in estimator=mle")
    if key not in keys:
        raise InputError(f"unknown key {key!r}: choose from {', '.join(keys)}")
    # A filter chooses what is compared. Only conditions on the other keys also limit the partners.
    shared = [text for text in where if text.partition("=")[0].strip("! ") in set(keys) - {key}]
    partners = select(chosen_rows(results, shared), [baseline])
    if partners[key].nunique(dropna=False) > 1:
        raise InputError(f"--paired takes one value of {key}, not {value}")
    others = rows.drop(partners.index, errors="ignore")
    if others.empty:
        raise InputError(f"every row has {baseline}, so there is nothing to compare with it")

    # A user's estimator has a version of its own.
    same = [name for name in keys if name not in (key, "version")] + ["replicate_seed"]
    if partners.duplicated(same).any():
        raise InputError(f"{baseline} has rows of several versions: choose one with --where")
    pairs = others[same].reset_index(names="_row").merge(partners[same].reset_index(names="_base"))
    if pairs.empty:
        raise InputError(
            f"no row has the same data and other keys as one with {baseline}: --paired needs a "
            "method key, such as estimator, whose values are run on the same data"
        )
    notes = [f"Each value is a difference: the row's less that of {baseline} on the same data."]
    if unmatched := len(others) - len(pairs):
        notes.append(f"{unmatched} replicates have no partner with {baseline}, and are left out.")
    first = others.loc[pairs["_row"]].reset_index(drop=True)
    second = partners.loc[pairs["_base"]].reset_index(drop=True)
    return _subtract(first, second), notes


def _subtract(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    measured = [name for name in measured_columns(first) if name != "converged"]
    differences = first.assign(
        **{name: first[name].astype(float) - second[name].astype(float) for name in measured},
        status=np.where(failed(first), first["status"], second["status"]),
        error=np.where(failed(first), first["error"], second["error"]),
    )
    if "converged" in first:
        differences["converged"] = ~(unconverged(first) | unconverged(second))
    return differences
