"""Files at URLs, through fsspec, which is imported when the first one is used."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

# Two letters or more, so that a Windows drive is no scheme. fsspec chains schemes with "::".
_SCHEME = r"(?i)([a-z][a-z0-9+.-]+::)*[a-z][a-z0-9+.-]+://"
# One slash is what is left of an address that has been taken for a path.
_WEB = r"(?i:https?|ftps?)://?+"
# Each has what stays, and then what may be secret. A user's name may itself be a token on the web,
# while other stores keep a container's name there. A password may hold slashes, unlike a port.
_SECRETS = (
    rf"({_WEB})([^/?#:@]*(?::(?!\d+[/?#])[^?#@]*)?(?:@[^/?#@]*)*@)",
    r"(://[^/:@]*)(:(?!\d+/)[^@]*(?:@[^/@]*)*)(?=@)",
    rf"({_WEB}[^?#]*?)((?:[?#]|;\w+=)(?:(?!::[a-z0-9]+://).)*)",
    r"(://[^?]*)(\?[\w.~%-]+=(?:(?!::).)*)",
)


def is_url(text: object) -> bool:
    return isinstance(text, str) and "://" in text and re.match(_SCHEME, text) is not None


def without_secrets(url: str) -> str:
    """A URL without its password, token or signed query.

    >>> without_secrets("https://me:password@example.com/a.png?signature=1")
    'https://example.com/a.png'
    """
    for pattern in _SECRETS:
        url = re.sub(pattern, r"\1", url)
    return url


def redacted(message: str) -> str:
    """The same for each URL in a message."""
    if ":/" not in message:
        return message
    url = r"""(?<![\w+.-])[a-zA-Z][\w+.-]{1,30}:/[^\s]*?(?=['"]?[,;:.)]*(?:\s|$))"""
    return re.sub(url, lambda match: without_secrets(match[0]), message)


class Url(NamedTuple):
    """A file or a folder in some store. Every method raises `OSError` for any trouble with it."""

    root: str
    """As the user gave it."""
    below: str = ""
    """A path under that. It is kept apart, so that no name in it is read as fsspec's syntax."""

    @property
    def is_web(self) -> bool:
        """Web servers list no folders, and a query is neither a pattern nor part of a name."""
        return re.match(r"(?i)(\w+::)*https?://", self.root) is not None

    @property
    def name(self) -> str:
        """What messages and reports call it: the URL, without a password or a signed query."""
        return _joined(without_secrets(self.root), self.below)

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

    def size(self) -> int | None:
        """In bytes, if the store says."""
        with self._store() as (store, path):
            store.invalidate_cache()
            size: int | None = store.size(path)
            return size

    def read(self, start: int | None = None, end: int | None = None) -> bytes:
        with self._store() as (store, path):
            return bytes(store.cat_file(path, start=start, end=end))

    def write(self, data: bytes | Iterator[bytes], *, overwrite: bool) -> None:
        """Put the file in place whole. Without `overwrite`, raises `FileExistsError`."""
        if self.is_web:
            raise OSError("a web address can only be read")
        with self._store() as (store, path):
            is_cache = "cache" in store.protocol  # which puts a file in place as it is closed
            # An object store has no folders and no partial objects.
            is_object_store = store.async_impl and not is_cache
            if is_object_store and isinstance(data, bytes):
                store.pipe_file(path, data, mode="overwrite" if overwrite else "create")
                return
            if not overwrite and store.exists(path):
                raise FileExistsError
            if not is_object_store:
                store.makedirs(path.rpartition("/")[0], exist_ok=True)
            with store.open(path, "wb", autocommit=is_cache) as file:
                for part in [data] if isinstance(data, bytes) else data:
                    file.write(part)
            if not is_cache:
                file.commit()

    @contextmanager
    def _store(self) -> Iterator[tuple[Any, str]]:
        try:
            from fsspec.core import url_to_fs

            scheme, separator, rest = self.root.partition("://")
            url, options = scheme.lower() + separator + rest, {}
            if self.is_web:  # A signature holds only for the URL as it was given.
                url = quote(url, safe="%!$&'()*+,/:;=?@[]#", errors="surrogateescape")
                options = {scheme.lower().rpartition(":")[2]: {"encoded": True}}
            store, path = url_to_fs(url, **options)
            yield store, _joined(path, self.below)
        except ImportError as error:
            raise OSError(f"{error}; s3:// and https:// need the extra megimg[s3]") from error
        except MemoryError:
            raise
        except (
            Exception
        ) as error:  # Each store's client has errors of its own, which quote the URL.
            for kind, number in (FileNotFoundError, errno.ENOENT), (FileExistsError, errno.EEXIST):
                if isinstance(error, kind):
                    raise OSError(number, os.strerror(number)) from None
            raise OSError(self._cause(error)) from None

    def _cause(self, error: Exception) -> str:
        if type(error).__name__ == "TooManyRedirects":  # whose own text says nothing
            return "the server redirects it endlessly"
        if isinstance(status := getattr(error, "status", None), int) and status >= 400:
            return f"the server answered {status} {getattr(error, 'message', '')}".strip()
        cause = redacted(getattr(error, "strerror", None) or str(error) or type(error).__name__)
        # A client may quote just a part of a URL that it could not make sense of.
        secrets = (match[2] for pattern in _SECRETS for match in re.finditer(pattern, self.root))
        for word in {word for secret in secrets for word in re.findall(r"[^\s/:@?&=]{4,}", secret)}:
            cause = cause.replace(word, "...")
        return cause


def _joined(folder: str, below: str) -> str:
    if not below or not folder or folder.endswith("/"):
        return folder + below
    return f"{folder}/{below}"


def _relative(paths: list[str], folder: str) -> list[str]:
    prefix = _joined(folder, "/")[:-1]
    return sorted(path.removeprefix(prefix) for path in paths if not path.endswith("/"))
