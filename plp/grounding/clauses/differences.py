"""`dif/2` before the goals that bind its arguments.

It waits within its conjunction: it is tried again after each later goal, and must be decided by the
last. A program's own `dif/2` is called where it stands.
"""

from plp.syntax.shapes import shaped
from plp.terms import Term, Value


def with_waiting_differences(goals: list[Value]) -> list[Value]:
    waiting: list[Term] = []
    result: list[Value] = []
    for index, goal in enumerate(goals):
        difference, is_last = shaped(goal, "dif", 2), index + 1 == len(goals)
        if difference is not None and not is_last:
            waiting.append(difference)
            result.append(Term(";", Term("->", Term("$dif_waits", *difference.args), "true"), goal))
            continue
        result.append(goal)
        result += [Term("$dif_ends" if is_last else "$dif_holds", *each.args) for each in waiting]
    return result
