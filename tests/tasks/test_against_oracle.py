"""Every task, by every engine, agrees with brute force on random programs."""

import random
from functools import partial
from itertools import pairwise, permutations

import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

import plp
from plp.inference.context import ENGINES
from tests.oracle import Atom, Clause, Literal, Oracle, Program
from tests.random_programs import PROGRAMS


def close_to(exact):
    return pytest.approx(float(exact), rel=1e-12, abs=0)


def outcome(ask, oracle, required):
    """The result, or None where plp refuses the program and may."""
    try:
        result = ask()
    except plp.EvidenceError:
        assert oracle.has_undecided_atom() or not oracle.weight_of(required)
    except plp.ProgramError as error:
        assert oracle.has_undecided_atom(), error
    else:
        assert not oracle.has_undecided_answer()
        assert oracle.weight_of(required)
        return result
    return None


def outcomes(ask, oracle, required, engines=ENGINES):
    """The result of each engine that has one. They share a program, which is dear to draw."""
    for engine in engines:
        note(f"by {engine}")
        if (result := outcome(partial(ask, engine=engine), oracle, required)) is not None:
            yield result


def check_marginals(source, program, engines=("auto",)):
    oracle = Oracle(program)
    for answers in outcomes(
        lambda engine: plp.parse(source).query(engine=engine), oracle, program.evidence, engines
    ):
        assert len(answers) == len(program.queries)
        assert answers.evidence_probability == close_to(oracle.weight_of(program.evidence))
        for atom in program.queries:
            assert answers[str(atom)] == close_to(oracle.probability(atom)), atom


@given(PROGRAMS)
def test_marginals(program):
    check_marginals(str(program), program, ENGINES)


@given(PROGRAMS)
def test_a_general_goal_gives_each_instance_its_probability(program):
    name, args = program.queries[0]
    oracle = Oracle(program)
    # Other instances, which the oracle has not looked at, could be on a loop through negation.
    assume(args and all(sign for clause in program.clauses for _, sign in clause.body))
    goal = Atom(name, tuple(f"V{index}" for index in range(len(args))))
    answers = outcome(lambda: plp.parse(str(program)).query(str(goal)), oracle, program.evidence)
    for atom in program.queries if answers is not None else []:
        if atom.name == name:
            assert answers[str(atom)] == close_to(oracle.probability(atom)), atom


def mpe_of(program, *goal):
    return lambda engine: plp.parse(str(program)).mpe(*goal, engine=engine)


@given(PROGRAMS)
def test_mpe_of_the_evidence(program):
    oracle = Oracle(program)
    for best in outcomes(mpe_of(program), oracle, program.evidence):
        assert best.probability == close_to(oracle.best_weight(program.evidence))
        listed = [Literal(atom, best.atoms[str(atom)]) for atom in program.queries]
        assert best.probability == close_to(oracle.best_weight([*listed, *program.evidence]))


@given(PROGRAMS)
def test_mpe_of_a_goal(program):
    goal = program.queries[0]
    oracle, required = Oracle(program._replace(queries=(goal,))), [Literal(goal), *program.evidence]
    for best in outcomes(mpe_of(program, str(goal)), oracle, required):
        assert best.probability == close_to(oracle.best_weight(required))


def facts_with_new_weights(program, circuit, weight):
    """The program with one weight for each plain fact of the circuit, and their names."""
    facts = [c for c in program.clauses if len(c.weights) == 1 and not c.body]
    names = {str(fact.heads[0]) for fact in facts if str(fact.heads[0]) in circuit.weights}
    clauses = [
        clause._replace(weights=(weight,))
        if clause in facts and str(clause.heads[0]) in names
        else clause
        for clause in program.clauses
    ]
    return program._replace(clauses=tuple(clauses)), names


@given(PROGRAMS, st.sampled_from(["0.25", "0.8"]))
def test_a_circuit_under_old_and_new_weights(program, weight):
    goal = program.queries[0]
    program = program._replace(queries=(goal,))
    assume(not Oracle(program).has_undecided_atom())
    for engine in ENGINES:
        note(f"by {engine}")
        check_circuit(plp.parse(str(program)).compile(str(goal), engine=engine), program, weight)


def check_circuit(circuit, program, weight):
    (goal,) = program.queries
    assert all(verdict.holds for verdict in circuit.check())
    changed, names = facts_with_new_weights(program, circuit, weight)
    for version, weights in [(program, {}), (changed, dict.fromkeys(names, float(weight)))]:
        oracle, required = Oracle(version), [Literal(goal), *program.evidence]
        if oracle.weight_of(program.evidence):
            assert circuit.probability(weights) == close_to(oracle.probability(goal))
        if oracle.weight_of(required):
            assert circuit.mpe(weights).probability == close_to(oracle.best_weight(required))


@given(PROGRAMS)
def test_the_gradient_is_the_difference_that_a_fact_makes(program):
    goal = program.queries[0]
    program = Program(program.clauses, (goal,))
    assume(not Oracle(program).has_undecided_atom())
    gradient = plp.parse(str(program)).compile(str(goal)).gradient()
    for fact in program.clauses:
        if len(fact.weights) == 1 and not fact.body and str(fact.heads[0]) in gradient:
            low, high = (
                Oracle(program._replace(clauses=reweighted(program, fact, weight))).probability(
                    goal
                )
                for weight in "01"
            )
            assert gradient[str(fact.heads[0])] == pytest.approx(float(high - low), abs=1e-12)


def reweighted(program, fact, weight):
    return tuple(c._replace(weights=(weight,)) if c is fact else c for c in program.clauses)


@given(PROGRAMS, st.integers(0, 1000))
def test_shuffling_and_renaming_change_nothing(program, seed):
    shuffler = random.Random(seed)
    words = sorted({word for atom in program.atoms() for word in (atom.name, *atom.args)})
    others = shuffler.sample(range(100), len(words))
    new = {
        word: f"{'V' if word[0].isupper() else 'w'}{n}"
        for word, n in zip(words, others, strict=True)
    }

    def renamed(atom):
        return Atom(new[atom.name], tuple(new[arg] for arg in atom.args))

    def all_renamed(literals):
        return tuple(Literal(renamed(atom), sign) for atom, sign in literals)

    clauses = [
        Clause(tuple(map(renamed, c.heads)), c.weights, all_renamed(c.body))
        for c in program.clauses
    ]
    shuffler.shuffle(clauses)
    twin = Program(
        tuple(clauses), tuple(map(renamed, program.queries)), all_renamed(program.evidence)
    )
    oracle = Oracle(program)
    answers = outcome(plp.parse(str(twin)).query, oracle, program.evidence)
    for atom in program.queries if answers is not None else []:
        assert answers[str(renamed(atom))] == close_to(oracle.probability(atom))
    best = outcome(plp.parse(str(twin)).mpe, oracle, program.evidence)
    if best is not None:
        assert best.probability == close_to(oracle.best_weight(program.evidence))


@given(PROGRAMS)
def test_the_ground_program_gives_the_same_answers(program):
    assume(not Oracle(program).has_undecided_atom())
    check_marginals(plp.parse(str(program)).ground(), program)


@given(PROGRAMS)
def test_the_printed_model_gives_the_same_answers(program):
    check_marginals(str(plp.parse(str(program))), program)


@given(PROGRAMS)
def test_the_dnf_holds_in_just_the_worlds_of_its_goal(program):
    goal = program.queries[0]
    program = Program(with_choices_as_facts(program), (goal,))
    oracle = Oracle(program)
    assume(not oracle.has_undecided_atom())
    ((_, proofs, complete),) = plp.parse(str(program)).dnf(str(goal), limit=100)
    cubes = [{str(literal) for literal in proof.literals} for proof in proofs]
    assert not any(first <= second for first, second in permutations(cubes, 2))
    assert all(a.probability >= b.probability * (1 - 1e-9) for a, b in pairwise(proofs))
    heads = [head for clause in program.clauses if clause.weights for head in clause.heads]
    for world in oracle.worlds():
        facts = {str(Literal(head, head in world.true)) for head in heads}
        proved = any(cube <= facts for cube in cubes)
        assert proved == (goal in world.true) or not (complete or proved)


def with_choices_as_facts(program):
    """Each choice as a fact of its own, so that a world shows how it went."""
    clauses = []
    for number, clause in enumerate(program.clauses):
        picks = tuple(Atom(f"pick{number}_{index}") for index in range(len(clause.weights)))
        clauses.append(Clause(picks, clause.weights) if picks else clause)
        for head, pick in zip(clause.heads, picks, strict=False):
            clauses.append(Clause((head,), (), (*clause.body, Literal(pick))))
    return tuple(clauses)
