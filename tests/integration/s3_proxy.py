"""Stands between Rubato and MinIO, to count requests and to bring about faults."""

import http.client
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from servers import HOST


class Fault(Enum):
    BUSY = auto()
    CUT_OFF = auto()
    SILENT = auto()


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    # Of the bytes that it asks for, if it asks for any.
    size: int = 0


@dataclass
class Proxy:
    port: int = 0
    requests: list[Request] = field(default_factory=list)
    # Called before a request is passed on.
    interfere: Callable[[Request], Fault | None] = lambda _: None

    @property
    def reads(self) -> list[Request]:
        return [request for request in self.requests if request.size]


@contextmanager
def proxy_to(port: int) -> Iterator[Proxy]:
    proxy = Proxy()
    stopping = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            first, _, last = self.headers.get("Range", "").removeprefix("bytes=").partition("-")
            request = Request(self.command, self.path, int(last) - int(first) + 1 if last else 0)
            proxy.requests.append(request)
            fault = proxy.interfere(request)
            if fault == Fault.SILENT:
                stopping.wait()
            elif fault == Fault.BUSY:
                self.send_error(503)
            else:
                with suppress(ConnectionError):
                    self.forward(fault == Fault.CUT_OFF)

        def forward(self, cut_off: bool) -> None:
            with closing(http.client.HTTPConnection(HOST, port)) as connection:
                connection.request(self.command, self.path, headers=dict(self.headers))
                response = connection.getresponse()
                body = response.read()
            self.send_response_only(response.status)
            for name, value in [*response.getheaders(), ("Connection", "close")]:
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if cut_off else body)

        do_GET = do_HEAD = do_PUT = relay

        def log_message(self, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server((HOST, 0), Handler) as server:
        proxy.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            stopping.set()
            server.shutdown()
