"""Running a chain on a canvas, a piece at a time. Each piece has the bits of a whole run."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import repeat

from .._arrays.canvas import Canvas, bands_of, pixel_bytes
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank
from .._plans.chain import Chain
from .._plans.plan import Plan
from .._runtime.pieces import in_order

PIECE_BYTES = 1 << 23
"""Of the most that is read or made at once, unless a step needs more."""


class Through(Canvas):
    """What a chain makes of another canvas. Its steps must have had their surveys."""

    def __init__(self, source: Canvas, chain: Chain) -> None:
        self._source, self._chain, self.spec = source, chain, chain.output
        self._specs = _specs_of(chain)
        self._costs = [*map(pixel_bytes, self._specs)]
        self._only_crops = all(plan.only_crops for plan in chain.plans)

    def read(self, region: Region) -> View:
        if self._only_crops:
            return self._source.read(self._chain.needs(region))
        made = blank(self.spec.resized(*region.size))
        for piece, needed in self._pieces(region, self._weighed(region)):
            part = made.part(*piece.shifted(-region.top, -region.left).slices)
            self._chain.run(self._source.read(needed), part, piece)
        return made

    def needs(self, region: Region) -> Region:
        """All that its pieces read."""
        if self._only_crops:
            return self._chain.needs(region)
        return reduce(
            Region.union, (part for _, part in self._pieces(region, self._weighed(region)))
        )

    def bands(self) -> Iterator[tuple[Region, View]]:
        regions = bands_of(self.spec)
        return zip(regions, in_order(self.read, regions), strict=True)

    def _weighed(self, region: Region) -> tuple[Region, int]:
        """What it needs of the source, and the most bytes that any stage of it holds."""
        parts = [
            part or spec.whole
            for part, spec in zip(self._chain.regions(region), self._specs, strict=True)
        ]
        return parts[0], max(map(_bytes_of, parts, self._costs))

    def _pieces(
        self, region: Region, weighed: tuple[Region, int]
    ) -> Iterator[tuple[Region, Region]]:
        """It is halved while it is too large, or while that saves reading, as for a turned band."""
        needed, cost = weighed
        if cost > PIECE_BYTES // 8:
            cuts = ([(half, self._weighed(half)) for half in halves] for halves in _cuts(region))
            best = min(cuts, key=lambda cut: sum(own[1] for _, own in cut), default=[])
            total = sum(own[1] for _, own in best)
            if best and total < cost * (1.6 if cost > PIECE_BYTES else 0.8):
                for half, own in best:
                    yield from self._pieces(half, own)
                return
        yield region, needed


def _bytes_of(region: Region, each: int) -> int:
    return math.prod(region.size) * each


def _cuts(region: Region) -> Iterator[tuple[Region, Region]]:
    left, top, right, bottom = region
    if bottom - top > 1:
        middle = (top + bottom) // 2
        yield Region(left, top, right, middle), Region(left, middle, right, bottom)
    if right - left > 1:
        middle = (left + right) // 2
        yield Region(left, top, middle, bottom), Region(middle, top, right, bottom)


def findings_of(source: Canvas, chain: Chain) -> list[object]:
    """For each plan that `surveys`, from a pass over what the earlier ones make."""
    findings: list[object] = []
    for number, plan in enumerate(chain.plans):
        if plan.surveys:
            earlier = with_findings(chain.source, chain.plans[:number], findings)
            findings.append(plan.survey(Through(source, earlier)))
    return findings


def with_findings(spec: ImageSpec, plans: Sequence[Plan], findings: Iterable[object]) -> Chain:
    each = iter(findings)
    return Chain(spec, [plan.given(next(each)) if plan.surveys else plan for plan in plans])


def needs_all(chain: Chain) -> bool:
    """Whether one pixel of the result can need most of some image, even after the surveys."""
    chain = with_findings(chain.source, chain.plans, repeat(None))
    (height, width), specs = chain.output.size, _specs_of(chain)
    return any(
        part is None or 2 * math.prod(part.size) > math.prod(spec.size)
        for y, x in ((0, 0), (height // 2, width // 2), (height - 1, width - 1))
        for part, spec in zip(chain.regions(Region(x, y, x + 1, y + 1)), specs, strict=True)
        if _bytes_of(spec.whole, pixel_bytes(spec)) > PIECE_BYTES
    )


def _specs_of(chain: Chain) -> list[ImageSpec]:
    return [chain.source, *(plan.output for plan in chain.plans)]


def streamed(source: Canvas, chain: Chain) -> Canvas:
    if not chain.plans:
        return source
    return Through(source, with_findings(chain.source, chain.plans, findings_of(source, chain)))
