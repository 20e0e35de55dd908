"""Progress bars for `verbose`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ._typing import Report


def progress(
    verbose: object, unit: str, total: int | None = None
) -> AbstractContextManager[Report | None]:
    """Gives a function that advances the bar, or None when there is to be no bar."""
    return _bar(unit, total) if verbose else nullcontext()


@contextmanager
def _bar(unit: str, total: int | None) -> Iterator[Report]:
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=unit, desc="logreg_fast") as bar:

        def advance(count: int, remark: str) -> None:
            bar.set_postfix_str(remark, refresh=False)
            bar.update(count)

        yield advance
