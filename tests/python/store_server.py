"""A web server on loopback, for a folder. It can act as S3, and misbehave on request."""

import hashlib
import hmac
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit


@dataclass
class Request:
    path: str
    query: str
    headers: dict


def signature(request, secret):
    """AWS's Signature Version 4, from its specification."""
    scope, names = re.search(
        r"Credential=[^/]+/(\S+), ?SignedHeaders=([^,]+)", request.headers["authorization"]
    ).groups()
    query = sorted(parse_qsl(request.query, keep_blank_values=True))
    lines = [
        "GET",
        quote(request.path),
        "&".join(f"{name}={quote(value, safe='')}" for name, value in query),
        "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";")),
        names,
        request.headers["x-amz-content-sha256"],
    ]
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=None, length=None):
        """A `length` that is longer than the body cuts the reply short."""
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = length is not None
        return True

    def do_GET(self):
        server, target = self.server, urlsplit(self.path)
        request = Request(unquote(target.path), target.query, {k.lower(): v for k, v in self.headers.items()})
        with server.lock:
            server.requests.append(request)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        time.sleep(server.delay)
        with server.lock:
            server.busy -= 1
        if server.interfere(self, request):
            return
        if server.secret and not self.is_signed(request):
            self.reply(403, f"<Error><Code>SignatureDoesNotMatch</Code>{request.headers}</Error>".encode())
        elif "list-type" in request.query:
            self.list_folder(request)
        else:
            self.send_file(request)

    def is_signed(self, request):
        given = request.headers.get("authorization")
        return given and given.endswith(signature(request, self.server.secret))

    def list_folder(self, request):
        """Two names a page."""
        query = dict(parse_qsl(request.query, keep_blank_values=True))
        folder = self.server.folder / request.path[1:] / query["prefix"]
        names = sorted(path.name for path in folder.iterdir() if path.is_dir())
        first = int(query.get("continuation-token", "at/0=")[3:-1])
        body = f"<ListBucketResult><EncodingType>url</EncodingType><Prefix>{query['prefix']}</Prefix>"
        body += f"<IsTruncated>{str(first + 2 < len(names)).lower()}</IsTruncated>"
        body += f"<NextContinuationToken>at/{first + 2}=</NextContinuationToken>"
        for name in names[first : first + 2]:
            key = quote_plus(query["prefix"] + name, "/")
            body += f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
        self.reply(200, f"{body}</ListBucketResult>".encode())

    def send_file(self, request):
        file = self.server.folder / request.path[1:]
        if not file.is_file():
            return self.reply(404, b"no such file")
        body = file.read_bytes()
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        if "range" not in request.headers or self.server.ignores_ranges:
            return self.reply(200, body, headers)
        first, last = request.headers["range"].removeprefix("bytes=").split("-")
        start, end = (int(first), int(last) + 1) if first else (max(len(body) - int(last), 0), len(body))
        part = body[start:end][: self.server.longest_range]
        headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(body)}"
        return self.reply(206, part, headers) if part else self.reply(416)


class StoreServer(ThreadingHTTPServer):
    """`interfere(handler, request)` may answer a request itself, and then gives true."""

    request_queue_size = 128

    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.folder, self.requests, self.lock = folder, [], threading.Lock()
        self.delay = self.busy = self.most_busy = 0
        self.secret = self.longest_range = None
        self.ignores_ranges = False
        self.interfere = lambda handler, request: False
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def chunk_requests(self):
        return [request for request in self.requests if "/c/" in request.path]

    def on_chunk(self, key, answer, times=1000):
        """Lets `answer(handler)` reply to the first few requests for a file."""
        left = iter(range(times))
        self.interfere = lambda handler, request: (
            request.path.endswith(key) and next(left, None) is not None and (answer(handler) or True)
        )


def keep_to_loopback(monkeypatch, environ, server):
    """No key, endpoint or proxy of the machine's applies, and S3 is `server`."""
    for name in list(environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy") or name == "SSL_CERT_FILE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
