import errno
import os
import resource
import stat
from pathlib import Path

import pytest

from megimg import ImageFileError, write
from megimg._files.atomic import write_atomically


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.png"


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_new_file_has_ordinary_permissions(overwrite, path):
    write_atomically(path, b"new", overwrite=overwrite)
    assert os.listdir(path.parent) == [path.name]
    ordinary = path.with_name("ordinary")
    ordinary.write_bytes(b"")
    assert path.stat().st_mode == ordinary.stat().st_mode


def test_the_data_is_complete_under_a_dot_name_before_the_rename(path, monkeypatch):
    seen = []
    monkeypatch.setattr(Path, "replace", lambda self, _: seen.append((self, self.read_bytes())))
    write_atomically(path, b"new", overwrite=True)
    [(temporary, data)] = seen
    assert (temporary.parent, temporary.name[0], data) == (path.parent, ".", b"new")


def test_replacing_keeps_permissions_and_links(path):
    path.write_bytes(b"old")
    path.chmod(0o600)
    link = path.with_name("link.png")
    link.symlink_to(path.name)
    write_atomically(link, b"new", overwrite=True)
    assert link.is_symlink()
    assert path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_an_existing_file_is_kept_without_overwrite(has_hard_links, path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_hard_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    write_atomically(path, b"first", overwrite=False)
    with pytest.raises(FileExistsError):
        write_atomically(path, b"second", overwrite=False)
    assert path.read_bytes() == b"first"
    assert os.listdir(path.parent) == [path.name]


def test_a_failed_write_leaves_the_old_file_whole(path, noise):
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(ImageFileError, match=r"out\.png: File too large"):
            write(path, noise(64, 64))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == b"old"
    assert os.listdir(path.parent) == [path.name]


def test_only_regular_files_are_replaced(path, noise):
    os.mkfifo(path)
    with pytest.raises(ImageFileError, match="not a regular file"):
        write(path, noise(2, 2))
    assert path.is_fifo()


def test_the_longest_name(tmp_path):
    path = tmp_path / ("x" * 251 + ".png")
    write_atomically(path, b"new", overwrite=False)
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_replacing_keeps_the_owner(path):
    path.write_bytes(b"old")
    os.chown(path, 1234, 4321)
    write_atomically(path, b"new", overwrite=True)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)


def test_replacing_keeps_extended_attributes(path):
    path.write_bytes(b"old")
    try:
        os.setxattr(path, "user.rating", b"5")
    except (OSError, AttributeError):
        pytest.skip("this file system has no extended attributes")
    write_atomically(path, b"new", overwrite=True)
    assert os.getxattr(path, "user.rating") == b"5"
