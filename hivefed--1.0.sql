\echo Use "CREATE EXTENSION hivefed" to load this file. \quit

CREATE FUNCTION hivefed_handler() RETURNS fdw_handler
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_handler() IS
'Plans and runs queries for every hivefed wrapper.
Example: CREATE FOREIGN DATA WRAPPER hive2 HANDLER hivefed_handler VALIDATOR hivefed_hive_validator';

CREATE FUNCTION hivefed_hive_validator(options text[], catalog oid) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_hive_validator(text[], oid) IS
'Checks the options of Hive servers, user mappings, tables and columns.
Example: SELECT hivefed_hive_validator(''{metastore=thrift://hms:9083}'', ''pg_foreign_server''::regclass)';

CREATE FOREIGN DATA WRAPPER hivefed_hive HANDLER hivefed_handler VALIDATOR hivefed_hive_validator;

COMMENT ON FOREIGN DATA WRAPPER hivefed_hive IS 'Hive metastores and warehouse directories';

-- Those that ask the server need USAGE on it, and check that themselves.

CREATE FUNCTION hivefed_databases(server text) RETURNS TABLE (database text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_databases(text) IS
'Lists the databases of a Hive catalog, like SHOW DATABASES.
Example: SELECT * FROM hivefed_databases(''lake'')';

CREATE FUNCTION hivefed_tables(server text, database text) RETURNS TABLE (table_name text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_tables(text, text) IS
'Lists the tables of a Hive database, or of any server''s remote schema, like SHOW TABLES.
Example: SELECT * FROM hivefed_tables(''lake'', ''sales'')';

CREATE FUNCTION hivefed_mount(server text)
RETURNS TABLE (schema_name text, table_name text, action text, detail text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_mount(text) IS
'Imports each Hive database as schema <server>_<database>. Run it again to follow remote changes.
Example: SELECT * FROM hivefed_mount(''lake'')';

CREATE FUNCTION hivefed_mount(server text, database text)
RETURNS TABLE (schema_name text, table_name text, action text, detail text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_mount(text, text) IS
'Mounts one Hive database, or follows its remote changes.
Example: SELECT * FROM hivefed_mount(''lake'', ''sales'')';

CREATE FUNCTION hivefed_use(server text, database text DEFAULT 'default') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_use(text, text) IS
'Puts the schema of a mounted database first on search_path, like USE, and returns its name.
Example: SELECT hivefed_use(''lake'', ''sales'')';

CREATE FUNCTION hivefed_current_namespace(OUT catalog text, OUT namespace text)
AS 'MODULE_PATHNAME' LANGUAGE c STABLE;

COMMENT ON FUNCTION hivefed_current_namespace() IS
'Returns the first Hive catalog and database on search_path, like SHOW CURRENT NAMESPACE.
Example: SELECT * FROM hivefed_current_namespace()';

CREATE VIEW hivefed_catalogs AS
SELECT server.srvname::text COLLATE "default" AS catalog,
    (SELECT option_value FROM pg_catalog.pg_options_to_table(server.srvoptions)
     WHERE option_name IN ('metastore', 'hive_site', 'warehouse')) AS location,
    server.srvname IS NOT DISTINCT FROM current.catalog AS is_current
FROM pg_catalog.pg_foreign_server AS server
JOIN pg_catalog.pg_foreign_data_wrapper AS wrapper ON wrapper.oid = server.srvfdw
CROSS JOIN hivefed_current_namespace() AS current
WHERE wrapper.fdwvalidator = 'hivefed_hive_validator'::regproc
ORDER BY 1;

COMMENT ON VIEW hivefed_catalogs IS
'The Hive servers, like SHOW CATALOGS.
Example: SELECT * FROM hivefed_catalogs';

GRANT SELECT ON hivefed_catalogs TO PUBLIC;

CREATE FUNCTION hivefed_check(server text)
RETURNS TABLE (step text, target text, ok boolean, detail text, fix text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_check(text) IS
'Tries each step from looking up a server''s hosts to reading a row, and says what to fix.
Example: SELECT * FROM hivefed_check(''lake'')';

-- Connections belong to the session, so no parallel worker may run these three.

CREATE FUNCTION hivefed_connections()
RETURNS TABLE (server text, wrapper text, role text, in_use boolean, kept boolean)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED;

COMMENT ON FUNCTION hivefed_connections() IS
'Lists the connections that this session holds, one for each server and role.
Example: SELECT * FROM hivefed_connections()';

CREATE FUNCTION hivefed_disconnect(server text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL RESTRICTED;

COMMENT ON FUNCTION hivefed_disconnect(text) IS
'Closes this session''s connections to a server, and says whether there were any.
Example: SELECT hivefed_disconnect(''lake'')';

CREATE FUNCTION hivefed_disconnect_all() RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED;

COMMENT ON FUNCTION hivefed_disconnect_all() IS
'Closes all of this session''s connections, and says whether there were any.
Example: SELECT hivefed_disconnect_all()';

CREATE FUNCTION hivefed_wait_event(pid integer) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STRICT PARALLEL SAFE;

COMMENT ON FUNCTION hivefed_wait_event(integer) IS
'Names what hivefed is waiting for in a session, as pg_stat_activity does from PostgreSQL 17 on.
Example: SELECT pid, hivefed_wait_event(pid), query FROM pg_stat_activity';

CREATE FUNCTION hivefed_get_progress()
RETURNS TABLE (pid integer, datid oid, relid oid, command text, phase text, started timestamptz,
    tuples_processed bigint, bytes_processed bigint, bytes_total bigint)
AS 'MODULE_PATHNAME' LANGUAGE c PARALLEL RESTRICTED;

COMMENT ON FUNCTION hivefed_get_progress() IS
'Stands behind the view hivefed_progress.
Example: SELECT * FROM hivefed_get_progress()';

CREATE VIEW hivefed_progress AS
SELECT pid, datid, datname, relid, command, phase, started, tuples_processed, bytes_processed,
    bytes_total
FROM hivefed_get_progress()
LEFT JOIN pg_catalog.pg_database ON oid = datid;

COMMENT ON VIEW hivefed_progress IS
'The scans and writes that are running in all sessions, and how far each has got.
Example: SELECT pid, relid::regclass, phase, 100 * bytes_processed / bytes_total FROM hivefed_progress';

GRANT SELECT ON hivefed_progress TO PUBLIC;

-- These two check the privileges of CREATE FOREIGN TABLE and DROP FOREIGN TABLE.

CREATE FUNCTION hivefed_create_table(name text, query text, format text DEFAULT 'orc',
    partitioned_by text[] DEFAULT '{}') RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_create_table(text, text, text, text[]) IS
'Creates a Hive table and its foreign table from a query, and returns the number of rows.
Example: SELECT hivefed_create_table(''lake_sales.top'', ''SELECT * FROM orders'', ''parquet'', ''{day}'')';

CREATE FUNCTION hivefed_drop_table(foreign_table regclass) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_drop_table(regclass) IS
'Drops a Hive table and its foreign table. The files of an external table stay.
Example: SELECT hivefed_drop_table(''lake_sales.top'')';

CREATE FUNCTION hivefed_solr_validator(options text[], catalog oid) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_solr_validator(text[], oid) IS
'Checks the options of Solr servers, user mappings, tables and columns.
Example: SELECT hivefed_solr_validator(''{url=http://localhost:8983/solr}'', ''pg_foreign_server''::regclass)';

CREATE FOREIGN DATA WRAPPER hivefed_solr HANDLER hivefed_handler VALIDATOR hivefed_solr_validator;

COMMENT ON FOREIGN DATA WRAPPER hivefed_solr IS 'Solr collections and cores';

-- Not STRICT: a document without the field does not match, so NOT finds it.

CREATE FUNCTION hivefed_search(field text, words text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;

COMMENT ON FUNCTION hivefed_search(text, text) IS
'Stands behind the operator @@@, which has Solr search one field.
Example: SELECT id FROM wiki WHERE title @@@ ''"solar eclipse"''';

CREATE FUNCTION hivefed_search(field text[], words text) RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;

COMMENT ON FUNCTION hivefed_search(text[], text) IS
'Stands behind the operator @@@, which has Solr search one multi-valued field.
Example: SELECT id FROM wiki WHERE headings @@@ ''eclips*''';

CREATE OPERATOR @@@ (LEFTARG = text, RIGHTARG = text, FUNCTION = hivefed_search,
    RESTRICT = contsel, JOIN = contjoinsel);

CREATE OPERATOR @@@ (LEFTARG = text[], RIGHTARG = text, FUNCTION = hivefed_search,
    RESTRICT = contsel, JOIN = contjoinsel);

CREATE FUNCTION hivefed_hbase_validator(options text[], catalog oid) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_hbase_validator(text[], oid) IS
'Checks the options of HBase servers, user mappings, tables and columns.
Example: SELECT hivefed_hbase_validator(''{zookeepers=zk:2181}'', ''pg_foreign_server''::regclass)';

CREATE FOREIGN DATA WRAPPER hivefed_hbase HANDLER hivefed_handler VALIDATOR hivefed_hbase_validator;

COMMENT ON FOREIGN DATA WRAPPER hivefed_hbase IS 'HBase tables';

CREATE FUNCTION hivefed_phoenix_validator(options text[], catalog oid) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_phoenix_validator(text[], oid) IS
'Checks the options of Phoenix servers, user mappings, tables and columns.
Example: SELECT hivefed_phoenix_validator(''{zookeepers=zk:2181}'', ''pg_foreign_server''::regclass)';

CREATE FOREIGN DATA WRAPPER hivefed_phoenix HANDLER hivefed_handler VALIDATOR hivefed_phoenix_validator;

COMMENT ON FOREIGN DATA WRAPPER hivefed_phoenix IS 'Phoenix tables';

CREATE FUNCTION hivefed_accumulo_validator(options text[], catalog oid) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_accumulo_validator(text[], oid) IS
'Checks the options of Accumulo servers, user mappings, tables and columns.
Example: SELECT hivefed_accumulo_validator(''{instance=main,zookeepers=zk}'', ''pg_foreign_server''::regclass)';

CREATE FOREIGN DATA WRAPPER hivefed_accumulo HANDLER hivefed_handler VALIDATOR hivefed_accumulo_validator;

COMMENT ON FOREIGN DATA WRAPPER hivefed_accumulo IS 'Accumulo tables';

-- The functions on regions are for the foreign table's owner, and check that themselves.

CREATE FUNCTION hivefed_regions(foreign_table regclass)
RETURNS TABLE (bucket integer, start_key bytea, end_key bytea, server text, name text)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_regions(regclass) IS
'Lists the regions of an HBase or Phoenix table, or the tablets of an Accumulo table.
Example: SELECT * FROM hivefed_regions(''events'')';

CREATE FUNCTION hivefed_split_plan(foreign_table regclass, source_query text, regions_per_bucket integer)
RETURNS TABLE (bucket integer, split_point bytea, expected_rows bigint)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_split_plan(regclass, text, integer) IS
'Returns the regions over which the keys from the query would spread evenly. Changes nothing.
Example: SELECT * FROM hivefed_split_plan(''events'', ''SELECT id FROM staged_events'', 8)';

CREATE FUNCTION hivefed_split(foreign_table regclass, source_query text, regions_per_bucket integer)
RETURNS TABLE (bucket integer, split_point bytea, expected_rows bigint, is_new boolean)
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_split(regclass, text, integer) IS
'Splits the table''s regions as hivefed_split_plan() says. ROLLBACK does not undo it.
Example: SELECT * FROM hivefed_split(''events'', ''SELECT id FROM staged_events'', 8)';

CREATE FUNCTION hivefed_merge(foreign_table regclass) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE c STRICT;

COMMENT ON FUNCTION hivefed_merge(regclass) IS
'Merges the table''s regions into one per salt bucket, and returns how many fewer there are.
Example: SELECT hivefed_merge(''events'')';

CREATE FUNCTION hivefed_salt(key bytea, buckets integer) RETURNS integer
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION hivefed_salt(bytea, integer) IS
'Returns the bucket that Phoenix gives a row key, whose bytes are given without the salt.
Example: SELECT hivefed_salt(''a'', 5)';

-- The n-gram functions are not STRICT: a NULL text has no n-grams, and gives an empty array.

CREATE FUNCTION per_record_ngrams(n integer, text text) RETURNS text[]
AS 'MODULE_PATHNAME', 'hf_ngrams' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION per_record_ngrams(integer, text) IS
'Returns each run of n words in the text, as a phrase.
Example: SELECT per_record_ngrams(3, ''Now is the time for all good men'')';

CREATE FUNCTION per_record_ngrams_as_arrays(n integer, text text) RETURNS text[]
AS 'MODULE_PATHNAME', 'hf_ngrams_as_arrays' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION per_record_ngrams_as_arrays(integer, text) IS
'Returns each run of n words in the text, as a row of a two-dimensional array.
Example: SELECT per_record_ngrams_as_arrays(3, ''Now is the time for all good men'')';

CREATE FUNCTION per_record_context_ngrams(text text, pattern text[]) RETURNS text[]
AS 'MODULE_PATHNAME', 'hf_context_ngrams' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION per_record_context_ngrams(text, text[]) IS
'Returns each run of words that matches the pattern, as a phrase. NULL matches any word.
Example: SELECT per_record_context_ngrams(''Time flies like an arrow.'', ''{NULL,flies,like}'')';

CREATE FUNCTION per_record_context_ngrams_as_arrays(text text, pattern text[]) RETURNS text[]
AS 'MODULE_PATHNAME', 'hf_context_ngrams_as_arrays' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10;

COMMENT ON FUNCTION per_record_context_ngrams_as_arrays(text, text[]) IS
'Returns each run of words that matches the pattern, as a row of a two-dimensional array. NULL matches any word.
Example: SELECT per_record_context_ngrams_as_arrays(''Time flies like an arrow.'', ''{NULL,flies,like}'')';
