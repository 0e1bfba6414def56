"""Seeded random streams, against `query` and against the forward algorithm."""

import itertools
import math
import os
import random

import pytest

import plp
from tests.tasks.filtering.history import check_stream

SEEDS = range(*map(int, os.environ.get("PLP_SEEDS", "0 16").split()))
EARLIER = ["T > {k}, S is T-{k}", "T >= {k}, plus(S,{k},T)", "T > {k}, between(1,{k},D), S is T-D"]
EARLIER += ["succ(S,T), S > 0", "previous(T,S)", "between(0,30,S), T is S+{k}"]
WHEN = ["T mod 3 =:= 0", "T > 4", "T =< 2", "T \\= 3", "T // 2 mod 2 =:= 1", "holiday(T)", "on(T)"]


def random_program(rng):
    """Each atom's rules read the atoms before it now, and any atom earlier."""
    atoms = ["a(@)", "b(@)", "r(M,@)", "s(x,@)", "c(@)"]
    clauses = [":- dynamic on/1.", "m(1). m(2).", "holiday(2). 0.5::holiday(6).", "0.4::old."]
    clauses += ["0.3::weak(M) :- m(M).", "0.6::poor :- old.", "0.2::poor."]
    clauses.append("previous(T,S) :- T > 0, S is T-1.")

    remembered = rng.choice(["a(@)", "b(@)", "c(@)"])  # All at three times would be slow.

    def literal(choices, time):
        return rng.choice(["", "", "\\+"]) + rng.choice(choices).replace("@", time)

    for number, atom in enumerate(atoms):
        head = atom.replace("@", "T")
        if rng.random() < 0.5:
            clauses.append(f"0.{rng.randint(1, 9)}::{atom.replace('@', rng.choice('01'))} :- m(M).")
        for _ in range(rng.randint(1, 3)):
            body = ["m(M)"]
            if rng.random() < 0.7:
                lag = rng.choice([1, 1, 1, 2, 3])
                body.append(rng.choice(EARLIER).format(k=lag))
                read = [atom, *atoms] if lag == 1 else [remembered]
                body += [literal(read, "S") for _ in range(rng.randint(1, 2))]
            if rng.random() < 0.5:
                body.append(literal([*atoms[:number], "poor", "weak(M)"], "T"))
            if rng.random() < 0.3:
                body.append(rng.choice(WHEN))
            if not any("M" in each for each in [head, *body[1:]]):
                body[0] = "true"
            label = rng.choice(["", *(f"0.{digit}::" for digit in range(1, 10))])
            heads = f"0.3::{head}; 0.5::s(y,T)" if atom[0] == "s" else label + head
            clauses.append(f"{heads} :- {', '.join(body)}.")
    if rng.random() < 0.3:
        clauses.append("0.5::\\+c(T) :- a(T), on(T).")
    clauses.append("g(T) ~ normal(3,1) :- a(T). g(T) ~ normal(1,2) :- \\+a(T), b(T).")
    clauses.append("g(T) ~ exponential(1) :- \\+a(T), \\+b(T).")
    clauses.append("0.8::z(T) :- c(T) ; s(y,T) ; on(T). 0.1::z(T). 0.7::z(T) :- g(T) > 2.")
    return "\n".join(clauses)


def random_step(rng):
    given = {"g(T)": rng.choice([None, round(rng.gauss(2, 2), 3), 2.5])}
    for atom in rng.sample(["z(T)", "z(T)", "b(T)", "r(1,T)", "c(T)"], 2):
        given[atom] = rng.choice([True, False, False, None, (0.9, 0.2), (3, 1)])
    return given, rng.choice([{}, {"on(T)": True}, {"on(T)": round(rng.random(), 2)}])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_filter_equals_query_on_the_whole_history(seed):
    rng = random.Random(seed)
    goals = rng.sample(["a(T)", "r(M,T)", "s(V,T)", "old", "weak(M)", "z(T)"], 3)
    steps = [random_step(rng) for _ in range(9)]
    check_stream(random_program(rng), goals, steps, start=rng.choice([0, 1, 1, 3]))


def density(value, mean):
    return math.exp(-0.5 * (value - mean) ** 2) / math.sqrt(math.tau)


@pytest.mark.parametrize("seed", range(10))
def test_a_filter_equals_the_forward_algorithm(seed):
    """Three bits, each with a full table on the three before, and a reading of their sum."""
    rng, states = random.Random(seed), list(itertools.product([0, 1], repeat=3))
    table = {(bit, state): rng.randint(1, 99) / 100 for bit in range(3) for state in states}

    def holding(state, time):
        return ", ".join("\\+" * (not on) + f"bit({at},{time})" for at, on in enumerate(state))

    clauses = [
        f"{p}::bit({bit},T) :- T > 0, S is T-1, {holding(it, 'S')}."
        for (bit, it), p in table.items()
    ]
    clauses += [f"sum(T) ~ normal({sum(it)},1) :- {holding(it, 'T')}." for it in states]
    stream = plp.parse("\n".join(clauses)).filter("bit(B,T)")
    alpha, total = {state: float(not any(state)) for state in states}, 0.0
    for _ in range(300):
        reading, soft = rng.choice([None, rng.gauss(1.5, 2)]), (rng.random(), rng.random())
        alpha = {
            new: sum(
                alpha[old]
                * math.prod(
                    table[at, old] if on else 1 - table[at, old] for at, on in enumerate(new)
                )
                for old in states
            )
            * (1 if reading is None else density(reading, sum(new)))
            * soft[1 - new[0]]
            for new in states
        }
        scale = sum(alpha.values())
        alpha, total = {state: p / scale for state, p in alpha.items()}, total + math.log(scale)
        belief = stream.step({"sum": reading, "bit(0)": soft})
        expected = [sum(p for state, p in alpha.items() if state[at]) for at in range(3)]
        assert list(belief.values()) == pytest.approx(expected, rel=1e-9)
    assert stream.log_likelihood == pytest.approx(total, rel=1e-9)
