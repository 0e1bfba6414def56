"""Each example has its own facts, and gets what an ordinary model with those facts gives."""

import pickle
import random

import pytest
import torch
from torch import nn

import plp
from plp import Term, Var
from plp.torch import Facts
from tests.torch.test_queries import ALARM, DIGITS, is_grounded, neural

PATHS = "path(X, Y) :- edge(X, Y), \\+ closed(Y). path(X, Z) :- path(X, Y), path(Y, Z)."


def reaches(edges, closed, start, end):
    reached = {b for a, b in edges if a == start and b not in closed}
    for _ in edges:
        reached |= {b for a, b in edges if a in reached and b not in closed}
    return end in reached


@pytest.mark.parametrize("method", [{}, {"top_k": 99}])
@pytest.mark.parametrize("seed", range(3))
def test_random_graphs_of_different_sizes_match_their_worlds(device, seed, method):
    draw, goals, facts, leaves, expected = random.Random(seed), [], [], [], []
    for _ in range(8):
        nodes = draw.sample(["ann", "bob", "cy", 7, "Dee", plp.String("e")], 3)
        edges = [(draw.choice(nodes), draw.choice(nodes)) for _ in range(draw.randint(0, 5))]
        closed = nodes[1:2] if len(facts) % 4 == 3 else []
        leaves.append(p := torch.rand(len(edges), device=device, requires_grad=True))
        goals.append(Term("path", nodes[0], nodes[2]))
        facts.append([Facts("edge", edges, p), *(Term("closed", each) for each in closed)])
        total = p.sum() * 0
        for world in range(1 << len(edges)):
            has = [bool(world >> at & 1) for at in range(len(edges))]
            if reaches([e for e, x in zip(edges, has, strict=True) if x], closed, *nodes[::2]):
                total = total + torch.where(torch.tensor(has, device=device), p, 1 - p).prod()
        expected.append(total)
    found = neural(PATHS).to(device)(goals, facts=facts, log=False, **method)
    torch.testing.assert_close(found, expected := torch.stack(expected))
    torch.testing.assert_close(
        *(torch.autograd.grad(x.sum(), leaves, materialize_grads=True) for x in (found, expected))
    )


def test_examples_that_differ_only_in_names_share_a_circuit():
    model = neural(PATHS + " closed(hall).")

    def example(*names):
        return {"facts": [Facts("edge", [names[:2], names[1:]], [0.5, 0.4])], "target": [names[2]]}

    assert is_grounded(model, ["path(a, To)"], **example("a", "b", "c"))
    assert not is_grounded(model, ["path(z, To)"], **example("z", "c", "x"))
    assert model(["path(z, To)"], **example("z", "c", "x")).exp().item() == pytest.approx(0.2)
    assert model(["path(z, To)"], **example("z", "hall", "x")).isneginf()
    assert model.predict(["path(z, To)"], facts=example("z", "c", "x")["facts"]).labels == ["c"]


@pytest.mark.parametrize(
    ("rule", "goal", "expected"),
    [
        ("q :- has(A, B), A @< B.", "q", [1, 0]),
        ("q :- has(A, _), atom_length(A, 1).", "q", [1, 0]),
        ("q :- has(A, B), msort([A, B], [A, B]).", "q", [1, 0]),
        ("q :- has(A, _), A < 3.", "q", [1, 0]),
        ("q :- has(e, _).", "q", [1, 0]),
        ("", "has(A, B), A @< B", [1, 0]),
        ("t(0.5, A) :: q :- has(A, _).", "q", [0.5, 0.5]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*in no optimiser")
def test_names_count_where_the_program_can_tell_them_apart(rule, goal, expected):
    model = neural(rule)
    assert model(goal, facts=["has(e, pi)", "has(pi, e)"], log=False).tolist() == expected
    assert len(model.weights) == (2 if "t(" in rule[:2] else 0)


def test_facts_share_networks_and_weights_and_the_network_runs_once(device):
    calls, net = [], nn.Linear(4, 3)
    net.register_forward_hook(lambda _, inputs, __: calls.append(len(inputs[0])))
    text = DIGITS + "t(0.5) :: q :- shown(I), digit(image(I), 1)."
    model = neural(text, {"net": net}, logits=True).to(device)
    images = [torch.randn(size, 4, device=device) for size in (1, 3, 1)]
    found = model("q", image=images, facts=[Facts("shown", range(len(each))) for each in images])
    assert calls == [5]
    expected = [1 - (1 - net(each).softmax(1)[:, 1] / 2).prod() for each in images]
    torch.testing.assert_close(found.exp(), torch.stack(expected))


def test_facts_may_choose_among_values_and_have_logits():
    scores = torch.tensor([[0.0, 1, 2]])
    tables = [
        Facts("colour", ["car"], scores.softmax(1), values=["red", "green", "blue"]),
        Facts("colour", ["car"], logits=scores, values=["red", "green", "blue"]),
        Facts("colour", ["car"], [1], values=["red", "green", "blue"]),
        "0.3::colour(car, green)",
    ]
    found = neural("", logits=True)("colour(car, C)", facts=tables, target=["green"] * 4)
    assert found.exp().tolist() == pytest.approx([0.244728, 0.244728, 1, 0.3], abs=1e-6)


def test_weights_can_be_declared_before_any_query(recwarn):
    model = neural("t(_, A, B)::rule(A, B) :- member(A, [a, b]), member(B, [c, d]).")
    model.declare()
    assert len([*model.parameters()]) == 4
    model("rule(A, B)", target=[("a", "d")])
    assert not recwarn
    model = neural("t(_, X)::bias(X).")
    with pytest.raises(plp.PlpError, match="name the values in a goal"):
        model.declare()
    model.declare("between(1, 3, X), bias(X)")
    assert len([*model.parameters()]) == 3


def test_a_bound_example_is_an_ordinary_model(device):
    networks = {"camera": nn.Linear(4, 1), "sensor": nn.Linear(4, 3)}
    model = neural(ALARM + "calls :- nosy.", networks, logits=True).to(device)
    inputs = dict(zip(["video", "signal"], torch.randn(2, 2, 4, device=device), strict=True))
    inputs["facts"] = [[], Facts("nosy", [()], torch.tensor([0.25], device=device))]
    for example, expected in enumerate(model("calls", log=False, **inputs).tolist()):
        bound = pickle.loads(pickle.dumps(model.bind("calls", example=example, **inputs)))
        assert plp.parse(str(bound)).probability("calls") == pytest.approx(expected, rel=1e-5)
    assert "burglary(video)" in str(bound.explain("calls", proofs=9))
    assert 0 < bound.mpe("calls").probability < expected
    assert "nosy" in bound.draw("calls").dot


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (Facts("edge", [(1, 2)]), "facts is a list"),
        ([[], 7], "in example 1, 7 is not a fact"),
        ([[], "edge(1, "], "in example 1, .*syntax error"),
        ([[], Facts("edge", [(1, 2)], [0.5, 0.5])], r"example 1, .* 1 rows, but .* \(2,\)"),
        ([[], Facts("edge", [(1, 2)], [1.5])], "example 1, .* facts edge are not all from 0 to 1"),
        ([Facts("edge", [(1, 2)], [0.5], logits=torch.zeros(1))], "both probabilities and logits"),
        (["t(_)::edge(1, 2)"], "belongs in the model"),
        ([Term("edge", "ann", Var("Y"))], "in example 0, .*unbound"),
    ],
)
def test_mistakes_are_named(facts, message):
    with pytest.raises(plp.PlpError, match=message):
        neural("q :- edge(_, Y), Y > 0.")("q", facts=facts)


def test_an_example_without_facts_does_not_depend_on_the_others():
    model = neural(PATHS + " r :- last([1, 2], 2).")
    assert model("path(a, b)", facts=[[]], log=False).tolist() == [0]
    assert model("r", facts=[[], "last(a, b)"], log=False).tolist() == [1, 0]
    with pytest.raises(plp.PlpError, match="unknown predicate edge/2"):
        model(["path(a, b)"])
    with pytest.warns(UserWarning, match="nothing reads the facts egde"):
        model("path(a, b)", facts=[Facts("egde", ["a"])])


def test_facts_take_iterators_lists_of_tensors_and_whole_logits():
    model, p = neural(PATHS), torch.tensor(0.5, requires_grad=True)
    facts = [
        Facts("edge", zip("ab", "bc", strict=True), [p, p]),
        Facts("edge", [("a", "c")], logits=[0]),
    ]
    for _ in range(2):
        assert (found := model("path(a, c)", facts=facts, log=False)).tolist() == [0.25, 0.5]
    assert torch.autograd.grad(found.sum(), p) == (1,)
    with pytest.raises(plp.PlpError, match="need rows"):
        Facts("edge", 5)
