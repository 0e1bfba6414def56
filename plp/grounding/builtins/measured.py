"""What the libraries' distributions are built on: methods of the question's `Valuation`."""

from collections.abc import Callable
from typing import Any

from plp.grounding.builtins.registry import CHANGES, UNCERTAIN, Solutions, register
from plp.grounding.runtime.runtime import Runtime


def _method(name: str) -> Callable[..., Solutions]:
    def run(runtime: Runtime, *args: int) -> Any:
        if runtime.valuation is None:
            from plp.grounding.runtime.valuation import valuation_of

            valuation_of(runtime)
        return getattr(runtime.valuation, name)(*args)

    return run


for _indicator in ("observed/2", "measured_atoms/4", "calculate/2", "vector/3"):
    register(f"${_indicator}", _method(_indicator[:-2]))
for _indicator in ("draw/2", "compare/3", "hand_over/4", "choose_by/4", "piece/2", "propose/2"):
    register(f"${_indicator}", _method(_indicator[:-2]), UNCERTAIN)
for _indicator in ("seed/1", "random/1"):
    register(f"${_indicator}", _method(_indicator[:-2]), CHANGES)
