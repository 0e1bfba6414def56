"""The order in which forward chaining tries the rules and the roots: its *steps*.

A step follows all the rules of the atoms that it reads. One that reads no new choice goes as early
as it can, since it never multiplies the states. Next come those that are the last to read an atom,
which states can then forget. Any other waits for its turn in an order that the caller gives.
"""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import Rules


def scheduled_steps(formula: LogicFormula, order: Ints, budget: Budget) -> Rules:
    """The rules, which `order` lists causes first, and among them one with head `~i` for root i."""
    tasks = Rules()
    for rule in order.to_list():
        tasks.add_copy(formula.rules.head[rule], formula.rules, rule)
    for root in range(formula.roots.count()):
        tasks.push(formula.roots.literal[root])
        tasks.close(~root)
    scheduler = _Scheduler(formula, tasks)
    for task in range(tasks.count()):
        budget.spend(4 * tasks.length(task))
        scheduler.take_with_followers(task)
    return scheduler.steps


@final
class _Scheduler:
    def __init__(self, formula: LogicFormula, tasks: Rules) -> None:
        self.steps: Final = Rules()
        self._formula: Final = formula
        self._tasks: Final = tasks
        self._is_taken: Final = Ints(tasks.count())
        # Per task: its literals of atoms that have rules to come, and of choices not yet read.
        self._unfinished: Final = Ints(tasks.count())
        self._unread: Final = Ints(tasks.count())
        self._is_last_reader: Final = Ints(tasks.count())
        self._rules_left: Final = Ints(formula.atom_count())
        self._reads_done: Final = Ints(formula.vertex_count())
        self._certain: Final = Ints()
        self._forgetting: Final = Ints()
        vertices, readers = Ints(), Ints()
        for task in range(tasks.count()):
            if tasks.head[task] >= 0:
                self._rules_left[tasks.head[task]] += 1
            for index in range(tasks.start(task), tasks.end(task)):
                vertex = formula.vertex(tasks.literals[index])
                vertices.push(vertex)
                readers.push(task)
                counts = self._unfinished if vertex < formula.atom_count() else self._unread
                counts[task] += 1
        self._readers: Final = CsrRows(formula.vertex_count(), vertices, readers)

    def take_with_followers(self, task: i64) -> None:
        self._take(task)
        while self._certain.size or self._forgetting.size:
            self._take(self._certain.pop() if self._certain.size else self._forgetting.pop())

    def _take(self, task: i64) -> None:
        if self._is_taken[task]:
            return
        self._is_taken[task] = 1
        tasks, head = self._tasks, self._tasks.head[task]
        self.steps.add_copy(head, tasks, task)
        for index in range(tasks.start(task), tasks.end(task)):
            vertex = self._formula.vertex(tasks.literals[index])
            self._reads_done[vertex] += 1
            if vertex < self._formula.atom_count():
                self._find_last_reader(vertex)
            elif self._reads_done[vertex] == 1:
                self._release(vertex, self._unread)
        if head >= 0:
            self._rules_left[head] -= 1
            if not self._rules_left[head]:
                self._release(head, self._unfinished)
                self._find_last_reader(head)

    def _release(self, vertex: i64, counts: Ints) -> None:
        readers = self._readers
        for position in range(readers.end(vertex) - 1, readers.start(vertex) - 1, -1):
            counts[readers[position]] -= 1
            self._offer(readers[position])

    def _find_last_reader(self, atom: i64) -> None:
        readers = self._readers
        if self._reads_done[atom] + 1 == readers.count(atom):
            for position in range(readers.start(atom), readers.end(atom)):
                self._is_last_reader[readers[position]] = 1
                self._offer(readers[position])

    def _offer(self, task: i64) -> None:
        if not self._is_taken[task] and not self._unfinished[task]:
            if not self._unread[task]:
                self._certain.push(task)
            elif self._is_last_reader[task]:
                self._forgetting.push(task)
