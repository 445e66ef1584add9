/*
 * formats.c
 *		Which tables and partitions are plain files that the engine can read.
 *
 * Reading anything else as plain files would give wrong rows, so what is not on
 * the list of formats is refused.
 */
#include "postgres.h"

#include "core/names.h"
#include "hive/formats.h"
#include "hive/spark.h"

#define COPY_HINT                                                                                  \
	"Read it through HiveServer2, with the server's option \"hiveserver2\" and if need be the option \"execution\", or copy its rows to a table stored as Parquet, ORC or text."

#define HIVE "org.apache.hadoop.hive."
#define LINES "org.apache.hadoop.mapred.TextInputFormat"
#define SEQUENCE "org.apache.hadoop.mapred.SequenceFileInputFormat"
#define HCATALOG_JSON "org.apache.hive.hcatalog.data.JsonSerDe"

static const struct
{
	const char *input_format;
	const char *serde;
	HfFileFormat format;
} formats[] = {
	{LINES, HIVE "serde2.lazy.LazySimpleSerDe", HF_FORMAT_TEXT},
	{LINES, HIVE "serde2.OpenCSVSerde", HF_FORMAT_CSV},
	{LINES, HIVE "serde2.JsonSerDe", HF_FORMAT_JSON},
	{LINES, HCATALOG_JSON, HF_FORMAT_JSON},
	{SEQUENCE, HIVE "serde2.lazy.LazySimpleSerDe", HF_FORMAT_SEQUENCE},
	{SEQUENCE, HIVE "serde2.JsonSerDe", HF_FORMAT_SEQUENCE_JSON},
	{SEQUENCE, HCATALOG_JSON, HF_FORMAT_SEQUENCE_JSON},
	{HIVE "ql.io.RCFileInputFormat", HIVE "serde2.columnar.ColumnarSerDe", HF_FORMAT_RC_TEXT},
	{HIVE "ql.io.RCFileInputFormat", HIVE "serde2.columnar.LazyBinaryColumnarSerDe",
	 HF_FORMAT_RC_BINARY},
	{HIVE "ql.io.avro.AvroContainerInputFormat", HIVE "serde2.avro.AvroSerDe", HF_FORMAT_AVRO},
	{HIVE "ql.io.orc.OrcInputFormat", HIVE "ql.io.orc.OrcSerde", HF_FORMAT_ORC},
	{HIVE "ql.io.parquet.MapredParquetInputFormat", HIVE "ql.io.parquet.serde.ParquetHiveSerDe",
	 HF_FORMAT_PARQUET},
	{"parquet.hive.DeprecatedParquetInputFormat", "parquet.hive.serde.ParquetHiveSerDe",
	 HF_FORMAT_PARQUET},
	{HF_SPARK_INPUT_FORMAT, "parquet", HF_FORMAT_PARQUET},
	{HF_SPARK_INPUT_FORMAT, "orc", HF_FORMAT_ORC},
	{HF_SPARK_INPUT_FORMAT, "csv", HF_FORMAT_SPARK_CSV},
	{HF_SPARK_INPUT_FORMAT, "json", HF_FORMAT_SPARK_JSON},
};

#define IN(format) (1U << HF_FORMAT_##format)
#define IN_LAZY_ROWS (IN(TEXT) | IN(SEQUENCE))
#define IN_LAZY (IN_LAZY_ROWS | IN(RC_TEXT))
#define IN_JSON (IN(JSON) | IN(SEQUENCE_JSON))
#define IN_CSV (IN(CSV) | IN(SPARK_CSV))
#define IN_RECORDS (IN_LAZY_ROWS | IN_JSON | IN_CSV)

/* Only these reach the engine: with timestamps and statistics, no two layouts would be equal. */
static const struct
{
	const char *key;
	uint32 formats;
	bool of_table; /* a partition's own value does not count */
} properties[] = {
	{"field.delim", IN_LAZY},
	{"serialization.format", IN_LAZY},
	{"collection.delim", IN_LAZY},
	{"colelction.delim", IN_LAZY}, /* so spelled before Hive 3 */
	{"mapkey.delim", IN_LAZY},
	{"escape.delim", IN_LAZY},
	{"serialization.null.format", IN_LAZY | IN(SPARK_CSV)},
	{"serialization.last.column.takes.rest", IN_LAZY_ROWS},
	{"serialization.encoding", IN_LAZY_ROWS | IN_CSV},
	{"timestamp.formats", IN_LAZY | IN_JSON},
	{"hive.serialization.decode.binary.as.base64", IN_LAZY},
	{"separatorChar", IN_CSV},
	{"quoteChar", IN_CSV},
	{"escapeChar", IN_CSV},
	{"json.binary.format", IN_JSON},
	{"text.null.empty.line", IN_JSON},
	{"textinputformat.record.delimiter", IN_RECORDS},
	{"skip.header.line.count", IN_RECORDS, true},
	{"skip.footer.line.count", IN_RECORDS, true},
	{"parquet.column.index.access", IN(PARQUET)},
	{HF_PROPERTY_PROLEPTIC, IN(PARQUET) | IN(ORC) | IN(AVRO)},
	{"orc.force.positional.evolution", IN(ORC)},
	{"orc.proleptic.gregorian.default", IN(ORC)},
	{HF_PROPERTY_AVRO_SCHEMA, IN(AVRO), true},
};

const HfProblem *
hf_unsupported_kind(const char *kind)
{
	return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, COPY_HINT, "it is %s, which is not supported",
					  kind);
}

const HfProblem *
hf_storage_format(const HfStorageDescriptor *storage, HfFileFormat *format)
{
	for (size_t i = 0; i < lengthof(formats); i++)
		if (pg_strcasecmp(storage->input_format, formats[i].input_format) == 0 &&
			pg_strcasecmp(storage->serde, formats[i].serde) == 0)
		{
			*format = formats[i].format;
			return NULL;
		}
	return hf_problem(ERRCODE_FEATURE_NOT_SUPPORTED, COPY_HINT,
					  "SerDe \"%s\" with input format \"%s\" is not supported", storage->serde,
					  storage->input_format);
}

HfTransactionKind
hf_transaction_kind(const HfTableDescriptor *table)
{
	if (!hf_table_parameter_is(table, "transactional", "true"))
		return HF_NOT_TRANSACTIONAL;
	return hf_table_parameter_is(table, "transactional_properties", "insert_only") ? HF_INSERT_ONLY
																				   : HF_FULL_ACID;
}

bool
hf_names_hudi(const char *text)
{
	return hf_matches("(?i)\\b(hudi|hoodie)\\b", text);
}

static const char *
unsupported_kind(const HfTableDescriptor *table)
{
	const char *provider = hf_parameter_value(table->parameters, "spark.sql.sources.provider");
	const char *handler = hf_parameter_value(table->parameters, "storage_handler");
	const char *signs = psprintf("%s %s %s", provider ? provider : "", handler ? handler : "",
								 table->storage.input_format);

	if (pg_strcasecmp(table->kind, "VIRTUAL_VIEW") == 0)
		return "a view";
	if (pg_strcasecmp(table->kind, "MATERIALIZED_VIEW") == 0)
		return "a materialized view";
	if (hf_table_parameter_is(table, "table_type", "iceberg") ||
		hf_matches("(?i)\\biceberg\\b", signs))
		return "an Iceberg table";
	if (hf_table_parameter_is(table, "table_type", "delta") || hf_matches("(?i)\\bdelta\\b", signs))
		return "a Delta Lake table";
	if (hf_names_hudi(signs))
		return "a Hudi table";
	if (handler)
		return psprintf("a table of storage handler \"%s\"", handler);
	if (hf_transaction_kind(table) != HF_NOT_TRANSACTIONAL && table->hive_version < 3)
		return "a transactional (ACID) table from before Hive 3";
	if (!hf_matches("^(?i)(MANAGED|EXTERNAL)_TABLE$", table->kind))
		return psprintf("a table of type \"%s\"", table->kind);
	return NULL;
}

const HfProblem *
hf_table_problem(const HfTableDescriptor *table)
{
	const char *kind = unsupported_kind(table);
	HfFileFormat format;

	if (kind)
		return hf_unsupported_kind(kind);
	return hf_spark_provider(table) ? NULL : hf_storage_format(&table->storage, &format);
}

List *
hf_reader_properties(const HfTableDescriptor *table, const HfStorageDescriptor *storage,
					 HfFileFormat format)
{
	List *found = NIL;

	for (size_t i = 0; i < lengthof(properties); i++)
	{
		const HfParameter *parameter = NULL;

		if (!(properties[i].formats & 1U << format))
			continue;
		if (storage != &table->storage && !properties[i].of_table)
			parameter = hf_parameter_find(storage->serde_parameters, properties[i].key);
		if (!parameter && !(hf_spark_provider(table) && hf_format_has_lines(format)))
			parameter = hf_parameter_find(table->parameters, properties[i].key);
		if (!parameter)
			parameter = hf_parameter_find(table->storage.serde_parameters, properties[i].key);
		if (parameter)
			found = lappend(found, unconstify(HfParameter *, parameter));
	}
	return found;
}

bool
hf_skips_lines(const HfTableDescriptor *table)
{
	return strcmp(hf_table_setting(table, "skip.header.line.count") ?: "0", "0") != 0 ||
		   strcmp(hf_table_setting(table, "skip.footer.line.count") ?: "0", "0") != 0;
}

/* As in Hadoop, the suffix decides. */
bool
hf_is_compressed_text(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && hf_matches("^\\.(gz|deflate|bz2|snappy|lz4|zst|lzo|lzo_deflate|br)$", suffix);
}
