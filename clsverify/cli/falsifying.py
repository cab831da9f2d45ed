"""The steps of ``clsverify falsify``: read the ranges, search them, and judge the winner."""

import argparse
import dataclasses
import json
import math
import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep
from hydra.errors import HydraException
from omegaconf import DictConfig

from .._utils.arguments import check_count, check_positive
from .._utils.errors import InputError
from .._utils.files import write_atomically
from ..report.formats import format_table
from ..study.checks import Check
from ..study.verdicts import judge
from ..sweep.design import Design
from ..sweep.falsify import JUDGED, Search, Trial, planned_rows
from ..sweep.parameters import Schema, at_least, spell
from ..sweep.plan import check_folder, make_plan
from ..sweep.pool import Pool
from ..sweep.search_space import Case, SearchSpace, make_interval, make_space
from .catalogue import Catalogue
from .config import compose, make_design
from .overrides import read_overrides
from .progress import say, show_progress
from .reporting import update_report
from .run import DEFAULT_EXPERIMENT
from .sweeping import carry_out, read_limits

FRESH_SEED = 1_000_000
"""Added to the search's seed to give the winner's."""
SEARCHING = 0.7
"""The share of the budget that the search takes; the winner gets the rest."""
WINNER_REPLICATES = (8, 16, 32, 64, 128, 256, 512)
"""The winner gets the most of these that its time allows. Support for a rate of 0.05 takes 59."""
MIN_TIMEOUT = 30.0
"""A replicate of the search is stopped after this or half the budget; it may have to compile."""
NO_BLOCKS = "++experiment.blocks=null"


class _Run(NamedTuple):
    config: DictConfig
    design: Design


def falsify(arguments: argparse.Namespace) -> int:
    check_positive("--budget", arguments.budget)
    check_count("--trials", arguments.trials)
    limits, catalogue = read_limits(arguments), Catalogue(arguments.config_dir)
    ranges = {word: ends for word in arguments.overrides if (ends := _interval_ends(word))}
    # Each interval stands in as its lower end, so that the words are checked as a run's would be.
    words = [f"{_key(w)}={ranges[w][0]}" if w in ranges else w for w in arguments.overrides]
    asked = read_overrides(words)
    path = catalogue.experiment(asked.paths.get("experiment", DEFAULT_EXPERIMENT))
    out = Path(asked.paths.get("out", f"results/falsify/{path.stem}")).expanduser()

    def prepare(words: list[str]) -> _Run:
        overrides = read_overrides(words)
        config = compose(catalogue, path, overrides.hydra)
        return _Run(config, make_design(catalogue, path, config, overrides))

    settings = [word for word in words if _key(word) not in asked.axes]
    own = prepare(settings)
    # The winner's command names no size and no blocks of the user's: it has its own.
    kept = [w for w in settings if not _key(w).startswith(("size", "experiment.blocks"))]
    named = prepare([*kept, *(word for word in words if word not in settings), NO_BLOCKS])
    if own.config.hydra.runtime.choices["hydra/launcher"] != "basic":
        raise InputError("falsify runs on this machine's workers: leave out launcher=")
    if len(named.design.seeds) > 1:
        raise InputError("falsify takes one seed")
    study = named.design.source.load()
    schema, check = Schema(study), _find_check(study, arguments.check)
    intervals = {_key(w): make_interval(schema, _key(w), *ends) for w, ends in ranges.items()}
    axes = named.design.blocks[0].axes
    lists = {key: axes[key] for key in asked.axes if key in axes and key not in intervals}
    space = make_space(schema, check, own.design.blocks, lists, intervals)
    check_folder(out, path.stem)
    say(f"Searching for a case against {_label(check)}: {space}.")
    if arguments.dry_run or own.config.dry_run:
        return 0

    plugins = own.design.source.plugins | named.design.source.plugins
    source = dataclasses.replace(named.design.source, plugins=plugins)
    design = dataclasses.replace(named.design, source=source)
    usual = max(block.replicates for block in own.design.blocks)
    workers, timeout = own.config.workers, limits.timeout
    if timeout is None and workers != 0:
        timeout = max(MIN_TIMEOUT, arguments.budget / 2)
    with Pool(workers, timeout) as pool, show_progress() as show:
        search = Search(design, check, out / "search", pool, usual)
        winner = search.run(space, SEARCHING * arguments.budget, arguments.trials, show)
    write_atomically(out / "search.csv", format_table(search.table(space), "csv").encode())
    print(_search_text(list(search.trials.values())))
    if winner is None:
        say("clsverify: no case could be judged, so nothing was tested")
        return 1

    replicates = _winner_replicates(winner, (1 - SEARCHING) * arguments.budget)
    if "replicates" in asked.axes:
        replicates = at_least("replicates", asked.axes["replicates"], 1)
    unsized = prepare(kept).design
    grid = [
        *_case_words(winner.case, schema, unsized),
        f"seed={design.seeds[0] + FRESH_SEED}",
        *_block_words(check, unsized, replicates),
    ]
    print(f"The smallest margin, {winner.margin:.3g}, is at {_searched_text(winner.case, space)}.")
    return _judge_winner(prepare([*kept, *grid]), check, out, arguments)


def _key(word: str) -> str:
    return word.partition("=")[0].lstrip("+")


def _interval_ends(word: str) -> tuple[float, float] | None:
    if "interval(" not in word or _key(word) in ("experiment", "out"):
        return None
    try:
        sweep = OverridesParser.create().parse_overrides([word])[0].value()
    except HydraException as error:
        raise InputError(f"cannot read {word!r}: write 'key=interval(low,high)'") from error
    if not isinstance(sweep, IntervalSweep) or sweep.start is None or sweep.end is None:
        return None
    return sweep.start, sweep.end


def _label(check: Check) -> str:
    return f"{check.claim}/{check.name}/{check.form}"


def _find_check(study: Any, name: str | None) -> Check:
    checks: list[Check] = list(getattr(study, "CHECKS", []))
    if not checks:
        raise InputError("this study has no CHECKS, so there is nothing to falsify")
    found = [c for c in checks if name in (None, f"{c.claim}/{c.name}", _label(c))]
    if name and len(found) > 1:
        found = [check for check in found if check.form == "printed"] or found
    if len(found) != 1:
        problem = f"--check {name} does not name one check" if name else "give --check"
        raise InputError(f"{problem}: choose from {', '.join(map(_label, found or checks))}")
    return found[0]


def _search_text(trials: list[Trial]) -> str:
    judged = sum(trial.outcome == JUDGED for trial in trials)
    lines = [f"Judged {judged} of the {len(trials)} cases looked at."]
    for outcome, count in Counter(t.outcome for t in trials if t.outcome != JUDGED).most_common():
        reasons = Counter(trial.evidence for trial in trials if trial.outcome == outcome)
        reason = reasons.most_common(1)[0][0]
        lines.append(f"  {count} {outcome}{f', such as: {reason}' if reason else ''}")
    return "\n".join(lines)


def _searched_text(case: Case, space: SearchSpace) -> str:
    return " ".join(f"{key}={spell(case[key])}" for key in space.searched) or "the only case"


def _winner_replicates(winner: Trial, seconds: float) -> int:
    """Fixed before any fresh row is seen, so that no verdict comes from stopping well."""
    affordable = seconds / winner.seconds if winner.seconds > 0 else math.inf
    return max(n for n in WINNER_REPLICATES if n <= max(affordable, WINNER_REPLICATES[0]))


def _case_words(case: Case, schema: Schema, design: Design) -> list[str]:
    """The keys that differ from their defaults, or that the experiment's grid would set."""
    gridded = {key for block in design.blocks if block.role == "check" for key in block.axes}
    return [
        f"{key}={','.join(map(_quoted, case[key]))}"
        for key, default in schema.defaults.items()
        if key in gridded or case[key] != [default]
    ]


def _quoted(value: Any) -> str:
    """As Hydra reads it back."""
    plain = not isinstance(value, str) or re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.:/-]*", value)
    if plain and not (isinstance(value, str) and value.lower() in ("null", "true", "false")):
        return spell(value)
    return json.dumps(value, ensure_ascii=False)


def _block_words(check: Check, design: Design, replicates: int) -> list[str]:
    """Overrides that leave the winner's cells, and the controls if the check has any."""
    controls = [block for block in design.blocks if block.role == "control"]
    if check.control is None or not controls:
        return [f"replicates={replicates}", NO_BLOCKS]
    blocks = {block.name: "null" for block in design.blocks if block not in controls}
    blocks["winner"] = f"{{replicates:{replicates}}}"
    return [f"++experiment.blocks={{{','.join(f'{k}:{v}' for k, v in blocks.items())}}}"]


def _judge_winner(run: _Run, check: Check, out: Path, arguments: argparse.Namespace) -> int:
    plan = make_plan(run.design, out)
    succeeded = carry_out(run.config, [plan], out, read_limits(arguments))
    verdicts = judge(planned_rows(plan.survey().rows, plan.cells), [check])
    print(f"{_label(check)}: {check.statement}")
    for line in verdicts[verdicts["role"] == "check"].itertuples():
        print(f"On fresh seeds that case is {line.verdict}: {line.evidence}.")
    if "refuted" not in set(verdicts.loc[verdicts["role"] == "check", "verdict"]):
        print("No counterexample was confirmed. That does not show that there is none.")
    print(f"To repeat it:\n  {shlex.join(['clsverify', 'run', *run.design.arguments])}")
    if run.config.report:
        succeeded = update_report(out)[1] and succeeded
        print(f"Report: {out / 'report.html'}")
    print(f"Every case searched: {out / 'search.csv'}")
    return 0 if succeeded else 1
