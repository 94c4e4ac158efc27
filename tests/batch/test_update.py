"""Making only what has changed: nothing stale is kept, and nothing of the user's is lost."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import megimg
from megimg import Pipeline, run_batch
from megimg._batch import stamps

LEDGER = Path("out/.megimg-update.jsonl")
HALF = Pipeline().resize(scale=0.5)


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder, pictures, monkeypatch):
    """Their status is trusted at once, as that of older files is."""
    pictures("in/a b.bmp", "in/é\n.bmp")
    monkeypatch.setattr(stamps, "_is_recent", lambda _: False)


def update(steps=HALF, inputs="in", output="out", **options):
    report = run_batch(steps, inputs, output, update=True, **options)
    return len(report.written), len(report.skipped), len(report.failed)


def test_a_rerun_opens_no_picture(decodes, monkeypatch):
    how = {"widths": [20, 90, 99], "format": ["png", "jpg"], "update": True}
    first = run_batch(HALF, "in", "out", **how).written
    decodes.clear()
    monkeypatch.setattr(stamps, "open_stored", None)
    second = run_batch(HALF, ["in", "in/a b.bmp"], "out", **how).skipped
    facts = [sorted((r.input, r.output, r.width, r.bytes) for r in own) for own in (first, second)]
    assert (facts[0], len(first), decodes) == (facts[1], 8, [])


def test_an_input_that_keeps_its_size_and_date_is_seen_to_change(pictures):
    update()
    status = os.stat("in/a b.bmp")
    data = Path("in/a b.bmp").read_bytes()
    while os.stat("in/a b.bmp").st_ctime_ns == status.st_ctime_ns:
        Path("in/a b.bmp").write_bytes(data[:-90] + bytes(90))
        os.utime("in/a b.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert update() == (1, 1, 0)


def test_files_that_share_their_size_and_times_are_told_apart(monkeypatch):
    real = os.stat

    def timeless(path, **options):
        return os.stat_result(real(path, **options), {f"st_{kind}time_ns": 1 for kind in "amc"})

    monkeypatch.setattr(os, "stat", timeless)
    assert update(inputs="in/a b.bmp", output="out/c.png") == (1, 0, 0)
    assert update(inputs="in/é\n.bmp", output="out/c.png") == (1, 0, 0)


@pytest.mark.parametrize(
    "change",
    [
        *("--quality 50", "--progressive", "--strip", "--srgb", "--flatten red", "--effort 2"),
        *("--max-bytes 9k", "--colors 9", "--widths 50", "--pages 1", "--step invert"),
        *("--background red", "--full-decode", "--keep-location", "--range 0,99"),
    ],
)
def test_any_changed_option_makes_them_again(change, run):
    line = "run in -o out/ --format jpg --update --step 'blur --sigma 1'"
    for own in line, f"{line} {change}", line:
        assert "2 written, 0 failed" in run(own).stderr
        assert "0 written, 2 up to date" in run(own).stderr


def test_so_do_a_changed_logo_and_recipe(run):
    logo = np.zeros((50, 50, 3), np.uint8)
    for value, opacity, written in (0, 1, 2), (0, 1, 0), (1, 1, 2), (1, 0.999999, 2):
        logo[25, 25] = value
        megimg.write("logo.png", logo)
        step = f"op = 'composite'\noverlay = 'logo.png'\nopacity = {opacity}"
        Path("r.toml").write_text(f"version = 1\n[[step]]\n{step}")
        assert f"{written} written" in run("run in -o out/ --recipe r.toml --update").stderr


def test_new_widths_and_names_add_results_and_delete_none():
    assert update(widths=[20, 40]) == (4, 0, 0)
    assert update(widths=[30, 40]) == (2, 2, 0)
    assert update(widths=[30, 40], output="out/{width}/{name}") == (4, 0, 0)
    os.remove("in/a b.bmp")
    os.remove("out/é\n-10.bmp")
    assert update(widths=[20, 40]) == (1, 1, 0)
    assert len(list(Path("out").rglob("*.bmp"))) == 10


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("steps", [HALF, HALF.invert()], ids=["same", "other"])
def test_a_file_of_the_users_is_replaced_only_with_overwrite(is_edited, steps, pictures):
    if is_edited:
        update()
    pictures("out/a b.bmp", shape=(20, 31, 3))
    mine = Path("out/a b.bmp").read_bytes()
    for _ in range(2):
        [failure] = run_batch(steps, "in", "out", update=True).failed
        assert ("has been changed" if is_edited else "was not made with") in failure.error
    assert Path("out/a b.bmp").read_bytes() == mine
    assert update(steps, overwrite=True) == (1, 1, 0)


def test_an_input_is_never_replaced(pictures, tree):
    before = tree("in")
    assert update(output="in", overwrite=True) == (0, 0, 2)
    assert tree("in") == before


def test_a_new_input_does_not_take_anothers_result(pictures):
    update(format="png")
    pictures("in/a b.tif")
    made = Path("out/a b.png").read_bytes()
    assert update(format="png") == (0, 2, 1)
    assert Path("out/a b.png").read_bytes() == made


def test_one_runs_results_may_be_anothers_inputs():
    update()
    assert update(inputs="out", format="png") == (2, 0, 0)
    assert update(inputs="out", format="png") == (0, 2, 0)


def test_results_that_have_lost_their_input_do_not_become_inputs():
    update(output="in", widths=[20, 40])
    os.remove("in/a b.bmp")
    assert update(output="in", widths=[20, 40]) == (0, 2, 0)


def test_a_stopped_run_is_finished(pictures):
    pictures(*(f"in/{number}.bmp" for number in range(6)))
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def stop(_):
        if not LEDGER.read_bytes().count(b"\n") > 1:
            signal.raise_signal(signal.SIGINT)

    try:
        with pytest.raises(KeyboardInterrupt):
            update(jobs=1, progress=stop)
    finally:
        signal.signal(signal.SIGINT, inherited)
    done = len(list(Path("out").glob("*.bmp")))
    assert update() == (8 - done, done, 0)


@pytest.mark.parametrize("how", [{}, {"output": "out/all.tif", "join": True}])
def test_a_result_whose_line_a_kill_has_cut_is_taken_on(how):
    count = update(**how)[0]
    LEDGER.write_bytes(LEDGER.read_bytes()[:-20])
    assert update(**how) == (1, count - 1, 0)
    assert update(HALF.invert(), **how) == (count, 0, 0)


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_folder_may_be_moved_or_copied(move, decodes):
    os.renames("in", "one/in")
    update(inputs="one/in", output="one/out")
    move("one", "two")
    decodes.clear()
    assert (update(inputs="two/in", output="two/out"), decodes) == ((0, 2, 0), [])


def test_a_joined_file_follows_its_inputs_and_their_order(pictures):
    pictures("c.bmp")
    a, b = sorted(Path("in").iterdir())
    for inputs, written in ([a, b], 1), ([a, b], 0), ([b, a], 1), ([b, a, "c.bmp"], 1), ([b], 1):
        assert update(inputs=inputs, output="all.pdf", join=True) == (written, 1 - written, 0)


def test_urls(rng, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    store = pytest.importorskip("fsspec").filesystem("memory")
    ends = {"inputs": "memory://updated/in/", "output": "memory://updated/out/"}
    data = Path("in/a b.bmp").read_bytes()
    try:
        for own, written in (data, 1), (data, 0), (data[:-90] + bytes(90), 1):
            store.pipe("updated/in/a b.bmp", own)
            assert update(**ends) == (written, 1 - written, 0)
        store.pipe("updated/out/a b.bmp", b"mine")
        assert update(**ends) == (0, 0, 1)
        assert store.cat("updated/out/a b.bmp") == b"mine"
    finally:
        store.rm("updated", recursive=True)


def test_a_dry_run_tells_what_is_stale_and_changes_nothing(pictures, tree):
    update()
    pictures("in/a b.bmp")
    before = tree("out")
    report = run_batch(HALF, "in", "out", update=True, dry_run=True)
    assert ([r.input for r in report.planned], len(report.skipped)) == (["in/a b.bmp"], 1)
    assert tree("out") == before


def test_the_ledger_does_not_grow_with_each_change():
    for sigma in range(1, 6):
        update(HALF.gaussian_blur(sigma))
    assert len(LEDGER.read_text().split("\n")) <= 4


def test_a_stored_ledger_still_tells_results_from_the_users_files():
    stored = Path(__file__).with_name("update-version-1.jsonl")
    os.mkdir("out")
    shutil.copy(stored, LEDGER)
    Path("out/a b.bmp").write_bytes(b"a result")
    Path("out/é\n.bmp").write_bytes(b"edited since")
    assert update() == (1, 0, 1)
    old, new = (json.loads(path.read_text().split("\n")[-1]) for path in (stored, LEDGER))
    assert old.keys() <= new.keys()


@pytest.mark.parametrize("value", [None, [], {}, "\0", 1.5])
def test_a_damaged_ledger_loses_nothing(value):
    update()
    lines = [json.loads(text) for text in LEDGER.read_text().split("\n")[1:]]
    for key in lines[0].keys() - {"version"}:
        LEDGER.write_text("[]\n7\n" + "\n".join(json.dumps(line | {key: value}) for line in lines))
        report = run_batch(HALF, "in", "out", update=True)
        assert [result.width for result in report.written + report.skipped] == [30, 30], key


def test_a_later_ledger_is_refused(run):
    update()
    LEDGER.write_text('{"version": 2}')
    result = run("convert in -o out/ --update")
    assert (result.exit_code, "upgrade megimg" in result.stderr) == (1, True)
