"""A neural query gives what the worlds give, with exact gradients, on every back end."""

import copy
import itertools
import math
import pickle
from fractions import Fraction

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from torch import nn

import plp
from plp.inference.context import ENGINES
from plp.torch import NeuralModel
from tests.oracle import Oracle
from tests.processes import ROOT
from tests.random_programs import PROGRAMS

DIGITS = """
nn(net, [X], Y, [0,1,2]) :: digit(X, Y).
addition(X, Y, Sum) :- digit(X, A), digit(Y, B), Sum is A + B.
"""
ALARM = """
nn(camera, [X]) :: burglary(X).
nn(sensor, [X], Y, [none, mild, severe]) :: earthquake(X, Y).
t(0.8) :: alarm :- burglary(video).
t(0.3) :: alarm; t(0.6) :: outage; 0.1 :: fire :- earthquake(signal, severe).
0.1 :: alarm :- earthquake(signal, mild).
0.7 :: calls :- alarm; outage.
"""


def neural(text, networks=None, **keywords):
    return NeuralModel(plp.parse(text), networks, **keywords)


def is_grounded(model, goal, **keywords):
    """Whether a call has to ground or compile anything."""
    model(goal, watch=(watch := plp.Watch()), **keywords)
    return bool({"grounding", "compiling"} & watch.stages.keys())


def as_neural(program, logits, **keywords):
    """The oracle of a random program, and a query of it whose weights are these tensors."""
    oracle = Oracle(program)
    assume(not oracle.has_undecided_atom() and oracle.weight_of(program.evidence))
    clauses, tensors = [], {}
    for number, clause in enumerate(program.clauses):
        weights = [Fraction(weight) for weight in clause.weights]
        if not weights:
            clauses.append(clause)
            continue
        names = {name for atom in clause.atoms() for name in atom.variables()}
        pick = f"pick{number}([{','.join(sorted(names))}], {{}})"
        values = list(range(len(weights) + 1))
        clauses.append(f"nn(net, [w{number}], V, {values}) :: {pick.format('V')}.")
        for value, head in enumerate(clause.heads):
            rule = clause._replace(
                heads=(head,), weights=(), body=(*clause.body, pick.format(value))
            )
            clauses.append(rule)
        row = torch.tensor([[*weights, 1 - sum(weights)]], dtype=torch.float64)
        tensors[f"w{number}"] = row.log() if logits else row
    rest = str(program).split("\n")[len(program.clauses) :]
    try:
        query = neural("\n".join(map(str, clauses + rest)), logits=logits).query(
            log=False, **keywords
        )
    except plp.ProgramError as error:
        assume("loop through negation" not in str(error))  # Weights of 0 no longer break it.
        raise
    return oracle, query, tensors


@settings(max_examples=40)
@given(PROGRAMS, st.sampled_from(ENGINES), st.booleans())
def test_a_random_program_with_neural_labels_matches_its_worlds(program, engine, logits):
    oracle, query, tensors = as_neural(program, logits, engine=engine)
    found = query(**tensors, unused=torch.empty(1)).reshape(-1)
    tolerance = 1e-12 if found.dtype == torch.float64 else 1e-6
    for atom in program.queries:
        exact = float(oracle.probability(atom))
        assert found[query.answers[str(atom)]] == pytest.approx(exact, rel=tolerance, abs=0)


def test_all_the_sums_of_two_digits(device):
    net = nn.Sequential(nn.Linear(4, 3), nn.Softmax(1))
    query = neural(DIGITS, {"net": net}).query("addition(a, tensor(b), Sum)").to(device)
    a, b = torch.randn(2, 20, 4, device=device)
    expected = torch.zeros(20, 5, device=device)
    for one, other in itertools.product(range(3), repeat=2):
        expected[:, one + other] += net(a)[:, one] * net(b)[:, other]
    found = query(a=a, b=b)
    torch.testing.assert_close(found.exp(), expected)
    assert query.answers["addition(a,tensor(b),3)"] == 3
    ours = torch.autograd.grad(found[:, 3].sum(), list(query.parameters()))
    torch.testing.assert_close(
        ours, torch.autograd.grad(expected[:, 3].log().sum(), net.parameters())
    )


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("log", [False, True])
def test_gradcheck_through_networks_weights_and_evidence(device, logits, log):
    model = neural(ALARM, logits=logits).to(device, torch.float64)
    query = model.query("burglary(video)", "outage", "fire", given="calls", log=log)
    names = [name for name, _ in query.named_parameters()]
    video, signal = (torch.randn(2, n, dtype=torch.float64, device=device) for n in (1, 3))
    inputs = [video, signal] if logits else [video.sigmoid(), signal.softmax(1)]
    inputs = [each.detach().requires_grad_() for each in [*inputs, *query.parameters()]]

    def answers(video, signal, *weights):
        named = dict(zip(names, weights, strict=True))
        return torch.func.functional_call(query, named, (), {"video": video, "signal": signal})

    assert len(names) == 2
    assert torch.autograd.gradcheck(answers, inputs)
    assert torch.autograd.gradgradcheck(answers, inputs, fast_mode=True)


def test_the_gradient_is_right_at_0_and_1(device):
    query = neural("nn(n, [p(I)]) :: f(I). q :- f(0), f(1). q :- \\+ f(2).").query("q", log=False)
    p = torch.tensor([[0.0, 1, 1], [1, 1, 1], [0, 0, 0]], device=device, requires_grad=True)
    query(p=p).sum().backward()
    assert p.grad.tolist() == [[1, 0, -1], [1, 1, 0], [0, 0, -1]]


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("scale", [44, 50, 100, 1e4, 1e30])
def test_a_saturated_softmax_gives_no_nan(device, logits, scale):
    query = neural(DIGITS, logits=logits).query("addition(a, b, Sum)")
    scores = (scale * torch.tensor([[1.0, 0, -1]] * 5, device=device)).requires_grad_()
    given = scores if logits else scores.softmax(1)
    logs = query(a=given, b=given)
    logs.diagonal().sum().backward()
    assert not logs.isnan().any()
    assert scores.grad.isfinite().all()
    if logits and scale < 1e30:
        assert logs[0, 4].item() == pytest.approx(-4 * scale)
        assert scores.grad[4].tolist() == pytest.approx([-2, 0, 2], abs=1e-5)


def addition(places):
    left, right = (", ".join(f"{name}({at})" for at in range(places)) for name in "ab")
    return f"addition([{left}], [{right}], Sum)"


def test_one_circuit_adds_any_numbers_of_15_digits(device):
    model = NeuralModel(plp.load(ROOT / "programs/neural/addition.pl"), logits=True)
    numbers = torch.randint(10**15, (2, 4, 1), device=device)
    a, b = numbers // 10 ** torch.arange(14, -1, -1, device=device) % 10
    total = numbers.sum(0).flatten()
    query = model.query(addition(15))
    assert query(a=a, b=b, target=total).tolist() == pytest.approx([0] * 4, abs=1e-5)
    assert query(a=a, b=b.roll(1, 0), target=total).isneginf().all()
    assert model.predict(addition(15), a=a, b=b).labels == total.tolist()
    # Where every digit is as likely as any other, so is every pair of numbers.
    blank = torch.zeros(4, 15, 10, dtype=torch.float64, device=device)
    pairs = [min(s + 1, 2 * 10**15 - 1 - s) for s in numbers.sum(0).flatten().tolist()]
    expected = [math.log(count / 10**30) for count in pairs]
    assert query(a=blank, b=blank, target=total).tolist() == pytest.approx(expected, rel=1e-12)


def test_examples_with_goals_of_their_own_share_circuits(device):
    model, sums = neural(DIGITS, logits=True), [2, 0, 2, 4, 0, 2]
    a, b = torch.randn(2, 6, 3, device=device)
    goals = [f"addition(a, b, {total})" for total in sums]
    expected = model.query("addition(a, b, Sum)")(a=a, b=b)[range(6), sums]
    torch.testing.assert_close(model(goals, a=a, b=b), expected)
    torch.testing.assert_close(model.semantic_loss(goals, a=a, b=b), -expected.mean())
    assert not is_grounded(model, goals[::-1], a=a, b=b)


def test_inputs_are_numbers_tensors_and_their_parts(device):
    text = "nn(net, [X, N]) :: f(X, N)."
    text += " q :- f(grid(1, 0), 1), f(grid(0, 1), 2), f(cell, 3), f(cell, 4)."
    calls = []
    model = neural(text, {"net": lambda x, n: calls.append(len(x)) or x / n})
    grid, cell = torch.rand(5, 2, 2, device=device), torch.rand(5, device=device)
    expected = grid[:, 1, 0] * grid[:, 0, 1] * cell**2 / 24
    torch.testing.assert_close(model("q", grid=grid, cell=cell).exp(), expected)
    assert calls == [20]
    assert model("q", grid=grid[:0], cell=cell[:0]).shape == (0,)


def test_weights_are_learned_across_queries_and_kept():
    model = neural("t(_)::a. t(0.5, X)::b(X) :- member(X, [x, 1.5]). t(_)::c; t(_)::d; 0.2::e.")
    assert set(map(str, model.weights)) == {"a", "c", "d"}
    model.query("b(X)")
    optimiser = torch.optim.LBFGS(model.parameters(), line_search_fn="strong_wolfe")
    goals = ["a, c"] * 3 + ["\\+a, d", "b(x)", "\\+b(x)"] + ["b(1.5)"] + ["\\+b(1.5)"] * 4

    def loss():
        optimiser.zero_grad()
        (total := model.semantic_loss(goals)).backward()
        return total

    optimiser.step(loss)
    expected = {"a": 0.75, "b(x)": 0.5, "b(1.5)": 0.2, "c": 0.6, "d": 0.2}
    for same in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert {str(k): v for k, v in same.weights.items()} == pytest.approx(expected, abs=2e-3)
        assert same.learned().probability("a, b(1.5)") == pytest.approx(0.15, abs=2e-3)
        assert same("c; e").exp().item() == pytest.approx(0.8, abs=2e-3)


def test_a_weight_that_no_optimiser_has_gets_a_warning():
    with pytest.warns(UserWarning, match="in no optimiser"):
        neural("t(_, X)::b(X).")("b(1)")


THIRDS = torch.full((2, 3), 1 / 3)


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"a": THIRDS}, "needs a tensor called b"),
        ({"a": THIRDS, "b": THIRDS[:1]}, "a has 2, b has 1"),
        ({"a": THIRDS, "b": torch.ones(2, 4)}, r"tensor b .* shape \(2, 4\), not \(2, 3\)"),
        ({"a": THIRDS, "b": 0.5}, "b must be a tensor"),
        ({"a": THIRDS, "b": THIRDS.log()}, "pass logits=True"),
        ({"a": THIRDS, "b": THIRDS * math.nan}, "in example 0, .* not all from 0 to 1"),
        (
            {"a": THIRDS, "b": THIRDS / torch.tensor([[1], [2]])},
            "example 1, .* b .* not add up to 1",
        ),
        ({"a": THIRDS, "b": torch.tensor([0, 3])}, "from 0 to 2"),
    ],
)
def test_wrong_tensors_are_refused(tensors, message):
    with pytest.raises(plp.PlpError, match=message):
        neural(DIGITS)("addition(a, b, 2)", **tensors)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: neural(DIGITS)("digit(a(3), 1)", a=THIRDS), r"\(2, 3\), but .* a\[:, 3\]"),
        (lambda: neural(DIGITS)("digit(f(x), 1)"), r":2:\d+: f\(x\) cannot be the input"),
        (lambda: neural(DIGITS)("digit(X, 1)"), "X is unbound"),
        (lambda: neural(DIGITS)(["digit(a, 1)"], a=THIRDS), "one for each of the 2 examples"),
        (lambda: neural(DIGITS, {"net": len})("digit(a, 1)", a=THIRDS), "not a tensor"),
        (lambda: neural(DIGITS, {"net": torch.t})("digit(a, 1)", a=THIRDS), r"net gave .*\(3, 2\)"),
        (lambda: neural(DIGITS, {"nett": nn.Identity()}), "network nett .*its networks are net"),
        (lambda: neural(DIGITS, [nn.Identity()]), "map each name"),
        (lambda: neural(DIGITS).query("digit(a, 1)", given="digit(a, 7)"), "holds in no world"),
        (
            lambda: neural(DIGITS).query("digit(a, 1)", given="digit(a, 1)")(
                a=torch.tensor([1, 2])
            ),
            "in example 1, the evidence has probability 0",
        ),
        (lambda: neural("nn(n, x, Y) :: p(Y)."), ":1:.*not a neural label"),
        (lambda: neural("nn(n, [X], Y, L) :: p(X, Y, L)."), "list of two or more"),
        (lambda: neural("nn(n, [X], Y, [a,b]) :: p(X)."), "variable of the head alone"),
        (lambda: neural("nn(n, [X], Y, [a,b]) :: p(X,Y) :- q(Y)."), "variable of the head alone"),
        (lambda: neural("nn(n, [X]) :: p(X); 0.1::q."), "part of a disjunction"),
    ],
)
def test_mistakes_are_named(ask, message):
    with pytest.raises(plp.PlpError, match=message):
        ask()


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("scale", [0.0, 1e-36, -3.0])
def test_derivatives_kept_from_the_forward_pass_give_the_gradient_of_the_backward_pass(log, scale):
    model = plp.parse("nn(n, [X]) :: on(X). both :- on(a), on(b(0)), \\+on(b(1)).")
    query = NeuralModel(model).query("both", log=log)
    a = torch.tensor([1e-36, 0.0, 0.5, 1e-44], requires_grad=True)
    b = torch.tensor([[0.5, 0.25], [1.0, 0.0], [0.3, 1.0], [0.1, 0.9]], requires_grad=True)
    upstream = scale * torch.arange(1.0, 5.0)
    kept, again = (
        torch.autograd.grad(query(a=a, b=b), [a, b], upstream, create_graph=twice)
        for twice in (False, True)
    )
    torch.testing.assert_close(kept, again, rtol=1e-6, atol=0)
