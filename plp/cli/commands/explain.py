"""`plp explain`."""

import math
from collections.abc import Iterator

from plp.cli import render
from plp.cli.command import Command, Job, Lines
from plp.cli.flags import Flags
from plp.errors import Place
from plp.syntax.goals import Goal
from plp.syntax.operators import Operators
from plp.syntax.writer import write
from plp.tasks.explain.result import Step, Why
from plp.terms import Term, is_ground, is_instance


class ExplainCommand(Command):
    examples = (
        "plp explain academic.pl -g 'grandAdvisor(alice,Z)'",
        "plp explain academic.pl -g 'grandAdvisor(bob,erin)'",
        "plp explain alarm.pl -g alarm -k 1 --json",
    )
    prompt_example = ":explain grandAdvisor(alice, Z)"
    is_repeatable = True

    proofs = 3
    influences = 5

    def add_flags(self, flags: Flags) -> None:
        flags.goals("explain GOAL in place of each answer to the files' queries")
        flags.count("-k", "--proofs", help=f"how many proofs to show ({ExplainCommand.proofs})")
        help = f"how many facts to weigh up ({ExplainCommand.influences})"
        flags.count("--influences", help=help, may_be_zero=True)
        flags.depth()
        flags.formats()

    def run(self, job: Job) -> Lines:
        whys, operators = self._whys(job), job.model.operators
        if self.format == "json":
            yield from job.json({"explanations": [_fields(why, operators) for why in whys]})
            return
        for number, why in enumerate(whys):
            yield "\n" if number else ""
            yield from why.lines()

    def _whys(self, job: Job) -> Iterator[Why]:
        def explained(goal: Goal) -> Why:
            counts = self.proofs, self.influences
            return job.model.explain(goal, self.given, *counts, depth=self.depth, **job.options)

        if self.goal:
            yield from map(explained, self.goal)
            return
        goals = job.model.queries(**job.options)
        if goals and all(
            is_ground(goal.term) for goal in goals
        ):  # Then none need be answered first.
            yield from map(explained, goals)
            return
        answers = job.model.query(given=self.given, **job.options)
        if not answers.goals:
            job.hint_at_queries()
        for goal, probability in answers.items():
            why = explained(goal)
            alone = probability if why.probability is None else why.probability
            if not math.isclose(alone, probability, rel_tol=1e-6):
                differs = f"{why.goal} has probability {probability:.8g} as an answer to its query"
                job.warn(differs, "its clauses cut, or test what is bound; here it is asked alone")
            yield why
        # A query with variables may have no answer at all, which wants explaining most.
        for query in answers.goals:
            if isinstance(query, Term) and not is_ground(query):
                if not any(is_instance(answer, query) for answer in answers):
                    yield explained(query)


def _fields(why: Why, operators: Operators) -> dict[str, object]:
    proofs = [
        {
            **render.probability_fields(exact),
            "literals": [write(literal, operators) for literal in literals],
            "steps": list(map(_step_fields, steps)),
        }
        for literals, exact, steps in why.proofs
    ]
    facts = [
        {
            "fact": fact.text,
            "probability": fact.probability,
            "if_true": fact.if_true,
            "if_false": fact.if_false,
            **_place_fields(fact.place),
        }
        for fact in why.facts
    ]
    return {
        "goal": why.goal,
        **render.probability_fields(why.exact),
        "proofs": proofs,
        "share": why.share,
        "depth": why.depth,
        "complete": why.complete,
        "ranked": why.ranked,
        "facts": facts,
        "failures": list(map(_step_fields, why.failures)),
    }


def _step_fields(step: Step) -> dict[str, object]:
    fields = step._asdict()
    del fields["place"]
    return fields | _place_fields(step.place)


def _place_fields(place: Place | None) -> dict[str, object]:
    return place._asdict() if place else {"file": None, "line": None}
