"""`plp compile`."""

from plp import render
from plp.commands import Command, Job, Lines
from plp.commands.flags import Flags
from plp.errors import PlpError


class Compile(Command):
    examples = ("plp compile academic.pl -g 'grandAdvisor(alice,Z)' --check",)
    prompt_example = ":compile grandAdvisor(alice, Z) --check"

    check = False

    def add_flags(self, flags: Flags) -> None:
        flags.goals("the goal to compile")
        flags.switch("--check", help="verify decomposability, determinism and smoothness")
        flags.formats()

    def misuse(self) -> str:
        if len(self.goal) > 1:
            return "give one goal; to ask for several at once, join them with commas"
        return "" if self.goal else "name the goal to compile"

    def run(self, job: Job) -> Lines:
        circuit = job.model.compile(self.goal[0], self.given, **job.options)
        verdicts = circuit.check() if self.check else []
        if failed := [name for name, holds, _ in verdicts if not holds]:
            raise PlpError(f"the circuit is not {failed[0]}", hint="this is a fault in plp")
        size, exact = circuit.size, circuit.exact_probability()
        if self.format == "json":
            checks = {name: holds for name, holds, _ in verdicts}
            return job.json(size._asdict() | render.probability_fields(exact) | checks)
        return [
            f"nodes:\t{size.nodes}\nedges:\t{size.edges}\nprobability:\t{exact.text()}\n",
            *(f"{name}:\tyes ({method})\n" for name, _, method in verdicts),
        ]
