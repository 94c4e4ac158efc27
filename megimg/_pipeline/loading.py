"""`Pipeline.load`: image files to one batch array, a file to each thread at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from threading import Event, Lock

import numpy as np

from .._arrays import checks
from .._arrays.canvas import Held
from .._arrays.colours import Colour, ColourLike, as_background
from .._arrays.images import Array, checked_out
from .._arrays.layouts import LAYOUTS
from .._arrays.limits import MAX_THREADS
from .._arrays.spec import ImageSpec
from .._arrays.view import allocate
from .._engine.drawing import drawn
from .._engine.pictures import spec_of, view_of
from .._engine.planning import execute, plan_steps, settled
from .._engine.reducing import decode_reduced, from_level
from .._files import convert, depth, numbers
from .._files.decode import Decoder
from .._files.errors import Notify, file_errors, name_of
from .._files.formats import JPEG
from .._files.metadata import Metadata
from .._files.picture import Picture
from .._files.reading import Source, open_image
from .._machine import threads_that_fit
from .._ops.declaration import Step
from .._ops.layout import ConvertLayout
from .._ops.move import Crop
from .._options import LAYOUT_NAMES, READ_MODES, LayoutName, ReadMode
from .._plans.plan import Effect, Plan
from .._records import record
from .._runtime.threads import num_threads, wanted_threads

_NO_METADATA = Metadata()
_BATCH_LAYOUTS = [name for name in LAYOUT_NAMES if LAYOUTS[name].axes[0] >= 0]


@record()
class Reading:
    """`read`'s options, checked."""

    mode: ReadMode | None
    frame: int
    orient: bool
    background: Colour
    value_range: depth.ValueRange
    max_pixels: int
    full_decode: bool

    @classmethod
    def checked(
        cls,
        mode: object,
        frame: object,
        orient: object,
        background: ColourLike,
        value_range: depth.ValueRangeLike,
        max_pixels: object,
        full_decode: object,
    ) -> "Reading":
        return cls(
            None if mode is None else checks.choice("mode", mode, READ_MODES),
            checks.integer("frame", frame, -(2**63), 2**63),
            checks.flag("orient", orient),
            as_background(background),
            depth.check_range(value_range),
            checks.integer("max_pixels", max_pixels, high=2**64),
            checks.flag("full_decode", full_decode),
        )


class Loaded:
    """One file of a batch. Its steps become the fixed ones that it went through."""

    def __init__(self, source: Source, steps: Sequence[Step], key: bytes | None) -> None:
        self.source, self.steps, self.key = source, steps, key
        self.shape: tuple[int, ...] = ()
        self.notices: list[str] = []


def load(
    steps: Sequence[Step],
    paths: object,
    layout: object,
    reading: Reading,
    jobs: object,
    out: Array | None,
    keys: Iterator[bytes],
) -> tuple[Array, list[Loaded]]:
    sources = _check_paths(paths)
    threads = wanted_threads() if jobs is None else checks.integer("jobs", jobs, 1, MAX_THREADS)
    if reading.value_range == "auto" and reading.mode in convert.EIGHT_BIT_MODES:
        sources = [source.read() if hasattr(source, "read") else source for source in sources]
        reading = replace(reading, value_range=_common_range(sources, reading, threads))
    is_random = any(step.is_random for step in steps)
    files = [Loaded(source, steps, next(keys) if is_random else None) for source in sources]
    batch = _Batch(steps, files, checks.choice("layout", layout, _BATCH_LAYOUTS), reading, out)
    _for_each(batch.fill, len(sources), threads_that_fit(threads))
    return batch.array.result(), files


def _common_range(sources: Sequence[Source], reading: Reading, threads: int) -> depth.ValueRange:
    """The least and the greatest value in all the files that are deeper than 8 bits."""
    ends: list[float] = []

    def measure(index: int) -> None:
        with file_errors("read", sources[index]):
            decoder = open_image(sources[index])
            if decoder.header(reading.frame % decoder.frames).dtype != "uint8":
                frames = decoder.decode(
                    reading.frame, lambda _: None, max_pixels=reading.max_pixels
                )
                ends.extend(depth.seen_extremes([convert.first_bands(frames[0])]))

    _for_each(measure, len(sources), threads_that_fit(threads))
    return depth.widened(min(ends), max(ends)) if ends else None


def _check_paths(paths: object) -> list[Source]:
    if isinstance(paths, str | PathLike | bytes | bytearray | memoryview) or hasattr(paths, "read"):
        raise TypeError(f"paths must be a list of files, got one: use [{name_of(paths)}]")
    if isinstance(paths, set | frozenset) or not isinstance(paths, Iterable):
        raise TypeError(checks.wrong("paths", "a list of files, in the batch's order", paths))
    sources = list(paths)
    if not sources:
        raise ValueError("paths must have at least one file, which gives the batch its shape")
    return sources


class _Batch:
    """An array that the first picture gives a shape and a dtype, and that threads fill."""

    def __init__(
        self,
        steps: Sequence[Step],
        files: Sequence[Loaded],
        layout: LayoutName,
        reading: Reading,
        out: Array | None,
    ) -> None:
        self._steps, self._closing = steps, ConvertLayout.of(target=layout)
        self._files, self._reading, self._out = files, reading, out
        self.array: Future[Array] = Future()

    def fill(self, index: int) -> None:
        try:
            self._fill(index)
        except BaseException as error:
            if index == 0 and not self.array.done():  # others are waiting for it
                self.array.set_exception(error)
            raise

    def _fill(self, index: int) -> None:
        file = self._files[index]
        notify = file.notices.append
        try:
            picture, steps = self._read(file, notify)
            spec = spec_of(picture)
            if steps is None:
                file.steps = steps = self._fixed(file, picture, spec)
            file.shape = (*(file.shape or spec.size), spec.channels)
            plan = self._plan(picture, spec, steps, notify)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"cannot load {self._name(index)}: {error}") from error
        own = plan.output
        if index == 0:
            shape, out = own.with_batch(len(self._files)).shape, self._out
            self.array.set_result(
                allocate(shape, own.dtype) if out is None else checked_out(out, shape, own.dtype)
            )
        place = self.array.result()[
            (slice(None),) * own.layout.axes[0] + (slice(index, index + 1),)
        ]
        if own.shape != place.shape or own.dtype.name != place.dtype.name:
            raise ValueError(
                self._mismatch(index, own, ImageSpec(place.shape, own.layout, place.dtype))
            )
        if own.is_masked:
            notify("a batch holds no mask, so its missing samples are NaN, or 0 among integers")
        execute(plan, view_of(picture), place)

    def _fixed(self, file: Loaded, picture: Picture, spec: ImageSpec) -> Sequence[Step]:
        def settle(steps: Sequence[Step]) -> Sequence[Step]:
            return settled(steps, [Held(view_of(picture), spec)])

        return drawn(self._steps, spec, [file.key], settle) if file.key else settle(self._steps)

    def _plan(
        self, picture: Picture, spec: ImageSpec, steps: Sequence[Step], notify: Notify
    ) -> Plan:
        mode = self._reading.mode
        has_labels = mode == "index" or numbers.has_classes(picture)
        plan = plan_steps((*steps, self._closing), spec, notify)
        if has_labels and plan.effect is Effect.BLENDS:
            effects = (plan_steps(steps[: end + 1], spec).effect for end in range(len(steps)))
            name = steps[list(effects).index(Effect.BLENDS)].name
            raise ValueError(
                f'mode="{mode}" reads labels, which {name} would blend into others: '
                'use interpolation="nearest_exact", or for pooling mode="max"'
            )
        if plan.output.batch != 1:
            raise ValueError(f"the steps make several pictures of it, in shape {plan.output.shape}")
        return plan

    def _reduced(
        self, file: Loaded, decoder: Decoder, notify: Notify
    ) -> tuple[Picture, Sequence[Step]] | None:
        reading, steps = self._reading, self._steps
        if any(step.needs_pixels for step in steps) or decoder.format is not JPEG:
            return None
        file.shape = size = decoder.size(reading.orient)
        if file.key:
            mode = reading.mode or ""
            channels = len(mode) if mode in convert.EIGHT_BIT_MODES else decoder.header(0).channels
            spec = ImageSpec((*size, channels), LAYOUTS["HWC"], np.dtype(np.uint8))
            file.steps = steps = drawn(steps, spec, [file.key])
        return decode_reduced(
            decoder,
            steps,
            notify,
            max_pixels=reading.max_pixels,
            orient=reading.orient,
            is_drawn=bool(file.key),
        )

    def _read(self, file: Loaded, notify: Notify) -> tuple[Picture, Sequence[Step] | None]:
        """With the steps for that picture, if they had to be settled before it was decoded."""
        reading, mode = self._reading, self._reading.mode
        limit, orient = reading.max_pixels, reading.orient
        with file_errors("read", file.source):
            decoder, reduced, plain = open_image(file.source), None, None
            if mode == "stored" and decoder.holds_numbers:
                decoder.take_as_numbers()
            if not reading.full_decode and reading.frame == 0 and mode != "index":
                reduced = self._reduced(file, decoder, notify)
            steps = file.steps if file.shape else None
            if decoder.tile and not (
                reading.full_decode or reading.frame or file.key or mode == "index"
            ):
                size = decoder.size(orient)
                if (own := from_level(decoder, self._steps, 1, orient)) is not self._steps:
                    file.shape, steps = size, own
            if not reduced and reading.frame == 0 and mode != "stored":  # which keeps a profile
                crop = steps[0] if steps and file.key else None
                rows = crop.box[3] if isinstance(crop, Crop) else None
                plain = decoder.decode_plainly(mode, orient, limit, rows)
            if plain is not None:
                return Picture(plain, _NO_METADATA), steps
            if reduced:
                picture, steps = reduced
            else:
                [picture] = decoder.decode(
                    reading.frame, notify, max_pixels=limit, orient=orient, indices=mode == "index"
                )
        if mode is None:
            picture = convert.shown_as_srgb(picture, notify)
        elif mode in convert.EIGHT_BIT_MODES:
            levels = reading.value_range or _own_range(picture)
            [picture] = convert.to_mode([picture], mode, reading.background, levels, notify)
        return picture, steps

    def _name(self, index: int) -> str:
        return f"{name_of(self._files[index].source)} (paths[{index}])"

    def _mismatch(self, index: int, own: ImageSpec, first: ImageSpec) -> str:
        if own.size != first.size:
            found, wanted = (f"{f.size[1]} wide and {f.size[0]} high" for f in (own, first))
            advice = "add a step that fixes the size, such as cover, letterbox or center_crop"
        else:
            found, wanted = (f"as {s.channels}-channel {s.dtype.name}" for s in (own, first))
            advice = 'give a mode such as "RGB"'
        return f"{self._name(index)} ends {found}, but {self._name(0)} ends {wanted}: {advice}"


def _own_range(picture: Picture) -> depth.ValueRange:
    """Stretching each file by itself would give one value a different level in each."""
    if picture.pixels.dtype.name in ("uint8", "uint16"):
        return None
    shown = [convert.first_bands(picture)]
    if levels := depth.natural_range(shown):
        return levels
    low, high = depth.seen_extremes(shown)
    raise ValueError(
        f"its {picture.pixels.dtype} values, from {low:g} to {high:g}, do not say what is black "
        "and white: give value_range=(low, high) for all files, or mode=None to keep the values"
    )


def _for_each(work: Callable[[int], None], count: int, threads: int) -> None:
    """Call `work` for each index, starting them in order. A failure or Ctrl-C starts no more.

    What is raised is the failure of the least index, as on one thread.
    """
    indices, lock, stop = iter(range(count)), Lock(), Event()
    failures: dict[int, BaseException] = {}

    def serve() -> None:
        with num_threads(1):
            while not stop.is_set():
                with lock:
                    index = next(indices, None)
                if index is None:
                    return
                try:
                    work(index)
                except BaseException as error:
                    failures[index] = error
                    stop.set()

    if min(threads, count) == 1:
        serve()
    else:
        with ThreadPoolExecutor(threads, "megimg-load") as pool:
            try:
                # None works until all have started: the pool forgets a thread whose start Ctrl-C
                # interrupts, and would not wait for it.
                with lock:
                    workers = [pool.submit(serve) for _ in range(min(threads, count))]
                for worker in workers:
                    worker.result()
            finally:
                stop.set()
    if failures:
        raise failures[min(failures)]
