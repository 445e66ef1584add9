/*
 * dialect.c
 *		The table of dialects.
 */
#include "postgres.h"

#include "hive/sql/hiveql.h"

static const HfGrammar duckdb = {
	.system = "the engine",
	.type_name = hf_sql_type_name,
	.text = hf_sql_text,
	.expression = hf_sql_expression,
	.condition = hf_sql_expression,
	.key = hf_sql_key,
	.results = hf_sql_results,
	.rows = hf_sql_rows,
	.ending = hf_sql_ending,
};

static const HfGrammar hiveql = {
	.system = "HiveServer2",
	.type_name = hf_hiveql_type_name,
	.text = hf_hiveql_text,
	.expression = hf_hiveql_expression,
	.condition = hf_hiveql_condition,
	.key = hf_hiveql_key,
	.results = hf_hiveql_results,
	.rows = hf_hiveql_rows,
	.ending = hf_hiveql_ending,
};

const HfDialect hf_engine_dialect = {.name = "DuckDB", .grammar = &duckdb};
const HfDialect hf_hive1_dialect = {.name = "Hive 1", .grammar = &hiveql, .skips_lines = true};
const HfDialect hf_hive_dialect = {
	.name = "Hive", .grammar = &hiveql, .longest_optimized = 16 * 1024, .skips_lines = true};
const HfDialect hf_hive4_dialect = {
	.name = "Hive 4", .grammar = &hiveql, .longest_optimized = PG_INT32_MAX};
const HfDialect hf_spark_dialect = {.name = "Spark",
									.grammar = &hiveql,
									.is_spark = true,
									.orders_floats = true,
									.joins_on_anything = true,
									.counts_characters = true,
									.spells_json = true};
