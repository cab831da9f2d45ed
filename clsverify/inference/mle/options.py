"""Every tuned setting of the likelihood search."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class RingOptions:
    """The multilevel ordering that starts a sparse graph in the hyperbolic plane.

    Lengths are in nodes along the ring, and costs are the ln(1 + (length/scale)²) of edges.

    Attributes
    ----------
    scale : float
        Multiplies k·k′/(2·mean k), the length up to which an edge of these degrees is likely.
    lone_edge : float
        Added to the number of an edge's triangles, which measures how surely it is short.
    unjoined_share : float
        The share of clusters, those with the weakest ties, that wait for a later contraction.
    cluster_spread : float
        The share of two clusters' widths by which their edges' scales are widened.
    rounds, last_rounds : int
        Of jumps, drifts and arc moves: on a contracted level, and on the graph itself. More give
        a better order, at a cost in proportion.
    jumps, drifts, trials : int
        In a round: jumps to a neighbour, steps to the neighbours' mean, and arc moves at each
        length of segment.
    least_jump_gain, jumping_share : float
        A cluster jumps only for this gain, and with this probability, lest neighbours swap places.
    drift_step, drifting_from : float, int
        The share of a step to the mean that is taken, on levels of more than so many clusters.
    longest_arc : float
        The greatest mean number of segments in an arc.
    segment_ratio : float
        The factor between the lengths of segment at which arcs are moved.
    temperature : float
        Of the first arc move of a run, in units of cost. It falls to zero.
    """

    scale: float = 1.5
    lone_edge: float = 0.3
    unjoined_share: float = 0.4
    cluster_spread: float = 0.5
    rounds: int = 1
    last_rounds: int = 4
    jumps: int = 3
    drifts: int = 3
    trials: int = 40
    least_jump_gain: float = 0.5
    jumping_share: float = 0.6
    drift_step: float = 0.7
    drifting_from: int = 20
    longest_arc: float = 5.0
    segment_ratio: float = 3.0
    temperature: float = 0.2


@dataclasses.dataclass(frozen=True)
class SearchOptions:
    """The settings of `fit`'s search. The defaults were chosen on simulated pilot graphs.

    Tolerances and gains are in nats a node. An *evaluation* is one pass over the dyads. The
    *unit* of length is a fifth of the link's reach, and at most 1. The *coarse smoothing* is the
    manifold's longest useful rounding of the corner that distance has at 0.

    Attributes
    ----------
    rough_tolerance, fine_tolerance : float
        L-BFGS stops when four steps gain less: the first during the search, the second at its end.
    climb_evaluations, cooling_evaluations, last_evaluations : int
        The limits of one run of L-BFGS: in most stages, at each step of cooling, and at the end.
    least_effort : float
        An ``effort`` below this pays for no stage but the last run of L-BFGS.
    slight_smoothing, last_smoothing : float
        In units: the smoothing at which layouts are compared, and that of the last run.
    smoothing_ratio : float
        The factor between the smoothings of continuation. Larger is quicker, but loses the optimum.
    continuation_end : float
        Continuation goes straight to the slight smoothing from this multiple of it.
    soft_temperature : float
        In units. A colder link has almost no gradient, so the search uses this one and then cools.
    first_smoothing, first_temperature : float
        Where the coarse smoothing exceeds the link's reach, as in hyperbolic space, continuation
        starts at this multiple of it. That pushes close pairs past the threshold, which only a link
        as soft as this temperature, in units, forgives.
    smoothed_temperature : float
        A fitted temperature may not fall below this while the smoothing exceeds 1. Smoothing crowds
        distances together, and a link steep enough to tell them apart would ruin the next stage.
    short_climb : int
        A first climb of at most so many evaluations began near its optimum, and needs no
        relocation.
    candidates : int
        The points that relocation offers every node.
    unoccupied_share : float
        The share of those that are random; the rest are other nodes' positions.
    least_move_gain : float
        In nats: a node moves only for more than this.
    relocation_rounds, restart_relocation_rounds, annealed_relocation_rounds : int
        The most rounds in a row: on the first start, on later ones, and after annealing.
    rugged_gain : float
        If relocation gains this much, the landscape is rugged and the global search gets its whole
        budget. A smaller gain earns that share of it.
    least_ruggedness : float
        Below this share the global search is skipped.
    weak_signal : float
        A fit that gains less than this over a constant probability has many rival optima, and gets
        the whole budget too.
    noisy_share : float
        If a fit explains less than this share of the constant probability's entropy, each node has
        several good places far apart, and Gibbs sweeps replace most of the Langevin annealing.
    budget, budget_nodes, budget_exponent : float, int, float
        The global search gets effort · budget · (budget_nodes/n)^budget_exponent evaluations, for n
        above budget_nodes. Large graphs need fewer, and each costs more.
    restart_share, large_restart_share, noisy_restart_share : float
        The share of that budget for other starts: by default, above ``large_graph`` nodes, where
        the first start is surer, and in noise.
    large_graph : int
        See ``large_restart_share``.
    same_optimum, enough_repeats : float, int
        The search ends once so many other starts have come within ``same_optimum`` of the best.
    annealing_share : float
        Other starts and Langevin annealing together get this share; their climbs take the rest.
    annealing_run, annealing_runs, annealing_decay : int, int, float
        Annealing is split into runs of about ``annealing_run`` evaluations, at most
        ``annealing_runs`` of them, each of ``annealing_decay`` times the strength of the last.
    annealing_temperature : float
        At the start of a run of strength 1. At 1 the dynamics would sample the posterior.
    annealing_smoothing : (float, float)
        Shares of the coarse smoothing at the start of a run of strength 1, and at its end.
    quench_ratio : float
        The first climb after a run divides its last smoothing by this.
    gibbs_run, gibbs_sweeps : int, int
        In noise, every ``gibbs_run`` evaluations of the budget pay for one run of so many sweeps.
    gibbs_temperatures : (float, float)
        Those of a run's first and last sweeps.
    gibbs_decay, gibbs_cycle : float, int
        Each run starts ``gibbs_decay`` times as hot as the last, in cycles of ``gibbs_cycle``.
    gibbs_smoothing : float
        The sweeps' share of the coarse smoothing.
    gibbs_strength, gibbs_steps : float, int
        The short Langevin annealing that frees the nodes from the candidate points after a run.
    noisy_strength, noisy_annealing_share : float, float
        The one long Langevin annealing that follows all those runs, and its share of the budget.
    nudge : float
        In units: how far coincident nodes of a start are moved, since no gradient would part them.
    misfit_warming : float
        A layout that fits better when ln T is raised by this is strained, as a folded one is, and
        gets the whole budget.
    winding_starts, same_winding : int, float
        On a user's manifold, which may be a torus, a dense graph gets up to effort times so many
        starts, until a second ends this near the best.
    always_global : bool
        Give the global search its whole budget whatever the signs, as real networks need.

    sparse_degree, sparse_density : float
        A graph is *sparse* if its mean degree is below sparse_degree·√n, or its density below
        sparse_density. The dense standard hyperbolic graph has about 2.5·√n.
    sparse_nodes : int
        Up to this size a sparse graph still begins with the cheaper spectral start.
    small_sparse_factor : float
        Its other starts include sparse ones if it would be sparse with so many times the edges.
    pivots : int
        The nodes from which path lengths are measured.
    site_restarts : int
        The searches for the pivots' places on a manifold that has no formula for them.
    hop_jitter : float
        In hops: noise that parts the nodes with equal path lengths.
    share_inside : float
        A layout from path lengths is shrunk until this share of it is in the domain.
    ring : RingOptions
        The start in the hyperbolic plane.
    sparse_smoothings, sparse_climb_evaluations : tuple of float, int
        A sparse graph's continuation: shares of the coarse smoothing, and the limit of each climb.
    unfolding, unfolding_evaluations : tuple of (float, float, float), int
        For each step of unfolding: the temperature in reaches, the share of the edges that its link
        expects, and the smoothing in reaches. Then the limit of each climb.
    two_routes_nodes : int
        Up to this size a rugged sparse graph gets both plain continuation and unfolding, and a
        last relocation.
    sparse_start_nodes : int
        A rugged sparse graph gets effort · sparse_start_nodes/n starts, and at least one.
    strained_starts : int
        While its best layout is strained, one of up to two_routes_nodes gets effort times so many.
    offers, offer_spread, least_offer_gain : int, float, float
        Relocation offers a sparse graph's node so many points, spread over this share of the reach
        about its neighbours. An offer must gain this many nats, to clear a sampled score's noise.
    edge_damping : float
        Added to each edge's variance in the Fisher information of a sparse graph, so that a node
        with next to no information does not step beyond its neighbours.

    sweeps, metropolis_temperature : int, float
        The sweeps of a final Metropolis annealing, and the temperature of the first. Simulated
        graphs gain next to nothing from it, and real networks in hyperbolic space much.
    jump_share, moving_share : float
        In a sweep, the share of proposals that are jumps, and of accepted ones that are carried
        out. If all were, neighbours would spoil each other's moves.
    hops, hopping_temperature : int, float
        The trials of a final basin hopping in the hyperbolic plane, and its first temperature.
    hopping_evaluations, hopeless_loss : int, float
        The limit of a trial's first climbs. It is given up if it is then so many nats behind.
    softened_hops, hopping_softness, hopping_smoothing : float, (float, float), float
        This share of trials first climbs with ln T raised, and the coarse smoothing multiplied, by
        up to these; and then at this share of the coarse smoothing.

    oversampling, last_oversampling, scoring_oversampling : float
        The sparse kernel takes a dyad with this multiple of its edge probability: in most climbs,
        in the last, and for relocation. The likelihood lost to noise falls in proportion.
    unfolding_oversampling : float
        The same while the link is hotter than the model's, where noise does no harm.
    sampled_dyads : float
        The most dyads in a sample, for each edge and node. The oversampling gives way to it.
    dense_instead : float
        Unless all the dyads are at most this multiple of that limit: then they are all summed. Most
        edges are then long, and a thin sample would miss the optimum.
    steps_per_sample, stale_gain : int, float
        A sample is redrawn after so many steps, once they have gained this much.
    noise_tolerance : float
        A climb on one sample ends when four steps add less than this share to its gain.
    stalled_samples, lasting_share, lasting_gain : int, float, float
        A climb has converged when, so many times in a row, less than this share of the gain on one
        sample survives on the next, or less than this gain.
    """

    nudge: float = 0.05
    misfit_warming: float = 0.2
    winding_starts: int = 12
    same_winding: float = 0.1
    always_global: bool = False

    sparse_degree: float = 2.0
    sparse_density: float = 0.01
    sparse_nodes: int = 256
    small_sparse_factor: float = 2.0
    pivots: int = 48
    site_restarts: int = 24
    hop_jitter: float = 0.15
    share_inside: float = 0.97
    ring: RingOptions = RingOptions()
    sparse_smoothings: tuple[float, ...] = (1.5, 0.7, 0.3, 0.1, 0.03)
    sparse_climb_evaluations: int = 24
    unfolding: tuple[tuple[float, float, float], ...] = (
        (2.67, 0.035, 4.0),
        (1.33, 0.09, 1.7),
        (0.67, 0.12, 0.5),
        (0.33, 0.3, 0.4),
        (0.17, 0.6, 0.3),
        (0.08, 1.0, 0.2),
    )
    unfolding_evaluations: int = 130
    two_routes_nodes: int = 20_000
    sparse_start_nodes: int = 1500
    strained_starts: int = 5
    sweeps: int = 0
    metropolis_temperature: float = 2.0
    jump_share: float = 0.6
    moving_share: float = 0.6
    hops: int = 0
    hopping_temperature: float = 4.0
    hopping_evaluations: int = 22
    softened_hops: float = 0.5
    hopping_softness: tuple[float, float] = (1.5, 1.5)
    hopping_smoothing: float = 0.25
    hopeless_loss: float = 20.0
    offers: int = 4
    offer_spread: float = 0.7
    least_offer_gain: float = 0.1
    edge_damping: float = 0.005

    oversampling: float = 30.0
    unfolding_oversampling: float = 8.0
    last_oversampling: float = 100.0
    stalled_samples: int = 2
    lasting_share: float = 0.25
    lasting_gain: float = 0.001
    noise_tolerance: float = 0.06
    scoring_oversampling: float = 60.0
    sampled_dyads: float = 120.0
    dense_instead: float = 16.0
    steps_per_sample: int = 12
    stale_gain: float = 0.03

    rough_tolerance: float = 1e-3
    fine_tolerance: float = 1e-4
    climb_evaluations: int = 60
    cooling_evaluations: int = 200
    last_evaluations: int = 1000
    least_effort: float = 0.05

    slight_smoothing: float = 0.1
    last_smoothing: float = 1e-3
    smoothing_ratio: float = 2.2
    continuation_end: float = 7.0
    soft_temperature: float = 0.08
    first_smoothing: float = 2.0
    first_temperature: float = 0.5
    smoothed_temperature: float = 0.5
    short_climb: int = 16

    candidates: int = 192
    unoccupied_share: float = 0.25
    least_move_gain: float = 0.01
    relocation_rounds: int = 12
    restart_relocation_rounds: int = 2
    annealed_relocation_rounds: int = 3

    rugged_gain: float = 0.012
    least_ruggedness: float = 0.1
    weak_signal: float = 7.0
    noisy_share: float = 0.2
    budget: float = 2600.0
    budget_nodes: int = 128
    budget_exponent: float = 0.55

    restart_share: float = 0.5
    large_restart_share: float = 0.2
    noisy_restart_share: float = 0.1
    large_graph: int = 300
    same_optimum: float = 2e-3
    enough_repeats: int = 4

    annealing_share: float = 0.9
    annealing_run: int = 650
    annealing_runs: int = 6
    annealing_decay: float = 0.8
    annealing_temperature: float = 0.8
    annealing_smoothing: tuple[float, float] = (0.4, 0.08)
    quench_ratio: float = 2.5

    gibbs_run: int = 500
    gibbs_sweeps: int = 32
    gibbs_temperatures: tuple[float, float] = (0.7, 0.2)
    gibbs_decay: float = 0.9
    gibbs_cycle: int = 5
    gibbs_smoothing: float = 0.2
    gibbs_strength: float = 0.25
    gibbs_steps: int = 50
    noisy_strength: float = 0.5
    noisy_annealing_share: float = 0.3

    def is_sparse(self, n: int, density: float) -> bool:
        """Whether a graph with this share of its dyads as edges should get the sparse starts."""
        return density < max(self.sparse_degree / n**0.5, self.sparse_density)
