"""DeepProbLog's side of `neural.py`, run in its own environment. Prints a loss and a step's time.

It gets the same networks and inputs. The exact engine's circuits are cached before it is timed.
"""

import sys
import time

import torch
from deepproblog.engines import ApproximateEngine, ExactEngine
from deepproblog.model import Model
from deepproblog.network import Network
from deepproblog.query import Query
from problog.logic import Constant, Term


class Rows:
    current = 0  # The approximate engine leaves `row` as it is, and takes one example at a time.

    def __init__(self, tensor):
        self.tensor = tensor

    def __getitem__(self, indices):
        return self.tensor[
            tuple(Rows.current if str(each) == "row" else int(each) for each in indices)
        ]


def main():
    program, networks, inputs, goals = torch.load(sys.argv[1], weights_only=False)
    wrapped = [Network(each, name, batching=True) for name, each in networks.items()]
    model = Model(program, wrapped, load=False)
    if top_k := int(sys.argv[2]):
        model.set_engine(ApproximateEngine(model, top_k, ApproximateEngine.geometric_mean))
    else:
        model.set_engine(ExactEngine(model), cache=True)
    for name, tensor in inputs.items():
        model.add_tensor_source(name, Rows(tensor))
    queries = [
        Query(Term.from_string(goal), {Term("row"): Constant(row)})
        for row, goal in enumerate(goals)
    ]

    def solved():
        for Rows.current, batch in enumerate([[each] for each in queries] if top_k else [queries]):
            yield from model.solve(batch)

    def step():
        start = time.perf_counter()
        answers = [sum(each.result.values()) for each in solved()]
        loss = -torch.stack([*map(torch.as_tensor, answers)]).log().mean()
        if loss.requires_grad:
            loss.backward()
        return loss.item(), time.perf_counter() - start

    for _ in range(1 if top_k else 3):
        print(*step(), flush=True)


if __name__ == "__main__":
    main()
