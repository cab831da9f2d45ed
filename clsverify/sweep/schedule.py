"""Decides which replicates a free worker takes next."""

import dataclasses
import heapq
import threading
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable

from .worker import Task

BATCH_SECONDS = 0.05
"""Quick replicates go to a worker in batches this long, so that messages cost nothing."""


@dataclasses.dataclass(eq=False)
class _Shape:
    """The tasks that share compiled code."""

    tasks: deque[Task] = dataclasses.field(default_factory=deque)
    seconds: float = 0.0
    workers: set[int] = dataclasses.field(default_factory=set)


def _shape(task: Task) -> Hashable:
    return task.folder, task.cost.shape


def _prefixes(task: Task) -> list[Hashable]:
    """Shapes that begin alike, such as one manifold at two sizes, share some compiled code."""
    shape = task.cost.shape if isinstance(task.cost.shape, tuple) else (task.cost.shape,)
    return [(task.folder, shape[:length]) for length in range(1, len(shape) + 1)]


def _seconds(task: Task) -> float:
    return task.cost.seconds * len(task.replicates)


class Schedule:
    """Hands out tasks, costliest first, so that each shape is compiled by as few workers as
    possible and the replicates that run together fit in ``memory`` bytes. Safe across threads.
    """

    def __init__(self, tasks: Iterable[Task], memory: float) -> None:
        self._shapes: dict[Hashable, _Shape] = {}
        self._compiled: defaultdict[Hashable, set[int]] = defaultdict(set)
        """For each beginning of a shape, the workers that have met it."""
        self._memory = memory
        self._running: dict[int, float] = {}
        self._changed = threading.Condition()
        for task in sorted(tasks, key=lambda task: task.cost.seconds):
            self.put_back(task)

    def put_back(self, task: Task) -> None:
        """Make a task the next of its shape."""
        with self._changed:
            if task.replicates:
                shape = self._shapes.setdefault(_shape(task), _Shape())
                shape.tasks.appendleft(task)
                shape.seconds += _seconds(task)

    def take(self, worker: int, last: Task | None = None, pace: float = 1.0) -> Task | None:
        """The next batch, once memory allows; None when nothing is left.

        The worker has finished the batch ``last``, at ``pace`` seconds a replicate.
        """
        with self._changed:
            self._running.pop(worker, None)
            self._changed.notify_all()
            while self._shapes:
                if shape := self._choose(worker, last):
                    task = shape.tasks.popleft()
                    shape.seconds -= _seconds(task)
                    shape.workers.add(worker)
                    for prefix in _prefixes(task):
                        self._compiled[prefix].add(worker)
                    known = last is not None and last.key is task.key
                    count = max(1, int(BATCH_SECONDS / max(pace, 1e-5))) if known else 1
                    self.put_back(task._replace(replicates=task.replicates[count:]))
                    if not shape.tasks:
                        del self._shapes[_shape(task)]
                    self._running[worker] = task.cost.bytes
                    return task._replace(replicates=task.replicates[:count])
                self._changed.wait()
            return None

    def clear(self) -> None:
        """Hand out nothing more."""
        with self._changed:
            self._shapes.clear()
            self._changed.notify_all()

    def _choose(self, worker: int, last: Task | None) -> _Shape | None:
        room = self._memory - sum(self._running.values())

        def fits(shape: _Shape) -> bool:
            return not self._running or shape.tasks[0].cost.bytes <= room

        same = self._shapes.get(_shape(last)) if last else None
        if same and fits(same):
            return same

        def preference(shape: _Shape) -> tuple[bool, int, bool, int, float]:
            """Its own shapes, then their kin, then untouched ones, and last another worker's."""
            met = [self._compiled[prefix] for prefix in _prefixes(shape.tasks[0])]
            own = 0 if shape.workers else sum(worker in workers for workers in met)
            foreign = sum(bool(workers) and worker not in workers for workers in met)
            share = shape.seconds / (len(shape.workers) + 1)
            return worker in shape.workers, own, not shape.workers, -foreign, share

        return max(filter(fits, self._shapes.values()), key=preference, default=None)


def share_out(tasks: list[Task], count: int) -> list[list[Task]]:
    """At most ``count`` fixed shares of about equal cost, for jobs that cannot talk to each other.

    A shape stays in one piece unless it is more than half a share.
    """
    limit = sum(map(_seconds, tasks)) / count / 2
    pieces: dict[Hashable, list[list[Task]]] = {}
    filled: dict[Hashable, float] = {}
    for task in tasks:
        shape = _shape(task)
        step = max(1, int(limit / max(task.cost.seconds, 1e-9)))
        for start in range(0, len(task.replicates), step):
            part = task._replace(replicates=task.replicates[start : start + step])
            if shape not in pieces or filled[shape] + _seconds(part) > limit:
                pieces.setdefault(shape, []).append([])
                filled[shape] = 0.0
            pieces[shape][-1].append(part)
            filled[shape] += _seconds(part)
    costed = [(sum(map(_seconds, piece)), piece) for own in pieces.values() for piece in own]
    shares: list[tuple[float, int, list[Task]]] = [
        (0.0, index, []) for index in range(min(count, len(costed)))
    ]
    for seconds, piece in sorted(costed, key=lambda pair: -pair[0]):
        load, index, share = shares[0]
        share += piece
        heapq.heapreplace(shares, (load + seconds, index, share))
    return [share for _, _, share in shares if share]
