"""Writing a file so that a failure or an interruption leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from typing import BinaryIO

from plp.errors import PlpError


def write_whole(path: "str | os.PathLike[str]", chunks: Iterable[str | bytes]) -> None:
    """Replace a file's content once all of it is on the disk. Text is written as UTF-8."""
    if not isinstance(path, (str, os.PathLike)):
        raise PlpError(f"{path!r:.40} is not a path")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device stays itself.
            with open(path, "wb") as stream:
                _write(stream, chunks)
        else:
            _replace(os.path.realpath(path), chunks)
    except OSError as fault:
        raise PlpError(f"cannot write {os.fspath(path)}: {fault.strerror or fault}") from None


def _replace(target: str, chunks: Iterable[str | bytes]) -> None:
    # In a folder of its own the draft gets a new file's usual permissions, unlike a temporary file.
    with tempfile.TemporaryDirectory(prefix=".plp-", dir=os.path.dirname(target)) as folder:
        with open(os.path.join(folder, "draft"), "wb") as draft:
            _write(draft, chunks)
            os.fsync(draft.fileno())
        if os.path.exists(target):
            shutil.copymode(target, draft.name)
        os.replace(draft.name, target)


def _write(stream: BinaryIO, chunks: Iterable[str | bytes]) -> None:
    for chunk in chunks:
        stream.write(chunk.encode("utf-8", "backslashreplace") if isinstance(chunk, str) else chunk)
    stream.flush()
