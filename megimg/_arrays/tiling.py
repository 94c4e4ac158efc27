"""How `split` cuts a picture."""

from typing import NamedTuple

from .limits import MAX_SPLIT_TILES
from .spec import Region, Size


class Tile(NamedTuple):
    row: int
    column: int
    box: Region


class Tiling(NamedTuple):
    size: Size
    overlap: Size

    @classmethod
    def checked(cls, size: Size, overlap: Size) -> "Tiling":
        if not all(0 <= shared < side for shared, side in zip(overlap, size, strict=True)):
            raise ValueError("--overlap must be 0 or more, and less than --size")
        return cls(size, overlap)

    def tiles(self, height: int, width: int) -> list[Tile]:
        """Each has some pixels that no earlier one has."""
        tops, lefts = (
            range(0, max(length - shared, 1), side - shared)
            for length, side, shared in zip((height, width), self.size, self.overlap, strict=True)
        )
        if (count := len(tops) * len(lefts)) > MAX_SPLIT_TILES:
            raise ValueError(f"it would make {count:,} tiles, and the most is {MAX_SPLIT_TILES:,}")
        return [
            Tile(
                i,
                j,
                Region(left, top, min(left + self.size[1], width), min(top + self.size[0], height)),
            )
            for i, top in enumerate(tops)
            for j, left in enumerate(lefts)
        ]
