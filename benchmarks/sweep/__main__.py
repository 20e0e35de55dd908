"""Time drawn problems beside their fastest peer, and check each default fit's promise.

Runs with one seed add to one JSON file, so a sweep can be run in slices. The table and the chart
cover all that the file holds; `--count 0` only shows them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

from .. import cache
from . import outcomes, scaling, summary
from .calls import CALLS
from .data import make
from .libraries import Libraries
from .outcomes import Outcome
from .recipes import MOST_WORK


def main() -> None:
    args = parse_arguments()
    if args.scaling:
        print(scaling.report())
        return
    for outcome in sweep(args):
        print("  ".join(summary.cells(outcome)), flush=True)
    found = list(outcomes.load(args.output).values())
    print(f"\n{summary.text(found)}")
    summary.chart(args.output.with_suffix(".png"), found)
    print(f"\nWrote {args.output} and {args.output.with_suffix('.png')}")


def sweep(args: argparse.Namespace) -> Iterator[Outcome]:
    threadpool_limits(1)  # this process only judges, and its BLAS threads would spin
    with Libraries() as libraries:
        for call in args.calls:
            for index in args.only or range(args.start, args.start + args.count):
                outcome = _run(call, index, libraries, args)
                outcomes.save(args.output, outcomes.load(args.output) | {(call, index): outcome})
                yield outcome


def _run(call: str, index: int, libraries: Libraries, args: argparse.Namespace) -> Outcome:
    kind = CALLS[call]
    problem = make(kind.draw(args.seed, index, args.most_work))
    past = outcomes.load(args.output).get((call, index)) if args.ours_only else None
    if past and past.problem != str(problem.recipe):
        past = None
    outcome = Outcome(call, index, str(problem.recipe))
    with libraries.holding(problem.given) as workers:
        kind.run(outcome, problem, workers, past, args.patience)
    return outcome


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add(
        "--calls",
        nargs="+",
        choices=CALLS,
        default=["fit"],
        metavar="CALL",
        help=f"any of {', '.join(CALLS)} (default: fit)",
    )
    add("--scaling", action="store_true", help="only compare fits of n and 10 n rows")
    add("--start", type=int, default=0, help="the first problem")
    add("--count", type=int, default=60, help="problems for each call (default: %(default)s)")
    add("--only", type=int, nargs="+", metavar="INDEX", help="these problems instead")
    add("--ours-only", action="store_true", help="keep the peers' times that the file holds")
    add(
        "--most-work",
        type=int,
        default=MOST_WORK,
        help="the cap on stored values times score columns (default: %(default)s)",
    )
    add(
        "--patience",
        type=float,
        default=1.0,
        help="a peer gets 30 times our time, up to this many seconds, but at least 2.5 times ours "
        "and 0.25 s (default: %(default)s)",
    )
    add("-o", "--output", type=Path, help="the JSON file (default: in the cache, by seed)")
    args = parser.parse_args()
    args.output = args.output or cache.folder("sweeps") / f"seed-{args.seed}.json"
    return args


if __name__ == "__main__":
    main()
