"""The objectives. Each adds its inputs and `loss` to a graph, and gives the loss's gradient."""

from lipsdk_export.exporter.graph import FLOAT, INT64, TO_THE_END, Graph, Port

# Stands for the logarithm of zero, and can be summed over a long clip without overflow.
IMPOSSIBLE = -1e30


def feature_loss(graph: Graph, features: Port) -> dict[str, str]:
    graph.inputs.append(features._replace(name="feature_gradients"))
    products = graph("Mul", "features", "feature_gradients")
    graph.name(graph("ReduceSum", products, keepdims=0), "loss")
    return {"features": "feature_gradients"}


def cross_entropy(graph: Graph) -> dict[str, str]:
    graph.inputs.append(Port("targets", ["clips"], INT64))
    weights = _negative_mean(graph, _one_hot(graph, "targets"))
    graph.name(graph("ReduceSum", graph("Mul", "log_probs", weights), keepdims=0), "loss")
    return {"log_probs": weights}


def ctc(graph: Graph) -> dict[str, str]:
    """The forward-backward algorithm, over states that alternate blank, token, blank."""
    graph.inputs.append(Port("targets", ["clips", "tokens"], INT64))
    graph.inputs.append(Port("target_lengths", ["clips"], INT64))
    states = graph.count_to(graph("Add", graph("Mul", graph.size("targets", 1), 2), 1))
    positions = graph("Mul", graph("Mod", states, 2), graph("Div", graph("Add", states, 1), 2))
    blanks = graph("Expand", 0, graph.sizes(graph.size("targets", 0), [1]))
    labels = graph("Gather", graph("Concat", blanks, "targets", axis=1), positions, axis=1)
    membership = _one_hot(graph, labels)
    emissions = graph(
        "MatMul",
        graph("Max", "log_probs", IMPOSSIBLE),
        graph("Transpose", membership, perm=[0, 2, 1]),
    )

    last_states = graph("Unsqueeze", graph("Mul", "target_lengths", 2), [1])
    last_state = graph("ReduceMax", states, keepdims=0)
    # The backward sweep is the forward sweep of the mirrored clips, so one loop does both.
    sweeps = _sweep(
        graph,
        graph("Concat", emissions, _mirrored(graph, emissions, [1, 2]), axis=0),
        graph("Concat", labels, _mirrored(graph, labels, [1]), axis=0),
        states,
        graph("Concat", blanks, graph("Sub", last_state, last_states), axis=0),
    )
    forward, backward = graph.add("Split", [sweeps], graph.new_names(2))
    through = graph("Sub", graph("Add", forward, _mirrored(graph, backward, [1, 2])), emissions)

    first_frame = graph("Slice", through, [0], [1], [1])
    likelihoods = graph("ReduceLogSumExp", first_frame, axes=[2])
    fits = graph("Cast", graph("Greater", likelihoods, IMPOSSIBLE / 2), to=FLOAT)
    weights = _negative_mean(graph, fits)
    graph.name(graph("ReduceSum", graph("Mul", likelihoods, weights), keepdims=0), "loss")
    occupancy = graph("Mul", graph("Softmax", through, axis=2), weights)
    return {"log_probs": graph("MatMul", occupancy, membership)}


def _mirrored(graph: Graph, values: str, axes: list[int]) -> str:
    steps = [-1] * len(axes)
    return graph("Slice", values, steps, [-TO_THE_END] * len(axes), axes, steps)


def _sweep(graph: Graph, emissions: str, labels: str, states: str, start: str) -> str:
    """The log probability of being in each state at each frame, coming from the first."""
    wanted = graph("Sub", states, [[0], [1], [2]])
    sources = graph("Max", wanted, 0)
    # A path may skip a state only between two different tokens.
    alike = graph(
        "Equal", graph("Gather", labels, sources, axis=1), graph("Unsqueeze", labels, [1])
    )
    barred = graph("And", alike, [[False], [False], [True]])
    barred = graph("Or", barred, graph("Not", graph("Equal", wanted, sources)))
    # With the clips on the last axis, each frame's work is on whole rows.
    penalties = graph("Transpose", graph("Where", barred, IMPOSSIBLE, 0.0), perm=[1, 2, 0])
    first = graph("Where", graph("Equal", states, start), 0.0, IMPOSSIBLE)

    def advance(step: Graph, previous: str, emission: str) -> tuple[list[str], str]:
        arrivals = step("Add", step("Gather", previous, sources), penalties)
        # Spelled out because ReduceLogSumExp is not vectorised.
        best = step("ReduceMax", arrivals, axes=[0], keepdims=0)
        total = step("ReduceSum", step("Exp", step("Sub", arrivals, best)), [0], keepdims=0)
        current = step("Sum", best, step("Log", total), emission)
        return [current], current

    _, sweep = graph.scan(
        advance,
        [graph("Transpose", first, perm=[1, 0])],
        [graph("Transpose", emissions, perm=[1, 2, 0])],
        backwards=False,
    )
    return graph("Transpose", sweep, perm=[2, 0, 1])


def _one_hot(graph: Graph, labels: str) -> str:
    tokens = graph.count_to(graph.size("log_probs", -1))
    return graph("Cast", graph("Equal", graph("Unsqueeze", labels, [-1]), tokens), to=FLOAT)


def _negative_mean(graph: Graph, weights: str) -> str:
    return graph("Div", graph("Neg", weights), graph("Cast", graph.size("targets", 0), to=FLOAT))
