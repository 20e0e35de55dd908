"""What `help()` and tab completion show."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from inspect import cleandoc


def inherit_descriptions[Documented](*sources: object) -> Callable[[Documented], Documented]:
    """Complete a numpydoc docstring, so that each description is written once.

    An entry `name : type` with no description gets that of the same name in a source's docstring.
    Failing that, a property of the decorated class lends its summary line.
    """

    def complete(target: Documented) -> Documented:
        if target.__doc__ is None:  # python -OO
            return target
        known: dict[str, str] = {}
        for source in sources:
            known |= _descriptions(source.__doc__)
        blocks = _blocks(target.__doc__)
        for index, block in enumerate(blocks):
            if " : " in block and "\n" not in block:
                name = block.partition(" : ")[0]
                blocks[index] += "\n" + (known.get(name) or _property_summary(target, name))
        target.__doc__ = "\n".join(blocks)
        return target

    return complete


def public_names(instance: object) -> list[str]:
    """A `__dir__` that leaves out the names with a leading underscore, but for special ones."""
    return [name for name in object.__dir__(instance) if name[:1] != "_" or name[:2] == "__"]


def _blocks(docstring: str) -> list[str]:
    """Each line of a docstring, together with the indented lines under it."""
    return re.split(r"\n(?! )", cleandoc(docstring))


@cache
def _descriptions(docstring: str) -> dict[str, str]:
    entries = (block.partition(" : ") for block in _blocks(docstring) if " : " in block)
    return {name: rest.partition("\n")[2] for name, _, rest in entries}


def _property_summary(target: object, name: str) -> str:
    member = getattr(target, name, None)
    docstring = member.__doc__ if isinstance(member, property | cached_property) else None
    return "    " + (docstring or "").partition("\n")[0]
