"""`Model.bounds`."""

from collections.abc import Sequence

from plp.errors import LimitError
from plp.goals import Given, Goal, conditions, contradiction, grounded
from plp.grounding.program import Program
from plp.inference.approximate.bounds import Brackets, tighten
from plp.inference.approximate.question import Question
from plp.inference.conflict import Impossible
from plp.options import Options, budget_of, engine_of
from plp.results.samples import Atoms, Bounds


def bounds(
    program: Program, goals: Sequence[Goal], given: Given, merge: bool, options: Options
) -> Bounds:
    budget, observed = budget_of(options), conditions(given, program.operators)
    grounding = grounded(program, goals, observed, merge, budget)
    answers, stopped = grounding.answers, ""
    brackets = Brackets(answers.size)
    try:
        budget.watch.begin("bounding")
        question = Question(
            grounding.lineage, answers, grounding.evidence, budget, engine_of(options)
        )
        tighten(question, brackets)
    except Impossible as conflict:
        raise contradiction(conflict, grounding, observed) from None
    except (LimitError, KeyboardInterrupt) as cause:
        stopped = why_stopped(cause)
    terms = [*map(grounding.answer_value, range(answers.size))]
    atoms = Atoms(terms, [] if merge else grounding.goals, program.operators)
    return Bounds(atoms, brackets.low, brackets.high, stopped)


def why_stopped(cause: BaseException) -> str:
    if isinstance(cause, LimitError):
        return cause.message.partition(", while")[0]
    return "interrupted"
