"""A metastore that is set to Thrift's compact protocol and framed transport."""

import socket
import uuid

import pytest

from harness.services import Services

BINARY, LIST, STRUCT = 8, 9, 12


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(value):
    """The compact type and bytes of a string, a short list, or a struct as a dict by field."""
    if isinstance(value, str):
        return BINARY, varint(len(value)) + value.encode()
    if isinstance(value, list):
        items = [encode(item) for item in value]
        return LIST, bytes([len(items) << 4 | items[0][0]]) + b"".join(data for _, data in items)
    fields = [(number, *encode(item)) for number, item in value.items()]
    return STRUCT, b"".join(bytes([kind, 2 * n]) + data for n, kind, data in fields) + b"\0"


def call(port, method, argument):
    """No HiveServer2 runs on this metastore."""
    message = b"\x82\x21\x00" + encode(method)[1] + encode({1: argument})[1]
    with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
        connection.sendall(len(message).to_bytes(4) + message)
        stream = connection.makefile("rb")
        reply = stream.read(int.from_bytes(stream.read(4)))
    result = reply[4 + len(method) :]
    assert result == b"\0" or result.startswith(bytes([STRUCT, 0])), result


@pytest.fixture
def port():
    with Services() as services:
        yield services.port("hive", "metastore-compact")


def test_compact_framed_metastore(db, port, scratch):
    name = f"private_{uuid.uuid4().hex}"
    storage = {
        1: [{1: "a", 2: "int", 3: ""}],
        2: f"file:{scratch}/p",
        3: "org.apache.hadoop.mapred.TextInputFormat",
        7: {2: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
    }
    keys = [{1: "k", 2: "string"}]
    call(port, "create_database", {1: name, 3: f"file:{scratch}"})
    call(port, "create_table", {1: "p", 2: name, 7: storage, 8: keys, 12: "MANAGED_TABLE"})
    call(port, "add_partition", {1: ["x"], 2: name, 3: "p", 6: storage | {2: f"file:{scratch}/x"}})
    (scratch / "x/f").write_text("4\n")
    (scratch / "site.xml").write_text(f"""<configuration>
        <property name="hive.metastore.uris" value="thrift://127.0.0.1:{port}"/>
        <property name="hive.metastore.thrift.framed.transport.enabled" value="true"/>
        <property name="hive.metastore.thrift.compact.protocol.enabled" value="true"/>
        </configuration>""")
    db.execute(f"""
        CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (hive_site '{scratch}/site.xml');
        CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (user 'etl');
        IMPORT FOREIGN SCHEMA {name} FROM SERVER s INTO public""")
    assert db.rows("SELECT * FROM p") == [(4, "x")]
    assert db.error("IMPORT FOREIGN SCHEMA absent FROM SERVER s INTO public").sqlstate == "HV00Q"


def test_the_wrong_protocol_is_an_error(db, port):
    db.execute(f"""CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive
                   OPTIONS (metastore 'thrift://127.0.0.1:{port}')""")
    error = db.error('IMPORT FOREIGN SCHEMA "default" FROM SERVER s INTO public')
    assert f"thrift://127.0.0.1:{port}" in error.message_primary
    assert "hive_site" in error.message_hint
