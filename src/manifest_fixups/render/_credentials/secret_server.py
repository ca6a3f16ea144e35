"""Hands the mounted credentials to our helpers, which a confined render keeps from the files."""

import hmac
import json
import secrets
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups.render._credentials.mounted import SERVER, Secret


@contextmanager
def serving_secrets(mounted: list[Secret]) -> Iterator[dict[str, str]]:
    """The variable with which `mounted_secrets` finds them. The socket has no file."""
    name, token = secrets.token_hex(16), secrets.token_hex(16)
    answer = json.dumps({each.folder: each.files for each in mounted}).encode()

    class Handler(socketserver.StreamRequestHandler):
        timeout = 5

        def handle(self) -> None:
            # Every container of the pod can see the socket's name.
            if hmac.compare_digest(self.rfile.read(len(token)), token.encode()):
                self.wfile.write(answer)

    with socketserver.ThreadingUnixStreamServer(f"\0{name}", Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {SERVER: f"{name} {token}"}
        finally:
            server.shutdown()
