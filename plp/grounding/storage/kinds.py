"""Kinds of term, as bits, and the kinds and the variety that a column of rows holds."""

import math
from collections import Counter
from typing import Final

from mypy_extensions import i64

from plp.arrays import mix
from plp.grounding.storage.cells import BOXED, GROUND, INT, is_frozen_ground, payload, tag_of
from plp.grounding.storage.rows import Rows
from plp.grounding.storage.store import CONS, NIL, Store

BIT: Final = 1  # The integer 0 or 1.
WHOLE: Final = 2  # Any other integer.
FRACTION: Final = 4  # A float from 0 to 1.
REAL: Final = 8  # Any other finite float.
LIST: Final = 16
SYMBOLIC: Final = 32  # Any other ground term.
UNKNOWN: Final = 64  # A term that may have variables.
FREE: Final = 128  # A variable that no other argument has.

INTEGER: Final = BIT | WHOLE
PROBABILITY: Final = BIT | FRACTION
NUMBER: Final = INTEGER | FRACTION | REAL
ANY_GROUND: Final = NUMBER | LIST | SYMBOLIC

_SAMPLE_SIZE: Final = 1024


def kind_of_number(number: object) -> int:
    if isinstance(number, int):
        return BIT if 0 <= number <= 1 else WHOLE
    if isinstance(number, float) and math.isfinite(number):
        return FRACTION if 0.0 <= number <= 1.0 else REAL
    return SYMBOLIC


def kind_of_cell(store: Store, frozen: i64) -> i64:
    if tag_of(frozen) == INT:
        return i64(BIT) if 0 <= payload(frozen) <= 1 else i64(WHOLE)
    if not is_frozen_ground(frozen):
        return UNKNOWN
    if tag_of(frozen) == BOXED:
        return kind_of_number(store.constant(frozen))
    return SYMBOLIC | LIST


def _stored_kind(store: Store, frozen: i64) -> i64:
    """The same, but worth the walk that tells a list from any other term."""
    kind = kind_of_cell(store, frozen)
    if kind != SYMBOLIC | LIST:
        return kind
    while tag_of(frozen) == GROUND and store.functor(frozen) == CONS:
        frozen = store.arg(frozen, 1)
    return i64(LIST) if frozen == NIL else i64(SYMBOLIC)


def column_kinds(store: Store, rows: Rows, column: i64) -> int:
    kinds: i64 = 0
    for row in range(rows.count):
        kinds |= _stored_kind(store, rows.at(row, column))
    return kinds


def column_variety(rows: Rows, column: i64) -> float:
    """The number of different values, or fewer where some are much commoner than others.

    It is one over the chance that two rows agree, which a sample of a large column shows.
    """
    count = rows.count
    picked: set[int] = set()
    for draw in range(min(count, i64(_SAMPLE_SIZE))):
        picked.add(draw if count <= _SAMPLE_SIZE else mix(mix(1, draw), 1) % count)
    values = Counter([int(rows.at(row, column)) for row in picked])
    pairs = len(picked) * (len(picked) - 1)
    agreeing = sum([times * (times - 1) for times in values.values()])
    return float(count) / (1.0 + float(count - 1) * agreeing / max(pairs, 1))
