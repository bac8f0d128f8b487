"""The next adopter and the final size, on cascades that the model has not seen."""

from functools import cache

import networkx as nx
import numpy as np
import pytest

import probkern as pk
from probkern.graphs.cascades.final_size import SizeRegression
from tests.graphs.cascades.simulated import random_graph, simulate

G = random_graph(60, 2)


@cache
def fitted():
    return pk.CascadeModel(G, steps=True).fit(*simulate(G, 500, 0))


def test_who_followed_whom_is_learnt_without_any_arc():
    rng = np.random.default_rng(0)
    cascades = [[(start + 7 * i) % 150 for i in range(6)] for start in rng.integers(150, size=300)]
    model = pk.CascadeModel(nx.empty_graph(150)).fit(cascades)
    assert [model.next_adopters([u, u + 7], 1) for u in range(20)] == [[u + 14] for u in range(20)]
    everyone = model.next_adopters([0, 7], 1000)
    assert sorted([0, 7, *everyone]) == list(range(150))
    assert model.next_adopters([0, 7], 120) == everyone[:120]
    assert model.next_adopters([0, 7]) == everyone[:10]
    assert model.next_adopters([0], 0) == model.next_adopters(range(150)) == []


def test_cascades_that_come_in_rotation_are_learnt_as_in_any_order():
    rotation = [[0, 1, 2], [33, 32], [0, 4], [5], [2, 0, 7, 3]]
    model = pk.CascadeModel(nx.karate_club_graph()).fit(rotation * 10)
    assert set(model.next_adopters([0], 2)) == {1, 4}
    size = model.final_size([0, 1, 2])
    assert size.lower == 3
    assert size.estimate < 3.5


def test_the_graph_ranks_the_neighbours_of_a_node_that_was_never_seen():
    pairs = nx.DiGraph((u, u + 100) for u in range(100))
    model = pk.CascadeModel(pairs).fit([[u, u + 100] for u in range(60)])
    assert model.next_adopters([80], 1) == [180]


def test_the_next_adopter_is_ranked_nearly_as_well_as_by_the_true_exposure():
    P, ours, exposure = nx.to_numpy_array(G, weight="p"), [], []
    for cascade, steps in zip(*simulate(G, 250, 1), strict=True):
        if len(cascade) > 3 and steps[3] > 0:
            scores = P[cascade[:3]].sum(axis=0)
            scores[cascade[:3]] = -1
            exposure.append(1 / (scores >= scores[cascade[3]]).sum())
            ours.append(1 / (1 + fitted().next_adopters(cascade[:3], 60).index(cascade[3])))
    assert np.mean(ours) > 0.85 * np.mean(exposure)


@pytest.mark.parametrize("whole_steps", [False, True])
def test_the_interval_covers_and_the_estimate_explains(whole_steps):
    rows = []
    for cascade, steps in zip(*simulate(G, 400, 2), strict=True):
        k = np.searchsorted(steps, 2, "right") if whole_steps else 4
        if k <= len(cascade) and (steps[-1] >= 2 or not whole_steps):
            size = fitted().final_size(
                cascade[:k], steps[:k], confidence=0.8, whole_steps=whole_steps
            )
            assert k <= size.lower <= size.estimate <= size.upper <= len(G)
            rows.append(np.array([len(cascade), *size]) - k)
    truth, estimate, lower, upper = np.transpose(rows)
    assert 0.74 < np.mean((lower <= truth) & (truth <= upper)) < 0.95
    assert np.var(np.log1p(truth) - np.log1p(estimate)) < 0.9 * np.var(np.log1p(truth))


def test_the_margins_leave_out_the_stated_share_of_exchangeable_errors():
    errors = np.random.default_rng(0).normal(size=40)
    held = 0
    for i, error in enumerate(errors):
        regression = SizeRegression(
            None, None, np.arange(39), np.ones(39), np.zeros(39), np.delete(errors, i)
        )
        low, high = regression._margins(1, 0.0, 0.9)
        held += low <= error <= high
    assert held == 36


def test_the_margins_come_from_prefixes_of_like_length_and_prediction():
    lengths, predictions = np.repeat([1, 1, 9], 150), np.repeat([0.0, 3.0, 0.0], 150)
    errors = np.repeat([1, 2, 3], 150) * np.resize([-1, 1], 450)
    regression = SizeRegression(None, None, np.arange(450), lengths, predictions, errors)
    found = [regression._margins(*question, 0.9) for question in [(1, 0.1), (2, 2.9), (50, 2.9)]]
    assert found == [(-1, 1), (-2, 2), (-3, 3)]


def test_too_few_cascades_rule_nothing_out():
    def interval(n_cascades, adopters):
        model = pk.CascadeModel(nx.path_graph(9)).fit(n_cascades * [[0, 1, 2]])
        return model.final_size(adopters)[1:]

    assert interval(1, [0]) == interval(18, [0]) == (1, 9)
    assert interval(19, [0]) in [(2, 3), (3, 3), (3, 4)]  # the ends are rounded outwards
    assert interval(19, range(9)) == (9, 9)


def test_times_tell_fast_cascades_from_slow_ones_in_any_unit():
    rng = np.random.default_rng(0)
    sizes = rng.choice([4, 16], 60)
    cascades = [rng.permutation(40)[:size] for size in sizes]
    times = [np.cumsum(rng.uniform(1, 2, size) * 16 / size) for size in sizes]
    answers = []
    for unit in (1, 3600):
        model = pk.CascadeModel(nx.empty_graph(40)).fit(cascades, [unit * t for t in times])
        clocks = unit * np.array([[50, 51.5, 53], [0, 6, 12]])
        answers.append([model.final_size([0, 1, 2], clock).estimate for clock in clocks])
    assert answers[0] == pytest.approx([16, 4], rel=0.2)
    assert answers[1] == pytest.approx(answers[0])
    assert 5 < model.final_size([0, 1, 2]).estimate < 14


def test_a_model_file_gives_the_same_answers(tmp_path):
    def answers(model):
        sizes = [model.final_size([0, 5], times, whole_steps=True) for times in (None, [0, 1])]
        return model.probabilities_, model.next_adopters([0, 5]), sizes, model.kernel_.best_seeds(1)

    pk.save(fitted(), tmp_path / "model.zip")
    assert answers(pk.load(tmp_path / "model.zip")) == answers(fitted())


def test_a_model_file_with_an_adopter_outside_the_graph_is_refused(tmp_path):
    model = pk.CascadeModel(nx.path_graph(3)).fit([[0, 1]])
    model._history.cascades.nodes[1] = 3
    pk.save(model, tmp_path / "model.zip")
    with pytest.raises(ValueError, match="do not fit together"):
        pk.load(tmp_path / "model.zip")
