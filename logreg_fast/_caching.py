"""`functools.cached_property`, without the lock that it has in Python 3.11.

All instances share that lock, so a child that is forked while a thread holds it would hang.
"""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()


__all__ = ["cached_property"]
