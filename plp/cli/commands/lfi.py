"""`plp lfi`."""

import os
import warnings

from plp.cli.command import Command, Job, Lines
from plp.cli.flags import Flags
from plp.cli.loading import read_input
from plp.cli.render import by_text
from plp.files import write_whole
from plp.syntax.shapes import shaped
from plp.syntax.writer import write


class LfiCommand(Command):
    examples = (
        "plp lfi learning/grass.pl learning/grass.csv",
        "plp lfi learning/grass.pl learning/grass.csv --prior 1 --restarts 5 --json",
    )
    prompt_example = ":lfi examples.csv"
    data_name = "EXAMPLES"

    output_model: str | None = None
    max_iterations = 10_000
    tolerance = 1e-10
    leak: float | None = None
    prior = 0.0
    restarts = 0
    nonormalize = False
    atom: str | None = None
    label: str | None = None
    weight: str | None = None
    rules = False

    def add_flags(self, flags: Flags) -> None:
        flags.add("-O", "--output-model", metavar="FILE", help="write the learned program to FILE")
        flags.switch("--rules", help="print the learned program, without its data")
        rows = "each row has the arguments of this atom, as in 'same(left,right)', and a label"
        flags.add("--atom", metavar="NAME(COLUMN,...)", help=rows)
        flags.add("--label", metavar="COLUMN", help="says whether the row's atom holds (the last)")
        flags.add("--weight", metavar="COLUMN", help="says how many times the row counts")
        flags.count("-n", "--max-iterations", help=f"take at most N steps ({self.max_iterations})")
        for names, metavar, help in [
            ("-d --tolerance", "GAIN", f"stop when steps gain less than this ({self.tolerance})"),
            ("-l --leak --leak-probabilities", "P", "give each atom seen true a cause of chance P"),
            ("--prior", "COUNT", "count each outcome this many more times than it was seen"),
        ]:
            flags.real(*names.split(), metavar=metavar, help=help, may_be_zero=True)
        flags.count("--restarts", help="run N more times from random weights, and keep the best")
        flags.seed()
        flags.switch("--nonormalize", help="let the heads of a disjunction leave a remainder")
        flags.formats()
        flags.workers()
        flags.ignored("--logger VALUE", "--json has the log-likelihood of each step")

    def misuse(self) -> str:
        if self.leak is not None and self.leak > 1:
            return "the leak is a probability, from 0 to 1"
        files = [os.path.realpath(path) for path in self.outputs().values() if path]
        return "-o and -O name the same file" if len(set(files)) < len(files) else ""

    def outputs(self) -> dict[str, str | None]:
        return {"-O": self.output_model, "-o": self.output}

    def run(self, job: Job) -> Lines:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fit = job.model.fit(
                list(map(read_input, self.data)) or None,
                atom=self.atom,
                label=self.label,
                weight=self.weight,
                prior=self.prior,
                restarts=self.restarts,
                seed=self.seed or 0,
                max_iterations=self.max_iterations,
                tolerance=self.tolerance,
                leak=self.leak,
                normalize=not self.nonormalize,
                jobs=self.jobs,
                cluster=self.cluster,
                **job.options,
            )
        job.console.warn(fit.warnings)
        if self.output_model is not None:
            write_whole(self.output_model, [str(fit.model)])
        if self.format == "json":
            return job.json(
                {
                    "log_likelihood": fit.log_likelihood,
                    "weights": by_text(fit.weights),
                    "iterations": fit.iterations,
                    "converged": fit.converged,
                    "history": fit.history,
                    "runs": fit.runs,
                    "impossible": fit.impossible,
                    "model": str(fit.model),
                    "rules": fit.rules,
                }
            )
        if self.rules:
            return [f"% Log-likelihood: {fit.log_likelihood:.8g}\n", fit.rules]
        weights = [round(weight, 8) for weight in fit.weights.values()]
        texts = [(write(it, job.model.operators), shaped(it, ":-", 2)) for it in fit.parameters]
        parameters = ", ".join(f"({text})" if is_rule else text for text, is_rule in texts)
        return [f"{fit.log_likelihood} {weights} [{parameters}] {fit.iterations}\n"]
