"""The commands by name. Only the one that runs is imported."""

from importlib import import_module

from plp.commands import Command

SUMMARIES = {
    "query": "the probability of each answer",
    "explain": "why a goal holds, or why not: its likeliest proofs, and the facts that matter",
    "mpe": "the most probable explanation of a goal or of the evidence",
    "map": "the most probable joint state of the query atoms",
    "sample": "random worlds, or estimates from them",
    "dt": "the decisions with the highest expected utility",
    "lfi": "learn probabilities from examples",
    "ground": "the relevant ground program, or the proofs of each answer",
    "compile": "a goal's circuit: its size, checks of it, or a file for other tools",
    "count": "the number or the weight of the models of a DIMACS formula",
    "draw": "a picture of the answers, the proofs or the circuit",
    "check": "errors and warnings, without inference",
    "repl": "an interactive prompt",
}


def command_named(name: str) -> Command:
    """The command `mpe` is the class `Mpe` in `mpe.py`."""
    command: Command = getattr(import_module(f"plp.commands.{name}"), name.title())()
    return command
