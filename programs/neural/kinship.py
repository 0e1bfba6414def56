"""Learn the rules of kinship from stories of 2 or 3 steps, and follow up to 10.

    python programs/neural/kinship.py [--stories 3000] [--steps N] [--plot FILE]

A story is a chain of relatives in a random family, with some more that do not matter.
"""

import random
from collections import defaultdict
from itertools import count, pairwise, permutations

import torch
from training import descend, is_time_to_test, program, run

from plp import Term, Var
from plp.torch import Facts, NeuralModel

# Each relation as steps to a parent, child, sibling or spouse, with its name for a man and a woman.
WAYS = {
    "parent": ("father", "mother"),
    "child": ("son", "daughter"),
    "sibling": ("brother", "sister"),
    "spouse": ("husband", "wife"),
    "parent parent": ("grandfather", "grandmother"),
    "child child": ("grandson", "granddaughter"),
    "parent sibling": ("uncle", "aunt"),
    "sibling child": ("nephew", "niece"),
    "spouse parent": ("father_in_law", "mother_in_law"),
    "child spouse": ("son_in_law", "daughter_in_law"),
}


def family(names):
    """Three generations. For each person, it maps each relative to the relation's name."""
    is_woman, steps = {}, defaultdict(list)

    def person(woman, generations):
        is_woman[one := f"p{next(names)}"] = woman
        if generations:
            other = person(not woman, 0)
            steps[one, "spouse"], steps[other, "spouse"] = [other], [one]
            children = [person(random.random() < 0.5, generations - 1) for _ in range(4)]
            steps[one, "child"] = steps[other, "child"] = children
            for child in children:
                steps[child, "parent"] = [one, other]
                steps[child, "sibling"] = [each for each in children if each != child]
        return one

    person(True, 2)
    relatives = {one: {} for one in is_woman}
    for one, own in relatives.items():
        for way, words in WAYS.items():
            reached = [one]
            for step in way.split():
                reached = [other for each in reached for other in steps[each, step]]
            own.update({each: words[is_woman[each]] for each in reached})
    return relatives


def unambiguous(families):
    """The pairs of relations that always make the same one. A grandfather's son, say, does not."""
    results = defaultdict(set)
    for relatives in families:
        for x, z in permutations(relatives, 2):
            for y, first in relatives[x].items():
                results[first, relatives[y].get(z)].add(relatives[x].get(z))
    return {pair for pair, found in results.items() if len(found) == 1 and None not in found}


def story(families, pairs, length):
    """The goal, the facts and the answer. The chain is made anew until it is long enough."""
    chain = []
    while len(chain) <= length:
        if not chain:
            relatives = random.choice(families)
            chain = [first := random.choice(list(relatives))]
        so_far, near = relatives[first].get(chain[-1]), relatives[chain[-1]]
        onward = [z for z in near if z not in chain and (not so_far or (so_far, near[z]) in pairs)]
        chain = [*chain, random.choice(onward)] if onward else []
    links = list(pairwise(chain))
    others = [(x, y) for x in chain for y in relatives[x] if y not in chain]
    links += random.sample(others, min(len(others), random.randint(0, 2)))
    said = Facts("said", [(x, relatives[x][y], y) for x, y in links])
    return Term("kin", first, Var("Relation"), chain[-1]), said, relatives[first][chain[-1]]


def stories_of(lengths):
    names = count()
    families = [family(names) for _ in range(20)]
    pairs = unambiguous(families)
    return [story(families, pairs, length) for length in lengths]


def train(steps, stories):
    random.seed(torch.initial_seed())
    training = stories_of([2, 3] * (stories // 2 + 1))
    tests = {length: stories_of([length] * (stories // 15 + 1)) for length in (4, 7, 10)}
    model = NeuralModel(program("kinship"), top_k=3)
    model.declare()
    optimiser = torch.optim.Adam(model.parameters(), lr=0.2, fused=True)
    for step in range(1, steps + 1):
        goals, facts, answers = zip(*random.choices(training, k=32), strict=True)
        loss = descend(optimiser, model.semantic_loss(goals, facts=facts, target=answers))
        if is_time_to_test(step, steps):
            yield step, loss, {f"{n} steps": solved(model, each) for n, each in tests.items()}


def solved(model, stories):
    goals, facts, answers = zip(*stories, strict=True)
    found = model.predict(goals, facts=facts).labels
    return sum(one == other for one, other in zip(found, answers, strict=True)) / len(stories)


def main(arguments=None):
    return run(train, __doc__, 400, arguments, stories=3000)


if __name__ == "__main__":
    main()
