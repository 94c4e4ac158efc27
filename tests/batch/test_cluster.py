"""Batches on a real Dask cluster of worker processes, on loopback."""

import os
import shutil
import socket
from concurrent.futures import Executor, Future
from pathlib import Path
from types import SimpleNamespace

import pytest

from megimg import Pipeline, run_batch

distributed = pytest.importorskip("distributed", reason="it needs the extra megimg[dask]")

HALF = Pipeline().resize(scale=0.5)


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def sabotage(client):
    """Makes workers die as they give a certain output its name: before that, or once after."""

    def install(name, once_marker=None):
        class Sabotage(distributed.WorkerPlugin):
            def setup(self, worker):
                self.link = Path.hardlink_to

                def link(path, temporary):
                    if path.name == name and once_marker is None:
                        os._exit(1)
                    self.link(path, temporary)
                    if path.name == name and not once_marker.exists():
                        once_marker.touch()
                        os._exit(1)

                Path.hardlink_to = link

            def teardown(self, worker):
                Path.hardlink_to = self.link

        client.register_plugin(Sabotage(), name="sabotage")

    yield install
    client.wait_for_workers(2)
    client.unregister_worker_plugin("sabotage")


@pytest.fixture
def many(pictures):
    """Enough for chunks of three."""
    pictures("in/0.png", shape=(8, 8, 3))
    for number in range(1, 200):
        shutil.copy("in/0.png", f"in/{number}.png")


def test_the_command_gives_a_local_runs_bytes(client, pictures, start, run, tree):
    pictures(*(f"in/{n}/a.{suffix}" for n in range(3) for suffix in ("jpg", "png", "webp", "tif")))
    Path("in/bad.png").touch()
    line = "run in -r --step 'resize --width 33' --step 'blur --sigma 1' -o"
    local = run(f"{line} local/{{width}}_{{name}}")
    process = start(f"{line} cluster/{{width}}_{{name}} --scheduler {client.scheduler.address}")
    errors = process.communicate(timeout=120)[1].decode()
    assert (process.returncode, local.exit_code) == (1, 1)
    assert errors.splitlines()[-1] == "12 written, 1 failed"
    assert "in/0/a.png -> cluster/0/33_a.png" in errors
    assert tree("cluster") == tree("local")


def test_a_lost_worker_loses_no_file(client, sabotage, many, tree, tmp_path):
    sabotage("101.png", tmp_path / "died")
    report = run_batch(HALF, "in", "out", executor=client.get_executor())
    assert Path("died").exists()
    assert (len(report.written), report.failed) == (200, [])
    assert sorted(tree("out")) == sorted(tree("in"))


def test_a_file_that_kills_every_worker_fails_alone(client, sabotage, many, tree):
    sabotage("101.png")
    report = run_batch(HALF, "in", "out", executor=client.get_executor())
    assert [file.input for file in report.failed] == ["in/101.png"]
    assert len(tree("out")) == len(report.written) == 199


def test_a_file_that_was_only_on_the_same_worker_is_tried_again(pictures, tree):
    class Unlucky(Executor):
        """The first two tasks are on a worker that dies, and so is every one for b.png."""

        count = 0

        def submit(self, function, *arguments):
            self.count, future = self.count + 1, Future()
            if self.count <= 2 or arguments[-1][0].source.name == "b.png":
                worker = SimpleNamespace(address="tcp://127.0.0.1:1")
                future.set_exception(distributed.KilledWorker("task", worker, 1))
            else:
                future.set_result(function(*arguments))
            return future

    pictures("in/a.png", "in/b.png", "in/c.png")
    report = run_batch(HALF, "in", "out", executor=Unlucky())
    assert [file.input for file in report.failed] == ["in/b.png"]
    assert sorted(tree("out")) == ["a.png", "c.png"]


def test_a_change_in_place_is_refused(client, pictures):
    pictures("in/a.png")
    report = run_batch(HALF, "in", "in", overwrite=True, executor=client.get_executor())
    assert "would change it twice" in report.failed[0].error


def test_a_scheduler_that_is_not_there(pictures, run, monkeypatch):
    pictures("a.png")
    monkeypatch.setattr("megimg.cli.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run(f"convert a.png -o b.png --scheduler {address}")
    assert result.exit_code == 2
    assert f"cannot reach a Dask scheduler at '{address}'" in result.stderr


def test_an_address_of_an_unknown_kind_is_refused_without_a_traceback(pictures, start):
    pictures("a.png")
    process = start("convert a.png -o b.png --scheduler tpc://me:hush@127.0.0.1")
    said = process.communicate(timeout=120)[1].decode()
    assert (process.returncode, "unknown address scheme" in said) == (2, True)
    assert ("Traceback" in said, "hush" in said) == (False, False)


def test_widths_updates_and_joins_are_those_of_a_local_run(client, pictures, tree):
    pictures("in/a b.png", "in/é.png")
    how = {"widths": [20, 90, 99], "format": ["png", "jpg"], "update": True}
    for folder, executor in ("local", None), ("far", client.get_executor()):
        assert len(run_batch(HALF, "in", folder, executor=executor, **how).written) == 8
        assert len(run_batch(HALF, "in", folder, executor=executor, **how).skipped) == 8
        assert run_batch(HALF, "in", f"{folder}/all.tif", executor=executor, join=True).written
        os.remove(f"{folder}/.megimg-update.jsonl")
    assert tree("far") == tree("local")
