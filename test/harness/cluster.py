"""A throwaway PostgreSQL cluster with the current build, in a private copy of the installation."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from harness import BUILD, PROJECT

ENGLISH = "en_US.UTF-8"
SUPERUSER = "postgres"
PORT = 5432  # only names the socket, whose directory is private

SANITIZED = bool(os.environ.get("HIVEFED_SANITIZE"))
SANITIZER_OPTIONS = SANITIZED * [
    # PostgreSQL measures its stack by the addresses of variables.
    "ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1"
    ":quarantine_size_mb=64:hard_rss_limit_mb=1500",
    "UBSAN_OPTIONS=print_stacktrace=1",
]

# Signs of a fault in a backend, whether or not the query that caused it went on to succeed.
FAULTS = re.compile(
    r"^.*(?:LOG:  .*\(PID \d+\) was terminated by|terminating any other active server processes"
    r"|ERROR: AddressSanitizer|: runtime error: |PANIC:  |TRAP: |GLib[\w-]*-(?:CRITICAL|WARNING|ERROR)"
    r"|WARNING:  .*(?:\bleak\b|was not closed|problem in alloc set)).*$",
    re.MULTILINE,
)


def pg_config(option: str) -> Path:
    program = os.environ.get("PG_CONFIG", "pg_config")
    return Path(subprocess.check_output([program, option], text=True).strip())


def make(*arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
    command = ["make", "--silent", "--no-print-directory", "-C", str(PROJECT), *arguments]
    return subprocess.run(command, text=True, **options)


def add_missing(source: Path, target: Path, add: Callable[[Path, Path], object]) -> None:
    """Makes all of source appear in target, except for a hivefed that is installed there."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        link = target / entry.name
        if entry.name.startswith("hivefed") or link.is_symlink():
            continue
        if link.is_dir():
            add_missing(entry, link, add)
        elif not link.exists():
            add(entry, link)


def copy_entry(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy(source, target, follow_symlinks=False)


def english_locale() -> Path:
    """Compiles the locale, which the machine need not have."""
    compiled = BUILD / "locale" / ENGLISH
    if not compiled.exists():
        compiled.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=compiled.parent) as scratch:
            partial = Path(scratch, ENGLISH)
            subprocess.run(["localedef", "-i", "en_US", "-f", "UTF-8", partial], check=True)
            if not compiled.exists():
                partial.rename(compiled)
    return compiled


class Cluster:
    """Runs for the length of a "with" block. All that is under .directory is then deleted."""

    def __init__(
        self, settings: Mapping[str, str] | None = None, preload: Iterable[Path] = ()
    ) -> None:
        self.settings = dict(settings or {})
        self._preload = list(preload)
        # PostgreSQL refuses to run as root.
        self.owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._checked_log_bytes = 0

    def __enter__(self) -> Self:
        os.umask(0o022)
        # Clean up on a kill or a closed terminal, as on Ctrl-C.
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        with ExitStack() as stack:
            # Not under TMPDIR, which may be private, or too long for a socket's path.
            scratch = tempfile.TemporaryDirectory(prefix="hivefed-", dir="/tmp")
            self.directory = Path(stack.enter_context(scratch))
            self.directory.chmod(0o755)
            self.log = self.directory / "postgres.log"
            # None of these exists until a test writes it.
            self.kerberos_config = self.directory / "krb5.conf"
            self.default_ticket_cache = self.directory / "default.ccache"
            self.default_keytab = self.directory / "default.keytab"
            self._install()
            self._initialize()
            self._start(stack)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def install_hivefed(self, root: Path) -> None:
        make("install", f"DESTDIR={root}", check=True)

    def _install(self) -> None:
        root = self.directory / "install"
        self.install_hivefed(root)
        bindir, pkglibdir, sharedir = map(pg_config, ("--bindir", "--pkglibdir", "--sharedir"))
        self.bindir = root / bindir.relative_to("/")
        self.pkglibdir = root / pkglibdir.relative_to("/")
        self.engine = self.pkglibdir / "hivefed-engine" / "hivefed-engine"
        if SANITIZED:
            self._install_sanitized()
        # These find the other directories from their own real paths, so they must be copies.
        self.bindir.mkdir(parents=True, exist_ok=True)
        for program in ("postgres", "initdb", "pg_config"):
            shutil.copy(bindir / program, self.bindir)
        found = subprocess.check_output([self.bindir / "pg_config", "--sharedir"], text=True)
        if Path(found.strip()) == sharedir:
            raise RuntimeError(
                f"the PostgreSQL in {bindir} does not run from a copy: set PG_CONFIG to another"
            )
        # What root has fetched is out of the reach of the cluster's owner.
        add = os.symlink if self.can_read(bindir) else copy_entry
        for directory in (bindir, pkglibdir, sharedir, pg_config("--libdir")):
            if directory.is_relative_to(bindir.parent) or directory in (pkglibdir, sharedir):
                add_missing(directory, root / directory.relative_to("/"), add)
        shutil.copytree(english_locale(), self.directory / "locale" / ENGLISH)

    def _install_sanitized(self) -> None:
        shutil.copy(BUILD / "sanitized" / "hivefed.so", self.pkglibdir)
        shutil.copy(BUILD / "sanitized" / "hivefed-engine", self.engine)
        runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True)
        first = shutil.copy(BUILD / "sanitized" / "first.so", self.directory)
        self._preload[:0] = Path(runtime.strip()), Path(first)

    def _as_owner(self) -> dict[str, Any]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "LC_"))}
        environment |= {"LOCPATH": str(self.directory / "locale"), "LANG": "C", "TMPDIR": "/tmp"}
        environment |= {
            "KRB5_CONFIG": str(self.kerberos_config),
            "KRB5CCNAME": f"FILE:{self.default_ticket_cache}",
            "KRB5_CLIENT_KTNAME": f"FILE:{self.default_keytab}",
        }
        options: dict[str, Any] = {"cwd": self.directory, "env": environment}
        if self.owner:
            options |= {"user": self.owner.pw_uid, "group": self.owner.pw_gid, "extra_groups": []}
        return options

    def _initialize(self) -> None:
        # The socket is in here too: logins need no password, so nobody else may reach it.
        self.data = self.directory / "data"
        self.data.mkdir(mode=0o700)
        if self.owner:
            os.chown(self.data, self.owner.pw_uid, self.owner.pw_gid)
        subprocess.run(
            [f"{self.bindir}/initdb", "--no-sync", "--auth=trust", f"--username={SUPERUSER}"]
            + [f"--locale={ENGLISH}", "--lc-messages=C", "--encoding=UTF8", str(self.data)],
            check=True,
            stdout=subprocess.DEVNULL,
            **self._as_owner(),
        )
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("PG")} | {
            "PG_CONFIG": os.environ.get("PG_CONFIG", "pg_config"),
            "PGHOST": str(self.data),
            "PGPORT": str(PORT),
            "PGUSER": SUPERUSER,
        }

    def _start(self, stack: ExitStack) -> None:
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": str(self.data),
            "port": str(PORT),
            "fsync": "off",
            "timezone": "UTC",
        } | self.settings
        # setpriv: the server shuts down even if this process is killed.
        command = ["setpriv", "--pdeathsig", "QUIT", "env", *SANITIZER_OPTIONS]
        command += [f"LD_PRELOAD={':'.join(map(str, self._preload))}"] if self._preload else []
        command += [f"{self.bindir}/postgres", f"-D{self.data}"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with self.log.open("ab") as log:
            self.postmaster = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._as_owner(),
            )
        stack.callback(self.postmaster.wait)
        stack.callback(self.postmaster.send_signal, signal.SIGQUIT)
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self.run("pg_isready", "--quiet").returncode != 0:
            if self.postmaster.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.05)

    def run(
        self, program: str, *arguments: str, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Runs one of PostgreSQL's client programs, such as pg_dump, against this cluster."""
        command = [str(self.bindir / program), *arguments]
        return subprocess.run(command, env=self.environment, text=True, **options)

    def psql(self, *arguments: str) -> int:
        """Hands the terminal to psql, which takes Ctrl-C for itself."""
        previous = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return self.run("psql", *arguments).returncode
        finally:
            signal.signal(signal.SIGINT, previous)

    def can_read(self, directory: Path) -> bool:
        command = ["test", "-r", str(directory), "-a", "-x", str(directory)]
        return subprocess.run(command, **self._as_owner()).returncode == 0

    def new_faults(self) -> list[str]:
        """The crashes and leaks that were logged since the last call."""
        with self.log.open("rb") as log:
            log.seek(self._checked_log_bytes)
            text = log.read()
        self._checked_log_bytes += len(text)
        lines = text.decode(errors="replace").splitlines()
        return [line for line in lines if FAULTS.match(line[:300])]

    def assert_sound(self) -> None:
        if faults := self.new_faults():
            self.wait_until_ready()
            shutil.copy(self.log, BUILD / "postgres.log")
            raise AssertionError("\n".join(["in the log (build/postgres.log):", *faults[:20]]))


if __name__ == "__main__":
    with Cluster() as cluster:
        cluster.run("psql", "-Xqc", "CREATE EXTENSION hivefed", check=True)
        print(f"PGHOST={cluster.data} PGUSER={SUPERUSER}; the log is {cluster.log}", flush=True)
        sys.exit(cluster.psql())
