"""A choice of a file's pages or frames."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .._arrays import checks
from .._files.errors import Notify
from .._options import spelled


class Pages(NamedTuple):
    spans: tuple[tuple[int, int | None], ...]
    """The first and the last, counted from 1. None is the file's last."""

    @classmethod
    def checked(cls, given: object) -> "Pages":
        """From a text such as "1,4-6,9-", a number or several."""
        name = spelled("pages", ...)
        if not isinstance(given, str):
            numbers = given if isinstance(given, Iterable) else [given]
            given = ",".join(str(checks.integer(name, number)) for number in numbers)
        spans = []
        for part in re.split("[,;]", given):
            found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:([-–])\s*([0-9]{1,9})?\s*)?", part)
            first = int(found[1]) if found else 0
            last = first if not (found and found[2]) else int(found[3]) if found[3] else None
            if not first or (last is not None and last < first):
                raise ValueError(
                    checks.wrong(name, "counted from 1, such as 2, 2-3 or 1,4-6,9-", given[:60])
                )
            spans.append((first, last))
        return cls(tuple(spans))

    def among(self, count: int, notify: Notify) -> list[int]:
        """Their indices, each once and in the order given. Raises `OSError` if there are none."""
        spans = (range(first - 1, min(last or count, count)) for first, last in self.spans)
        chosen = list(dict.fromkeys(index for span in spans for index in span))
        if (most := max(last or first for first, last in self.spans)) > count:
            lack = f"it has no page {most if chosen else self.spans[0][0]}: its last is {count}"
            if not chosen:
                raise OSError(lack)
            notify(lack)
        return chosen
