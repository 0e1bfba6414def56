"""`plp check`."""

from plp.commands import Command, Job, Lines


class Check(Command):
    examples = ("plp check academic.pl",)
    prompt_example = ":check"

    def run(self, job: Job) -> Lines:
        return [f"no errors, {len(job.model.warnings)} warnings\n"]
