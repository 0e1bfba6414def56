"""`plp compile`."""

from collections.abc import Iterable
from pathlib import Path

from plp.cli import render
from plp.cli.command import ONE_GOAL, Command, Job, Lines
from plp.cli.console import diverted
from plp.cli.flags import Flags
from plp.errors import PlpError
from plp.formats.nnf import c2d_lines, d4_lines
from plp.formats.tseitin import cnf_lines
from plp.results.circuit.circuit import Circuit

_TARGETS = ("ddnnf", "obdd", "sdd")
_FILES = ("nnf", "d4", "cnf", "dot", "circuit")


class CompileCommand(Command):
    examples = (
        "plp compile academic.pl -g 'grandAdvisor(alice,Z)' --check",
        "plp compile alarm.pl --to nnf -o alarm.nnf",
    )
    prompt_example = ":compile grandAdvisor(alice, Z) --check"
    writes_output = True

    check = False
    observable: Iterable[str] = []
    to = ""

    def add_flags(self, flags: Flags) -> None:
        flags.goals("the goal to compile; without one, the files' queries are observable")
        observable = "keep the answers of GOAL as variables of the circuit"
        flags.add("--observable", action="append", metavar="GOAL", help=observable)
        to = f"print the size as one of {', '.join(_TARGETS)}; or write the circuit as such a file"
        flags.add("--to", choices=_TARGETS + _FILES, help=to)
        flags.switch("--check", help="verify decomposability, determinism and smoothness")
        flags.formats()

    @property
    def target(self) -> str:
        """The format of `--to` or, without that, the one that the output's name ends in."""
        suffix = Path(self.output or "").suffix[1:].lower()
        return self.to or (suffix if suffix in _FILES else "ddnnf")

    def misuse(self) -> str:
        if len(self.goal) > 1:
            return f"give {ONE_GOAL}"
        if self.target in _FILES and self.format == "json":
            return f"--to {self.target} has a format of its own, which is not JSON"
        if self.target == "circuit" and self.output in (None, "-"):
            return "a saved circuit is a binary file: name it with -o"
        if self.output and self.runs_apart():
            return "-o takes one circuit: give one file, or --combine"
        return ""

    def run(self, job: Job) -> Lines:
        goal = next(iter(self.goal), None)
        circuit = job.model.compile(goal, self.given, self.observable, **job.options)
        if goal is None and not circuit.observable and not circuit.weights:
            job.hint_at_queries()
        verdicts = circuit.check(**job.options) if self.check else []
        if failed := [name for name, holds, _ in verdicts if not holds]:
            raise PlpError(f"the circuit is not {failed[0]}", hint="this is a fault in plp")
        if self.target == "circuit" and self.output:
            circuit.save(self.output)
            return []
        if self.target in _FILES:
            lines = self._exported(circuit, job)
        else:
            lines = self._summary(circuit, {name: method for name, _, method in verdicts}, job)
        return diverted([lines], self.output)

    def _exported(self, circuit: Circuit, job: Job) -> Lines:
        labelled, budget = circuit.labelled(), job.context.budget
        budget.watch.begin("writing")
        if self.target == "dot":
            from plp.results.pictures.circuits import circuit_picture

            return [circuit_picture(labelled, budget, None).dot]
        return {"nnf": c2d_lines, "d4": d4_lines, "cnf": cnf_lines}[self.target](labelled, budget)

    def _summary(self, circuit: Circuit, checks: dict[str, str], job: Job) -> Lines:
        exact = circuit.exact_probability(**job.options)
        if self.target == "ddnnf":
            size = circuit.size
        else:
            from plp.formulas.diagram import diagram_of

            size = diagram_of(circuit.labelled(), self.target, job.context.budget).size
        if self.format == "json":
            fields = size._asdict() | render.probability_fields(exact)
            return job.json(fields | dict.fromkeys(checks, True))
        return [
            f"nodes:\t{size.nodes}\nedges:\t{size.edges}\nprobability:\t{exact.text()}\n",
            *(f"{name}:\tyes ({method})\n" for name, method in checks.items()),
        ]
