"""Files at URLs, through fsspec, which is imported when the first one is used."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

# Two letters or more, so that a Windows drive is no scheme. fsspec chains schemes with "::".
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+::)*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PASSWORD = re.compile(r"(://[^/:@]*):[^/]*@")


def is_url(text: object) -> bool:
    return isinstance(text, str) and _SCHEME.match(text) is not None


class Url(NamedTuple):
    """A file or a folder in some store. Every method raises `OSError` for any trouble with it."""

    root: str
    """As the user gave it."""
    below: str = ""
    """A path under that. It is kept apart, so that no name in it is read as fsspec's syntax."""

    @property
    def is_web(self) -> bool:
        """Web servers list no folders, and a query is neither a pattern nor part of a name."""
        return self.root.lower().startswith(("http://", "https://"))

    @property
    def name(self) -> str:
        """What messages and reports call it: the URL, without a password or a signed query."""
        root = _PASSWORD.sub(r"\1@", self.root)
        return _joined(root.partition("?")[0] if self.is_web else root, self.below)

    def exists(self) -> bool:
        with self._store() as (store, path):
            store.invalidate_cache()
            return bool(store.exists(path))

    def is_folder(self) -> bool:
        if self.is_web:
            return False
        with self._store() as (store, path):
            store.invalidate_cache()
            return bool(store.isdir(path))

    def files(self, depth: int | None) -> list[str]:
        """The paths of the files under this folder, from it, down to `depth` levels."""
        with self._store() as (store, path):
            store.invalidate_cache()
            return _relative(store.find(path, maxdepth=depth), path)

    def matches(self, pattern: str) -> list[str]:
        """The paths of the files under this folder that a glob matches."""
        with self._store() as (store, path):
            store.invalidate_cache()
            found = store.glob(_joined(path, pattern), detail=True)
            return _relative([name for name in found if found[name]["type"] == "file"], path)

    def read(self) -> bytes:
        with self._store() as (store, path):
            return bytes(store.cat_file(path))

    def write(self, data: bytes, *, overwrite: bool) -> None:
        """Put the file in place whole. Without `overwrite`, raises `FileExistsError`."""
        if self.is_web:
            raise OSError("a web address can only be read")
        with self._store() as (store, path):
            if store.async_impl:  # An object store, which has no folders and no partial objects.
                store.pipe_file(path, data, mode="overwrite" if overwrite else "create")
                return
            if not overwrite and store.exists(path):
                raise FileExistsError
            store.makedirs(path.rpartition("/")[0], exist_ok=True)
            with store.open(path, "wb", autocommit=False) as file:
                file.write(data)
            file.commit()

    @contextmanager
    def _store(self) -> Iterator[tuple[Any, str]]:
        try:
            from fsspec.core import url_to_fs

            scheme, separator, rest = self.root.partition("://")
            store, path = url_to_fs(scheme.lower() + separator + rest)
            yield store, _joined(path, self.below)
        except ImportError as error:
            raise OSError(f"{error}; s3:// and https:// need the extra megimg[s3]") from error
        except FileNotFoundError as error:  # Its text is only the path.
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT)) from error
        except FileExistsError as error:
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST)) from error
        except (OSError, MemoryError):
            raise
        except Exception as error:  # Each store's client has errors of its own.
            raise OSError(str(error) or type(error).__name__) from error


def _joined(folder: str, below: str) -> str:
    if not below or not folder or folder.endswith("/"):
        return folder + below
    return f"{folder}/{below}"


def _relative(paths: list[str], folder: str) -> list[str]:
    prefix = _joined(folder, "/")[:-1]
    return sorted(path.removeprefix(prefix) for path in paths if not path.endswith("/"))
