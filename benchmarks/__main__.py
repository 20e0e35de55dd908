"""Time logreg_fast and its peers; print the tables, and write them as JSON and as a chart."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from . import chart, report, results
from .options import Options
from .suites import cluster, cv, descent, fit, frames, guest, inference, paths, predict, step

SUITES = {
    "fit": fit,
    "paths": paths,
    "descent": descent,
    "step": step,
    "predict": predict,
    "frames": frames,
    "inference": inference,
    "cv": cv,
    "guest": guest,
    "cluster": cluster,
}


def main() -> None:
    args = _parse_arguments()
    options = Options(args.contestants, args.leaders, args.fresh, args.cutoff)
    cases = [
        (SUITES[name], case)
        for name in args.suites
        for case in (SUITES[name].QUICK_CASES if args.quick else SUITES[name].CASES)
        if not args.workloads or case in args.workloads
    ]
    if unknown := set(args.workloads) - {case for _, case in cases}:
        raise SystemExit(f"The chosen suites have no workload {', '.join(sorted(unknown))}.")

    # This process only judges. Its BLAS threads would go on spinning while a contestant is timed.
    threadpool_limits(1)
    rows = results.load(args.output) if args.update else []
    for suite, case in cases:
        new = list(suite.run(case, options))
        print(report.details(new), end="\n\n", flush=True)
        rows = results.merge(rows, new)
        results.save(args.output, rows)
    print(report.summary(rows))
    chart.draw(args.output.with_suffix(".png"), rows)
    print(f"\nWrote {args.output} and {args.output.with_suffix('.png')}")


def _parse_arguments() -> argparse.Namespace:
    cases = "; ".join(f"{name}: {', '.join(suite.CASES)}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="a few small cases, with no download")
    add("-s", "--suites", nargs="+", choices=SUITES, default=list(SUITES))
    add("-w", "--workloads", nargs="+", default=[], metavar="NAME", help=cases)
    add("-c", "--contestants", nargs="+", default=["*"], metavar="PATTERN", help="as 'sklearn*'")
    add("--leaders", action="store_true", help="re-time only ours and the two fastest known peers")
    add("--fresh", action="store_true", help="ignore remembered tolerances and times")
    add(
        "--cutoff",
        type=float,
        default=3.0,
        help="stop a fit at this multiple of the fastest peer's time (default: %(default)s)",
    )
    add("-o", "--output", type=Path, default=Path("build/benchmarks.json"), help="the JSON file")
    add("--update", action="store_true", help="keep the rows of that file that this run leaves out")
    return parser.parse_args()


if __name__ == "__main__":
    main()
