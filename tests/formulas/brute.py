"""Seeded formulas and clauses, each with its meaning as plain Python."""

import math
import operator
import re
from itertools import product

from plp.formulas import all_of, any_of, between, variable

OPERATORS = [
    (operator.and_, operator.and_),
    (operator.or_, operator.or_),
    (operator.xor, operator.xor),
    (operator.rshift, operator.le),
    (lambda one, other: one.iff(other), operator.eq),
]


def rows(count):
    return list(product((False, True), repeat=count))


def random_formula(rng, count, steps=8):
    """A formula with shared parts over x1 to x`count`, and its value in each of `rows(count)`."""
    made = [(variable(n + 1), [row[n] for row in rows(count)]) for n in range(count)]
    for _ in range(steps):
        parts = [made[-1], *rng.choices(made, k=rng.randrange(6))][rng.random() < 0.1 :]
        formulas = [formula for formula, _ in parts]
        held = [sum(column[row] for _, column in parts) for row in range(1 << count)]
        kind = rng.randrange(8)
        if kind == 0:
            made.append((all_of(formulas), [n == len(parts) for n in held]))
        elif kind == 1:
            made.append((any_of(formulas), [n > 0 for n in held]))
        elif kind < 4:
            least, most = rng.randint(-1, len(parts)), rng.randint(0, len(parts) + 1)
            made.append((between(least, most, formulas), [least <= n <= most for n in held]))
        elif kind == 4:
            formula, column = rng.choice(made)
            made.append((~formula, [not value for value in column]))
        else:
            (one, left), (other, right) = made[-1], rng.choice(made)
            build, meaning = rng.choice(OPERATORS)
            made.append((build(one, other), list(map(meaning, left, right))))
    return made[-1]


def random_clauses(rng, count):
    lengths = rng.choices([1, 2, 3, 4, 6], [1, 8, 12, 3, 1], k=rng.randrange(3 * count + 1))
    return [[rng.choice((-1, 1)) * rng.randint(1, count) for _ in range(n)] for n in lengths]


def models(count, clauses):
    return [
        row
        for row in rows(count)
        if all(any(row[abs(n) - 1] == (n > 0) for n in clause) for clause in clauses)
    ]


def weight(row, weights):
    return math.prod(weights[n if value else -n] for n, value in enumerate(row, 1))


def damaged(rng, text):
    """The text with a few words or lines changed, dropped or repeated."""
    words = re.findall(r"\S+|\s", text)
    odd = ["", "\n", "0", "-1", "7", "-", "c", '"', "1e9999", "9" * 30, "\u0663", "nan", "\x85"]
    for _ in range(rng.randint(1, 2)):
        words[rng.randrange(len(words))] = rng.choice([*odd, *words])
    lines = "".join(words).split("\n")
    if rng.random() < 0.3:
        lines[rng.randrange(len(lines))] = rng.choice(["", *lines])
    return "\n".join(lines)
