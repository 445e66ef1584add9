/*
 * reader.c
 *		Reads the result of a request from HiveServer2.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "core/names.h"
#include "hive/partition_key.h"
#include "hive/remote/reader.h"
#include "hive/remote/session.h"
#include "hive/remote/values.h"
#include "hive/sql/hiveql.h"

typedef struct Output
{
	Oid type;
	bool is_single; /* a FLOAT, which comes as the double that its text means */
	bool trims;
	HfTextForm form;
	const HfNestedForm *nested;
} Output;

struct HfRemoteReader
{
	HfOperation *operation;
	int noutputs;
	Output *outputs;
	int64 to_skip;
	int64 wanted; /* negative for all */
};

static HfHiveType
scalar_type_of(const HfExpr *expr)
{
	HfDecimal decimal = hf_decimal_of(expr);

	if (expr->type == NUMERICOID)
		return (HfHiveType){.kind = HF_HIVE_DECIMAL,
							.length = Max(decimal.whole + decimal.scale, 1),
							.scale = decimal.scale};
	if (expr->type == BPCHAROID && hf_padding_of(expr) > 0)
		return (HfHiveType){.kind = HF_HIVE_CHAR, .length = hf_padding_of(expr)};
	if (expr->type == TEXTOID || expr->type == BPCHAROID)
		return (HfHiveType){.kind = HF_HIVE_STRING};
	return hf_hive_type_from_postgres((HfPgType){expr->type, -1});
}

static Output
describe_output(const HfExpr *expr, List *inputs, const HfLogin *login)
{
	const HfExpr *origin = hf_hiveql_origin(expr);
	Oid stored = origin ? origin->column->stored_type : expr->type;
	Output output = {expr->type, stored == FLOAT4OID, stored == BPCHAROID && expr->type == TEXTOID};
	const char *spelling;

	if (hf_type_is_scalar(expr->type) || !origin)
	{
		output.form = hf_text_form(scalar_type_of(expr));
		return output;
	}
	spelling = hf_hiveql_input(inputs, origin)->types[origin->column->attnum - 1];
	output.nested = hf_nested_form(spelling, expr->type, hf_remote_dialect(login));
	if (!output.nested)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot read column \"%s\" through HiveServer2", origin->column->name),
				 errdetail("Its text for a value of type %s is ambiguous.", hf_printable(spelling)),
				 errhint("Leave the column out of the query, or read the table locally.")));
	return output;
}

HfRemoteReader *
hf_remote_open(const HfRequest *request, List *inputs, const char *sql)
{
	HfRemoteReader *reader = palloc(sizeof(HfRemoteReader));

	reader->noutputs = list_length(request->outputs);
	reader->outputs = palloc(sizeof(Output) * reader->noutputs);
	for (int i = 0; i < reader->noutputs; i++)
		reader->outputs[i] =
			describe_output(list_nth(request->outputs, i), inputs, request->table->login);
	reader->to_skip = request->select ? request->select->offset : request->offset;
	reader->wanted = request->select ? request->select->limit : request->limit;
	reader->operation = hf_operation_start(request->table->login, sql);
	return reader;
}

static Datum
convert_integer(const Output *output, int64 number)
{
	Datum value;

	if (output->type == NUMERICOID)
		return hf_remote_value(&output->form, hf_bytes_of_string(psprintf(INT64_FORMAT, number)));
	if (output->type == INT8OID)
		return Int64GetDatum(number);
	value = output->type == INT4OID ? Int32GetDatum((int32) number) : Int16GetDatum((int16) number);
	if (!(output->type == INT4OID ? number == (int32) number
								  : output->type == INT2OID && number == (int16) number))
		hf_remote_mismatch(psprintf("the integer " INT64_FORMAT, number));
	return value;
}

static Datum
convert_double(const Output *output, uint64 bits)
{
	double number;

	memcpy(&number, &bits, sizeof(number));
	if (!hf_type_is_float(output->type))
		hf_remote_mismatch("a float");
	if (output->type == FLOAT4OID)
		return Float4GetDatum((float) number);
	return Float8GetDatum(output->is_single ? (float) number : number);
}

static Datum
convert_text(const Output *output, HfBytes text)
{
	if (output->nested)
		return hf_remote_nested_value(output->nested, text);
	if (output->type == BYTEAOID)
		return hf_bytes_to_datum(text);
	if (output->form.hive.kind < HF_HIVE_DECIMAL)
		hf_remote_mismatch("a string");
	while (output->trims && text.size > 0 && text.data[text.size - 1] == ' ')
		text.size--;
	return hf_remote_value(&output->form, text);
}

static inline int64
number_at(const HfWireColumn *column, int row)
{
	const uint8 *values = column->values.data;

	if (column->type == T_I32)
		return (int32) hf_big_endian(values + row * sizeof(int32), sizeof(int32));
	if (column->type == T_I64 || column->type == T_DOUBLE)
		return (int64) hf_big_endian(values + row * sizeof(int64), sizeof(int64));
	if (column->type == T_I16)
		return (int16) hf_big_endian(values + row * sizeof(int16), sizeof(int16));
	return (int8) values[row];
}

static void
convert_column(const Output *output, HfWireColumn *column, int nrows, Datum *values, bool *isnull)
{
	for (int row = 0; row < nrows; row++)
	{
		HfBytes text =
			column->type == T_STRING ? hf_binary_take_string(&column->values) : HF_NO_BYTES;

		isnull[row] = hf_wire_is_null(column, row);
		if (isnull[row])
			continue;
		if (column->type == T_STRING)
			values[row] = convert_text(output, text);
		else if (column->type == T_DOUBLE)
			values[row] = convert_double(output, number_at(column, row));
		else if (column->type != T_BOOL)
			values[row] = convert_integer(output, number_at(column, row));
		else if (output->type == BOOLOID)
			values[row] = BoolGetDatum(number_at(column, row) != 0);
		else
			hf_remote_mismatch("a Boolean");
	}
}

HfBatch *
hf_remote_next_batch(HfRemoteReader *reader)
{
	HfWireRows rows = reader->wanted != 0 ? hf_operation_fetch(reader->operation) : (HfWireRows){0};
	int skipped = (int) Min(reader->to_skip, rows.nrows);
	HfBatch *batch;

	if (rows.nrows == 0)
		return NULL;
	if (rows.ncolumns < reader->noutputs)
		hf_remote_mismatch("too few columns");
	batch = hf_batch_make(reader->noutputs, rows.nrows);
	for (int i = 0; i < reader->noutputs; i++)
	{
		CHECK_FOR_INTERRUPTS();
		convert_column(&reader->outputs[i], &rows.columns[i], rows.nrows, batch->values[i],
					   batch->isnull[i]);
		batch->values[i] += skipped;
		batch->isnull[i] += skipped;
	}
	reader->to_skip -= skipped;
	batch->nrows = rows.nrows - skipped;
	if (reader->wanted > 0)
	{
		batch->nrows = (int) Min(batch->nrows, reader->wanted);
		reader->wanted -= batch->nrows;
	}
	return batch;
}
