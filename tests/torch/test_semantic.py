"""Semantic loss is minus the logarithm of the weight of the assignments that satisfy a formula."""

import itertools
import math
from random import Random

import pytest
import torch

import plp
from plp.formulas import all_of, any_of, exactly, variables
from plp.torch import semantic_loss


@pytest.mark.parametrize("seed", range(4))
def test_the_loss_and_its_gradient_match_the_truth_table(device, seed):
    rng, xs = Random(seed), variables(6)
    clauses = [[(rng.randrange(5), rng.random() < 0.5) for _ in range(3)] for _ in range(5)]
    formula = all_of(any_of(xs[v] if sign else ~xs[v] for v, sign in each) for each in clauses)
    scores = torch.randn(2, 3, 6, dtype=torch.float64, device=device, requires_grad=True)
    p = scores.sigmoid()
    expected = -sum(
        torch.where(torch.tensor(world, device=device), p, 1 - p).prod(-1)
        for world in itertools.product([False, True], repeat=6)
        if all(any(world[v] == sign for v, sign in each) for each in clauses)
    ).log()
    [derivative] = torch.autograd.grad(expected.mean(), scores, retain_graph=True)
    for given, logits in [(p, False), (scores, True)]:
        each = semantic_loss(formula, given, logits=logits, reduction="none")
        torch.testing.assert_close(each, expected)
        mean = semantic_loss(formula, given, logits=logits)
        torch.testing.assert_close(torch.autograd.grad(mean, scores)[0], derivative)


def test_hundreds_of_confident_mistakes_do_not_underflow(device):
    scores = torch.full((300,), 200.0, device=device, requires_grad=True)
    loss = semantic_loss(exactly(1, variables(300)), scores, logits=True)
    loss.backward()
    assert loss.item() == pytest.approx(299 * 200 - math.log(300))
    assert scores.grad.tolist() == pytest.approx([299 / 300] * 300, rel=1e-4)


def test_columns_follow_the_names():
    rain, wet = variables("rain wet")
    p = torch.tensor([0.5, 0.2], dtype=torch.bfloat16)
    assert (-semantic_loss(rain >> wet, p)).exp().item() == pytest.approx(0.6, abs=1e-3)
    assert (-semantic_loss(rain >> wet, p, over=[wet, rain])).exp() == pytest.approx(0.9, abs=1e-3)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda x: semantic_loss(x[0] | x[2], torch.rand(4, 2)), "2 columns, but there are 3"),
        (lambda x: semantic_loss(x[0], torch.tensor([1.5])), "from 0 to 1"),
        (lambda x: semantic_loss(x[0] & ~x[0], torch.rand(1)), "can never hold"),
        (lambda x: semantic_loss("x1", torch.rand(1)), "not a formula"),
        (lambda x: semantic_loss(x[0], [0.5]), "are a tensor"),
        (lambda x: semantic_loss(x[0], torch.rand(1), reduction="max"), "unknown reduction"),
    ],
)
def test_mistakes_are_named(ask, message):
    with pytest.raises(plp.PlpError, match=message):
        ask(variables(3))


def test_a_formula_may_be_given_another():
    a, b = variables(2)
    chances = torch.tensor([[0.5, 0.2]])
    loss = semantic_loss(a, chances, given=a | b, timeout=60)
    assert (-loss).exp().item() == pytest.approx(0.5 / 0.6)
    with pytest.raises(plp.EvidenceError, match="in example 0"):
        semantic_loss(a, chances * 0, given=a | b)
