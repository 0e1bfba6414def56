"""The commands by name. Only the one that runs is imported."""

from importlib import import_module

from plp.cli.command import Command

SUMMARIES = {
    "query": "the probability of each answer",
    "explain": "why a goal holds, or why not",
    "importance": "how much each fact matters to a goal",
    "mpe": "the most probable explanation",
    "map": "the likeliest state of the query atoms",
    "sample": "random worlds, or estimates from them",
    "dt": "the decisions of highest utility",
    "lfi": "probabilities learned from examples",
    "filter": "answers about now, for each step of a stream",
    "ground": "the relevant ground program",
    "compile": "a circuit's size, checks or export",
    "count": "the model count of a DIMACS formula",
    "draw": "a picture of proofs, circuit or answers",
    "check": "errors and warnings, without inference",
    "repl": "an interactive prompt",
}


def command_named(name: str) -> Command:
    """A new use of a command. The command `mpe` is the class `MpeCommand` in `mpe.py`."""
    module = import_module(f"plp.cli.commands.{name}")
    command: Command = getattr(module, f"{name.title()}Command")()
    return command
