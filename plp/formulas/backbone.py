"""The backbone of some clauses: the literals that hold in all their models, found by MiniSat.

Unit propagation misses most of them where the clauses are tight, and without them the rest is often
far narrower. Each literal of one model is denied in turn, and each model that this finds rules out
further candidates (Janota, Lynce and Marques-Silva, 2015).
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import TypeVar

from plp.inference.step_budgets import within
from plp.limits import Budget

T = TypeVar("T")
Clauses = list[list[int]]

# The backbone is sought after so many steps of compiling, which cost more than importing the solver
# does. Reading and simplifying count towards that, at so many steps for each literal.
_PATIENCE = 3_000_000
_STEPS_PER_LITERAL = 30
_WORTH_A_RESTART = 0.02  # Of the variables.
_MOST_MISSES = 32  # Beyond one for each literal found.
_CONFLICTS_AT_ONCE = 1000  # Limits are checked in between.
_MOST_CONFLICTS = 30_000
_STEPS_PER_CONFLICT = 500


def helped_by_backbone(
    clauses: Clauses,
    simplify: Callable[[Clauses], Clauses],
    compile: Callable[[Clauses, Budget], T],
    budget: Budget,
) -> T:
    """Simplify and compile. If that takes long and there is a backbone, start again with it."""
    clauses = simplify(clauses)

    @cache
    def fixed() -> set[int]:
        found = set(backbone(clauses, budget))
        variables = {abs(literal) for clause in clauses if len(clause) > 1 for literal in clause}
        return found if len(found) > _WORTH_A_RESTART * len(variables) else set()

    steps = max(0, _PATIENCE - _STEPS_PER_LITERAL * sum(map(len, clauses)))
    result = within(steps, budget, partial(compile, clauses), lambda _: bool(fixed()))
    if result is None:
        budget.watch.begin("simplifying").count("backbone literals", len(fixed()))
        rest = list(filter(fixed().isdisjoint, clauses))
        result = compile(simplify(rest + [[literal] for literal in sorted(fixed())]), budget)
    budget.watch.begin("evaluating")
    return result


def backbone(clauses: Clauses, budget: Budget) -> list[int]:
    """The literals that the clauses imply but do not state, as far as a bounded effort finds them.

    If the clauses have no model, that is both literals of each variable.
    """
    try:
        from pysat.solvers import Minisat22
    except ImportError:  # It is installed only where it has wheels. The count is then slower.
        return []
    variables = [0, *sorted(set(map(abs, chain.from_iterable(clauses))))]
    image = {sign * each: sign * new for new, each in enumerate(variables) for sign in (1, -1)}
    with Minisat22() as solver:

        def is_satisfiable(assumed: list[int]) -> bool | None:
            verdict: bool | None = None
            while verdict is None and solver.accum_stats()["conflicts"] < _MOST_CONFLICTS:
                budget.spend(len(variables))
                solver.conf_budget(_CONFLICTS_AT_ONCE)
                verdict = solver.solve_limited(assumed, expect_interrupt=True)
                if verdict is None:
                    budget.spend(_STEPS_PER_CONFLICT * _CONFLICTS_AT_ONCE)
            return verdict

        for clause in clauses:
            budget.spend(8 * len(clause))
            solver.add_clause([image[literal] for literal in clause])
        verdict = is_satisfiable([])
        if not verdict:
            return [] if verdict is None else [literal for literal in image if literal]
        stated = {image[clause[0]] for clause in clauses if len(clause) == 1}
        candidates, misses = set(solver.get_model()) - stated, 0
        found: list[int] = []
        while candidates and misses < _MOST_MISSES + len(found):
            literal = candidates.pop()
            verdict = is_satisfiable([-literal])
            if verdict is None:
                break
            if verdict:
                candidates.intersection_update(solver.get_model())
                solver.set_phases([-each for each in candidates])  # To rule out many at once.
                misses += 1
            else:
                solver.add_clause([literal])
                found.append(literal)
    return [variables[each] if each > 0 else -variables[-each] for each in found]
