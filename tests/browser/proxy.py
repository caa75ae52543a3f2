"""A minimal reverse proxy that serves a local server under a path prefix."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def run_proxy(upstream_url, prefix):
    """Yield the proxy's URL with `prefix`. Requests outside the prefix get status 404."""
    upstream_address = ("127.0.0.1", int(upstream_url.rpartition(":")[2]))

    def copy_stream(read_chunk, target):
        with suppress(OSError, ValueError):  # ValueError: the handler has closed its `rfile`
            while chunk := read_chunk(65536):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b""
            while (line := self.rfile.readline()).strip():
                head += line
            head, match_count = re.subn(rb"\A(\w+) %b/" % prefix.encode(), rb"\1 /", head)
            if not match_count:
                self.wfile.write(b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n")
                return
            # Only a connection's first request is rewritten, so each request needs its own.
            head = head.replace(b"Connection: keep-alive", b"Connection: close")
            with socket.create_connection(upstream_address) as upstream:
                upstream.sendall(head + b"\r\n")
                arguments = (self.rfile.read1, upstream)
                threading.Thread(target=copy_stream, args=arguments, daemon=True).start()
                copy_stream(upstream.recv, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}{prefix}"
        finally:
            proxy.shutdown()
