"""One measurement as a row, and the JSON file that holds rows."""

import importlib.metadata
import importlib.util
import json
import platform
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from .worker import CORES

OURS = "logreg_fast"


@dataclass(frozen=True)
class Row:
    """A contestant on a case: it has `seconds`, or `slower_than`, or a `note` that says why not."""

    suite: str
    case: str
    contestant: str
    version: str = ""
    seconds: float | None = None
    slower_than: float | None = None
    note: str = ""
    repeats: int | None = None
    peak_mb: float | None = None
    tolerance: float | None = None
    gap: float | None = None
    test_accuracy: float | None = None
    remembered: bool = False  # taken from an earlier run
    date: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def is_ours(self) -> bool:
        return self.contestant.startswith(OURS)


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def version_of(module: str) -> str:
    """The version of the distribution that provides a module; empty for a source folder."""
    names = _distributions().get(module)
    return importlib.metadata.version(names[0]) if names else ""


_distributions = cache(importlib.metadata.packages_distributions)


def load(path: Path) -> list[Row]:
    return [Row(**row) for row in json.loads(path.read_text())["rows"]] if path.exists() else []


def machine() -> dict[str, object]:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": cpu[1] if cpu else platform.machine(),
        "cores": CORES,
        "python": platform.python_version(),
        "numpy": version_of("numpy"),
    }


def save(path: Path, rows: list[Row]) -> None:
    report = {"machine": machine(), "rows": [asdict(row) for row in rows]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(report, indent=1) + "\n")


def merge(old: list[Row], new: list[Row]) -> list[Row]:
    """The old rows in their order, each replaced by the new one for its case and contestant."""
    return list({(row.suite, row.case, row.contestant): row for row in old + new}.values())
