"""Find the loosest tolerance, in half-decade steps from 1, that gives an adequate fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .worker import Timing

ADEQUATE_GAP = 1e-6
LAST_STEP = 24


@dataclass(frozen=True)
class Trial:
    """One fit, and how far its objective is above the optimum, relatively."""

    tolerance: float
    gap: float
    timing: Timing

    @property
    def is_adequate(self) -> bool:
        return self.gap <= ADEQUATE_GAP


class TooSlow(Exception):
    """No adequate fit takes less than `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def loosest_adequate(
    attempt: Callable[[float, float], Trial], limit: float, hopeless: float, guess: float = 1.0
) -> Trial:
    """The adequate trial next to an inadequate one, or the tightest trial if none is adequate.

    `attempt(tolerance, limit)` raises TimeoutError after `limit` seconds. A tighter tolerance is
    taken to be no faster and no less accurate, so steps can be skipped and then bisected, and an
    inadequate fit bounds the time of an adequate one from below. The search gives up when that
    bound passes `hopeless` seconds.
    """
    loose, tight = -1, LAST_STEP + 1  # known to be inadequate; known to be adequate or cut off
    best, last_gap, stalls = None, math.inf, 0
    step = first = round(-2 * math.log10(guess))
    while tight - loose > 1:
        try:
            trial = attempt(10 ** (-step / 2), limit)
        except TimeoutError:
            tight, best = step, None
            limit = min(limit, hopeless)  # one long wait is enough
        else:
            if trial.is_adequate:
                tight, best = step, trial
            elif best is None and trial.timing.seconds[0] > hopeless:
                raise TooSlow(trial.timing.seconds[0])
            else:
                loose = step
        if tight > LAST_STEP:
            stalls = stalls + 1 if trial.gap > last_gap / 2 else 0  # as at the end of float32
            last_gap = trial.gap
            step = min(step + max(_steps_to_go(trial.gap), 2**stalls), LAST_STEP)
        else:
            step = step - 1 if step == first else (loose + tight) // 2
    if tight > LAST_STEP:
        return trial
    if best is None:
        raise TooSlow(limit)
    return best


def _steps_to_go(gap: float) -> int:
    """A gap goes with the square of the gradient: a step takes about one digit off it."""
    return int(math.log10(min(1.0, gap) / ADEQUATE_GAP))
