"""DeepProbLog's side of `neural.py`, run in its own environment. Prints a loss and a step's time.

It gets the same network, images and way of adding, and its circuits are cached before the clock
starts. Each example's sum is part of its query.
"""

import sys
import time

import torch
from deepproblog.engines import ExactEngine
from deepproblog.model import Model
from deepproblog.network import Network
from deepproblog.query import Query
from problog.logic import Constant, Term, list2term

PROGRAM = """
nn(reader, [X], Y, [0,1,2,3,4,5,6,7,8,9]) :: digit(X, Y).
column(X, Y, Sum) :- digit(X, A), digit(Y, B), Sum is A + B.
adds_up([], [], Carry, [Carry]).
adds_up([X|Xs], [Y|Ys], In, [D|Ds]) :-
    column(X, Y, Sum), D is (Sum + In) mod 10, Out is (Sum + In) // 10, adds_up(Xs, Ys, Out, Ds).
"""


class Images:
    def __init__(self, images):
        self.images = images

    def __getitem__(self, indices):
        return self.images[tuple(map(int, indices))]


def query(row, digits):
    names = [[Term(f"{number}{place}") for place in range(len(digits) - 1)] for number in "ab"]
    images = {
        name: Term("tensor", Term("images", *map(Constant, (number, row, place))))
        for number in range(2)
        for place, name in enumerate(names[number])
    }
    total = list2term([Constant(digit) for digit in digits])
    return Query(Term("adds_up", *map(list2term, names), Constant(0), total), images)


def main():
    reader, a, b, total = torch.load(sys.argv[1], weights_only=False)
    optimiser = torch.optim.Adam(reader.parameters())
    model = Model(PROGRAM, [Network(reader, "reader", optimiser, batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("images", Images(torch.stack([a, b])))
    queries = [query(row, digits) for row, digits in enumerate(total.tolist())]

    def step():
        start = time.perf_counter()
        optimiser.zero_grad()
        answers = [next(iter(each.result.values())) for each in model.solve(queries)]
        loss = -torch.stack(answers).log().mean()
        loss.backward()
        optimiser.step()
        return loss.item(), time.perf_counter() - start

    print(step()[0], min(step()[1] for _ in range(3)))


if __name__ == "__main__":
    main()
