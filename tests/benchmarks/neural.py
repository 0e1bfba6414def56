"""A step of training on the tasks of `programs/neural`, beside DeepProbLog; and the circuit's part
of a step on sums, beside KLay.

    python -m tests.benchmarks.neural steps [--deepproblog PYTHON] [--limit SECONDS] [TASK...]
    python -m tests.benchmarks.neural circuits [--device cuda] [--compiled] [--rows N]

PYTHON is that of another environment, with `deepproblog` and `pyswip`. KLay is `klaycircuits`.
"""

import argparse
import itertools
import random
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import torch
from torch import nn

import plp
from plp.circuit.circuit import trimmed
from plp.inference.goals import grounded
from plp.inference.marginals import compile_queries
from plp.limits import Budget
from plp.torch import NeuralModel
from tests.benchmarks.beside_klay import best_of_klay, seconds

EXAMPLES = Path(__file__).parents[2] / "programs/neural"
BATCH, TOP_K = 32, 3

# Both peers need the sum written a column at a time. For KLay, its digits are an input.
COLUMNS = """
nn(reader, [Image], D, [0,1,2,3,4,5,6,7,8,9]) :: digit(Image, D).
nn(known, [total(I)], D, [0,1,2,3,4,5,6,7,8,9]) :: written(I, D).
column(I, Sum) :- digit(a(I), A), digit(b(I), B), Sum is A + B.
carry(0, 0).
carry(Next, Out) :- Next > 0, I is Next - 1, carry(I, In), column(I, Sum),
    Out is (Sum + In) // 10, D is (Sum + In) mod 10, written(I, D).
adds_up(Places) :- carry(Places, Out), written(Places, Out).
"""
THEIR_COLUMNS = """
nn(reader, [X], Y, [0,1,2,3,4,5,6,7,8,9]) :: digit(X, Y).
column(I, Sum) :- digit(tensor(a(row, I)), A), digit(tensor(b(row, I)), B), Sum is A + B.
adds_up(-1, Carry, [Carry]).
adds_up(I, In, [D|Ds]) :- I >= 0, column(I, Sum),
    D is (Sum + In) mod 10, Out is (Sum + In) // 10, J is I - 1, adds_up(J, Out, Ds).
"""


def source(name):
    return (EXAMPLES / f"{name}.pl").read_text("utf-8")


def theirs(text):
    """A program with DeepProbLog's way to name an input. `row` stands for the example."""
    return re.sub(r"(nn\(\w+, )\[(\w+)\(([\w, ]+)\)\]", r"\1[tensor(\2(row, \3))]", text)


def network(inputs, classes):
    last = nn.Softmax(1) if classes > 1 else nn.Sigmoid()
    return nn.Sequential(
        nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, classes), last
    )


# Each task gives plp's program, goal and other keywords; the networks and inputs; and the peer's
# program and goals.


def addition(places):
    inputs = dict(zip("ab", torch.rand(2, BATCH, places, 64), strict=True))
    sums = torch.randint(10**places, (2, BATCH)).sum(0).tolist()
    digits = [[each // 10**at % 10 for at in range(places + 1)] for each in sums]
    ours = source("addition"), import_module("addition").goal(places), {"target": sums}
    peer = THEIR_COLUMNS, [f"adds_up({places - 1}, 0, {each})" for each in digits]
    return ours, {"reader": network(64, 10)}, inputs, peer


def formulas(symbols):
    example = import_module("formulas")
    images, values = example.formulas([torch.rand(9, 64)] * 14, BATCH, symbols)
    ours = source("formulas"), f"value({symbols}, V)", {"target": values, "top_k": TOP_K}
    text = theirs(source("formulas")) + "near(N, T) :- value(N, V), abs(V - T) < 1.0e-6."
    networks = {"digits": network(64, 10), "operators": network(64, 4)}
    return ours, networks, {"symbol": images}, (text, [f"near({symbols}, {x})" for x in values])


def pathfinder(side):
    """Only pictures that are joined, since the peer's search has no negation."""
    example = import_module("pathfinder")
    cell, gap, _ = example.pictures(BATCH, side)
    text = source("pathfinder") + "".join(
        f"gap{(at, *x)}.\n" for at, x in enumerate(example.gaps(side))
    )
    networks = {"dots": network(36, 1), "dashes": network(36, 1)}
    peer = theirs(text), ["joined"] * BATCH
    return (text, "joined", {"top_k": TOP_K}), networks, {"cell": cell, "gap": gap}, peer


def kinship(length):
    """The peer has no `t(_, A, B)` and no facts for each example: it gets 400 rules, and lists."""
    example = import_module("kinship")
    goals, facts, answers = zip(*example.stories_of([length] * BATCH), strict=True)
    names = [name for pair in example.WAYS.values() for name in pair]
    rules = [
        "; ".join(f"t(0.05)::is_a({a}, {b}, {c})" for c in names) + ".\n"
        for a, b in itertools.product(names, repeat=2)
    ]
    text = """
    said([s(X, R, Y)|_], X, R, Y).
    said([_|Rest], X, R, Y) :- said(Rest, X, R, Y).
    kin(S, X, R, Z) :- said(S, X, A, Y), onward(S, A, Y, R, Z).
    onward(_, R, Z, R, Z).
    onward(S, A, Y, R, Z) :- said(S, Y, B, Next), is_a(A, B, C), onward(S, C, Next, R, Z).
    """
    stories = [[plp.Term("s", *row) for row in each.rows] for each in facts]
    peer = [
        str(plp.Term("kin", story, goal.args[0], answer, goal.args[2]))
        for story, goal, answer in zip(stories, goals, answers, strict=True)
    ]
    ours = source("kinship"), goals, {"facts": facts, "target": answers, "top_k": TOP_K}
    return ours, {}, {}, ("".join(rules) + text, peer)


def sudoku(_):
    """One row of each board."""
    ours = source("sudoku"), "complete(row(0))", {}
    cells = ", ".join(f"0-{column}" for column in range(9))
    text = theirs(source("sudoku")).replace("select(", "take(")
    text += "take(X, [X|Rest], Rest). take(X, [Y|Ys], [Y|Rest]) :- take(X, Ys, Rest)."
    peer = text, [f"fill([{cells}], {[*range(1, 10)]})"] * BATCH
    return ours, {"reader": network(64, 9)}, {"board": torch.rand(BATCH, 9, 9, 64)}, peer


TASKS = {
    "addition-2": addition,
    "formulas-3": formulas,
    "formulas-7": formulas,
    "pathfinder-2": pathfinder,
    "pathfinder-3": pathfinder,
    "pathfinder-8": pathfinder,
    "kinship-2": kinship,
    "kinship-3": kinship,
    "sudoku-9": sudoku,
}


def step(task, python, limit):
    """From the inputs to the gradients. The optimiser is the same for both, and is left out."""
    (text, goal, keywords), networks, inputs, peer = TASKS[task](int(task.split("-")[1]))
    model = NeuralModel(plp.parse(text), networks)
    model.declare()

    def ours(**method):
        return model.semantic_loss(goal, **keywords | method, **inputs)

    own = seconds(lambda: ours().backward())
    line = f"{task}: plp {own * 1e3:.1f} ms"
    for name, top_k in [("exact", 0), ("approximate", TOP_K)] if python else []:
        found = their_step(python, limit, top_k, (peer[0], networks, inputs, peer[1]))
        if isinstance(found, str):
            line += f"; {name} {found}"
            continue
        same = own if top_k else seconds(lambda: ours(top_k=None).backward())
        line += (
            f"; {name} {found[1] * 1e3:,.0f} ms against {same * 1e3:.1f}: {found[1] / same:,.0f}x"
        )
        if networks and not top_k:
            torch.testing.assert_close(ours(top_k=None).item(), found[0], rtol=1e-4, atol=0)
    print(line, flush=True)


def their_step(python, limit, top_k, job):
    """The loss and the seconds of the peer's quickest step, or why there is none."""
    with tempfile.NamedTemporaryFile() as file:
        torch.save(job, file.name)
        command = [
            python,
            "-P",
            Path(__file__).with_name("deepproblog_step.py"),
            file.name,
            str(top_k),
        ]
        try:
            done = subprocess.run(command, capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired as stopped:
            done = stopped
    steps = re.findall(rb"(?m)^([\d.e-]+|inf) ([\d.e-]+)$", done.stdout or b"")
    if steps:
        return min(((float(loss), float(time)) for loss, time in steps), key=lambda each: each[1])
    if isinstance(done, subprocess.TimeoutExpired):
        return f"> {limit} s"
    return f"fails ({done.stderr.decode().strip().splitlines()[-1][:150]})"


def circuit_beside_klay(places, rows, device, compiled):
    """From the probabilities and the sums, to the gradient. plp also checks and normalises them."""
    sums = torch.randint(10**places, (2, rows, 1)).sum(0)
    total = (sums // 10 ** torch.arange(places + 1) % 10).to(device)
    model, goal = plp.parse(COLUMNS), f"adds_up({places})"
    query = NeuralModel(model).query(goal)
    a, b = (torch.randn(rows, places, 10, device=device).softmax(2).requires_grad_() for _ in "ab")

    def run():
        logs = query(a=a, b=b, total=total)
        return logs, torch.autograd.grad(logs.sum(), [a, b])

    grounding = grounded(model.program, [goal], None, True, Budget(), lambda _: [0.1] * 10)
    lineage = grounding.lineage
    circuit, answers = compile_queries(
        lineage, grounding.answers, grounding.evidence, Budget(), "auto"
    )
    # KLay's columns are the digits of a, b and the total, in that order.
    inputs = [lineage.symbols.labels(at)[0].args[1][0] for at in range(lineage.choices.count())]
    firsts = [
        10 * (["a", "b", "total"].index(each.name) * places + each.args[0]) for each in inputs
    ]
    for leaf, outcome in enumerate(circuit.leaf_outcome.to_list()):
        circuit.leaf_outcome[leaf] = firsts[outcome // 10] + outcome % 10

    def lay_out(a, b):
        return torch.cat([a, b, nn.functional.one_hot(total, 10)], dim=1).flatten(1)

    logs, ours = run()[0].detach(), seconds(run, device)
    circuit, root = trimmed(circuit, answers.node[0])
    klay, way = best_of_klay(circuit, root, [a, b], lay_out, logs, [], compiled)
    times = f"plp {ours * 1e3:.3f} ms, KLay {klay * 1e3:.3f} ms ({way}): {klay / ours:.1f}x"
    print(f"circuit, {places} digits, {rows} rows: {times}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["steps", "circuits"])
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--deepproblog", metavar="PYTHON")
    parser.add_argument("--limit", type=int, default=60)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compiled", action="store_true")
    parser.add_argument("--rows", type=int, action="append")
    options = parser.parse_intermixed_args()
    sys.path.insert(0, str(EXAMPLES))
    torch.manual_seed(1)
    random.seed(1)
    if options.what == "steps":
        for task in options.tasks or TASKS:
            step(task, options.deepproblog, options.limit)
        return
    for places, rows in itertools.product((2, 15), options.rows or (BATCH, 128, 4096)):
        circuit_beside_klay(places, rows, options.device, options.compiled)


if __name__ == "__main__":
    main()
