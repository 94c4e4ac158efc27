"""Files at URLs: on a real S3 server and a web server, both on loopback, and in other stores."""

import functools
import os
import shutil
import socket
import subprocess
import threading
import time
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from traceback import format_exception

import numpy as np
import pytest

import megimg
from megimg import ImageFileError, Pipeline, run_batch
from megimg._files.streams import store
from megimg._files.urls import Url

fsspec = pytest.importorskip("fsspec", reason="it needs the extra megimg[s3]")
pytest.importorskip("s3fs", reason="it needs the extra megimg[s3]")

HALF = Pipeline().resize(scale=0.5)


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    """The folder that holds the server's buckets."""
    built = Path(__file__).parents[2] / "build" / "rclone" / "bin"
    rclone = shutil.which("rclone", path=f"{built}{os.pathsep}{os.environ['PATH']}")
    if not rclone or subprocess.run([rclone, "serve", "s3", "-h"], capture_output=True).returncode:
        pytest.skip("the S3 server is rclone 1.65 or later: install it, or run `make rclone`")
    folder = tmp_path_factory.mktemp("s3")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host, port = free.getsockname()
    serve = ["serve", "s3", folder, "--addr", f"{host}:{port}", "--auth-key", "key,secret"]
    with (
        subprocess.Popen(
            [rclone, *serve, "--config", "", "--dir-cache-time", "0s", "-q"]
        ) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://{host}:{port}")
        patch.setenv("AWS_ACCESS_KEY_ID", "key")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", host)
        try:
            while not is_listening(host, port):
                assert server.poll() is None
                time.sleep(0.02)
            yield folder
        finally:
            server.kill()


def is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@pytest.fixture
def bucket(s3_server):
    """The folder behind s3://shop."""
    shutil.rmtree(s3_server / "shop", ignore_errors=True)
    (s3_server / "shop").mkdir()
    return s3_server / "shop"


def test_a_batch_in_s3_gives_a_local_runs_bytes(bucket, pictures, run, tree):
    pictures("in/a.jpg", "in/é [1]*.png", "in/sub/x::y.png")
    np.save("in/array.npy", np.zeros((4, 6), np.float32))
    Path("in/notes.txt").touch()
    shutil.copytree("in", bucket / "in")
    run("resize in -r -o out --scale 0.5")

    line = "resize s3://shop/in -r -o s3://shop/in/out --scale 0.5"
    assert run(line).stderr.splitlines()[-1] == "4 written, 0 failed, 1 passed over"
    assert tree(bucket / "in/out") == tree("out")
    assert "s3://shop/in/out/a.jpg already exists" in run(line).stderr
    (bucket / "in/out/a.jpg").unlink()
    assert "1 written, 3 skipped, 0 failed" in run(f"{line} --skip-existing").stderr
    assert "4 written" in run(f"{line} --overwrite").stderr
    assert tree(bucket / "in/out") == tree("out")


def test_globs_and_templates_between_s3_and_disk(bucket, pictures, tree):
    pictures("in/a.png", "in/b.jpg", "in/sub/c.png")
    run_batch(HALF, "in", "s3://shop/{width}/{name}", recursive=True)
    assert sorted(tree(bucket)) == ["30/a.png", "30/b.jpg", "sub/30/c.png"]
    report = run_batch(HALF, "s3://shop/**/*.png", "back")
    assert [file.input for file in report.written] == [
        "s3://shop/30/a.png",
        "s3://shop/sub/30/c.png",
    ]
    assert list(tree("back")) == ["a.png", "c.png"]


def test_read_write_info_and_load_take_urls(bucket, rng):
    image = rng.integers(0, 256, (5, 7, 3), dtype=np.uint8)
    megimg.write("s3://shop/a.png", image)
    np.testing.assert_array_equal(megimg.read("S3://shop/a.png"), image)
    np.testing.assert_array_equal(Pipeline().load(["s3://shop/a.png"], layout="NHWC")[0], image)
    assert megimg.info("s3://shop/a.png").width == 7
    with pytest.raises(ImageFileError, match=r"cannot read s3://shop/b\.png: No such file"):
        megimg.read("s3://shop/b.png")


def test_a_wrong_key_is_one_line(bucket, start):
    environment = os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong", "AWS_MAX_ATTEMPTS": "1"}
    process = start("convert s3://shop/a.png -o a.png", env=environment)
    [line] = process.communicate(timeout=120)[1].decode().splitlines()
    assert line.startswith("megimg: cannot read s3://shop/a.png: ")
    assert process.returncode == 1


def test_a_store_with_folders_keeps_an_existing_file():
    target = Url("memory://kept/a.bin")
    store(target, b"one", overwrite=False)
    store(target, b"o", b"ne", overwrite=False)
    with pytest.raises(FileExistsError):
        store(target, b"on", overwrite=False)
    assert target.read() == b"one"


def test_a_key_cannot_lead_out_of_the_output(pictures, tree):
    pictures("a.png")
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("a.png", "top/a.png")
        archive.writestr("top/../../b.png", Path("a.png").read_bytes())
    report = run_batch(HALF, "zip://top::in.zip", "deep/er/out", recursive=True)
    assert list(tree("deep")) == ["er/out/a.png"]
    assert "would lie outside deep/er/out" in report.failed[0].error


def test_a_web_address_is_read_and_its_secrets_are_not_shown(pictures, run, tree):
    pictures("site/my photo.png")
    handler = functools.partial(SimpleHTTPRequestHandler, directory="site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        site = f"http://me:hush@127.0.0.1:{server.server_port}"
        try:
            run(f"convert {site}/my%20photo.png?t=hush {site}/gone.png?t=hush -o out --report r")
        finally:
            server.shutdown()
    assert list(tree("out")) == ["my photo.png"]
    assert "gone.png: No such file" in Path("r").read_text()
    assert "hush" not in Path("r").read_text()


@pytest.mark.parametrize("status", [403, 500])
def test_a_signed_query_is_sent_as_given_and_shown_nowhere(status, run):
    asked, query = [], "/a.png?X-Amz-Signature=hush%2Fhush%3D&b=%7E"

    class Refusing(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(status)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}{query}"
        try:
            lines = f"convert {url} -o out/ --report r", f"info {url}", f"convert a.png -o {url}"
            said = "".join(run(line).output for line in lines)
            with pytest.raises(ImageFileError) as failure:
                megimg.read(url)
        finally:
            server.shutdown()
    assert set(asked) == {query}
    assert f"answered {status}" in said
    assert "hush" not in said + Path("r").read_text() + "".join(format_exception(failure.value))


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        "resize a.png -o b.png --width {}",
        "remap a.png -o b.png --map {}",
        "convert ' {}' -o b.png --report -",
        "convert a.png -o b.png --report {}",
    ],
)
@pytest.mark.parametrize("secret", ["?a=1&sig=hush", ";jsessionid=hush"])
def test_a_url_in_the_wrong_place_keeps_its_secret(line, secret, run):
    said = run(line.format(f"http://127.0.0.1/x.png{secret}")).output
    assert ("x.png" in said, "hush" in said) == (True, False)


def test_a_url_that_was_made_a_path_keeps_its_secret():
    with pytest.raises(ImageFileError, match=r"x\.png: No such file") as failure:
        megimg.read(Path("https://me:hush@127.0.0.1/x.png?sig=hush"))
    assert "hush" not in str(failure.value)


def test_a_cache_in_front_of_a_store(bucket):
    megimg.write("simplecache::s3://shop/a.png", np.zeros((4, 6), np.uint8))
    assert megimg.info(bucket / "a.png").width == 6


def test_file_urls_and_unknown_schemes(pictures, run, tmp_path):
    pictures("a.png")
    assert run(f"convert file://{tmp_path}/a.png -o file://{tmp_path}/b.png").exit_code == 0
    assert Path("b.png").exists()
    for line in ("nope://a.png -o c.png", "a.png -o nope://c.png"):
        result = run(f"convert {line}")
        assert result.exit_code == 1
        assert "Protocol not known: nope" in result.stderr
