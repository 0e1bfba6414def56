"""A circuit as bytes: the file that `save` writes, and what a pickle holds.

After the header and the SHA-256 of all else come a line of JSON and the arrays whose lengths it
gives, little-endian. docs/reference/circuits.md has the layout.
"""

import json
import struct
from hashlib import sha256
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from plp.circuit.circuit import BLOCK_SIZE, DISTINCT_STATES, FlatCircuit
from plp.circuit.numpy_views import array_of, ints_from
from plp.circuit.smooth import SmoothCircuit
from plp.circuit.soundness import flaw_of
from plp.errors import ParseError, PlpError, Source
from plp.limits import Budget
from plp.results.circuit.inputs import NO_GOAL, Inputs, Names
from plp.syntax.operators import Operators
from plp.syntax.reader import read_term
from plp.syntax.writer import write

# As PNG's: no text starts so, and a transfer that changes line ends shows.
MAGIC: Final = b"\x89plp circuit\r\n\x1a\n"
VERSION: Final = 1

_HEADER: Final = struct.Struct("<16sQQ")  # The magic, the version, and the length of the file.
_BODY: Final = _HEADER.size + sha256().digest_size
_ARRAYS: Final = {  # The format calls the products "terms".
    "weights": "<f8",
    **dict.fromkeys(("bounds", "facts", "atoms", "reasons", "leaves", "inputs", "terms"), "<i4"),
}

Arrays = dict[str, NDArray[Any]]


def packed(smooth: SmoothCircuit, inputs: Inputs) -> list[bytes]:
    circuit, operators = smooth.circuit, inputs.operators
    arrays: Arrays = {
        "weights": inputs.weights,
        "bounds": inputs.bounds,
        "facts": inputs.facts.inputs,
        "atoms": inputs.atoms.inputs,
        "reasons": array_of(circuit.reason),
        "leaves": array_of(circuit.leaf_node),
        "inputs": array_of(circuit.leaf_outcome),
        "terms": np.concatenate([array_of(block) for block in circuit.blocks]),
    }
    table = {
        "lengths": {name: len(arrays[name]) for name in _ARRAYS},
        "root": smooth.root,
        "goal": inputs.goal,
        "facts": inputs.facts.texts(),
        "atoms": inputs.atoms.texts(),
        "labels": [[input, write(label, operators)] for input, label in inputs.labels().items()],
        "operators": operators.declared,
    }
    body = [json.dumps(table).encode() + b"\n"]
    body += [arrays[name].astype(kind, copy=False).tobytes() for name, kind in _ARRAYS.items()]
    header = _HEADER.pack(MAGIC, VERSION, _BODY + sum(map(len, body)))
    return [header, _digest(header, *body), *body]


def looks_saved(content: bytes) -> bool:
    """Whether this is a saved circuit, even a damaged one, and so not an .nnf file."""
    return content.startswith(MAGIC[:1]) or MAGIC[1:12] in content[: len(MAGIC)]


def unpacked(name: str, content: bytes, budget: Budget) -> tuple[SmoothCircuit, Inputs]:
    _check_whole(name, content)
    try:
        table, arrays = _sections(content)
        inputs = _inputs(table, arrays)
        return _circuit(table, arrays, inputs, budget), inputs
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as fault:
        raise ParseError(f"{name} is not a valid circuit: {fault}") from None


def _digest(*parts: bytes | memoryview) -> bytes:
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _check_whole(name: str, content: bytes) -> None:
    hint = "copy it again as a binary file, or compile and save it anew"
    if len(content) < _BODY:
        raise ParseError(f"{name} is cut short: it ends within its header", hint=hint)
    magic, version, length = _HEADER.unpack_from(content)
    if magic == MAGIC and version > VERSION:
        message = f"{name} has version {version} of the format, and this plp reads up to {VERSION}"
        raise ParseError(message, hint="upgrade plp")
    if magic == MAGIC and len(content) < length:
        message = f"{name} is cut short: it has {len(content):,} of its {length:,} bytes"
        raise ParseError(message, hint=hint)
    view = memoryview(content)
    if _digest(view[: _HEADER.size], view[_BODY:]) != content[_HEADER.size : _BODY]:
        raise ParseError(f"{name} has been altered: its checksum does not match", hint=hint)


def _sections(content: bytes) -> tuple[dict[str, Any], Arrays]:
    offset = content.index(b"\n", _BODY) + 1
    table, arrays = json.loads(content[_BODY:offset]), {}
    for name, kind in _ARRAYS.items():
        length = _number(table["lengths"][name], 0, len(content), "a length")
        arrays[name] = np.frombuffer(content, kind, length, offset)
        offset += arrays[name].nbytes
    _require(offset == len(content), "its lengths do not add up")
    return table, arrays


def _inputs(table: dict[str, Any], arrays: Arrays) -> Inputs:
    bounds, weights = arrays["bounds"].astype(np.int64), arrays["weights"].astype(np.float64)
    count, sizes = len(weights), np.diff(bounds)
    _require(bounds[0] == 0 and bounds[-1] == count and (sizes > 0).all(), "an input is astray")
    _require((np.isfinite(weights) & (weights >= 0)).all(), "a weight is out of range")
    operators = Operators()
    try:
        for priority, kind, name in table["operators"]:
            operators.define(_number(priority, 0, 1201, "a priority"), str(kind), str(name))
        labels = {
            _number(input, 0, count, "a label"): read_term(Source("<label>", str(text)), operators)
            for input, text in table["labels"]
        }
    except PlpError as error:
        raise ValueError(error.message) from None
    facts, atoms = (_names(table[key], arrays[key], count, operators) for key in ("facts", "atoms"))
    goal = _number(table["goal"], NO_GOAL, count, "the goal")
    inputs = Inputs(bounds, weights, facts, atoms, goal, labels.copy)

    queries = inputs.variable_of[[*atoms.inputs, *([goal] if goal >= 0 else [])]]
    heads = np.bincount(inputs.variable_of[facts.inputs], minlength=len(sizes))
    is_choice = (heads > 0) & (sizes - heads <= 1)
    is_query = (np.bincount(queries, minlength=len(sizes)) == 1) & (heads == 0) & (sizes == 2)
    _require((is_choice | is_query).all() and is_query[queries].all(), "a name is missing")
    _require(goal < 0 or queries[-1] == len(sizes) - 1, "the goal is not the last variable")
    return inputs


def _names(texts: Any, inputs: NDArray[Any], count: int, operators: Operators) -> Names:
    are_texts = type(texts) is list and all(type(text) is str and text for text in texts)
    _require(are_texts and len(texts) == len(inputs) == len(np.unique(inputs)), "a name is astray")
    _require(_within(inputs, 0, count), "a name has no input")
    return Names.of_texts(inputs, texts, operators)


def _circuit(
    table: dict[str, Any], arrays: Arrays, inputs: Inputs, budget: Budget
) -> SmoothCircuit:
    reasons, leaves, rows = arrays["reasons"], arrays["leaves"], arrays["terms"]
    _require(len(reasons) >= 2 and len(rows) % 3 == 0, "a node is missing")
    _require(_within(reasons, DISTINCT_STATES, len(inputs.bounds) - 1), "a reason is out of range")
    _require(_within(leaves, 0, len(reasons)), "a leaf is out of range")
    _require(_within(rows, 0, len(reasons)), "a product is out of range")
    _require(_within(arrays["inputs"], 0, len(inputs.weights)), "an input is out of range")
    _require(len(leaves) == len(arrays["inputs"]), "a leaf has no input")
    circuit = FlatCircuit()
    ints_from(reasons, circuit.reason)
    ints_from(leaves, circuit.leaf_node)
    ints_from(arrays["inputs"], circuit.leaf_outcome)
    ints_from(inputs.variable_of[arrays["inputs"]], circuit.leaf_variable)
    circuit.blocks[:0] = map(ints_from, np.split(rows, range(BLOCK_SIZE, len(rows), BLOCK_SIZE)))
    root = _number(table["root"], 0, len(reasons), "the root node")
    smooth = SmoothCircuit(circuit, root, ints_from(inputs.bounds))
    flaw = flaw_of(smooth, budget)
    _require(not flaw, flaw)
    return smooth


def _number(given: object, low: int, end: int, what: str) -> int:
    if type(given) is not int or not low <= given < end:
        raise ValueError(f"{what} is out of range")
    return given


def _within(numbers: NDArray[Any], low: int, end: int) -> bool:
    return not len(numbers) or bool(low <= numbers.min() and numbers.max() < end)


def _require(holds: object, flaw: str) -> None:
    if not holds:
        raise ValueError(flaw)
