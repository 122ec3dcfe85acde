"""What a name of a module is in each of the package's releases, for its stub."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import ir


class Form(NamedTuple):
    parameters: Sequence[str]
    returns: str
    releases: Sequence[str]


class Forms:
    """`modules` has the module in each release, oldest first."""

    def __init__(self, modules: Mapping[str, ir.Module]) -> None:
        self._modules, self.several = modules, len(modules) > 1

    def note(self, name: str) -> list[str]:
        having = [release for release, module in self._modules.items() if name in module.items]
        return [f"# Only in CUDA {' and '.join(having)}:"] if len(having) < len(self._modules) else []

    def functions(self, name: str) -> dict[str, ir.Function]:
        """The function that the name stands for, in the releases where it does."""
        found = {}
        for release, module in self._modules.items():
            item = module.items.get(name)
            if isinstance(
                function := module.items.get(item.target) if isinstance(item, ir.Alias) else item, ir.Function
            ):
                found[release] = function
        return found

    def differing(self, name: str) -> dict[str, ir.Function]:
        """The same, but empty if one signature serves all."""
        found = self.functions(name) if self.several else {}
        return found if len({function.signature for function in found.values()}) > 1 else {}


def distinct(signatures: Mapping[str, tuple[Sequence[str], str]]) -> list[Form]:
    """From each release's parameters and result. The newest comes first, and there is none if all are alike."""
    if len({(*parameters, returns) for parameters, returns in signatures.values()}) < 2:
        return []
    by_parameters: dict[tuple[str, ...], dict[str, str]] = {}
    for release, (parameters, returns) in reversed(list(signatures.items())):
        by_parameters.setdefault(tuple(parameters), {})[release] = returns
    return [
        Form(parameters, " | ".join(dict.fromkeys(results.values())), list(results)[::-1])
        for parameters, results in by_parameters.items()
    ]
