"""What a sweep found for one call on one problem, and the JSON file that keeps it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..results import OURS, Row, machine

DEFAULT = f"{OURS} default"


@dataclass
class Outcome:
    call: str
    index: int
    problem: str
    rows: list[Row] = field(default_factory=list)
    optimum: float | None = None
    reference: str = ""  # what vouches for the optimum, or why there is none
    claimed_gap: float | None = None  # by our default fit
    true_gap: float | None = None
    faults: list[str] = field(default_factory=list)

    def seconds(self, contestant: str) -> float | None:
        return next((row.seconds for row in self.rows if row.contestant == contestant), None)

    @property
    def peers(self) -> list[Row]:
        return [row for row in self.rows if not row.is_ours]

    @property
    def rival(self) -> Row | None:
        """The fastest adequate peer, or else the one that was given the least time."""
        timed = [row for row in self.peers if row.seconds or row.slower_than]
        return min(timed, key=lambda r: (not r.seconds, r.seconds or r.slower_than), default=None)

    @property
    def ratio(self) -> float | None:
        """The rival's time over ours: a lower bound if it was cut off, and 0 if we failed."""
        if not self.rival:
            return None
        ours = self.seconds(OURS)
        return (self.rival.seconds or self.rival.slower_than or 0) / ours if ours else 0.0


Outcomes = dict[tuple[str, int], Outcome]


def load(path: Path) -> Outcomes:
    records = json.loads(path.read_text())["outcomes"] if path.exists() else []
    found = [Outcome(**r | {"rows": [Row(**row) for row in r["rows"]]}) for r in records]
    return {(outcome.call, outcome.index): outcome for outcome in found}


def save(path: Path, outcomes: Outcomes) -> None:
    report = {"machine": machine(), "outcomes": [asdict(outcomes[key]) for key in sorted(outcomes)]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(report, indent=1) + "\n")
