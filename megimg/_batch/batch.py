"""A batch: the checking of a request, and the running of all its jobs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._files.atomic import remove_leftovers
from .._files.errors import ImageFileError, name_of
from .._files.formats import is_readable
from .._files.streams import STANDARD_OUTPUT, Place, Stream, place_of, stored_at, text_of
from .._options import spelled
from . import outputs
from .clashes import Clashes, identity
from .inputs import Listing, Name
from .job import Job
from .report import check_report, recording
from .request import Request
from .results import FileResult, Status
from .sources import being_split
from .stages import Work, already_done, failed
from .wanted import Wanted, is_own_output, numbered
from .workers import Numbered, Tell, Workers

if TYPE_CHECKING:
    from .ledger import Ledger
    from .record import Progress


class Batch:
    """Making one lists the inputs, and raises `ValueError` for a request that cannot be met."""

    def __init__(self, work: Work, request: Request) -> None:
        _check_choices(work, request)
        self._work, self._request = work, request
        inputs, output, report = request.inputs, request.output, request.report
        count, is_stream = len(inputs) + len(request.listed or ()), outputs.is_stream(output)
        if is_stream and report is not None and _same_output(report, output):
            raise ValueError("the picture and the report cannot both go to standard output")
        self._uses_stream = is_stream or "-" in inputs
        if count != 1 and ("-" in inputs or (is_stream and not request.join)):
            raise ValueError("- (standard input or output) needs exactly one input")
        if self._uses_stream and request.update:
            raise ValueError(f"{spelled('update')} needs files, not standard input or output")
        self._report = None if report is None else check_report(report, request.dry_run)

        template = request.template()
        listing = Listing(
            inputs,
            recursive=request.recursive,
            is_wanted=is_readable if request.raw is None else bool,
            output_folder=(template or request.in_folder()).folder,
            exclude=request.exclude,
            listed=request.listed or (),
        )
        self._unlisted, self._passed_over = listing.failures, listing.passed_over
        is_batch = count != 1 or request.is_list or listing.has_folders or listing.has_globs
        is_batch |= len(request.widths) > 1 or len(request.formats) > 1
        if not template and is_batch and not (is_stream or outputs.names_a_file(output)):
            template = None if request.join else request.in_folder()
        if not (template or request.join) and (count := max(len(listing.files), count)) > 1:
            raise ValueError(
                f"{count} pictures cannot all be written to {name_of(output)!r}: end a folder's "
                f"name with /, give a template such as 'out/{{stem}}.png', or {spelled('join')}"
            )
        if template and "-" in inputs:
            raise ValueError("standard input has no name to take into a folder; name a file")
        self._output: outputs.Output = template or outputs.one_file(output, *request.formats[:1])
        request.check_names(self._output)
        # A joined file must not silently lack the pages of an input that was not found.
        files = [] if request.join and listing.failures else listing.files
        self._wanted = Wanted(work, request, self._output, files)
        if request.join and not (self._wanted.files or listing.failures):
            raise ValueError(f"no input is left for {spelled('join')}")
        self.is_several = (is_batch and not request.join) or self._wanted.each != 1
        self.total = len(self._unlisted) + len(self._wanted.files) * (self._wanted.each or 1)
        """The most results that `run` will tell of, as far as that is known yet."""
        self.unfinished: Path | None = None
        """The record that a run has left, if it changed files in place and not all were done."""

    @property
    def passed_over(self) -> int:
        return self._passed_over + self._wanted.passed_over

    def check_shareable(self) -> None:
        """Raise `ValueError` unless other processes can reach the files."""
        if self._uses_stream:
            raise ValueError("- (standard input or output) cannot be used on a cluster")

    def run(self, workers: Workers, tell: Callable[[tuple[int, int], FileResult], None]) -> None:
        """Make every result, and tell of each once it is done, with a key that sorts them."""
        if workers.executor is not None:
            self.check_shareable()
        request, wanted, counts = self._request, self._wanted, Counter[Status]()
        ledger = self._ledger() if request.update else None
        fresh, orders = self._set_aside(ledger) if ledger else ([], range(len(wanted.files)))
        wanted.multiply()
        progress = None if ledger else self._progress()
        resumes = (progress or self._work.skip_existing) and not request.dry_run
        with recording(self._report, self._settled(progress) if resumes else None) as record:

            def told(key: tuple[int, int], result: FileResult) -> None:
                counts[result.status] += 1
                record(result)
                tell(key, result)

            def settle(number: int, result: FileResult) -> None:
                told((orders[wanted.files[number].order] if number >= 0 else -1, number), result)

            for result in self._unlisted:
                settle(-1, result)
            for order, result in fresh:
                told((order, 0), result)
            try:
                with ledger.keeping() if ledger else nullcontext():
                    self._run_jobs(workers, progress, ledger, [r for _, r in fresh], settle)
                if progress is not None and not (counts["failed"] or request.dry_run):
                    progress.finish(job.target for job in self._in_place_jobs())
            finally:
                being_split.clear()
                if progress is not None and progress.record.path.exists():
                    self.unfinished = progress.record.path

    def _run_jobs(
        self,
        workers: Workers,
        progress: "Progress | None",
        ledger: "Ledger | None",
        fresh: Sequence[FileResult],
        settle: Tell,
    ) -> None:
        wanted, dry_run = self._wanted, self._request.dry_run
        if not wanted.files:
            return
        numbers = list(wanted.look(workers, settle))
        clashes = Clashes(
            numbers,
            wanted.job,
            lambda number: wanted.files[number].path is not None,
            lambda place: progress is not None and _is_done(progress, place),
            self._work.options.overwrite,
        )
        self._passed_over += len({wanted.files[n].order for n in clashes.earlier_results})
        dropped = clashes.repeats | clashes.earlier_results
        kept = [number for number in numbers if number not in dropped]
        self.total = len(self._unlisted) + len(fresh) + len(kept)

        if (self._work.skip_existing or progress or ledger) and not dry_run:
            remove_leftovers(self._targets(kept))
        record = None if progress is None or workers.may_repeat else progress.record
        work = self._work._replace(record=record)
        stages = work.screen, work.plan if dry_run else work.write
        job_at: Callable[[int], Job | FileResult] = wanted.job
        if ledger:
            from .updating import Update

            update = Update(work)
            stages = update.screen, update.plan if dry_run else update.write
            job_at = self._with_receipts(ledger, fresh)
            settle = settle if dry_run else self._noting(ledger, dropped, settle)
        jobs = self._checked(
            kept, lambda n: clashes.refused.get(n) or job_at(n), workers, progress, settle
        )
        workers.run(stages, jobs, wanted.families, settle)
        if workers.executor is not None and not dry_run:  # A worker may have been lost.
            remove_leftovers(self._targets(kept))

    def _ledger(self) -> "Ledger":
        from .ledger import Ledger
        from .record import digest

        request, output = self._request, self._output
        pattern = output.pattern if isinstance(output, outputs.Template) else text_of(output.place)
        formats = [format.suffixes[0] for format in request.formats]
        asked = pattern, formats, request.widths, request.copies, request.tiling, request.raw
        return Ledger(output.folder, pattern, digest(self._work.version(), repr(asked)))

    def _set_aside(self, ledger: "Ledger") -> tuple[list[tuple[int, FileResult]], Sequence[int]]:
        """The results of the inputs that need nothing, and the places of the inputs that stay."""
        wanted, fresh, stay = self._wanted, list[tuple[int, FileResult]](), {}
        places, seen = [file.place for file in wanted.files], set()
        names = [*map(ledger.name_of, places)]
        earlier = ledger.results_among(set(names))
        for order, (file, place, name) in enumerate(zip(wanted.files, places, names, strict=True)):
            tree = wanted.tree(file)
            if file.path and name in earlier:
                self._passed_over += 1
            elif not self._request.join and (results := ledger.fresh_results(place, tree)):
                if (name, tree) not in seen:  # A file named twice is told of once.
                    fresh += [(order, result) for result in results]
                seen.add((name, tree))
            else:
                stay[order] = file
        wanted.files = list(stay.values())
        return fresh, list(stay)

    def _with_receipts(
        self, ledger: "Ledger", fresh: Sequence[FileResult]
    ) -> Callable[[int], Job | FileResult]:
        from .record import digest

        version, is_seeded = self._work.version(), self._work.seed is not None
        owners = {
            ledger.name_of(stored_at(name)): result.input
            for result in fresh
            for name in (result.input, result.output or "")
        }

        def job_at(number: int) -> Job | FileResult:
            if not isinstance(job := self._wanted.job(number), Job):
                return job
            source, target = name_of(job.source), name_of(job.target)
            if is_own_output(job):
                return failed(job, f"{source} is its own output, which {spelled('update')} refuses")
            if owner := owners.get(ledger.name_of(job.target)):
                return failed(job, f"{source} would replace {target}, which is {name_of(owner)}'s")
            asked = job.format and job.format.suffixes, job.width, job.page, job.box, job.raw
            request = digest(version, repr((asked, is_seeded and job.key)))
            return replace(job, request=request, earlier=ledger.receipt_for(job.target))

        return job_at

    def _noting(self, ledger: "Ledger", dropped: set[int], settle: Tell) -> Tell:
        wanted = self._wanted
        counts = Counter(file.order for n, file in enumerate(wanted.files) if n not in dropped)

        def note(number: int, result: FileResult) -> None:
            if result._receipt and isinstance(job := wanted.job(number), Job):
                file = wanted.files[number]
                ends = job.source, job.target, wanted.tree(file)
                ledger.add(*ends, counts[file.order], result._receipt)
            settle(number, result)

        return note

    def _progress(self) -> "Progress | None":
        """That of earlier runs, if this one changes files in place."""
        if next(self._in_place_jobs(), None) is None:
            return None
        from .record import Progress, Record, digest

        roots = dict.fromkeys(file.root for file in self._wanted.files)
        formats, widths = self._request.formats, self._request.widths
        request = digest(self._work.request(formats[0] if formats else None), *map(str, widths))
        return Progress(Record.of(self._output.folder, request, map(identity, roots)))

    def _all_jobs(self) -> Iterator[Job]:
        jobs = map(self._wanted.job, range(len(self._wanted.files)))
        return (job for job in jobs if isinstance(job, Job))

    def _in_place_jobs(self) -> Iterator[Job]:
        jobs = self._all_jobs() if self._work.options.overwrite else ()
        return (job for job in jobs if job.in_place and not self._has_other_uses(job))

    def _has_other_uses(self, job: Job) -> bool:
        return len(job.joined) > 1 or self._wanted.each != 1

    def _settled(self, progress: "Progress | None") -> Callable[[str], bool]:
        """Whether the output of this name has been changed in place, and will now be skipped."""
        if progress is not None:
            copies = {text_of(job.target) for job in self._all_jobs() if not job.in_place}
            return lambda name: name not in copies and _is_done(progress, stored_at(name))
        names = {text_of(job.target) for job in self._all_jobs() if is_own_output(job)}
        return names.__contains__

    def _checked(
        self,
        numbers: Iterable[int],
        job_at: Callable[[int], Job | FileResult],
        workers: Workers,
        progress: "Progress | None",
        settle: Tell,
    ) -> Iterator[Numbered]:
        report = None if isinstance(self._report, Stream | None) else identity(self._report)

        def checked(number: int) -> Job | FileResult:
            if isinstance(job := job_at(number), FileResult):
                return job
            if report is not None and identity(job.target) == report:
                return failed(job, f"{name_of(job.source)} would be written over the report")
            if job.in_place and self._has_other_uses(job):
                return failed(job, f"{name_of(job.target)} is an input, which others are made from")
            if job.in_place and workers.may_repeat:
                return failed(
                    job,
                    f"{name_of(job.source)} cannot be changed in place on a cluster, "
                    "where a repeated task would change it twice",
                )
            if job.in_place and progress:
                try:
                    return already_done(job) if progress.is_done(job.target) else job
                except ImageFileError as error:
                    return failed(job, str(error))
            return job

        return numbered(numbers, checked, settle)

    def _targets(self, numbers: Sequence[int]) -> Iterator[Path]:
        for job in map(self._wanted.job, numbers):
            if isinstance(job, Job) and isinstance(job.target, Path):
                yield job.target


def _check_choices(work: Work, request: Request) -> None:
    options = work.options
    if work.skip_existing and options.overwrite:
        raise ValueError("existing files cannot be both skipped and overwritten; choose one")
    if work.skip_existing and request.update:
        names = spelled("skip_existing"), spelled("update")
        raise ValueError("{} keeps the stale results that {} redoes; choose one".format(*names))
    if options.strip and options.encoding.keep_location:
        names = spelled("strip"), spelled("keep_location")
        raise ValueError("{} removes the position that {} keeps; choose one".format(*names))
    if request.copies > 1 and not work.pipeline._is_random:
        raise ValueError(
            f"{spelled('copies', request.copies)} needs a random step, or all are alike"
        )
    if options.delay and not request.join:
        raise ValueError(
            f"{spelled('delay', ...)} is for the animation that {spelled('join')} makes"
        )


def _same_output(first: Name, second: str) -> bool:
    return place_of(first, STANDARD_OUTPUT) == place_of(second, STANDARD_OUTPUT)


def _is_done(progress: "Progress", target: Place) -> bool:
    try:
        return progress.is_done(target)
    except ImageFileError:
        return False
