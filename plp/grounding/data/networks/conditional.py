"""What makes the tables of a file a Bayesian network."""

from graphlib import CycleError, TopologicalSorter

from plp.errors import ParseError, Span
from plp.grounding.data.networks.network import Network, Potential, rescaled
from plp.limits import Budget


def conditional_tables(network: Network, budget: Budget) -> list[Potential]:
    """The factor of each variable, whose rows are scaled to add up to 1.

    There must be exactly one, and no cycle among the parents.
    """
    variables = network.variables
    tables: dict[int, Potential] = {}
    for factor in network.factors:
        child = factor.scope[-1]
        if tables.setdefault(child, factor) is not factor:
            raise ParseError(f"the variable {variables[child].name} has two tables", factor.span)
    for index, variable in enumerate(variables):
        if index not in tables:
            raise ParseError(f"the variable {variable.name} has no table", variable.span)
    try:
        TopologicalSorter({child: tables[child].scope[:-1] for child in tables}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        arcs = " -> ".join(variables[index].name for index in cycle)
        raise ParseError(f"the network has a cycle: {arcs}", tables[cycle[0]].span) from None
    ordered = [tables[index] for index in range(len(variables))]
    scaled: dict[int, list[float]] = {}  # A reader may share one table among many variables.
    for factor in ordered:
        if id(factor.table) not in scaled:
            scaled[id(factor.table)] = _distributions(network, factor, budget)
    return [factor._replace(table=scaled[id(factor.table)]) for factor in ordered]


def _distributions(network: Network, factor: Potential, budget: Budget) -> list[float]:
    width, table = network.size(factor.scope[-1:]), list[float]()
    budget.spend(len(factor.table))
    for number, start in enumerate(range(0, len(factor.table), width)):
        row = factor.table[start : start + width]
        if (distribution := rescaled(row)) is None:
            offset = factor.row_offsets[number] if factor.row_offsets else factor.span.offset
            message = f"{network.row_name(factor.scope, number)} adds up to {sum(row):g}, not 1"
            raise ParseError(message, Span(factor.span.source, offset))
        table += distribution
    return table
