"""Stores at URLs. Every server here is the test's own, on loopback."""

import multiprocessing
import os
import pickle
import shutil
import ssl
import subprocess
import time
from pathlib import Path

import anndata
import numpy as np
import pytest
import spotweld as sw
import zarr
from python_support import random_csr, refused, same, same_matrix
from store_server import StoreServer, keep_to_loopback

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.arange(1, 4001, dtype="i4").reshape(200, 20)
KEY, SECRET, TOKEN = "KEYOFTHETEST", "secret/of+the=test", "token-of-the-test"


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "bucket").mkdir()
    with StoreServer(tmp_path) as started:
        keep_to_loopback(monkeypatch, os.environ, started)
        sw.set_remote_options(started.url, retries=2)
        yield started
        sw.set_remote_options(started.url)
        sw.set_remote_options("s3://bucket")


def stored(server, name="a", **options):
    array = zarr.create_array(server.folder / name, data=VALUES, **{"chunks": (25, 20), **options})
    return f"{server.url}/{name}", array


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"zarr_format": 2},
        {"chunks": (30, 7), "compressors": None},
        {"chunks": (10, 10), "shards": (100, 20)},
    ],
)
@pytest.mark.parametrize("ranges", ["kept", "ignored", "shortened"])
def test_a_remote_array_reads_as_a_local_one(server, options, ranges):
    server.ignores_ranges, server.longest_range = ranges == "ignored", 150 if ranges == "shortened" else None
    url, _ = stored(server, "with space é", **options)
    z = sw.open_zarr(url)
    assert (z.path, z.shape) == (url, VALUES.shape)
    same(z[...], VALUES)
    same(z[17:150:3, 5:], VALUES[17:150:3, 5:])
    assert z[...].sum().evaluate() == VALUES.sum()
    same(pickle.loads(pickle.dumps(z[3:9])), VALUES[3:9])
    same(sw.open_zarr(Path(url + "/"))[0], VALUES[0])


def test_only_what_is_wanted_is_fetched(server):
    same(sw.open_zarr(stored(server)[0])[30:40], VALUES[30:40])
    assert [request.path for request in server.requests] == ["/a/zarr.json", "/a/c/1/0"]
    server.requests.clear()
    same(sw.open_zarr(stored(server, "s", chunks=(10, 20), shards=(200, 20))[0])[30:40], VALUES[30:40])
    index, chunk = server.chunk_requests()
    assert index.headers["range"] == "bytes=-324"
    assert "range" in chunk.headers


@pytest.mark.parametrize("shards", [None, (40, 20)])
@pytest.mark.parametrize("requests", [2, 16])
def test_a_slow_server_gets_many_requests_at_once(server, shards, requests):
    url, _ = stored(server, chunks=(5, 20), shards=shards)
    sw.set_remote_options(server.url, requests=requests)
    server.delay = 0.05 if requests > 2 else 0.002
    with sw.Context(threads=1):
        assert sw.open_zarr(url)[...].sum().evaluate() == VALUES.sum()
    assert requests // 2 <= server.most_busy <= requests
    assert len(server.chunk_requests()) == (45 if shards else 40)


def test_only_a_404_is_a_missing_chunk(server):
    url, _ = stored(server, fill_value=-1)
    (server.folder / "a/c/2/0").unlink()
    same(sw.open_zarr(url)[45:55, 0], np.r_[VALUES[45:50, 0], [-1] * 5].astype("i4"))
    sw.set_remote_options(server.url, retries=0)
    for status in (204, 301, 304, 400, 401, 403, 410, 416, 429, 500, 503):
        server.on_chunk("c/1/0", lambda handler, status=status: handler.reply(status))
        with refused(OSError, f"a/c/1/0: cannot read: the server answers with HTTP status {status}"):
            sw.open_zarr(url)[...].sum().evaluate()
    with refused(OSError, "there is no zarr array or group here"):
        sw.open_zarr(f"{server.url}/absent")


def hang_up(handler, sent=b""):
    handler.wfile.write(sent)
    handler.close_connection = True


FAILURES = {
    "HTTP status 503": lambda handler: handler.reply(503),
    "HTTP status 429": lambda handler: handler.reply(429, headers={"Retry-After": "0"}),
    "reply was cut short": lambda handler: handler.reply(200, b"half", length=8),
    "cut short": lambda handler: hang_up(handler, b"HTTP/1.1 404 Not Found\r\nServer: "),
    "was cut short": lambda handler: hang_up(
        handler, b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"
    ),
    "does not have the range": lambda handler: handler.reply(206, b"x", {"Content-Range": "bytes 5-5/9000"}),
    "sent nothing for 0.3 seconds": lambda handler: handler.server.closing.wait(),
    "returned nothing": hang_up,
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_is_retried_and_then_is_an_error(server, cause):
    url, _ = stored(server, shards=(100, 20) if "range" in cause else None)
    sw.set_remote_options(server.url, retries=1, timeout=0.3 if "seconds" in cause else 30)
    z = sw.open_zarr(url)
    server.on_chunk("c/1/0", FAILURES[cause], times=1)
    same(z[...], VALUES)
    server.on_chunk("c/1/0", FAILURES[cause])
    with refused(OSError, f"a/c/1/0: cannot read in 2 tries: .*{cause}"):
        z[...].evaluate()


@pytest.mark.parametrize("compressors", [None, "auto"])
@pytest.mark.parametrize("size", [0, 50])
def test_a_short_reply_that_gives_no_length_is_an_error(server, compressors, size):
    url, _ = stored(server, compressors=compressors)
    start = (server.folder / "a/c/1/0").read_bytes()[:size]
    server.on_chunk("c/1/0", lambda handler: hang_up(handler, b"HTTP/1.1 200 OK\r\n\r\n" + start))
    with refused(ValueError, "a/c/1/0: "):
        sw.open_zarr(url)[...].evaluate()


def test_a_shard_that_is_replaced_after_its_index_was_read_is_an_error(server):
    url, array = stored(server, shards=(200, 20), compressors=None)

    def replace(handler, request):
        if request.headers.get("range", "bytes=-").startswith("bytes=0"):
            array[:] = -VALUES

    server.interfere = replace
    with refused(OSError, "changed or removed while it was being read"):
        sw.open_zarr(url)[:5].evaluate()


@pytest.mark.parametrize(
    "answer",
    [lambda handler: handler.server.closing.wait(), lambda h: h.reply(503, headers={"Retry-After": 20})],
)
def test_a_deadline_stops_the_wait_on_every_thread(server, answer):
    z = sw.open_zarr(stored(server, chunks=(5, 20))[0])
    server.interfere = lambda handler, request: "/c/" in request.path and (answer(handler) or True)
    started = time.monotonic()
    with refused(TimeoutError, "deadline"):
        z[...].evaluate(timeout=0.3, threads=4)
    assert time.monotonic() - started < 10


def test_a_redirect_takes_credentials_to_no_other_origin(server):
    stored(server, "bucket/a")
    with StoreServer(server.folder) as other:
        server.interfere = lambda handler, request: handler.reply(
            307,
            headers={
                "Location": other.url + request.path[6:]
                if "moved" in request.path
                else "/moved" + request.path
            },
        )
        sw.set_remote_options(
            server.url, headers={"X-Key": SECRET, "Authorization": TOKEN}, query="sig=hidden"
        )
        sw.set_remote_options("s3://bucket", access_key_id=KEY, secret_access_key=SECRET, session_token=TOKEN)
        same(sw.open_zarr(f"{server.url}/bucket/a")[...], VALUES)
        assert server.requests[0].query == "sig=hidden"
        assert all(request.headers["x-key"] == SECRET for request in server.requests)
        same(sw.open_zarr("s3://bucket/a")[...], VALUES)
        assert server.requests[-1].headers["x-amz-security-token"] == TOKEN
        assert server.requests[-1].headers["authorization"].startswith("AWS4")
        assert len(other.requests) == 18
        for request in other.requests:
            assert (set(request.headers), request.query) == ({"host", "user-agent", "accept"}, "")


def test_a_redirect_leads_to_no_other_protocol_and_not_for_ever(server):
    url, _ = stored(server)
    for target, cause in [
        (f"file://{server.folder}/a/c/0/0", "not https"),
        ("/a/c/0/0", "more than 10 times"),
    ]:
        server.on_chunk(
            "c/0/0", lambda handler, target=target: handler.reply(302, headers={"Location": target})
        )
        with refused(OSError, cause):
            sw.open_zarr(url)[0].evaluate()


def test_options_hold_under_their_prefix_alone(server):
    url, _ = stored(server)
    stored(server, "ab")
    sw.set_remote_options(url, headers={"X-Key": SECRET})
    sw.open_zarr(url), sw.open_zarr(url + "b")
    sw.set_remote_options(url)
    sw.open_zarr(url)
    assert ["x-key" in request.headers for request in server.requests] == [True, False, False]


@pytest.mark.parametrize("source", ["options", "environment"])
def test_s3_requests_are_signed(server, monkeypatch, source):
    stored(server, "bucket/odd name+é=1/a", shards=(100, 20))
    url, server.secret = "s3://bucket/odd name+é=1/a", SECRET
    with refused(OSError, "403"):
        sw.open_zarr(url)
    assert "authorization" not in server.requests[0].headers

    def give(secret):
        options = {
            "access_key_id": KEY,
            "secret_access_key": secret,
            "session_token": TOKEN,
            "region": "eu-west-3",
        }
        if source == "options":
            sw.set_remote_options("s3://bucket", endpoint=server.url, **options)
        for name, value in options.items():
            monkeypatch.setenv(f"AWS_{name.upper()}", value if source == "environment" else "other")

    give(SECRET)
    z = sw.open_zarr(url)
    same(z[...], VALUES)
    assert "/eu-west-3/s3/" in server.requests[-1].headers["authorization"]
    shown = repr(z) + str(pickle.dumps(z[...]))

    give(SECRET + "wrong")
    with pytest.raises(OSError, match="403, SignatureDoesNotMatch") as caught:
        sw.open_zarr(url)
    assert not any(secret in shown + str(caught.value) for secret in (KEY, SECRET, TOKEN))

    sw.set_remote_options("s3://bucket", anonymous=True)
    server.secret = None
    sw.open_zarr(url)
    assert "authorization" not in server.requests[-1].headers


def test_s3_names_a_missing_bucket_and_the_right_region(server):
    server.on_chunk("", lambda handler: handler.reply(404, b"<Error><Code>NoSuchBucket</Code></Error>"))
    with refused(OSError, "NoSuchBucket"):
        sw.open_zarr("s3://bucket/a")
    server.on_chunk("", lambda handler: handler.reply(301, headers={"x-amz-bucket-region": "eu-west-3"}))
    with refused(OSError, "the bucket's region is eu-west-3"):
        sw.open_zarr("s3://bucket/a")


def test_mistakes_are_named_and_no_secret_is_quoted(server):
    host = server.url.removeprefix("http://")
    for url in (f"http://me:hidden@{host}/a", f"{server.url}/a?sig=hidden@x", "s3://me:a/hidden@bucket/a"):
        for call in (
            sw.open_zarr,
            sw.open_csr,
            sw.obs_names,
            sw.open_anndata,
            lambda url: sw.create_zarr(url, 1, 1),
        ):
            with pytest.raises(sw.Error, match="URL") as caught:
                call(url)
            assert "hidden" not in str(caught.value)
    for options, cause in [
        ({"headers": {"X-Key": "hidden\r\nHost: a"}}, "line break"),
        ({"headers": ["hidden"]}, "must be of type dict"),
        ({"secret_access_key": "hidden"}, "both its id and its secret"),
        ({"password": "hidden"}, "there is no option 'password'"),
        ({"endpoint": host}, "must start with http"),
        ({"requests": 0}, "requests is 0"),
    ]:
        with pytest.raises(sw.Error, match=cause) as caught:
            sw.set_remote_options(server.url, **options)
        assert "hidden" not in str(caught.value)
    with refused(ValueError, "only a folder can be written to"):
        sw.open_zarr(f"{server.url}/a", "r+")
    assert server.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="the openssl command makes the certificate")
def test_https_needs_a_trusted_certificate_and_is_never_left_for_http(server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(
        ["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with StoreServer(tmp_path, tls) as secure:
        url, _ = stored(secure)
        with refused(OSError, "certificate"):
            sw.open_zarr(url)
        sw.set_remote_options(secure.url, ca_bundle=certificate)
        same(sw.open_zarr(url)[...], VALUES)
        secure.on_chunk(
            "c/0/0", lambda handler: handler.reply(302, headers={"Location": f"{server.url}/a/c/0/0"})
        )
        with refused(OSError, "not https"):
            sw.open_zarr(url)[0].evaluate()
        sw.set_remote_options(secure.url)
    assert server.requests == []


@pytest.mark.parametrize("name", ["cells.zarr", "cells.zarr.zip"])
def test_a_remote_matrix_and_its_names(server, name):
    cells = anndata.AnnData(random_csr(3000, 200))
    cells.write_zarr(server.folder / "cells.zarr")
    shutil.make_archive(server.folder / "cells.zarr", "zip", server.folder / "cells.zarr")
    matrix = sw.open_csr(f"{server.url}/{name}/X")
    same_matrix(pickle.loads(pickle.dumps(matrix)), cells.X)
    assert list(sw.obs_names(f"{server.url}/{name}").evaluate()) == list(cells.obs_names)


def test_a_damaged_name_in_a_remote_zip_file_is_no_absent_chunk(server):
    _, array = stored(server)
    array[:25] = 0
    whole = Path(shutil.make_archive(server.folder / "a", "zip", server.folder / "a")).read_bytes()
    assert total_at(f"{server.url}/a.zip") == VALUES[25:].sum()
    name = whole.rindex(b"c/3/0")
    (server.folder / "b.zip").write_bytes(whole[:name] + b"x" + whole[name + 1 :])
    with pytest.raises(sw.Error, match="truncated or damaged"):
        total_at(f"{server.url}/b.zip")


def total_at(url):
    return sw.open_zarr(url)[...].sum().evaluate()


def test_a_forked_child_makes_connections_of_its_own(server):
    url, _ = stored(server)
    assert total_at(url) == VALUES.sum()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        totals = pool.map_async(total_at, [url] * 4)
        assert [total_at(url), *totals.get(120)] == [VALUES.sum()] * 5
