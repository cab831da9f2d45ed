"""Searches a study's keys for the case that most nearly breaks a check.

Optuna's tree-structured Parzen estimator (Bergstra et al., 2011) proposes the cases, and the best
few are then compared on more replicates. The search gives no verdict: its winner was chosen for
looking bad, so only fresh seeds can judge it.
"""

import dataclasses
import math
import time
from pathlib import Path
from typing import Any

import optuna
import pandas as pd

from .._utils.errors import Impossible, InputError
from .._utils.progress import Progress, ProgressCallback
from ..study.checks import Check
from ..study.summary import failed
from ..study.verdicts import decide, judged_rows, unmet_hypotheses
from . import machine
from .design import Block, Design
from .experiment import Cost
from .loading import explain
from .parameters import Schema, evaluated, spell
from .plan import Cell, make_plan
from .pool import Pool
from .runner import begin, execute
from .search_space import Case, SearchSpace, cells, key_rows, selected_by_keys

FIRST_BATCH, BATCH = 2, 8
"""Cases computed together: enough to keep the workers busy, few enough to learn often."""
PATIENCE = 2
"""Until it has judged a case, the search may take this many times its time: it has to compile."""
RANDOM_TRIALS = 24
"""The first cases are drawn at random, so that the whole space is seen."""
EXPLORING = 0.8
"""The share of the search's time that goes on new cases; the finalists get the rest."""
FINALISTS = 4
FINAL_FACTOR = 4
"""The finalists get this many times as many replicates."""
MIN_REPLICATES = 4
USUAL_SHARE, MAX_SHARE = 1 / 200, 1 / 5
"""Of the search's time, the forecast that a case is given, and that beyond which it is skipped."""
PROPOSALS_PER_TRIAL = 5
"""Proposals that repeat a case, or are ruled out by its keys, may be this many times the trials."""
_WITHOUT_MARGIN = {"refuted": -1.0, "inconclusive": 0.999, "supported": 1.0, "vacuous": 1.0}

JUDGED = "judged"


@dataclasses.dataclass
class Trial:
    """One case that the search looked at."""

    case: Case
    replicates: int = 0
    outcome: str = "not finished in time"
    """`JUDGED`, or why it was not."""
    margin: float = math.nan
    evidence: str = ""
    seconds: float = math.nan
    """For one replicate of each of its cells."""


class _OutOfTime(Exception):
    pass


class Search:
    """One search, whose rows are stored in ``folder`` under the design's seed.

    No case gets more than ``replicates`` at first.
    """

    def __init__(
        self, design: Design, check: Check, folder: Path, pool: Pool, replicates: int
    ) -> None:
        self._design, self._check, self._folder, self._pool = design, check, folder, pool
        self._replicates = replicates
        self._study = design.source.load()
        self._schema = Schema(self._study)
        self.trials: dict[str, Trial] = {}

    def run(
        self, space: SearchSpace, seconds: float, max_trials: int, progress: ProgressCallback
    ) -> Trial | None:
        """The case with the smallest margin, or None if no case could be judged."""
        start = time.monotonic()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        seed = self._design.seeds[0] % 2**32
        optimiser = optuna.create_study(
            sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        )
        computed = proposed = 0
        deadline = start + PATIENCE * seconds
        while (
            computed < max_trials
            and proposed < PROPOSALS_PER_TRIAL * max(max_trials, RANDOM_TRIALS)
            and len(self.trials) < space.size
            and time.monotonic() < deadline
        ):
            count = min(max(FIRST_BATCH, computed), BATCH, max_trials - computed)
            asked = [optimiser.ask() for _ in range(count)]
            proposals = [space.suggest(each) for each in asked]
            fresh = {repr(case): Trial(case) for case in proposals if repr(case) not in self.trials}
            self.trials |= fresh
            feasible = [trial for trial in fresh.values() if self._screen(trial, seconds)]
            self._compute(feasible, deadline)
            for each, case in zip(asked, proposals, strict=True):
                trial = self.trials[repr(case)]
                # Above every margin, so that the optimiser learns to stay away.
                optimiser.tell(each, trial.margin if trial.outcome == JUDGED else 2.0)
            if any(trial.outcome == JUDGED for trial in feasible):
                deadline = start + EXPLORING * seconds
            computed, proposed = computed + len(feasible), proposed + len(asked)
            share = max(computed / max_trials, (time.monotonic() - start) / seconds)
            progress(Progress("searching", computed, None, "cases", fraction=min(share, 1)))
        return self._final_round(start + seconds)

    def _final_round(self, deadline: float) -> Trial | None:
        """The smallest of many noisy margins is partly luck, so look again at the best few."""
        finalists = _ranked(list(self.trials.values()))[:FINALISTS]
        again = [Trial(trial.case, FINAL_FACTOR * trial.replicates) for trial in finalists]
        forecast = sum(FINAL_FACTOR * trial.replicates * trial.seconds for trial in finalists)
        worthwhile = len(finalists) > 1 and time.monotonic() + forecast < deadline
        if worthwhile and self._compute(again, deadline):
            self.trials |= {repr(trial.case): trial for trial in again}
            finalists = _ranked(again) or _ranked(list(self.trials.values()))
        return finalists[0] if finalists else None

    def _screen(self, trial: Trial, seconds: float) -> bool:
        """Whether the case is worth computing, as far as its keys can say."""
        values = cells(self._schema, trial.case)
        try:
            costs = [self._cost(cell) for cell in values]
        except (InputError, Impossible) as error:
            return _rule_out(trial, "refused by the study", str(error))
        except Exception as error:
            return _rule_out(trial, "refused by the study", explain(error))
        selected = selected_by_keys(self._check, values)
        if selected is not None and not selected.any():
            return _rule_out(trial, "outside the check", "its `where` leaves such cases out")
        if broken := unmet_hypotheses(self._check, key_rows(values))[0]:
            return _rule_out(trial, "outside the hypotheses", f"it is not so that {broken[0]}")
        forecast = max(sum(cost.seconds for cost in costs), 1e-9)
        affordable = max(MIN_REPLICATES, int(USUAL_SHARE * seconds / forecast))
        trial.replicates = min(self._replicates, affordable)
        if forecast * trial.replicates > MAX_SHARE * seconds:
            return _rule_out(trial, "too costly", "it needs a larger --budget")
        if max(cost.bytes for cost in costs) + machine.WORKER_BYTES > machine.memory():
            return _rule_out(trial, "too costly", "it needs more memory than this machine has")
        return True

    def _cost(self, cell: dict[str, Any]) -> Cost:
        parameters = self._study.Parameters(**evaluated(cell))
        return self._study.cost(parameters) if hasattr(self._study, "cost") else Cost()

    def _compute(self, trials: list[Trial], deadline: float) -> bool:
        """Judge the trials that finish by the deadline, and say whether all did."""
        if not trials:
            return True
        blocks = [Block(str(k), "check", t.case, t.replicates) for k, t in enumerate(trials)]
        design = dataclasses.replace(self._design, blocks=blocks, arguments=[])
        plan = make_plan(design, self._folder)
        begin(plan)

        def stop_if_late(state: Progress) -> None:
            if time.monotonic() > deadline and state.done != state.total:
                raise _OutOfTime

        finished = True
        try:
            execute(plan.tasks(), self._pool, stop_if_late)
        except _OutOfTime:
            finished = False
        rows = plan.survey().rows
        for trial in trials:
            own = [c for c in plan.cells if all(c.key[k] in v for k, v in trial.case.items())]
            if all(k in cell.labels for cell in own for k in range(cell.replicates)):
                self._judge(trial, planned_rows(rows, own))
        return finished

    def _judge(self, trial: Trial, rows: pd.DataFrame) -> None:
        trial.seconds = rows.groupby("replicate")["seconds"].sum().median()
        if failed(rows).any():
            _rule_out(trial, "failed", rows.loc[failed(rows), "error"].iloc[0])
        elif (rows := judged_rows(rows, self._check)).empty:
            _rule_out(trial, "outside the check", "its `where` leaves such cases out")
        elif unmet := [words for part in unmet_hypotheses(self._check, rows) for words in part]:
            _rule_out(trial, "outside the hypotheses", f"it is not shown that {unmet[0]}")
        else:
            self._score(trial, rows)

    def _score(self, trial: Trial, rows: pd.DataFrame) -> None:
        try:
            finding = decide(self._check, rows)
        except Exception as error:
            _rule_out(trial, "failed", f"the rule raised {explain(error)}")
            return
        if finding.verdict == "not applicable":
            _rule_out(trial, "outside the hypotheses", finding.evidence)
            return
        trial.outcome, trial.evidence, trial.margin = JUDGED, finding.evidence, finding.margin
        if math.isnan(finding.margin):
            trial.margin = _WITHOUT_MARGIN[finding.verdict]

    def table(self, space: SearchSpace) -> pd.DataFrame:
        """Every case that was looked at, the smallest margin first."""
        lines = [
            {key: spell(trial.case[key]) for key in space.searched}
            | {name: getattr(trial, name) for name in ("outcome", "margin", "replicates")}
            | {"evidence": trial.evidence}
            for trial in sorted(self.trials.values(), key=_rank)
        ]
        return pd.DataFrame(lines)


def planned_rows(rows: pd.DataFrame, planned: list[Cell]) -> pd.DataFrame:
    """Of a survey's rows, those that these cells asked for."""
    labels = [label for c in planned for k, label in c.labels.items() if k < c.replicates]
    return rows.loc[labels]


def _rule_out(trial: Trial, outcome: str, reason: str) -> bool:
    trial.outcome, trial.evidence = outcome, reason
    return False


def _rank(trial: Trial) -> float:
    return trial.margin if trial.outcome == JUDGED else math.inf


def _ranked(trials: list[Trial]) -> list[Trial]:
    return sorted((trial for trial in trials if trial.outcome == JUDGED), key=_rank)
