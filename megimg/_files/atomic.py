"""Putting a file in place whole, or not at all."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zlib import crc32

# With the dot and the tag, a name of four-byte characters stays under the usual 255 bytes.
_NAME_CHARACTERS = 48
_TEMPORARY = re.compile(r"(\..*)[0-9a-f]{8}\.megimg", re.DOTALL)
# What `link` answers on FAT, exFAT and network file systems that have no hard links.
_NO_HARD_LINKS = frozenset({errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS})


def write_atomically(
    path: Path, *parts: bytes | memoryview, overwrite: bool, flush: bool = False
) -> None:
    with atomically(path, overwrite=overwrite, flush=flush) as file:
        file.writelines(parts)


@contextmanager
def atomically(path: Path, *, overwrite: bool, flush: bool) -> Iterator[IO[bytes]]:
    """A file under a hidden name beside `path`, which gets that name if the block ends well.

    Without `overwrite`, a different file raises `FileExistsError`. With it, the new file takes
    the old one's owner, permissions and attributes, and a symbolic link goes on pointing where it
    did. With `flush`, it is on the disk before the old one goes.
    """
    replaces = overwrite and path.exists()
    if replaces and not path.is_file():
        raise OSError("it is not a regular file")
    if overwrite:
        path = Path(os.path.realpath(path))

    temporary = path.with_name(f"{_stem_for(path)}{os.urandom(4).hex()}.megimg")
    try:
        with temporary.open("x+b") as file:
            if replaces:
                _inherit(path, temporary)
            yield file
            if replaces and flush:
                file.flush()
                os.fsync(file.fileno())
        if overwrite:
            temporary.replace(path)
        elif not _is_repeat(path, temporary):
            _claim(path, temporary)
    finally:
        temporary.unlink(missing_ok=True)


def _is_repeat(path: Path, temporary: Path) -> bool:
    """A stopped run or a cluster's lost worker may have written the very same."""
    if not path.is_file():
        return False
    import filecmp

    return filecmp.cmp(path, temporary, shallow=False)


def _inherit(old: Path, new: Path) -> None:
    """Only root may give a file away, but anyone may give it to a group of their own."""
    from shutil import copystat

    if hasattr(os, "chown"):
        status = old.stat()
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(PermissionError):  # FAT has no permissions to set.
        copystat(old, new)  # Writing then gives it a time of its own.


def flush_folder(folder: Path) -> None:
    """Put its files' names on the disk, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_leftovers(paths: Iterable[Path]) -> None:
    """Remove the temporary files that a killed writer of these paths left.

    Those of other paths stay, since another batch may be at work in the same folder.
    """
    leftovers: dict[Path, dict[str, list[str]]] = {}
    for path in paths:
        if path.parent not in leftovers:
            leftovers[path.parent] = _temporaries_in(path.parent)
        for name in leftovers[path.parent].pop(_stem_for(path), []):
            with suppress(OSError):
                path.with_name(name).unlink()


def _stem_for(path: Path) -> str:
    """How the name of each temporary file for `path` starts."""
    return f".{path.name[:_NAME_CHARACTERS]}.{crc32(os.fsencode(path.name)):08x}"


def _temporaries_in(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if match := _TEMPORARY.fullmatch(entry.name):
                found.setdefault(match[1], []).append(entry.name)
    return found


def _claim(path: Path, temporary: Path) -> None:
    """Give `temporary` the name `path`. Unlike a rename, a link fails if the name is taken."""
    try:
        path.hardlink_to(temporary)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        temporary.rename(path)
