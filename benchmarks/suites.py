"""The named races: `SUITES[suite][case]()` makes one."""

from collections.abc import Callable, Iterable
from functools import partial

from . import datasets
from .race import Race
from .races import cluster, cv, descent, fit, guest, inference, many, models, path
from .workloads import WORKLOADS, Workload

type Cases = dict[str, Callable[[], Race]]

IN_EVERY_LAYOUT = ["cancer", "flights", "adult", "tall", "shirts"]
# These run only when named.
SLOW = ["fashion-full", "pixels", "characters", "probe", "probe-341", "probe-raw", "classes-1000"]
SLOW += ["probe-labels"]
QUICK = {
    "fit": ["cancer", "iris"],
    "descent": ["cancer"],
    "predict": ["one-row"],
    "cv": ["cancer"],
    "guest": ["import"],
}


def _on(race: Callable[[Workload], Race], names: Iterable[str]) -> Cases:
    return {name: lambda name=name: race(WORKLOADS[name]()) for name in names}


def _gaussian(rows: int, columns: int) -> Workload:
    return Workload(*datasets.gaussian(rows, columns))


def _census() -> Workload:
    """The text columns come last, where all encoders put them."""
    frame, y = datasets.census_frame()
    text = tuple(frame.select_dtypes(exclude="number"))
    return Workload(frame[[*frame.select_dtypes("number"), *text]], y.astype(int), factors=text)


SUITES: dict[str, Cases] = {
    "fit": _on(fit.race, WORKLOADS) | _on(partial(fit.race, in_every_layout=True), IN_EVERY_LAYOUT),
    "paths": _on(path.race, ["wide-l1", "adult-l1", "imdb-l1", "digits"]),
    "small-paths": {
        **_on(path.race, ["births", "cancer"]),
        "1000x50": lambda: path.race(_gaussian(1000, 50)),
        "100x1000": lambda: path.race(_gaussian(100, 1000)),
    },
    "descent": {"cancer": descent.example},
    "step": {
        f"{rows}x{columns}": partial(descent.step, rows, columns)
        for rows, columns in [(4_000_000, 8), (1_000_000, 32), (500_000, 100), (50_000, 1000)]
    },
    "predict": {
        "one-row": lambda: models.prediction("predict_proba", WORKLOADS["cancer"](), rows=1),
        **_on(partial(models.prediction, "predict_proba"), ["tall", "fashion", "imdb"]),
    },
    "frames": {
        "census": lambda: fit.race(_census()),
        "census-row": lambda: models.prediction("predict_proba", _census(), rows=1),
        "category": partial(guest.category, 200_000, 30, 500),
    },
    "inference": {
        "flights-summary": lambda: inference.summary(WORKLOADS["flights"]()),
        "firth": lambda: inference.firth(_gaussian(100_000, 30)),
    },
    "many": {
        "stack": partial(many.stack, 4000, 150, 7),
        "cancer-bootstrap": lambda: many.bootstrap(1000, WORKLOADS["cancer"]()),
        "adult-bootstrap": lambda: many.bootstrap(200, WORKLOADS["adult"]()),
        "text-labels": lambda: many.labels(Workload(*datasets.gloss_words(), C=10), 128),
        "probe-labels": lambda: many.labels(WORKLOADS["probe"]()),
        "variants": partial(many.variants, 20_000, 5000, 10),
    },
    "cv": _on(cv.race, ["adult-l1", "cancer"]),
    "search": _on(cv.at_defaults, ["digits", "fortunes", "flight-ids", "probe"]),
    "threads": {
        **_on(partial(guest.python_threads, 1000), ["births", "iris", "cancer"]),
        "1000000x32": lambda: guest.python_threads(2, _gaussian(1_000_000, 32)),
    },
    "guest": {
        "import": guest.import_time,
        "memory": lambda: guest.many_fits(_gaussian(500, 30)),
        "ctrl-c-tall": lambda: guest.interruption(_gaussian(1_000_000, 32)),
        "ctrl-c-descent": lambda: guest.interruption(_gaussian(1_000_000, 32), n_iters=10**9),
        "ctrl-c-small-descent": lambda: guest.interruption(_gaussian(500, 30), n_iters=10**9),
        "ctrl-c-square": lambda: guest.interruption(_gaussian(6000, 4000)),
        "ctrl-c-wide": lambda: guest.interruption(_gaussian(2000, 12_000)),
    },
    "cluster": {f"{m}m-rows": partial(cluster.race, m * 10**6, m == 10) for m in (1, 2, 5, 10)},
}
