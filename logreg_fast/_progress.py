"""Progress bars for `verbose`."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._typing import Report


@contextmanager
def progress(verbose: object, unit: str, total: int | None = None) -> Iterator[Report | None]:
    """Yields a function that advances the bar, or None when there is to be no bar."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=unit, desc="logreg_fast") as bar:

        def advance(count: int, remark: str) -> None:
            bar.set_postfix_str(remark, refresh=False)
            bar.update(count)

        yield advance
