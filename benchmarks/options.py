"""The choices on the command line that reach a suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch


@dataclass(frozen=True)
class Options:
    contestants: Sequence[str]  # shell patterns
    leaders: bool
    fresh: bool
    cutoff: float

    def selects(self, contestant: str) -> bool:
        return any(fnmatch(contestant, pattern) for pattern in self.contestants)
