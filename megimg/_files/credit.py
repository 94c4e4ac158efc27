"""Moving a picture's credit into the kinds of metadata that a format holds.

XMP has a place for all that EXIF, IPTC and PNG's texts say of author, copyright, caption and date,
so what a format cannot hold in its own form goes there. Formats without EXIF get comments too.
"""

from dataclasses import replace

from .errors import Notify
from .formats import Format
from .metadata import COMMENT, Metadata
from .tags import exif, iptc, xmp
from .tags.text import legible

# PNG's keywords in any letter case, and ImageMagick's and ExifTool's words for the same.
_KEYWORDS = {keyword.lower(): keyword for keyword in xmp.PROPERTIES} | {
    "artist": "Author",
    "creator": "Author",
    "caption": "Description",
    "imagedescription": "Description",
    "label": "Title",
    "date": "Creation Time",
    "datetime": "Creation Time",
    "datetimeoriginal": "Creation Time",
}


def storable(metadata: Metadata, format: Format, notify: Notify) -> Metadata:
    """The metadata with only the blocks that `format` holds, and the credit of the others."""
    holds, has_comments = format.tags, "comments" in format.tags
    blocks = {"EXIF": metadata.exif, "XMP": metadata.xmp, "IPTC": metadata.iptc}
    lost = [name for name, block in blocks.items() if block and name not in holds]
    if not lost and (not metadata.text or "text" in holds):
        return metadata

    facts = iptc.as_properties(metadata.iptc) if "IPTC" in lost else {}
    credit = list(exif.credit_of(metadata.exif).items()) if "EXIF" in lost else []
    kept, unplaced = [], []
    for keyword, text in metadata.text:
        usual = _KEYWORDS.get(keyword.lower().rpartition(":")[2])
        if "text" in holds:
            kept.append((keyword, text))
        elif usual:
            credit.append((usual, text if usual == COMMENT and has_comments else legible(text)))
        else:
            unplaced.append(keyword)

    packet = xmp.with_properties(metadata.xmp, facts)
    packet, comments = _merged(packet, credit, facts, has_comments)
    if has_comments and "EXIF" not in holds:
        comments += _as_lines(xmp.credit_of(packet), "\n".join(comments))
    if has_comments or "text" in holds:
        kept += [(COMMENT, comment) for comment in comments]
    elif comments:
        packet = xmp.with_comments(packet, comments)

    if "XMP" in holds:
        lost = [name for name in lost if name != "IPTC"]  # It has been copied whole.
    if not holds and metadata.text:
        lost.append("text")
    elif unplaced:
        notify(f"{format.label} has no place for its text {', '.join(map(ascii, unplaced[:5]))}")
    if lost:
        rest = ", but for its credit" if holds and xmp.credit_of(packet) else ""
        notify(f"{format.label} has no place for its {' and '.join(lost)} data{rest}")
    return replace(
        metadata,
        xmp=packet if "XMP" in holds else None,
        iptc=metadata.iptc if "IPTC" in holds else None,
        text=tuple(kept),
    )


def _merged(
    packet: bytes | None,
    credit: list[tuple[str, str]],
    facts: dict[str, list[str]],
    has_comments: bool,
) -> tuple[bytes | None, list[str]]:
    """The packet with `credit`, and comments. Where two sources disagree, one becomes a comment."""
    stated = xmp.credit_of(packet)
    added: dict[str, list[str]] = {}
    comments = []
    for keyword, name in xmp.PROPERTIES.items():
        credit = credit + [(keyword, text) for text in facts.get(name, [])]
    for keyword, text in credit:
        name, value = xmp.as_property(keyword, text)
        if keyword == COMMENT:
            comments += [text] * (has_comments or text not in stated.get(COMMENT, ""))
        elif keyword not in stated:
            stated[keyword], added[name] = value, [value]
        elif value not in stated[keyword] and stated[keyword] not in value:
            comments.append(f"{keyword}: {text}")
    return xmp.with_properties(packet, added), comments


def _as_lines(credit: dict[str, str], said: str) -> list[str]:
    """The credit that the comments do not give yet. A mere mention of a name gives none."""
    lines = {keyword: f"{keyword}: {text}" for keyword, text in credit.items()}
    return [
        line
        for keyword, line in lines.items()
        if (credit[keyword] if keyword == COMMENT else line) not in said
    ]
