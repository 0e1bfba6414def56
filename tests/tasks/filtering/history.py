"""A filter, held to `query` on the whole history."""

import pytest

import plp


def at(atom, time):
    return atom.replace("T)", f"{time})")


def clauses_of(time, given, facts):
    """A step as the clauses that the whole history has for it."""
    clauses = [
        f"{at(fact, time)}." if p is True else f"{p}::{at(fact, time)}."
        for fact, p in facts.items()
    ]
    for atom, value in given.items():
        if isinstance(value, bool):
            clauses.append(f"evidence({at(atom, time)}, {str(value).lower()}).")
        elif isinstance(value, tuple):
            clauses.append(f"evidence({at(atom, time)}, likelihood{value}).")
        elif value is not None:
            clauses.append(f"observation({at(atom, time)}, {value}).")
    return clauses


def check_answers(belief, whole, goals):
    expected = whole.query(*[at(goal, belief.time) for goal in goals])
    found = {at(str(atom), belief.time): p for atom, p in belief.items()}
    for atom in {*found, *map(str, expected)}:
        assert found.get(atom, 0.0) == pytest.approx(expected[atom], rel=1e-9, abs=0), atom
    return expected


def check_stream(text, goals, steps, start=1):
    """Each step is what is given, or that and the facts. Return how many were possible."""
    whole = plp.parse(text)
    stream = whole.filter(*goals, start=start)
    for step in steps:
        given, facts = step if isinstance(step, tuple) else (step, {})
        longer = whole.extend("\n".join(clauses_of(stream.time + 1, given, facts)))
        try:
            belief = stream.step(given, facts)
        except plp.EvidenceError:
            with pytest.raises(plp.EvidenceError):
                longer.query("true")
            continue
        whole = longer
        expected = check_answers(belief, whole, goals).evidence_log_probability
        assert stream.log_likelihood == pytest.approx(expected, rel=1e-9, abs=1e-9)
    for belief in stream.forecast(3):
        check_answers(belief, whole, goals)
    return stream.time - start + 1
