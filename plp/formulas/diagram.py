"""Decision diagrams, as users make, combine and compare them."""

import operator
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, Unpack

from plp.circuit.nnf import LEAF
from plp.errors import PlpError, import_optional
from plp.formats.assembly import assembled
from plp.formats.bdd.manager import Manager, Node
from plp.formats.bdd.trees import JOIN, Tree, decomposition, leaves, linear
from plp.formats.booleans import Booleans, Gate, Labelled, booleans_of, gates_of
from plp.formats.legend import term_text
from plp.formulas.cnf import Cnf
from plp.formulas.formula import Formula, circuit_from
from plp.inference.context import Context, Options
from plp.limits import Budget

if TYPE_CHECKING:
    from plp.results.circuit.circuit import Circuit, Size

Compilable: TypeAlias = "Formula | Cnf | Circuit | Diagram"


class Diagram:
    """A decision diagram, which `obdd` or `sdd` makes.

    `&`, `|`, `^` and `~` combine diagrams, and `==` tests logical equivalence. Two diagrams share
    the variables that have the same names, with the left one's weights.
    """

    def __init__(self, manager: Manager, node: Node) -> None:
        self._manager = manager
        self._node = node

    @property
    def size(self) -> "Size":
        """The numbers of decision `nodes` and of the `edges` that leave them, as a named tuple."""
        from plp.results.circuit.circuit import Size

        return Size(*self._manager.size(self._node))

    @property
    def order(self) -> list[str]:
        """The variables from the top of an OBDD down, or along the leaves of an SDD's vtree."""
        names = _boolean_names(self._manager.booleans)
        return [names[boolean] for boolean in leaves(self._manager.tree)]

    def reordered(self, order: Iterable[object], **options: Unpack[Options]) -> "Diagram":
        """Return the same function under another order. An SDD gets a right-linear vtree."""
        known = _boolean_names(self._manager.booleans)
        number = {term_text(name): each for each, name in known.items()}
        names = [term_text(str(each)) for each in order] if isinstance(order, Iterable) else []
        if sorted(names) != sorted(number):
            raise PlpError("an order lists each of the diagram's variables once", hint="see .order")
        return self._copy(linear([number[name] for name in names]), self._budget(options))

    def minimized(self, **options: Unpack[Options]) -> "Diagram":
        """Return the same function under the best order or vtree that a local search finds."""
        budget = self._budget(options)
        copy = self._copy(self._manager.tree, budget)
        copy._manager.minimize(copy._node, budget)
        return copy

    def circuit(self, **options: Unpack[Options]) -> "Circuit":
        """Return the same function as a `Circuit`, which gives probabilities and counts."""
        return circuit_from(self.labelled(**options))

    def labelled(self, **options: Unpack[Options]) -> Labelled:
        budget = self._budget(options, "reading")
        return assembled(self._gates(budget), self._manager.booleans, budget)

    def __invert__(self) -> "Diagram":
        with self._manager.applying():
            return Diagram(self._manager, self._manager.domain() & ~self._node)

    def __and__(self, other: "Diagram") -> "Diagram":
        return self._apply(operator.and_, other)

    def __or__(self, other: "Diagram") -> "Diagram":
        return self._apply(operator.or_, other)

    def __xor__(self, other: "Diagram") -> "Diagram":
        return self._apply(lambda one, another: (one & ~another) | (another & ~one), other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Diagram):
            return NotImplemented
        manager, one, another = self._together(other)
        return manager.key(one) == manager.key(another)

    def __bool__(self) -> NoReturn:
        raise PlpError("a diagram is neither True nor False", hint="write &, | and ~, or compare")

    def __repr__(self) -> str:
        return f"<{self._manager.kind} of {self.size.nodes} nodes and {self.size.edges} edges>"

    def __reduce__(self) -> tuple[Callable[..., "Diagram"], tuple[Any, ...]]:
        manager = self._manager
        return _built, (type(manager), manager.booleans, manager.tree, self._gates(Budget()))

    def _budget(self, options: Options, doing: str = "reordering") -> Budget:
        budget = Context(options).budget
        budget.watch.begin(f"{doing} the {self._manager.kind}")
        return budget

    def _gates(self, budget: Budget) -> list[Gate]:
        return self._manager.gates(self._node, budget)

    def _copy(self, tree: Tree, budget: Budget) -> "Diagram":
        manager = self._manager
        return _built(type(manager), manager.booleans, tree, self._gates(budget), budget)

    def _apply(self, operation: Callable[[Node, Node], Node], other: "Diagram") -> "Diagram":
        if not isinstance(other, Diagram):
            raise PlpError(f"{other!r:.40} is not a diagram", hint="make one with obdd() or sdd()")
        manager, one, another = self._together(other)
        with manager.applying():
            return Diagram(manager, operation(one, another))

    def _together(self, other: "Diagram") -> tuple[Manager, Node, Node]:
        """Bring both nodes into one manager: this one's, if it has all the variables."""
        manager, node, budget = self._manager, self._node, Budget()
        if other._manager is manager:
            return manager, node, other._node
        booleans, image = manager.booleans.joined(other._manager.booleans)
        theirs = [image[each] for each in leaves(other._manager.tree)]
        if new := [each for each in theirs if each > manager.booleans.count]:
            tree = manager.tree + linear(new) + ([JOIN] if manager.tree else [])
            manager = type(manager)(booleans, tree)
            node = manager.build(self._gates(budget), budget) & manager.domain()
        gates = [
            (kind, [image[inputs[0]]] if kind == LEAF else inputs)
            for kind, inputs in other._gates(budget)
        ]
        return manager, node, manager.build(gates, budget) & manager.domain()


def obdd(source: Compilable, **options: Unpack[Options]) -> Diagram:
    """Return the ordered binary decision diagram of a formula, a `Cnf`, a circuit or a diagram.

    The variables are in the order in which the compiler took the source apart. It needs OxiDD.
    """
    return _diagram(source, "obdd", options)


def sdd(source: Compilable, **options: Unpack[Options]) -> Diagram:
    """Return the sentential decision diagram of a formula, a `Cnf`, a circuit or a diagram.

    Its vtree is the tree along which the compiler took the source apart. It needs PySDD.
    """
    return _diagram(source, "sdd", options)


def _diagram(source: Compilable, kind: str, options: Options) -> Diagram:
    if not hasattr(source, "labelled"):
        raise PlpError(f"{source!r:.40} is not a formula, a circuit or a diagram")
    context = Context(options)
    labelled = source.labelled(watch=context.budget.watch, engine=context.engine)
    return diagram_of(labelled, kind, context.budget)


def diagram_of(labelled: Labelled, kind: str, budget: Budget) -> Diagram:
    import_optional({"obdd": "oxidd", "sdd": "pysdd"}[kind], f"an {kind.upper()}")
    manager = getattr(import_module(f"plp.formats.bdd.{kind}"), kind.title())
    budget.watch.begin(f"building the {kind.upper()}")
    booleans = booleans_of(labelled)
    tree = decomposition(labelled.smooth, booleans, budget)
    return _built(manager, booleans, tree, gates_of(labelled.smooth, booleans, budget), budget)


def _built(
    kind: type[Manager],
    booleans: Booleans,
    tree: Tree,
    gates: list[Gate],
    budget: Budget | None = None,
) -> Diagram:
    manager = kind(booleans, tree)
    return Diagram(manager, manager.build(gates, budget or Budget()))


def _boolean_names(booleans: Booleans) -> dict[int, str]:
    """Name each Boolean. A disjunction's remainder is `none(Head)`, after its first head."""
    names: dict[int, str] = {}
    for variable, run in zip(booleans.variables, booleans.of, strict=True):
        heads = [name for name in variable.names if name]
        spelt = heads if len(run) == 1 else [name or f"none({heads[0]})" for name in variable.names]
        names.update(zip(run, spelt, strict=False))
    return names
