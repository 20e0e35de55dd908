"""Time drawn problems beside their fastest peer, and check the gap that each of our fits claims.

Runs with one seed add to one JSON file, so a sweep can be run in slices.
"""

from .. import cache, report
from ..options import race_parser
from ..race import run_all
from . import races, scaling
from .recipes import MOST_WORK

parser = race_parser("python -m benchmarks.sweep", __doc__, patience=1)
add = parser.add_argument
add("--seed", type=int, default=1)
add("--start", type=int, default=0, help="the first problem")
add("--count", type=int, default=60, help="problems for each call (default: %(default)s)")
add("--only", type=int, nargs="+", metavar="INDEX", help="these problems instead")
add("--small", action="store_true", help="only fits that liblinear finishes in under 3 ms")
add("--calls", nargs="+", choices=races.CALLS, default=["fit"], help="(default: fit)")
add("--most-work", type=int, default=MOST_WORK, help="the cap on stored values times outputs")
add("--scaling", action="store_true", help="only time problems beside ones ten times as large")
add("-v", "--verbose", action="store_true", help="show every contestant")
options = parser.parse_args()

output = options.output or cache.folder("sweeps") / f"seed-{options.seed}.json"
chosen = scaling.races() if options.scaling else races.drawn(options)
found = run_all(chosen, options, output, options.verbose or options.scaling)
for name, value in report.sweep_statistics([] if options.scaling else found).items():
    print(f"{value:>6}  {name}")
