"""Problems written in several natural ways, and questions about a large graph of citations.

    python -m tests.benchmarks.phrasings [NAME...]     each answer checked, and timed as a process
    python -m tests.benchmarks.phrasings citations     grounding alone, in many orders of the goals

The answers come from closed forms and short recurrences.
"""

import math
import random
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path

import plp
from plp.inference.goals import grounded
from plp.limits import Budget
from tests.benchmarks.__main__ import agree, run

LIMIT = 6
RIGHT = "path(X,Y) :- edge(X,Y). path(X,Y) :- edge(X,Z), path(Z,Y)."
LEFT = "path(X,Y) :- edge(X,Y). path(X,Y) :- path(X,Z), edge(Z,Y)."


def totals(weights, probabilities, most):
    """The distribution of a sum of independent events, with all from `most` up in one."""
    row = [1.0] + [0.0] * most
    for weight, p in zip(weights, probabilities, strict=True):
        following = [mass * (1 - p) for mass in row]
        for total, mass in enumerate(row):
            following[min(most, total + weight)] += mass * p
        row = following
    return row


def tree(size, rng):
    data, joined = ["node(0)."], {0: 1.0}
    for child in range(1, size):
        parent, p = rng.randrange(max(0, child - 6), child), round(rng.uniform(0.99, 0.999), 4)
        data.append(f"node({child}). {p}::edge({parent},{child}).")
        joined[child] = joined[parent] * p
    ask = "query(q(_))."
    return (
        data,
        {f"q({node})": p for node, p in joined.items() if node},
        {
            "visited": r"""link(X,Y) :- edge(X,Y) ; edge(Y,X). walk(X,X,_).
            walk(X,Y,Seen) :- link(X,Z), \+ member(Z,Seen), walk(Z,Y,[Z|Seen]).
            q(Y) :- walk(0,Y,[0]), Y \= 0. """
            + ask,
            "towards_a_target": f"""up(X,Y) :- edge(Y,X). up(X,Y) :- up(X,Z), edge(Y,Z).
            q(X) :- up(X,0). {ask}""",
            "with_its_length": f"""path(X,Y,1) :- edge(X,Y).
            path(X,Y,N) :- edge(X,Z), path(Z,Y,M), N is M+1.
            q(Y) :- path(0,Y,N), N < 99999. {ask}""",
            "with_its_route": f"""path(X,Y,[X,Y]) :- edge(X,Y).
            path(X,Y,[X|P]) :- edge(X,Z), path(Z,Y,P). q(Y) :- path(0,Y,_). {ask}""",
            "ground_queries": f"{RIGHT} q(Y) :- path(0,Y). query(q(Y)) :- node(Y), Y > 0.",
            "odd_or_even": f"""odd(X,Y) :- edge(X,Y). odd(X,Y) :- edge(X,Z), even(Z,Y).
            even(X,Y) :- edge(X,Z), odd(Z,Y). q(Y) :- odd(0,Y) ; even(0,Y). {ask}""",
            "not_cut_off": rf"""{RIGHT} lost(Y) :- node(Y), \+ path(0,Y).
            q(Y) :- node(Y), \+ lost(Y). {ask}""",
        },
    )


def sources(size, rng):
    data, reached = ["query(q(_))."], {}
    infected = 0.0
    for node in range(size):
        source, edge = round(rng.uniform(0.001, 0.01), 4), round(rng.uniform(0.9, 0.99), 4)
        data.append(f"{source}::source({node}). {edge}::edge({node},{node + 1}).")
        infected = reached[f"q({node + 1})"] = (source + (1 - source) * infected) * edge
    return data, reached, {"any_source": f"{LEFT} q(Y) :- source(X), path(X,Y)."}


def three_faults(size, rng):
    faults = [round(rng.uniform(0.5, 4) / size, 6) for _ in range(size)]
    data = [*(f"{p}::fault({i})." for i, p in enumerate(faults)), "query(q)."]
    return (
        data,
        {"q": totals([1] * size, faults, 3)[3]},
        {
            "own_count": """count([],0). count([_|T],N) :- count(T,M), N is M+1.
            q :- findall(X,fault(X),L), count(L,N), N >= 3.""",
            "different": r"q :- fault(X), fault(Y), fault(Z), X \= Y, Y \= Z, X \= Z.",
            "ordered": "q :- fault(X), fault(Y), fault(Z), X < Y, Y < Z.",
            "in_the_head": "faults(all,length<X>) :- fault(X). q :- faults(all,N), N > 2.",
            "gate": f"""q :- numlist(0,{size - 1},All), atleast(3,All). atleast(0,_).
            atleast(K,[H|T]) :- K > 0, (fault(H), J is K-1, atleast(J,T) ; atleast(K,T)).""",
            "third_element": "q :- setof(X,fault(X),L), nth1(3,L,_).",
        },
    )


def worst_fault(size, rng):
    faults = [round(rng.uniform(0.5, 4) / size, 6) for _ in range(size)]
    data = [*(f"{p}::fault({i})." for i, p in enumerate(faults)), "query(q(_))."]
    answers, none = {}, 1.0
    for number in reversed(range(size)):
        answers[f"q({number})"], none = faults[number] * none, none * (1 - faults[number])
    return (
        data,
        answers,
        {
            "none_greater": r"q(X) :- fault(X), \+ (fault(Y), Y > X).",
            "sorted": "q(X) :- findall(Y,fault(Y),L), msort(L,S), last(S,X).",
        },
    )


def load(size, rng):
    weights = [rng.randint(1, 9) for _ in range(size)]
    taken = [round(rng.uniform(0.1, 0.9), 3) for _ in range(size)]
    data = [
        f"{p}::taken({i}). weight({i},{w})."
        for i, (w, p) in enumerate(zip(weights, taken, strict=True))
    ]
    data += [f"capacity({size * 2}).", "query(q)."]
    return (
        data,
        {"q": totals(weights, taken, size * 2 + 1)[-1]},
        {
            "mapped": """q :- findall(I,taken(I),Is), maplist(weight,Is,Ws), sum_list(Ws,S),
            capacity(C), S > C.""",
            "pairs": """add(_-W,A,B) :- B is A+W. q :- capacity(C), load(S), S > C.
            load(S) :- findall(I-W,(weight(I,W), taken(I)),Ps), foldl(add,Ps,0,S).""",
        },
    )


def triangles(size, rng):
    pairs = {tuple(sorted((x, (x + rng.randint(1, 4)) % size))) for x in range(size) for _ in "ab"}
    links = {pair: round(rng.uniform(0.1, 0.9), 3) for pair in pairs}
    data = [*(f"person({x})." for x in range(size)), "query(q(_,_,_))."]
    data += [f"{p}::knows({x},{y})." for (x, y), p in links.items()]
    answers = {
        f"q({x},{y},{z % size})": p * links[y, z % size] * links[x, z % size]
        for (x, y), p in links.items()
        for z in {*range(y + 1, y + 5), *range(size - 4, size)}
        if (y, z % size) in links and (x, z % size) in links
    }
    return (
        data,
        answers,
        {
            "types_first": """friend(X,Y) :- knows(X,Y) ; knows(Y,X).
            q(X,Y,Z) :- person(X), person(Y), person(Z), X < Y, Y < Z,
            friend(X,Y), friend(Y,Z), friend(X,Z).""",
        },
    )


def all_working(size, rng):
    faults = [round(rng.uniform(0.5, 4) / size, 6) for _ in range(size)]
    data = [*(f"{p}::fault({i}). critical({i})." for i, p in enumerate(faults)), "query(q)."]
    return (
        data,
        {"q": math.prod(1 - p for p in faults)},
        {
            "for_all_members": r"q :- findall(X,fault(X),L), forall(member(X,L), \+ critical(X)).",
        },
    )


SIZES = {  # for a test, and for timing
    tree: (9, 5000), sources: (6, 5000), three_faults: (7, 2000), worst_fault: (6, 1000),
    load: (6, 150), triangles: (12, 20_000), all_working: (6, 2000),
}  # fmt: skip


def programs(is_large, seed=1):
    """The name, the text and the answers of each phrasing."""
    for problem, sizes in SIZES.items():
        data, answers, ways = problem(sizes[is_large], random.Random(seed))
        for name, rules in ways.items():
            yield f"{problem.__name__}.{name}", "\n".join([*data, rules, ""]), answers


def citation_graph(papers=20_000, authors=5_000, seed=1):
    """Five citations a paper by preferential attachment, 150 reversed; up to three authors."""
    rng, cited, pairs = random.Random(seed), list(range(5)), []
    for paper in range(5, papers):
        targets = set()
        while len(targets) < 5:
            targets.add(rng.choice(cited))
        pairs += [(paper, target) for target in targets]
        cited += [*targets, *[paper] * 5]
    for at in rng.sample(range(len(pairs)), 150):
        pairs[at] = pairs[at][::-1]
    lines = [f"{rng.uniform(0.5, 0.99):.2f}::cites(p{one},p{other})." for one, other in pairs]
    for paper in range(papers):
        lines += [f"wrote(a{a},p{paper})." for a in rng.sample(range(authors), rng.randint(1, 3))]
    lines += [f"paper(p{paper})." for paper in range(papers)]
    return "\n".join([*lines, *(f"author(a{author})." for author in range(authors))])


def citation_questions(rng):
    for goals in ["cites(X,Z), t(Z,Y)", "t(X,Z), cites(Z,Y)", "t(X,Z), t(Z,Y)"]:
        for order in permutations(goals.split(", ")):
            yield f"t(X,Y) :- cites(X,Y). t(X,Y) :- {', '.join(order)}.", "t(p19999,Y)"
    mutual = ["wrote(A,P)", "cites(P,Q)", "wrote(B,Q)", "wrote(B,R)", "cites(R,S)", "wrote(A,S)"]
    for order in [mutual, *(rng.sample(mutual, 6) for _ in range(5))]:
        yield f"q(A,B) :- {', '.join(order)}, A \\= B.", "q(A,B)"
    for order in permutations(["wrote(A,P)", "cites(P,Q)", "wrote(B,Q)"]):
        both = "q(A,B) :- author(A), author(B), A @< B, one(A,B), one(B,A)."
        yield f"one(A,B) :- {', '.join(order)}. {both}", "q(A,B)"
    for count in [
        "aggregate_all(count, cites(_,P), N)",
        "findall(C, cites(C,P), L), length(L,N)",
        "aggregate_all(count, (paper(C), cites(C,P)), N)",
    ]:
        yield f"q(P) :- paper(P), {count}, N >= 100.", "q(P)"


def time_citations():
    started = time.process_time()
    model = plp.parse(citation_graph())
    print(f"{time.process_time() - started:5.2f} s  to make and load the graph")
    for rules, goal in citation_questions(random.Random(1)):
        started = time.process_time()
        found = grounded(
            model.extend(rules).program, [goal], None, False, Budget(plp.Watch(6 * LIMIT))
        )
        size = f"{found.answers.size:6,} answers {found.lineage.rules.count():10,} rules"
        print(f"{time.process_time() - started:5.2f} s {size}  {rules}", flush=True)


def main(wanted):
    if wanted == ["citations"]:
        return time_citations()
    with tempfile.TemporaryDirectory() as folder:
        for name, text, answers in programs(is_large=True):
            if not wanted or any(each in name for each in wanted):
                Path(folder, "program.pl").write_text(text)
                seconds, found = run(f"{sys.executable} -m plp", f"{folder}/program.pl", LIMIT)
                fault = (
                    "no answer" if found is None else "" if agree(found, answers, 1e-6) else "WRONG"
                )
                print(f"{name:32} {seconds:5.2f} s  {fault}", flush=True)
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
