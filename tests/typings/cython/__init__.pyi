# What plp/batch/kernel.py uses. Cython's own stubs make mypy check its whole compiler.
import builtins
from typing import TypeAlias, TypeVar, overload

_T = TypeVar("_T")
int: TypeAlias = builtins.int
double: TypeAlias = float
void: TypeAlias = None
compiled: bool

class _Marker:
    def __call__(self, function: _T, /) -> _T: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *args: object) -> None: ...

cclass: _Marker
cfunc: _Marker
final: _Marker
inline: _Marker
nogil: _Marker

def exceptval(*, check: bool) -> _Marker: ...
def callspec(spec: str, /) -> _Marker: ...
@overload
def declare(array: object, /) -> list[float]: ...
@overload
def declare(kind: object, value: _T, /) -> _T: ...
