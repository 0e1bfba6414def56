"""A label picks the answers that it matches, and `predict` finds the likeliest label."""

import itertools
import math
import random
from collections import defaultdict

import pytest
import torch

import plp
from plp import Term, Var
from plp.grounding.sums import linear_sum
from plp.syntax.goals import asked
from plp.torch import exact, shape
from tests.torch.test_queries import DIGITS, is_grounded, neural

PAIRS = (
    DIGITS
    + """
nn(net, [X]) :: lit(X).
read([A, B]) :- digit(x(0), A), digit(x(1), B).
ratio(R) :- read([A, B]), R is (A + 1) / 3 * (B + 1).
some(I) :- between(0, 2, I), lit(p(I)).
"""
)
X = torch.tensor([[[0.1, 0.2, 0.7], [0.5, 0.3, 0.2]]], dtype=torch.float64)


def chance(goal, label, **keywords):
    inputs = {"x": X, "p": torch.tensor([[0.5, 0.5, 0.9]])}
    return neural(PAIRS)(goal, target=label, log=False, **inputs, **keywords).item()


@pytest.mark.parametrize("method", [{}, {"top_k": 9}])
@pytest.mark.parametrize(
    ("goal", "label", "expected"),
    [
        ("read(L)", [[2, 1]], 0.21),
        ("read(L)", torch.tensor([[2, 1]]), 0.21),
        ("read(L)", [[2, None]], 0.7),
        ("read(L)", torch.tensor([[math.nan, 1]]), 0.3),
        ("read(L)", [None], 1),
        ("read(L)", [[2, 7]], 0),
        ("read(L)", [[None]], 0),
        ("read([A, B])", [(1, 0)], 0.1),
        ("read([A, B])", {"B": torch.tensor([2])}, 0.2),
        ("read([A, _])", [1], 0.2),
        ("read([A, B]), P = pair(A, B), true", {"P": [Term("pair", Var(), 2)]}, 0.2),
        ("read([2, 1])", [True], 0.21),
        ("read([2, _])", torch.tensor([0]), 0.3),
        ("read([2, 1])", [None], 1),
        ("ratio(R)", [1], 0.1 * 0.2 + 0.7 * 0.5),
        ("ratio(R)", torch.tensor([2 / 3]), 0.1 * 0.3 + 0.2 * 0.5),
        ("ratio(R)", [0.667], 0),
        ("some(I)", [2], 0.9),
        ("some(I)", [None], 1 - 0.025),
        ("read([A, _]), A > Least", {"Least": [0]}, 0.9),
    ],
)
def test_a_label_picks_what_it_matches(goal, label, expected, method):
    assert chance(goal, label, **method) == pytest.approx(expected)


@pytest.mark.parametrize("cut", ["none", "circuit", "grounding"])
def test_labels_give_the_columns_and_their_gradients(device, cut, monkeypatch):
    """Also where all answers together are too many to compile, or to ground."""
    if cut == "circuit":
        monkeypatch.setattr(exact, "_STEPS_FOR_ALL_LABELS", 0)
        monkeypatch.setattr(exact, "_STEPS_A_RULE", 0)
    if cut == "grounding":
        monkeypatch.setattr(shape, "_STEPS_FOR_ALL_ANSWERS", 0)
        monkeypatch.setattr(shape, "_LABELS_FOR_ALL_ANSWERS", 1e-9)
    text = DIGITS + "top(0, 0). top(N, T) :- N > 0, I is N - 1, top(I, S), digit(x(I), D), "
    model, goal = neural(text + "T is (S * S + D) mod 41.", logits=True), "top(12, T)"
    x, labels = torch.randn(6, 12, 3, device=device, requires_grad=True), [3, 0, 3, 9, 2, 1]
    found, query = model(goal, x=x, target=labels), model.query(goal)
    expected = query(x=x)[range(6), [query.answers[f"top(12, {each})"] for each in labels]]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in (found, expected)))
    assert is_grounded(model, goal, x=x, target=[4] * 6) == (cut != "none")


SUMS = [
    "total(S) :- steps(0, {first}, S). steps(5, S, S). steps(I, Old, S) :- I < 5, "
    "d(x(I), D), New is {factor} * Old + D * {scale}, J is I + 1, steps(J, New, S).",
    "total(S) :- maplist(d, [x(0), x(1), x(2), x(3), x(4)], Ds), foldl(push, Ds, {first}, S). "
    "push(D, Old, New) :- New is Old * {factor} + {scale} * D.",
]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_sum_matches_its_worlds(seed):
    draw, _ = random.Random(seed), torch.manual_seed(seed)
    values, first = draw.sample(range(-3, 9), 5), draw.randint(-5, 5)
    factor, scale = draw.choice([1, 2, 5, 10, -3]), draw.choice([1, -1, 6])
    text = SUMS[seed % 2].format(first=f"({first})", factor=f"({factor})", scale=f"({scale})")
    model = neural(f"nn(net, [X], Y, {values}) :: d(X, Y). {text}")
    assert linear_sum(model.model.program, asked("total(S)", model.model.operators).term)
    x, expected = (2 * torch.randn(1, 5, 5, dtype=torch.float64)).softmax(2), defaultdict(float)
    [chances] = x.tolist()
    for world in itertools.product(range(5), repeat=5):
        total = first
        for at in world:
            total = factor * total + scale * values[at]
        expected[total] += math.prod(own[at] for own, at in zip(chances, world, strict=True))
    best, query = max(expected, key=expected.get), model.query("total(S)", log=False)
    labels = [*draw.choices([*expected], k=9), min(expected) - 1, max(expected) + 1, best + 1, 0.5]
    found = query(x=x.expand(14, 5, 5), target=[*labels, None])
    assert found.tolist() == pytest.approx([*(expected.get(each, 0) for each in labels), 1])
    columns = query(x=x)[0].tolist()
    assert {str(atom): columns[at] for atom, at in query.answers.items()} == pytest.approx(
        {f"total({total})": each for total, each in expected.items()}
    )
    assert model(f"total({best})", x=x).item() == pytest.approx(math.log(expected[best]))
    labels, logs = model.predict("total(S)", x=x)
    assert (labels, logs.item()) == ([best], pytest.approx(math.log(expected[best])))
    assert model.predict("total(S)", x=x, top_k=10_000).labels == [best]


@pytest.mark.parametrize(
    "rule",
    [
        "total(S) :- four(A, B, C, D), S is A * B + C + D.",
        "total(S) :- four(A, B, C, D), A > 2, S is A + B + C + D.",
        "total(S) :- four(A, A, C, D), d(e, E), S is A + C + D + E.",
        "total(S) :- four(A, B, C, D), A = 3, S is A + B + C + D.",
        "total(S) :- four(A, B, C, D), S is A + B + C + D. total(0).",
        "0.5 :: total(S) :- four(A, B, C, D), S is A + B + C + D.",
        "total(S) :- four(A, B, C, D), S is A + B + C + D. \\+ total(3).",
        "total(S) :- four(A, B, C, D), S is A + B + C + D. \\+ d(a, 3) :- d(b, 1).",
        "total(S) :- four(A, B, C, D), !, S is A + B + C + D.",
        "total(S) :- total(S).",
    ],
)
def test_what_is_more_than_a_sum_is_not_taken_for_one(rule):
    text = f"nn(net, [X], Y, {[*range(10)]}) :: d(X, Y). four(A, B, C, D) :- "
    model = plp.parse(text + "d(a, A), d(b, B), d(c, C), d(d, D). " + rule)
    assert linear_sum(model.program, asked("total(S)", model.operators).term) is None


@pytest.mark.parametrize("method", [{}, {"top_k": 9}, {"samples": 5000}])
@pytest.mark.parametrize(
    ("goal", "label", "expected"),
    [
        ("read(L)", [2, 0], 0.35),
        ("read([A, B])", (2, 0), 0.35),
        ("ratio(R)", 1, 0.37),
        ("read([2, _])", True, 0.7),
        ("read([0, _])", False, 0.9),
        ("read([A, 7])", None, 0),
    ],
)
def test_predict_gives_the_likeliest_label(goal, label, expected, method):
    torch.manual_seed(0)
    labels, logs = neural(PAIRS).predict(goal, x=X, **method)
    assert labels == [pytest.approx(label)]
    assert logs.exp().item() == pytest.approx(expected, abs=0.03 if "samples" in method else 1e-9)


@pytest.mark.parametrize(
    ("goal", "label", "message"),
    [
        ("read([A, B])", [1], "not a value for each of A, B"),
        ("read(L)", {"M": [1]}, "M, which is not a variable"),
        ("read(L)", 3, "not a label for each example"),
        ("read(L)", [1, 2], "x has 1, target has 2"),
        ("read([1, 1])", [5], "True or False"),
        ("digit(target, D)", [1], "target= has another meaning"),
        (
            "read(L)",
            [[5, 5]],
            r"in example 0, read\(L\) with the target \[5, 5\] holds in no world",
        ),
    ],
)
def test_mistakes_are_named(goal, label, message):
    with pytest.raises(plp.PlpError, match=message):
        neural(PAIRS).semantic_loss(goal, x=X, target=label)


def test_a_sum_reads_what_it_does_not_count_and_refuses_what_it_cannot_be():
    text = "dot([], [], 0). dot([W|Ws], [X|Xs], S) :- d(X, D), dot(Ws, Xs, R), S is R + W * D."
    model = neural(f"nn(net, [X], Y, {[*range(10)]}) :: d(X, Y). {text}")
    goal, x = "dot([1, 2, 0, 3], [x(0), x(1), x(2), x(3)], {})", torch.full((1, 4, 10), 0.1)
    assert model.bind(goal.format(10), x=x).probability(goal.format(10)) == pytest.approx(0.013)
    assert model(goal.format("_Sum"), x=x).item() == pytest.approx(0, abs=1e-6)
    assert model(goal.format("S"), x=x, target=[[4, None]]).isneginf()
    assert model.predict(goal.format("S"), x=x, facts=[[]]).labels[0] in range(24, 31)
    for method in ({}, {"samples": 9}):
        with pytest.raises(plp.EvidenceError, match="holds in no world"):
            model.semantic_loss(goal.format("S"), x=x, target=[99], **method)


def test_near_numbers_are_told_apart():
    model = neural("0.2::v(1.0e-13); 0.3::v(2.0e-13); 0.5::v(1000000).")
    found = model("v(X)", target=[1e-13, 1000000.9], log=False)
    assert found.tolist() == pytest.approx([0.2, 0])
    with pytest.raises(plp.PlpError, match="too large to be exact"):
        model("v(X)", target=torch.tensor([123456789.0]))
    with pytest.warns(UserWarning, match="did you mean target"):
        model("v(X)", targets=[3])
