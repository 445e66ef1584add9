"""A database that uses all five wrappers is dumped and restored while no remote answers."""

import socket

import pytest

from harness.parquet import parquet

SCHEMA = """
CREATE SERVER lake FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore 'thrift://{down}',
    hbase_server 'hb', webhdfs 'http://{down}', allowed_locations '/data', allow_writes 'true');
CREATE SERVER site FOREIGN DATA WRAPPER hivefed_hive OPTIONS (hive_site '/absent/hive-site.xml');
CREATE SERVER search FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url 'http://{down}/solr');
CREATE SERVER hb FOREIGN DATA WRAPPER hivefed_hbase OPTIONS (zookeepers '{down}');
CREATE SERVER phx FOREIGN DATA WRAPPER hivefed_phoenix OPTIONS (masters '{down}');
CREATE SERVER acc FOREIGN DATA WRAPPER hivefed_accumulo OPTIONS (instance 'i', zookeepers '{down}');
CREATE USER MAPPING FOR {role} SERVER lake OPTIONS (user 'etl', password_required 'false');
CREATE USER MAPPING FOR {role} SERVER hb OPTIONS (keytab '/absent/etl.keytab');
CREATE USER MAPPING FOR PUBLIC SERVER acc OPTIONS (user 'root', password 'it''s');
GRANT USAGE ON FOREIGN DATA WRAPPER hivefed_solr TO {role};
ALTER SERVER search OWNER TO {role};

CREATE FOREIGN TABLE orders (id int OPTIONS (column_name 'Id'), day text COLLATE "C") SERVER lake;
CREATE FOREIGN TABLE wiki (id int, title text, solr_query text) SERVER search OPTIONS (qs 'fq=a%3Ab');
CREATE FOREIGN TABLE people (id int, tags jsonb OPTIONS (hive_type 'map<string,int>'))
    SERVER hb OPTIONS (mapping ':key,tags:');
CREATE FOREIGN TABLE cells (id int, v int) SERVER acc OPTIONS (mapping 'rowID,cf|v');
CREATE TABLE events (id int, host text) PARTITION BY RANGE (id);
CREATE TABLE recent PARTITION OF events FOR VALUES FROM (100) TO (MAXVALUE);
CREATE FOREIGN TABLE older PARTITION OF events FOR VALUES FROM (0) TO (100) SERVER phx;
CREATE INDEX ON recent USING gin (per_record_ngrams(2, host));
INSERT INTO recent VALUES (100, 'a b c');
CREATE VIEW everything AS SELECT id FROM orders JOIN wiki USING (id) JOIN people USING (id)
    JOIN cells USING (id) JOIN events USING (id) WHERE title @@@ 'solar';
CREATE MATERIALIZED VIEW unfilled AS TABLE everything WITH NO DATA;
GRANT SELECT (id) ON orders TO {role};

CREATE SERVER files FOREIGN DATA WRAPPER hivefed_hive OPTIONS (warehouse '{files}');
SELECT hivefed_mount('files');
"""


@pytest.fixture
def down():
    """An address that refuses connections."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unheard.getsockname()[1]}"


def plain_dump(db):
    text = db.cluster.run("pg_dump", db.name, capture_output=True, check=True).stdout
    return [line for line in text.splitlines() if "restrict " not in line]


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_dump_and_restore(db, make_db, scratch, down, form):
    table = scratch / "warehouse" / "sales" / "t"
    table.mkdir(parents=True)
    (table / "f").write_bytes(parquet({"n": [40, 2]}))
    db.execute(SCHEMA.format(down=down, role=db.create_role(), files=scratch / "warehouse"))
    assert db.error("TABLE everything").sqlstate.startswith(("08", "28", "58"))
    (scratch / "warehouse").rename(scratch / "away")

    dump, restored = str(scratch / "dump"), make_db()
    restored.execute("DROP EXTENSION hivefed")
    db.cluster.run("pg_dump", f"--format={form}", f"--file={dump}", db.name, check=True)
    if form == "plain":
        restore = ["psql", "-Xq", "--set=ON_ERROR_STOP=on", f"--file={dump}"]
    else:
        restore = ["pg_restore", "--exit-on-error", "--jobs=2", dump]
    db.cluster.run(*restore, f"--dbname={restored.name}", check=True)
    assert plain_dump(restored) == plain_dump(db)

    (scratch / "away").rename(scratch / "warehouse")
    assert restored.rows("SELECT * FROM hivefed_mount('files')") == []
    assert restored.value("SELECT sum(n) FROM files_sales.t") == 42
