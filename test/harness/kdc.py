"""The realm and the certificates of test/services/kdc."""

import os
import shutil
import subprocess
import uuid
from pathlib import Path

from harness.cluster import Cluster
from harness.services import Services, ctl

REALM = "HIVEFED.TEST"


class Kdc:
    """Every path that it returns is a copy that the cluster can read."""

    realm = REALM

    def __init__(self, services: Services, cluster: Cluster) -> None:
        self.port = services.port("kdc", "kdc")
        self.files = Path(subprocess.check_output([ctl("kdc"), "files"], text=True).strip())
        self._owner = cluster.owner
        self._directory = cluster.directory / f"kdc-{uuid.uuid4().hex[:8]}"
        self._directory.mkdir()
        self.config = cluster.kerberos_config
        shutil.copy(self.files / "krb5.conf", self.config)
        for source in [*self.files.glob("keytabs/*"), *self.files.glob("tls/*")]:
            self._hand_over(Path(shutil.copy(source, self._directory)))

    def _hand_over(self, path: Path) -> Path:
        if self._owner:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)
        return path

    def run(self, program: str, *arguments: str | Path) -> str:
        command = [ctl("kdc"), "tool", program, *arguments]
        return subprocess.check_output(command, text=True)

    def admin(self, *words: str | Path) -> str:
        """One command of kadmin."""
        return self.run("kadmin.local", *words)

    def principal(self, user: str) -> str:
        return f"{user}@{REALM}"

    def keytab(self, user: str) -> Path:
        """Of a user, or of a service such as "hdfs/localhost"."""
        return self._directory / f"{user.partition('/')[0]}.keytab"

    def new_user(self, seconds: int | None = None) -> str:
        """A user with a keytab, whose tickets last no longer than that."""
        user = f"user{uuid.uuid4().hex[:10]}"
        life = ["-maxlife", f"{seconds}s"] if seconds else []
        self.admin("addprinc", "-randkey", *life, user)
        self.admin("ktadd", "-k", self.keytab(user), user)
        self._hand_over(self.keytab(user))
        return user

    def ticket_cache(self, user: str, seconds: int = 3600, path: Path | None = None) -> Path:
        """Runs kinit, into a new file or over the given one."""
        path = path or self._directory / f"{uuid.uuid4().hex[:10]}.ccache"
        new = path.with_suffix(".new")
        self.run("kinit", "-kt", self.keytab(user), "-l", f"{seconds}s", "-c", f"FILE:{new}", user)
        return self._hand_over(new).replace(path)

    def tickets_issued(self, user: str) -> int:
        """How often the user has logged in."""
        lines = (self.files / "log").read_text().splitlines()
        return sum("AS_REQ" in s and "ISSUE" in s and f" {user}@" in s for s in lines)

    def certificate(self, name: str) -> Path:
        """Of "ca", which signed "server", "alice" and "bob", or "other-ca" and its "stranger"."""
        return self._directory / f"{name}.pem"

    def key(self, name: str) -> Path:
        return self._directory / f"{name}.key"
