"""`plp ground`."""

from plp.cli.command import Command, Job, Lines
from plp.cli.flags import Flags
from plp.cli.render import counted, probability_fields
from plp.syntax.operators import Operators
from plp.syntax.writer import write
from plp.tasks.explain.dnf import DEFAULT_PROOFS, Dnf
from plp.terms import Term, joined

_RESHAPING = "--keep-all --keep-duplicates --any-order --hide-builtins --compact --noninterpretable"


class GroundCommand(Command):
    examples = ("plp ground academic.pl --dnf", "plp ground academic.pl | plp query -")
    prompt_example = ":ground citesTransitively(p3, p1)"
    is_repeatable = True

    dnf = False
    limit: int | None = None
    size: int | None = None

    def add_flags(self, flags: Flags) -> None:
        flags.goals("ground GOAL in place of the files' queries")
        flags.switch("--dnf", help="print each answer's proofs, best first")
        flags.any()
        flags.count("--limit", help=f"proofs for each answer ({DEFAULT_PROOFS})")
        flags.count("--size", help="list all the proofs of at most N choices")
        flags.probability("--above", help="list all the proofs that are likelier than P")
        flags.depth()
        flags.formats("prolog")
        flags.ignored(_RESHAPING, "the ground program has one form")
        flags.refused("--break-cycles --transform-nnf", "`plp compile --to cnf` has no cycles")

    def misuse(self) -> str:
        if not self.dnf and (self.any or {self.limit, self.size, self.above, self.depth} != {None}):
            return "--any, --limit, --size, --above and --depth go with --dnf"
        if self.dnf and self.given:
            return "a DNF does not depend on evidence, so what is given has no effect on it"
        return ""

    def run(self, job: Job) -> Lines:
        if self.dnf:
            limits = self.keywords("limit", "size", "above", "depth")
            dnfs = job.model.dnf(*self.goal, any=self.any, **limits, **job.options)
            operators = job.model.operators
            if self.format == "json":
                return job.json({"answers": [_dnf_fields(dnf, operators) for dnf in dnfs]})
            return (line for dnf in dnfs for line in _dnf_lines(dnf, operators, self._extent(dnf)))
        program = job.model.ground(*self.goal, given=self.given, **job.options)
        if not program:
            job.hint_at_queries()
        return job.json({"program": program}) if self.format == "json" else [program]

    def _extent(self, dnf: Dnf) -> str:
        """What is said of a list that leaves proofs out."""
        count = counted(len(dnf.proofs), "proof")
        deep = "" if self.depth is None else f", to a depth of {self.depth}"
        if (self.size is None and self.above is None) or len(dnf.proofs) == self.limit:
            caveat = "" if dnf.ranked else "; the search gave up, so there may be likelier ones"
            return f"cut after {count}{deep}{caveat}"
        small = "" if self.size is None else f" of at most {counted(self.size, 'choice')}"
        likely = "" if self.above is None else f" above {self.above:g}"
        return f"{count}{small}{likely}{deep}, and no other such"


def _dnf_fields(dnf: Dnf, operators: Operators) -> dict[str, object]:
    proofs = [
        {"literals": [write(each, operators) for each in literals], **probability_fields(exact)}
        for literals, exact in dnf.proofs
    ]
    extent = {"complete": dnf.complete, "ranked": dnf.ranked}
    return {"atom": write(dnf.atom, operators), "proofs": proofs, **extent}


def _dnf_lines(dnf: Dnf, operators: Operators, extent: str) -> Lines:
    """A rule for each proof, with the proof's own probability."""
    for literals, exact in dnf.proofs:
        rule = Term(":-", dnf.atom, joined(",", literals or ["true"]))
        yield f"{write(rule, operators)}.  % {exact.text()}\n"
    if not dnf.complete:
        yield f"% {write(dnf.atom, operators)}: {extent}\n"
    elif not dnf.proofs:
        yield write(Term(":-", dnf.atom, "fail"), operators) + ".\n"
