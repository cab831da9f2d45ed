"""The methods paragraph of a report, written from the rows and the record of the runs."""

from collections.abc import Sequence

import pandas as pd

from ..study.summary import cases, failed, unconverged, value_text
from ..sweep.manifest import Manifest


def methods_text(rows: pd.DataFrame, manifest: Manifest) -> str:
    """What was run, in sentences that can go into a paper."""
    sentences = [_grid(case["role"], group, manifest) for case, group in cases(rows, ["role"])]
    lost = int(failed(rows).sum())
    stalled = f" and {unconverged(rows).sum():,} did not converge (these are included)"
    seeds = _listed([value_text(seed) for seed in sorted(rows["seed"].unique())])
    sentences += [
        f"Of {len(rows):,} replicates, {lost:,} failed{stalled if 'converged' in rows else ''}.",
        f"Each replicate's random numbers come from a hash of the seed ({seeds}), its number and "
        "its data parameters.",
        "Means are given ± their Monte Carlo standard error. A slope is that of least squares for "
        "the logarithm of the mean on the logarithm of the size; its interval holds Monte Carlo "
        "error only, by the delta method.",
    ]
    return " ".join(sentences)


def _grid(role: str, rows: pd.DataFrame, manifest: Manifest) -> str:
    counts = rows.groupby(manifest.cell_keys, dropna=False).size()
    each = _counted(counts.max(), "replicate")
    if counts.min() < counts.max():
        each = f"{counts.min()} to {each}"
    values = {key: rows[key].drop_duplicates().sort_values() for key in manifest.keys}
    swept = [
        f"{key} ({', '.join(map(value_text, taken))})"
        for key, taken in values.items()
        if len(taken) > 1
    ]
    fixed = [
        f"{key} = {value_text(taken.iloc[0])}"
        for key, taken in values.items()
        if len(taken) == 1
        and taken.notna().all()
        # Controls are described by what sets them apart.
        and (role == "check" or taken.iloc[0] != manifest.defaults.get(key))
    ]
    return (
        f"The {role}s took {_counted(len(counts), 'cell')} of {each}"
        + (f", varying {_listed(swept)}" if swept else "")
        + (f", with {_listed(fixed)}." if fixed else ".")
    )


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
