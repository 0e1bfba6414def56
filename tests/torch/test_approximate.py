"""Top-k proofs and samples tend to the worlds' probabilities, and to the exact gradients."""

import itertools
import math

import pytest
import torch
from hypothesis import assume, given, settings

import plp
from tests.random_programs import PROGRAMS
from tests.torch.test_queries import ALARM, DIGITS, as_neural, is_grounded, neural

GRID = """
nn(net, [link(A, B)]) :: link(A, B) :- between(0, 8, B), apart(A, B).
apart(A, B) :- abs(A // 3 - B // 3) + abs(A mod 3 - B mod 3) =:= 1.
path(A, B) :- link(A, B).
path(A, C) :- path(A, B), link(B, C).
"""


def with_gradient(model, goal, tensor, **keywords):
    [(name, given)] = tensor.items()
    given = given.clone().requires_grad_()
    found = model(goal, **{name: given}, **keywords)
    return found.detach(), torch.autograd.grad(found.sum(), given)[0]


@settings(max_examples=40)
@given(PROGRAMS)
def test_all_the_proofs_of_a_random_program_give_its_worlds_and_its_gradient(program):
    oracle, query, tensors = as_neural(program, True, top_k=10_000)
    tensors["unused"] = torch.zeros(1, dtype=torch.float64)
    leaves = [each.requires_grad_() for each in tensors.values()]
    found = query(**tensors).reshape(-1)
    for atom in program.queries:
        exact = float(oracle.probability(atom))
        assert found[query.answers[str(atom)]].item() == pytest.approx(exact, rel=1e-6, abs=0)
    exact = query(**tensors, top_k=None).reshape(-1)
    assume(found.requires_grad and exact.requires_grad)
    ours, expected = (
        torch.autograd.grad(each.sum(), leaves, materialize_grads=True) for each in (found, exact)
    )
    torch.testing.assert_close(ours, expected)


@settings(max_examples=25)
@given(PROGRAMS)
def test_samples_of_a_random_program_come_near_its_worlds(program):
    oracle, query, tensors = as_neural(program, True, samples=4000)
    assume((evidence := oracle.weight_of(program.evidence)) > 0.05)
    torch.manual_seed(0)
    found = query(**tensors).reshape(-1)
    for atom in program.queries:
        error = found[query.answers[str(atom)]] - float(oracle.probability(atom))
        assert abs(error) < 2.5 / math.sqrt(4000 * evidence)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_the_proofs_are_each_examples_likeliest_paths_and_their_overlap_counts_once(device, k):
    links = torch.rand(3, 9, 9, dtype=torch.float64)
    found = neural(GRID, top_k=k)("path(0, 8)", link=links.to(device), log=False)
    paths, pending = [], [[0]]
    while pending:
        *_, a = path = pending.pop()
        near = [b for b in range(9) if abs(a // 3 - b // 3) + abs(a % 3 - b % 3) == 1]
        paths += [set(itertools.pairwise(path))] * (a == 8)
        pending += [[*path, b] for b in near if b not in path and a != 8]
    for own, value in zip(links.tolist(), found.tolist(), strict=True):
        best = sorted(paths, key=lambda path: -math.prod(own[a][b] for a, b in path))[:k]
        expected = sum(
            (-1) ** (size + 1) * math.prod(own[a][b] for a, b in set().union(*some))
            for size in range(1, k + 1)
            for some in itertools.combinations(best, size)
        )
        assert value == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("goal", ["path(0, 8)", "\\+ path(0, 8)", "path(0, 4), \\+ path(4, 8)"])
@pytest.mark.parametrize(
    ("name", "sizes", "tolerance"),
    [("top_k", [1, 4, 99], 1e-9), ("samples", [30, 1000, 30_000], 0.08)],
)
def test_the_gradient_tends_to_the_exact_one(goal, name, sizes, tolerance):
    torch.manual_seed(0)
    model, links = neural(GRID, logits=True), {"link": torch.randn(4, 9, 9, dtype=torch.float64)}
    _, exact = with_gradient(model, goal, links)
    found = [with_gradient(model, goal, links, **{name: size})[1] for size in sizes]
    errors = [float((each - exact).norm() / exact.norm()) for each in found]
    assert errors == sorted(errors, reverse=True) and errors[-1] < tolerance < errors[0]


def test_the_mean_of_many_gradients_from_two_samples_each_is_the_exact_one(device):
    torch.manual_seed(0)
    model = neural(DIGITS + "q :- addition(x(0), x(1), S), S > 1.", logits=True)
    scores = torch.randn(1, 2, 3, device=device)
    exact = with_gradient(model, "q", {"x": scores}, log=False)
    found = with_gradient(model, "q", {"x": scores.expand(4000, 2, 3)}, log=False, samples=2)
    means = [each.mean(0, keepdim=True) for each in found]
    torch.testing.assert_close(means, [*exact], atol=0.02, rtol=0)


def test_the_baseline_leaves_no_noise_where_every_sample_agrees():
    model = neural(DIGITS, logits=True, samples=50)
    logs, gradient = with_gradient(model, "digit(a, _)", {"a": torch.randn(3, 3)})
    assert logs.isfinite().all() and not gradient.any()


@pytest.mark.parametrize(
    ("method", "tolerance"), [({"top_k": 50}, 1e-5), ({"samples": 20_000}, 0.05)]
)
def test_labels_weights_evidence_and_shapes_share_one_batch(device, method, tolerance):
    model = neural(ALARM, logits=True).to(device)
    inputs = {"video": torch.randn(4, device=device), "signal": torch.randn(4, 3, device=device)}
    goals, labels = ["outage", "earthquake(signal, X)"] * 2, [True, "mild", False, "severe"]
    found, exact = (
        model(goals, target=labels, given="calls", log=False, **inputs, **each)
        for each in (method, {})
    )
    torch.testing.assert_close(found, exact, atol=tolerance, rtol=0)
    ours, expected = (torch.autograd.grad(x.sum(), [*model.parameters()]) for x in (found, exact))
    torch.testing.assert_close(ours, expected, atol=tolerance, rtol=0)


def test_the_methods_share_one_grounding():
    model, links = neural(GRID), torch.rand(2, 9, 9)
    assert is_grounded(model, "path(0, 8)", link=links, top_k=1)
    assert not is_grounded(model, "path(0, 8)", link=links, top_k=3)
    assert not is_grounded(model, "path(0, 8)", link=links, samples=3)


def test_a_proof_is_found_although_the_likeliest_parts_clash():
    text = "high(X) :- digit(X, D), D > 0. low(X) :- digit(X, D), D < 2. q :- high(a), low(a)."
    found = neural(DIGITS + text, top_k=1)("q", a=torch.tensor([[0.5, 0.1, 0.4]]), log=False)
    assert found.item() == pytest.approx(0.1)


def test_a_limit_offers_the_approximations():
    text = GRID.replace("0, 8", "0, 399").replace("// 3", "// 20").replace("mod 3", "mod 20")
    model, links = neural(text), torch.full((1, 400, 400), 0.9)
    assert model("path(0, 399)", link=links, top_k=1).item() == pytest.approx(38 * math.log(0.9))
    with pytest.raises(plp.LimitError, match=r"top_k=.* samples="):
        model("path(0, 399)", link=links, timeout=0.2)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"top_k": 0}, "top_k is a whole number from 1"),
        ({"samples": 1}, "samples is a whole number from 2"),
        ({"top_k": 2, "samples": 5}, "not both"),
        ({"samples": 9, "given": "digit(a, 2)"}, "in example 0, no sample meets the evidence"),
        ({"top_k": 9, "given": "digit(a, 2)"}, "in example 0, no proof of the evidence"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises(plp.PlpError, match=message):
        neural(DIGITS)("digit(a, 1)", a=torch.tensor([1]), **keywords)


@pytest.mark.parametrize("method", [{"top_k": 2}, {"samples": 5}])
def test_nan_is_refused_and_an_empty_batch_is_not(method):
    model, scores = neural(DIGITS, logits=True, **method), torch.zeros(2, 3)
    assert model("digit(a, 1)", a=scores[:0].numpy()).shape == (0,)
    scores[1, 0] = math.nan
    with pytest.raises(plp.PlpError, match=r"in example 1, .* NaN"):
        model("digit(a, 1)", a=scores)
