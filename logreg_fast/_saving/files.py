"""JSON files that are written whole or not at all."""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any


def write_json(path: str | os.PathLike[str], document: object) -> None:
    text = json.dumps(document, indent=1, allow_nan=False) + "\n"
    target = Path(path).resolve()  # so that a symbolic link stays one
    target.parent.stat()  # so that the error for a missing folder names it, and not the draft
    # Not from `tempfile`, whose files are private: the draft gets the usual permissions.
    draft = target.with_name(f".saving-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def read_json(path: str | os.PathLike[str]) -> Any:
    try:
        with open(os.fspath(path), "rb", buffering=0) as file:
            return json.loads(file.read(), object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"It is cut short, or is not JSON ({error}).") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"It has two entries named {key!r}.")
        entries[key] = value
    return entries
