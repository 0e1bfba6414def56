"""Families of CNF formulas that people count. Each gives clauses, and perhaps literals' weights."""

from itertools import combinations, count, pairwise, product
from random import Random


def exactly_one(literals):
    return [list(literals), *at_most_one(literals)]


def at_most_one(literals):
    return [[-a, -b] for a, b in combinations(literals, 2)]


def random_3cnf(size, ratio):
    rng = Random(size)
    return [
        [rng.choice((-1, 1)) * each for each in rng.sample(range(1, size + 1), 3)]
        for _ in range(round(ratio * size))
    ], {}


def colouring(side, colours=3):
    """The proper colourings of a square grid."""
    cells = list(product(range(side), repeat=2))
    has = {cell: range(colours * n + 1, colours * (n + 1) + 1) for n, cell in enumerate(cells)}
    clauses = [clause for cell in cells for clause in exactly_one(has[cell])]
    for x, y in cells:
        for other in {(x + 1, y), (x, y + 1)}.intersection(has):
            clauses += [[-a, -b] for a, b in zip(has[x, y], has[other], strict=True)]
    return clauses, {}


def queens(side):
    lines = {}
    for row, column in product(range(side), repeat=2):
        for line in enumerate([row, column, row + column, row - column]):
            lines.setdefault(line, []).append(side * row + column + 1)
    clauses = [squares for (direction, _), squares in lines.items() if direction < 2]
    return clauses + [clause for squares in lines.values() for clause in at_most_one(squares)], {}


def pigeons(birds, holes):
    """The ways to give each bird a hole of its own."""
    rows = [range(holes * bird + 1, holes * (bird + 1) + 1) for bird in range(birds)]
    clauses = [clause for row in rows for clause in exactly_one(row)]
    return clauses + [each for hole in zip(*rows, strict=True) for each in at_most_one(hole)], {}


def chain(length):
    """No two neighbours are both false, and no three are all true."""
    clauses = [[n, n + 1] for n in range(1, length)]
    return clauses + [[-n, -n - 1, -n - 2] for n in range(1, length - 1)], {}


class Netlist:
    """Gates in Tseitin's encoding."""

    def __init__(self, inputs):
        self.clauses, self.fresh = [], count(inputs + 1)

    def both(self, a, b):
        out = next(self.fresh)
        self.clauses += [[-out, a], [-out, b], [out, -a, -b]]
        return out

    def differ(self, a, b):
        out = next(self.fresh)
        self.clauses += [[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]]
        return out


def multiplier(bits):
    """The pairs of numbers whose product has its middle bit set."""
    net = Netlist(2 * bits)
    columns = [[] for _ in range(2 * bits + 1)]
    for i, j in product(range(bits), repeat=2):
        columns[i + j].append(net.both(i + 1, bits + j + 1))
    for column, above in pairwise(columns):
        while len(column) > 1:
            a, b = column.pop(), column.pop()
            total, carry = net.differ(a, b), net.both(a, b)
            if column:
                c = column.pop()
                total, carry = net.differ(total, c), -net.both(-carry, -net.both(total, c))
            column.append(total)
            above.append(carry)
    return [*net.clauses, columns[bits - 1]], {}


def logic(gates, inputs=60):
    """A random circuit with mostly local wiring, and eight of its wires observed."""
    rng, net, wires = Random(gates), Netlist(inputs), []
    value = {n: rng.random() < 0.5 for n in range(1, inputs + 1)}
    for gate in range(gates):
        if gate * inputs % gates < inputs:
            wires.append(gate * inputs // gates + 1)
        a, b = rng.sample(wires[-40:] if gate else [1, 2], 2)
        signs = rng.choices((-1, 1), k=2)
        if rng.random() < 0.3:
            wires.append(net.differ(a, b))
            value[wires[-1]] = value[a] != value[b]
        else:
            wires.append(net.both(signs[0] * a, signs[1] * b))
            value[wires[-1]] = [value[a], value[b]] == [sign > 0 for sign in signs]
    return net.clauses + [[n if value[n] else -n] for n in rng.sample(wires, 8)], {}


def bayes_grid(side, certain):
    """A grid-shaped Bayesian network with its last node observed, as Sang, Beame and Kautz (2005)
    encode it. This share of the tables' rows is certain.
    """
    rng, fresh = Random(side), count(side * side + 1)
    clauses, weights = [[side * side]], {}
    for row, column in product(range(side), repeat=2):
        node = side * row + column + 1
        parents = [node - side] * (row > 0) + [node - 1] * (column > 0)
        for unless in product(*((parent, -parent) for parent in parents)):
            if parents and node < side * side and rng.random() < certain:
                clauses.append([*unless, rng.choice((node, -node))])
            else:
                chance, p = next(fresh), rng.randint(1, 99)
                weights |= {chance: p / 100, -chance: (100 - p) / 100}
                clauses += [[*unless, -chance, node], [*unless, chance, -node]]
    return clauses, weights


def bayes_tables(nodes, values=3):
    """A random Bayesian network with a tenth of its nodes observed, as Darwiche (2002) encodes it:
    a variable for each value of a node, and one for each number in its table.
    """
    rng, fresh = Random(nodes), count(nodes * values + 1)
    has = [range(values * node + 1, values * (node + 1) + 1) for node in range(nodes)]
    clauses, weights = [], {}
    for node, own in enumerate(has):
        clauses += exactly_one(own) + [[rng.choice(own)]] * (node % 10 == 9)
        for row in product(*rng.sample(has[max(0, node - 12) : node], min(node, 2))):
            shares = [rng.randint(1, 9) for _ in own]
            for value, share in zip(own, shares, strict=True):
                number = next(fresh)
                weights |= {number: share / sum(shares), -number: 1.0}
                clauses += [[-number, each] for each in (*row, value)]
                clauses.append([number, *(-each for each in (*row, value))])
    return clauses, weights


def dimacs(clauses, weights):
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = [f"p cnf {variables} {len(clauses)}"]
    lines += [f"c p weight {literal} {weight} 0" for literal, weight in weights.items()]
    return "\n".join(lines + [" ".join(map(str, [*clause, 0])) for clause in clauses]) + "\n"
