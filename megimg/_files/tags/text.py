"""Text in tags that state no encoding, or one that their writers do not keep to."""

import re


def decoded(data: bytes) -> str:
    r"""As UTF-8, and what is not that as the Latin letters of Windows.

    >>> decoded(b"\xa9 Jos\xe9"), decoded(b"Jos\xc3\xa9")
    ('© José', 'José')
    """
    return legible(data.decode(errors="surrogateescape"))


def legible(text: str) -> str:
    """The same for a text whose other bytes were escaped, so that they could be written back."""

    def letters(match: re.Match[str]) -> str:
        return match[0].encode(errors="surrogateescape").decode("cp1252", "replace")

    return re.sub("[\udc80-\udcff]+", letters, text)
