"""A filter's state as a JSON file. Its arrays are little-endian doubles in Base64."""

import json
import os
from base64 import b64decode, b64encode
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from plp.circuit.batch.tape import Floats
from plp.errors import PlpError
from plp.files import write_whole
from plp.syntax.reader import read_bytes
from plp.tasks.filtering.slices import Slices
from plp.tasks.filtering.state import FilterState, StateSpace

_FORMAT, _VERSION = "plp filter", 1


class SavedFilter(NamedTuple):
    state: FilterState
    start: int
    particles: int | None
    seed: int
    program: str
    interface: list[str]

    def write(self, path: "str | os.PathLike[str]") -> None:
        state, fields = self.state, self._asdict()
        fields["state"] = state._asdict() | {
            "space": {"factors": state.space.factors, "values": state.space.values},
            "logs": _text(state.logs),
            "values": _text(state.values),
            "log_weights": None if state.log_weights is None else _text(state.log_weights),
        }
        fields = {"format": _FORMAT, "version": _VERSION, **fields}
        write_whole(path, [json.dumps(fields | {"checksum": _checksum(fields)}), "\n"])

    def check(self, slices: Slices, path: object) -> None:
        if self.program != slices.fingerprint():
            hint = "resume with the same clauses and tables, or start afresh"
            raise PlpError(f"{path} was saved from another program", hint=hint)
        if self.interface != slices.interface:
            message = f"{path} was saved for goals that carry other atoms from step to step"
            raise PlpError(message, hint="resume with the same goals")


def read_filter(path: "str | os.PathLike[str]") -> SavedFilter:
    if not isinstance(path, (str, os.PathLike)):
        raise PlpError(f"{path!r:.40} is not a path")
    try:
        fields = json.loads(read_bytes(os.fspath(path)))
        is_filter = fields["format"] == _FORMAT
    except (ValueError, TypeError, KeyError, RecursionError):
        is_filter = False
    if not is_filter:
        raise PlpError(f"{path} is not a filter's saved state")
    if (version := fields.get("version")) != _VERSION:
        raise PlpError(f"{path} has version {version} of the format, and this plp reads {_VERSION}")
    if fields.pop("checksum", None) != _checksum(fields):
        raise PlpError(f"{path} has been changed since it was saved")
    saved = fields["state"]
    space = StateSpace(**saved["space"])
    weights = None if saved["log_weights"] is None else _numbers(saved["log_weights"])
    rows = 1 if weights is None else len(weights)
    logs = _numbers(saved["logs"]).reshape(rows, space.bounds[-1])
    values = _numbers(saved["values"]).reshape(rows, len(space.values))
    fields["state"] = FilterState(
        **saved | {"space": space, "logs": logs, "values": values, "log_weights": weights}
    )
    return SavedFilter(*(fields[name] for name in SavedFilter._fields))


def _checksum(fields: dict[str, Any]) -> int:
    return crc32(json.dumps(fields, sort_keys=True).encode())


def _text(numbers: Floats) -> str:
    return b64encode(numbers.astype("<f8").tobytes()).decode()


def _numbers(text: str) -> Floats:
    return np.frombuffer(b64decode(text), "<f8").astype(float)
