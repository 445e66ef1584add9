"""Keytabs and ticket caches, with a real KDC and a real metastore."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from glob import glob

import pytest

from harness.proxy import Proxy
from harness.services import ctl
from secured import create_server, map_role, new_reader, whole_text

pytest_plugins = ["kdc_fixtures", "secure_hive_fixtures"]

LIST = "SELECT * FROM hivefed_databases('s')"


@pytest.fixture
def log_in(db, secure_hive):
    """log_in(**options): the current user's mapping. Each statement connects anew."""
    options = {"metastore": secure_hive.metastore("privacy"), "keep_connections": False}
    create_server(db, "hive", options | {"connect_timeout": 60})
    return lambda **login: map_role(db, "CURRENT_USER", login)


@pytest.fixture
def relay(db, secure_hive):
    """The server "s", whose login is kept while the test cuts its connections."""
    with Proxy(secure_hive.metastore_port("privacy")) as proxy:
        create_server(db, "hive", {"metastore": f"thrift://localhost:{proxy.port}"})
        yield proxy


@contextmanager
def configured(kdc, old, new):
    """Changes the cluster's krb5.conf."""
    settings = kdc.config.read_text()
    assert old in settings
    kdc.config.write_text(settings.replace(old, new))
    try:
        yield
    finally:
        kdc.config.write_text(settings)


def kdc_on(kdc, port):
    return configured(kdc, f":{kdc.port}", f":{port}")


@pytest.mark.parametrize(
    "old, new",
    [
        ("canonicalize_hostname = false", "canonicalize_hostname = true"),
        ("canonicalize_hostname = false", "canonicalize_hostname = fallback"),
        ('qualify_shortname = ""', "qualify_shortname = example.test"),
        ("[realms]", "[domain_realm]\nlocalhost = HIVEFED.TEST\n[realms]"),
        ("udp_preference_limit = 1", ""),
    ],
)
def test_other_settings_of_the_library(db, kdc, log_in, old, new):
    log_in(keytab=kdc.keytab("alice"))
    with configured(kdc, old, new):
        assert db.rows(LIST)


def test_sources(db, kdc, log_in):
    cache = kdc.ticket_cache("bob")
    before = cache.read_bytes()
    for login in [
        {"keytab": kdc.keytab("bob")},
        {"keytab": kdc.keytab("bob"), "principal": "bob"},
        {"keytab": kdc.keytab("hive"), "principal": f"HTTP/localhost@{kdc.realm}"},
        {"ticket_cache": cache},
        {"ticket_cache": f"FILE:{cache}", "principal": kdc.principal("bob")},
    ]:
        log_in(**login)
        assert db.rows(LIST)
    assert cache.read_bytes() == before


def test_faulty_sources(db, kdc, log_in, scratch):
    (scratch / "text").write_text("not-for-showing\n")
    rekeyed, removed = kdc.new_user(), kdc.new_user()
    kdc.admin("modprinc", "+requires_preauth", rekeyed)
    kdc.admin("cpw", "-randkey", rekeyed)
    kdc.admin("delprinc", removed)
    for login, complaint, hint in [
        ({"keytab": scratch / "none"}, "not found", "able to read"),
        ({"keytab": scratch / "text"}, "Unsupported key table", "klist"),
        ({"keytab": kdc.keytab("bob"), "principal": "alice"}, "no suitable keys", '"principal"'),
        ({"keytab": kdc.keytab(rekeyed)}, "Preauthentication failed", "out of date"),
        ({"keytab": kdc.keytab(removed)}, "not found in Kerberos database", '"principal"'),
        ({"keytab": kdc.keytab("bob"), "principal": "bob@NO.TEST"}, "NO.TEST", ""),
        ({"ticket_cache": scratch / "none"}, "No credentials cache", "kinit"),
        ({"ticket_cache": scratch / "text"}, "format", "klist"),
        ({"ticket_cache": kdc.ticket_cache("bob"), "principal": "alice"}, "another", "klist"),
    ]:
        log_in(**login)
        error = db.error(LIST)
        assert complaint in error.message_primary
        assert hint in error.message_hint
        assert "not-for-showing" not in whole_text(error)


def test_tickets_are_kept_and_then_fetched_again(db, kdc, relay):
    lasting, brief = kdc.new_user(), kdc.new_user(seconds=4)
    for user, pause, logins in [(lasting, 0, 1), (brief, 4.5, 2)]:
        map_role(db, "CURRENT_USER", {"keytab": kdc.keytab(user)})
        assert db.rows(LIST)
        time.sleep(pause)
        connections = relay.connections
        assert db.rows(LIST)
        assert relay.connections == connections
        relay.drop_connections()
        assert db.rows(LIST)
        assert kdc.tickets_issued(user) == logins


def test_an_expired_cache_serves_again_after_kinit(db, kdc, relay):
    cache = kdc.ticket_cache("bob", seconds=1)
    map_role(db, "CURRENT_USER", {"ticket_cache": cache})
    time.sleep(1.5)
    error = db.error(LIST)
    assert "Ticket expired" in error.message_primary
    assert "kinit" in error.message_hint
    kdc.ticket_cache("bob", path=cache)
    assert db.rows(LIST)


def test_a_renewable_ticket_is_renewed(db, kdc, relay):
    life = 16
    user = kdc.new_user(seconds=life)
    for principal in (user, f"krbtgt/{kdc.realm}"):
        kdc.admin("modprinc", "-maxrenewlife", "1d", principal)
    cache = kdc.ticket_cache(user)
    map_role(db, "CURRENT_USER", {"ticket_cache": cache})
    fresh = cache.with_suffix(".renewable")
    kdc.run("kinit", "-kt", kdc.keytab(user), "-r", "1h", "-c", f"FILE:{fresh}", user)
    issued = time.monotonic()
    cache.write_bytes(fresh.read_bytes())
    for age in (life / 2 + 0.5, life + 0.5):
        time.sleep(max(0, issued + age - time.monotonic()))
        relay.drop_connections()
        assert db.rows(LIST)


def test_each_role_logs_in_by_itself(db, kdc, relay):
    user = kdc.new_user()
    map_role(db, "PUBLIC", {"keytab": kdc.keytab(user)})
    for role in [new_reader(db).role for _ in range(2)] * 2:
        db.execute(f"SET ROLE {role}")
        assert db.rows(LIST)
    assert (kdc.tickets_issued(user), relay.connections) == (2, 2)


def test_the_hosts_own_tickets_are_never_used(db, kdc, cluster, relay, scratch):
    ambient = kdc.new_user()
    try:
        kdc.ticket_cache(ambient, path=cluster.default_ticket_cache)
        shutil.copyfile(kdc.keytab(ambient), cluster.default_keytab)
        db.execute("ALTER SERVER s OPTIONS (kerberos 'true')")
        for session in (db, new_reader(db, {"password_required": False})):
            assert "has no credentials" in session.error(LIST).message_primary
        for source in ("keytab", "ticket_cache"):
            session = new_reader(db, {source: scratch / "none", "principal": ambient})
            assert "could not log in to Kerberos" in session.error(LIST).message_primary
        assert relay.requests == b""
        assert kdc.tickets_issued(ambient) == 1
    finally:
        cluster.default_ticket_cache.unlink(missing_ok=True)
        cluster.default_keytab.unlink(missing_ok=True)


def test_a_silent_kdc_holds_nobody(db, kdc, log_in):
    log_in(keytab=kdc.keytab("alice"))
    with socket.create_server(("127.0.0.1", 0)) as silent, kdc_on(kdc, silent.getsockname()[1]):
        with db.connect() as session:
            session.execute("SET statement_timeout = 300")
            start = time.monotonic()
            assert session.error(LIST).sqlstate == "57014"
            assert time.monotonic() - start < 5
        db.execute("ALTER SERVER s OPTIONS (SET connect_timeout '0.5')")
        assert "KDC does not answer" in db.error(LIST).message_primary
    db.execute("ALTER SERVER s OPTIONS (SET connect_timeout '60')")
    assert db.rows(LIST)


@pytest.mark.parametrize("shift", ["+1h", "-1h"])
def test_clock_skew(db, kdc, log_in, scratch, shift):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    profile = scratch / "kdc.conf"
    profile.write_text((kdc.files / "kdc.conf").read_text().replace(f":{kdc.port}", f":{port}"))
    (library,) = glob("/usr/lib/*/faketime/libfaketime.so.1")
    settings = [f"KRB5_KDC_PROFILE={profile}", f"LD_PRELOAD={library}", f"FAKETIME={shift}"]
    log_in(keytab=kdc.keytab("alice"))
    command = [ctl("kdc"), "tool", "env", *settings, "krb5kdc", "-n"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as skewed, kdc_on(kdc, port):
        try:
            assert any("commencing operation" in line for line in skewed.stderr)
            error = db.error(LIST)
        finally:
            skewed.terminate()
    assert "Clock skew too great" in error.message_primary
    assert "clocks" in error.message_hint
