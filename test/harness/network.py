"""A cluster whose every connection, to a server or to its engine, leads through the test."""

import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.cluster import Cluster
from harness.proxy import forward, hang_up

ENGINE = 0  # in place of a port


@dataclass(frozen=True, eq=False)
class Link:
    port: int
    client: socket.socket
    server: socket.socket

    def cut(self) -> None:
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@dataclass(frozen=True)
class Piece:
    """What one read gave. As a rule that is one message, or a part of a long one."""

    link: Link
    is_reply: bool
    data: bytes

    def send(self, data: bytes) -> None:
        (self.link.client if self.is_reply else self.link.server).sendall(data)


Meddler = Callable[[Piece], bytes]


class Network:
    """Runs for the length of a "with" block. See detour.c for the other half."""

    def __init__(self) -> None:
        # Gets each piece, and gives what to send on.
        self._meddler: Meddler = lambda piece: piece.data
        self._links: set[Link] = set()
        self._ports: set[int] = set()
        self._is_confined = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._directory = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="hivefed-", dir="/tmp"))
            )
            self._directory.chmod(0o755)
            servers = socket.create_server(("127.0.0.1", 0), backlog=256)
            engines = socket.create_server(str(self._directory / "engine"), family=socket.AF_UNIX)
            (self._directory / "engine").chmod(0o777)
            for listener in (servers, engines):
                stack.callback(hang_up, listener)
                threading.Thread(target=self._accept, args=[listener], daemon=True).start()
            detour = self._compile(servers.getsockname()[1])
            self.cluster = stack.enter_context(
                Cluster({"statement_timeout": "180s"}, preload=[detour])
            )
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def _compile(self, port: int) -> Path:
        library = self._directory / "detour.so"
        names = [f"-DRELAY_PORT={port}", f'-DDIRECTORY="{self._directory}"']
        source = Path(__file__).with_name("detour.c")
        subprocess.run(["cc", "-shared", "-fPIC", *names, "-o", library, source], check=True)
        library.chmod(0o755)
        return library

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=listener.accept(), daemon=True).start()

    def _link(self, accepted: socket.socket, source: tuple[str, int]) -> Link:
        if accepted.family == socket.AF_UNIX:
            _, (backend,), _, _ = socket.recv_fds(accepted, 1, 1)
            return Link(ENGINE, socket.socket(fileno=backend), accepted)
        port = int.from_bytes(socket.inet_aton(source[0])[2:])
        if self._is_confined and port not in self._ports:
            raise ConnectionRefusedError
        self._ports.add(port)
        link = Link(port, accepted, socket.create_connection(("127.0.0.1", port)))
        for end in (link.client, link.server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link

    def _relay(self, accepted: socket.socket, source: tuple[str, int]) -> None:
        with suppress(OSError), accepted:
            link = self._link(accepted, source)
            self._links.add(link)
            arguments = link.client, link.server, lambda data: self._pass(link, False, data)
            requests = threading.Thread(target=forward, args=arguments, daemon=True)
            requests.start()
            forward(link.server, link.client, lambda data: self._pass(link, True, data))
            requests.join()
            self._links.discard(link)

    def _pass(self, link: Link, is_reply: bool, data: bytes) -> bytes:
        return self._meddler(Piece(link, is_reply, data))

    @contextmanager
    def meddling(self, meddler: Meddler) -> Iterator[None]:
        before, self._meddler = self._meddler, meddler
        try:
            yield
        finally:
            self._meddler = before

    @contextmanager
    def confined(self) -> Iterator[None]:
        """Only the ports that have been used before can be reached."""
        self._is_confined = True
        try:
            yield
        finally:
            self._is_confined = False

    @contextmanager
    def outage(self) -> Iterator[Callable[[], None]]:
        """Gives a function that breaks all connections, and refuses new ones until the block ends."""
        flag = self._directory / "down"
        lock = threading.Lock()
        is_over = False

        def begin() -> None:
            with lock:
                if not is_over:
                    flag.touch()
                    for link in list(self._links):
                        link.cut()

        try:
            yield begin
        finally:
            with lock:
                is_over = True
                flag.unlink(missing_ok=True)

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        flag = self._directory / "full"
        flag.touch()
        try:
            yield
        finally:
            flag.unlink()

    def watch(self, action: Callable[[], object]) -> list[Piece]:
        pieces: list[Piece] = []

        def note(piece: Piece) -> bytes:
            pieces.append(piece)
            return piece.data

        with self.meddling(note):
            action()
        return pieces
