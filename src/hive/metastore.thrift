/*
 * metastore.thrift
 *		The little of the metastore's protocol that hivefed needs.
 *
 * Only method names, field numbers and types travel; the other names are ours.
 * Fields that are not listed are skipped.
 */
namespace c_glib HfHms

struct Column {
	1: optional string name
	2: optional string type
	3: optional string comment
}

/* Values are binary since a delimiter may be NUL. */
typedef map<string, binary> Parameters

struct Serde {
	2: optional string library
	3: optional Parameters parameters
}

struct Skew {
	1: optional list<string> columns
}

struct Storage {
	1: optional list<Column> columns
	2: optional string location
	3: optional string input_format
	6: optional i32 buckets
	7: optional Serde serde
	11: optional Skew skew
}

struct Table {
	1: optional string name
	4: optional i32 created
	7: optional Storage storage
	8: optional list<Column> keys
	9: optional Parameters parameters
	12: optional string kind
	17: optional string catalog	/* from Hive 3 */
	25: optional i64 id			/* from Hive 4 */
}

struct Partition {
	1: optional list<string> values
	6: optional Storage storage
	7: optional Parameters parameters
}

struct Database {
	1: optional string name
}

struct Capabilities {
	1: list<i32> values
}

struct TableRequest {
	1: string database
	2: string name
	3: Capabilities capabilities
}

struct TableReply {
	1: optional Table table
}

struct TablesRequest {
	1: string database
	2: list<string> names
	3: Capabilities capabilities
}

struct TablesReply {
	1: optional list<Table> tables
}

struct OpenTransactions {
	1: optional i64 highest
	2: optional list<i64> ids		/* also the aborted ones */
	3: optional i64 lowest_open
	4: optional binary aborted		/* a bit for each id */
}

struct WriteIdsRequest {
	1: list<string> tables
	2: string transactions
}

struct WriteIds {
	2: optional i64 highest
	3: optional list<i64> invisible
	4: optional i64 lowest_open
}

struct WriteIdsReply {
	1: optional list<WriteIds> tables
}

/* All of the metastore's exceptions have this shape. */
exception Failure {
	1: optional string message
}

service Metastore {
	list<string> set_ugi(1: string user, 2: list<string> groups) throws (1: Failure first)

	list<string> get_all_databases() throws (1: Failure first)

	Database get_database(1: string name) throws (1: Failure first, 2: Failure second)

	list<string> get_all_tables(1: string database) throws (1: Failure first)

	/* Up to Hive 3. */
	Table get_table(1: string database, 2: string name) throws (1: Failure first, 2: Failure second)

	list<Table> get_table_objects_by_name(1: string database, 2: list<string> names)
		throws (1: Failure first, 2: Failure second, 3: Failure third)

	/* From Hive 2.3. */
	TableReply get_table_req(1: TableRequest request) throws (1: Failure first, 2: Failure second)

	TablesReply get_table_objects_by_name_req(1: TablesRequest request)
		throws (1: Failure first, 2: Failure second, 3: Failure third)

	/* From Hive 3, in this form. */
	OpenTransactions get_open_txns()

	WriteIdsReply get_valid_write_ids(1: WriteIdsRequest request) throws (1: Failure first, 2: Failure second)

	list<string> get_partition_names(1: string database, 2: string table, 3: i16 limit)
		throws (1: Failure first, 2: Failure second)

	list<string> get_partition_names_ps(1: string database, 2: string table, 3: list<string> values, 4: i16 limit)
		throws (1: Failure first, 2: Failure second)

	list<Partition> get_partitions_by_names(1: string database, 2: string table, 3: list<string> names)
		throws (1: Failure first, 2: Failure second, 3: Failure third)
}
