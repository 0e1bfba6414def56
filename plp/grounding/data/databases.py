"""The tables of a SQLite database, which is opened read-only."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from plp.errors import ProgramError
from plp.grounding.data.tables import BLANKS_HINT, DataTable, Positions, RowBatch, in_batches
from plp.grounding.data.typed import Cells, converted, table_values

_UNUSABLE = {type(None): "NULL", bytes: "a blob"}


def is_database(path: str) -> bool:
    return path.lower().endswith((".sqlite", ".sqlite3", ".db"))


def database_tables(path: str, takes_blanks: bool = False) -> Iterator[DataTable]:
    """All the tables, as optional ones: a fault in one shows only when its rows are read."""
    listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
    for (name,) in list(islice(_select(path, listing), 1, None)):
        try:
            table = database_table(path, name, takes_blanks)
        except ProgramError:  # As for a virtual table whose module is missing.
            table = DataTable(name, [], partial(_batches, path, name))
        yield table._replace(optional=True)


def database_table(path: str, name: str, takes_blanks: bool) -> DataTable:
    (columns,) = _select(path, _all_of(name) + " limit 0")
    table = DataTable(name, list(columns), partial(_batches, path, name), origin=path)
    return converted(table, _values, takes_blanks)


def _batches(path: str, name: str, _: Positions) -> Iterator[RowBatch]:
    for rows in in_batches(islice(_select(path, _all_of(name)), 1, None)):
        yield RowBatch(len(rows), list(zip(*rows, strict=True)))


def _values(cells: Cells, column: str) -> Cells:
    types = set(map(type, cells))
    for kind, words in _UNUSABLE.items():
        if kind in types:
            hint = "a fact's arguments are numbers and text" if kind is bytes else BLANKS_HINT
            raise ProgramError(f"the column {column} holds {words}", hint=hint)
    return table_values(cells, types)


def _all_of(name: str) -> str:
    return 'select * from "{}"'.format(name.replace('"', '""'))


def _select(path: str, statement: str) -> Iterator[tuple[Any, ...]]:
    """Run a statement, and yield the names of its columns, and then its rows."""
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    try:
        with closing(sqlite3.connect(Path(path).resolve().as_uri() + "?mode=ro", uri=True)) as base:
            cursor = base.execute(statement)
            yield tuple(description[0] for description in cursor.description)
            yield from cursor
    except sqlite3.Error as fault:
        raise ProgramError(f"cannot read the database {path}: {fault}") from None
