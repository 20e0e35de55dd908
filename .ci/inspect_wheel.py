"""A wheel is small, and holds what Python, type checkers and `cimport` need, and no more."""

import sys
from pathlib import Path
from zipfile import ZipFile

wheel = Path(sys.argv[1])
shipped = {name for name in ZipFile(wheel).namelist() if not name.endswith("/")}
shipped = {name for name in shipped if ".dist-info/" not in name}
sources = [path for path in Path("logreg_fast").rglob("*") if path.is_file()]
expected = {str(path) for path in sources if path.suffix in (".py", ".pyi", ".pxd", ".typed")}
expected |= {str(path.with_suffix(".abi3.so")) for path in sources if path.suffix == ".pyx"}

print(f"{wheel.name}: {wheel.stat().st_size:,} bytes, {len(shipped)} files")
assert shipped == expected, f"missing: {expected - shipped}, extra: {shipped - expected}"
assert "-cp314-abi3-" in wheel.name
assert wheel.stat().st_size < 2_000_000
