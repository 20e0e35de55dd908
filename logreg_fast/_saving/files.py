"""JSON files that are written whole or not at all."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any


def write_json(path: str | os.PathLike[str], document: object) -> None:
    text = json.dumps(document, indent=1, allow_nan=False) + "\n"
    target = Path(path).resolve()  # so that a symbolic link stays one
    target.parent.stat()  # so that the error for a missing folder names it, and not the draft
    # In a folder of its own, the draft gets the usual permissions; a temporary file is private.
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def read_json(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"It is cut short, or is not JSON ({error}).") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"It has two entries named {key!r}.")
        entries[key] = value
    return entries
