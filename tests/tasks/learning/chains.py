"""Hidden Markov models with normal readings, by brute force over their paths.

An example maps `("x", t)` and `("y", t)` to readings, `("s", t)` to a state, and `("soft", t)` to
the likelihoods of a report if the state is 0 and if not. A mixture is a chain of one step.
"""

import math
from dataclasses import dataclass, replace
from itertools import product
from statistics import NormalDist


@dataclass(frozen=True)
class Chain:
    first: list[float]
    moves: list[list[float]]
    # By the name of a reading, and then by state.
    means: dict[str, list[float]]
    deviations: dict[str, list[float]]

    @staticmethod
    def at_random(random, states):
        def shares():
            draws = [random.uniform(0.2, 1) for _ in range(states)]
            return [each / sum(draws) for each in draws]

        def numbers(low, high):
            return {name: [random.uniform(low, high) for _ in range(states)] for name in "xy"}

        return Chain(shares(), [shares() for _ in range(states)], numbers(-3, 3), numbers(0.7, 2))

    def source(self):
        def heads(time, weights):
            return "; ".join(f"t({it})::s({time},{state})" for state, it in enumerate(weights))

        lines = [heads(0, self.first) + "."]
        for state, weights in enumerate(self.moves):
            lines.append(f"{heads('T', weights)} :- T > 0, S is T-1, s(S,{state}).")
        for name, state in product("xy", range(len(self.first))):
            mean, deviation = self.means[name][state], self.deviations[name][state]
            lines.append(f"{name}(T) ~ normal(t({mean}), t({deviation})) :- s(T,{state}).")
        return "\n".join(lines)

    def numbers(self):
        """In the order of the source."""
        pairs = [zip(self.means[name], self.deviations[name], strict=True) for name in "xy"]
        rest = [*self.moves, *pairs[0], *pairs[1]]
        return [*self.first, *(number for each in rest for number in each)]

    def with_numbers(self, numbers):
        take, states = iter(numbers).__next__, range(len(self.first))
        first, moves = [take() for _ in states], [[take() for _ in states] for _ in states]
        pairs = {name: [(take(), take()) for _ in states] for name in "xy"}
        means, deviations = ({n: [p[at] for p in pairs[n]] for n in "xy"} for at in (0, 1))
        return Chain(first, moves, means, deviations)

    def example(self, random, length, seen=1.0, labelled=0.0):
        states, weights, found = range(len(self.first)), self.first, {}
        for time in range(length):
            [state] = random.choices(states, weights)
            weights = self.moves[state]
            for name in "xy":
                if random.random() < seen or (time == 0 and name == "x"):
                    spread = self.means[name][state], self.deviations[name][state]
                    found[name, time] = random.gauss(*spread)
            if random.random() < labelled:
                found["s", time] = state
            if random.random() < labelled:
                found["soft", time] = (random.uniform(0.1, 3), random.uniform(0.1, 3))
        return found

    def paths(self, example):
        """Each path, and its probability times the likelihood of the example."""
        for path in product(range(len(self.first)), repeat=1 + max(time for _, time in example)):
            weight = self.first[path[0]]
            for time in range(1, len(path)):
                weight *= self.moves[path[time - 1]][path[time]]
            for (name, time), value in example.items():
                state = path[time]
                if name == "s":
                    weight *= state == value
                elif name == "soft":
                    weight *= value[state != 0]
                else:
                    spread = self.means[name][state], self.deviations[name][state]
                    weight *= NormalDist(*spread).pdf(value)
            yield path, weight

    def log_likelihood(self, examples, copies):
        totals = [sum(weight for _, weight in self.paths(each)) for each in examples]
        return sum(count * math.log(total) for count, total in zip(copies, totals, strict=True))

    def step(self, examples, copies):
        """A step of Baum and Welch."""
        states = range(len(self.first))
        first, moves = [0.0 for _ in states], [[0.0 for _ in states] for _ in states]
        values = {name: [[] for _ in states] for name in "xy"}
        for example, count in zip(examples, copies, strict=True):
            paths = list(self.paths(example))
            total = sum(weight for _, weight in paths)
            for path, weight in paths:
                share = count * weight / total
                first[path[0]] += share
                for time in range(1, len(path)):
                    moves[path[time - 1]][path[time]] += share
                for (name, time), value in example.items():
                    if name in values:
                        values[name][path[time]].append((share, value))

        def average(pairs, function):
            return sum(share * function(it) for share, it in pairs) / sum(it for it, _ in pairs)

        def deviation(pairs):
            return math.sqrt(average(pairs, lambda it: (it - average_of[id(pairs)]) ** 2))

        average_of = {id(it): average(it, float) for name in "xy" for it in values[name]}
        return replace(
            self,
            first=[each / sum(first) for each in first],
            moves=[[each / (sum(row) or 1) for each in row] for row in moves],
            means={name: [average_of[id(it)] for it in values[name]] for name in "xy"},
            deviations={name: [*map(deviation, values[name])] for name in "xy"},
        )


def example_file(examples):
    def line(name, time, value):
        if name == "s":
            return f"evidence(s({time},{value}))."
        if name == "soft":
            return f"evidence(s({time},0), likelihood({value[0]}, {value[1]}))."
        return f"observation({name}({time}), {value})."

    texts = ["\n".join(line(*key, value) for key, value in each.items()) for each in examples]
    return "\n---\n".join(texts)
