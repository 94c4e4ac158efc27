"""What came of each file of a batch, and of them all."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["written", "skipped", "failed", "planned"]

UP_TO_DATE = "it is up to date"


@dataclass(frozen=True, slots=True)
class FileResult:
    """What came of one result of an input.

    Attributes
    ----------
    input, output : str
        Paths or URLs. `output` is None if the input failed before its result had a name. The
        input of a joined file is its first.
    status : {"written", "skipped", "failed", "planned"}
        "planned" is what a dry run would have written.
    width, height : int or None
        Of the result, if it was written or planned, or is up to date.
    notices : tuple of str
        What was lost on the way, such as transparency in a JPEG.
    has_location : bool
        The written file holds a GPS position.
    error : str or None
        Why it failed: one printable line that names the file.
    bytes : int or None
        The size of the file, if it was written or is up to date.
    """

    input: str
    output: str | None
    status: Status
    width: int | None = None
    height: int | None = None
    notices: tuple[str, ...] = ()
    has_location: bool = False
    error: str | None = None
    bytes: int | None = None
    _pages: tuple[int, ...] = field(default=(), compare=False, repr=False)
    _receipt: Any = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class BatchReport:
    """What `run_batch` returns.

    Attributes
    ----------
    written, skipped, failed, planned : list of FileResult
        The files of each status, in the order of the inputs.
    passed_over : int
        Files in the input folders that are not images by name, or are this batch's own results.
    """

    written: list[FileResult]
    skipped: list[FileResult]
    failed: list[FileResult]
    planned: list[FileResult]
    passed_over: int

    def __repr__(self) -> str:
        counts = len(self.written), len(self.skipped), len(self.failed), len(self.planned)
        return f"<BatchReport: {summary(*counts, self.passed_over)}>"


def summary(written: int, skipped: int, failed: int, planned: int, passed_over: int) -> str:
    """The counts in words, leaving out the rarer ones that are zero.

    >>> summary(3, 0, 0, 0, 2)
    '3 written, 0 failed, 2 passed over'
    """
    words = [f"{planned} would be written" if planned else f"{written} written"]
    words += [f"{skipped} skipped"] * bool(skipped) + [f"{failed} failed"]
    return ", ".join(words + [f"{passed_over} passed over"] * bool(passed_over))
