/*
 * changes.c
 *		INSERT, UPDATE and DELETE on a Phoenix table, as the cells that its driver would write.
 */
#include "postgres.h"

#include "core/names.h"
#include "hbase/reader.h"
#include "hbase/writer.h"
#include "phoenix/binding.h"
#include "phoenix/changes.h"
#include "phoenix/defaults.h"

#define EMPTY_CELL_VALUE "x"

/* The cell that holds one family of an immutable table. */
typedef struct PackedCell
{
	const HfCellName *name;
	int count;
	HfBytes *slots;
} PackedCell;

typedef struct Changes
{
	const HfPhoenixBinding *binding;
	HfWriteKind kind;
	HfWriter *writer;
	StringInfoData key;

	/* One for each field of the key; those that the foreign table lacks keep their default. */
	Datum *key_values;
	bool *key_isnull;

	List *packed_cells;
} Changes;

static void refuse(const HfPhoenixTable *table, const char *reason, const char *hint)
	pg_attribute_noreturn();

static void
refuse(const HfPhoenixTable *table, const char *reason, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot write to Phoenix table \"%s\"", table->label),
					errdetail("%s", reason), errhint("%s", hint)));
}

static void
check_writable(const HfTable *foreign, HfWriteKind kind)
{
	const HfPhoenixBinding *binding = foreign->remote;
	const HfPhoenixTable *table = binding->table;
	const char *index = hf_phoenix_find_index(hf_connection_get(foreign->login), table);

	if (table->write_refusal)
		refuse(table, table->write_refusal, "Write through Phoenix.");
	if (index)
		refuse(table, psprintf("Its index \"%s\" would be left stale.", hf_printable(index)),
			   "Write through Phoenix, or drop the index and create it again afterwards.");
	if (kind == HF_UPDATE && (table->immutable || table->packs_families))
		refuse(table, "Its rows are immutable.", "Insert the row again, with all its values.");
}

static PackedCell *
packed_cell_of(Changes *changes, const HfCellName *name)
{
	PackedCell *packed;
	ListCell *cell;

	foreach(cell, changes->packed_cells)
	{
		if (hf_bytes_equal(((PackedCell *) lfirst(cell))->name->family, name->family))
			return lfirst(cell);
	}
	packed = palloc0(sizeof(PackedCell));
	packed->name = name;
	changes->packed_cells = lappend(changes->packed_cells, packed);
	return packed;
}

static void
prepare_inserts(Changes *changes)
{
	const HfKeyFormat *key = &changes->binding->hbase.layout.key;
	ListCell *cell;

	changes->key_values = palloc0(sizeof(Datum) * key->nfields);
	changes->key_isnull = memset(palloc(key->nfields), true, key->nfields);
	foreach(cell, changes->binding->table->columns)
	{
		const HfPhoenixColumn *column = lfirst(cell);
		int field = column->key_position - 1;

		if (column->slot > 0)
		{
			PackedCell *packed = packed_cell_of(changes, &column->cell);

			packed->count = Max(packed->count, column->slot + 1);
		}
		if (field >= 0 && field < key->nfields && !key->fields[field].column &&
			!hf_phoenix_default(column, key->fields[field].codec, &changes->key_values[field],
								&changes->key_isnull[field]))
			refuse(changes->binding->table,
				   psprintf("The default of its key column \"%s\" is not a plain constant.",
							key->fields[field].name),
				   "Add the column to the foreign table.");
	}
	foreach(cell, changes->packed_cells)
	{
		PackedCell *packed = lfirst(cell);

		packed->slots = palloc0(sizeof(HfBytes) * packed->count);
		packed->slots[0] = hf_bytes_of_string(EMPTY_CELL_VALUE);
	}
}

void *
hf_phoenix_begin_write(const HfTable *table, HfWriteKind kind)
{
	Changes *changes = palloc0(sizeof(Changes));

	check_writable(table, kind);
	changes->binding = table->remote;
	changes->kind = kind;
	changes->writer = hf_writer_create(table, kind);
	initStringInfo(&changes->key);
	if (kind == HF_INSERT)
		prepare_inserts(changes);
	return changes;
}

static HfBytes
key_of(Changes *changes, const HfChange *change)
{
	const HfKeyFormat *key = &changes->binding->hbase.layout.key;

	if (changes->kind != HF_INSERT)
		return hf_hbase_key_to_change(change->row_id);
	for (int i = 0; i < key->nfields; i++)
	{
		const HfColumn *column = key->fields[i].column;

		if (!column)
			continue;
		changes->key_values[i] = change->values[column->attnum - 1];
		changes->key_isnull[i] = change->isnull[column->attnum - 1];
	}
	resetStringInfo(&changes->key);
	hf_key_encode(&changes->key, key, changes->key_values, changes->key_isnull);
	return hf_bytes_of_buffer(&changes->key);
}

/* A NULL is no cell, unless a missing cell would mean the default. */
static void
write_column(Changes *changes, HfEdit *edit, const HfPlacement *placement, const HfChange *change)
{
	int index = placement->column->attnum - 1;
	const HfPhoenixTable *table = changes->binding->table;
	const HfPhoenixColumn *column = changes->binding->columns[index];
	HfBytes bytes =
		change->isnull[index] ? HF_NO_BYTES : hf_encode(placement->codec, change->values[index]);

	if (bytes.size == 0 && !column->nullable)
		ereport(ERROR,
				(errcode(ERRCODE_NOT_NULL_VIOLATION),
				 errmsg("column \"%s\" must not be null or empty", placement->column->name)));

	if (placement->slot > 0)
		packed_cell_of(changes, &placement->cell)->slots[placement->slot] =
			bytes.size > 0 || column->default_sql ? bytes : (HfBytes){0};
	else if (bytes.size > 0 || column->default_sql || (table->stores_nulls && !table->immutable))
		hf_edit_put(edit, &placement->cell, bytes);
	else
		hf_edit_clear(edit, &placement->cell);
}

void
hf_phoenix_write_row(void *arg, const HfChange *change)
{
	Changes *changes = arg;
	const HfLayout *layout = &changes->binding->hbase.layout;
	HfEdit edit = {key_of(changes, change)};
	ListCell *cell;

	if (changes->kind == HF_DELETE)
	{
		hf_writer_delete_row(changes->writer, edit.key);
		return;
	}
	for (int i = 0; i < layout->nplacements; i++)
	{
		const HfPlacement *placement = &layout->placements[i];

		if (!placement->column || (changes->kind == HF_UPDATE && !change->changed[i]))
			continue;
		if (placement->kind == HF_IN_CELL)
			write_column(changes, &edit, placement, change);
		else if (changes->kind == HF_UPDATE)
			hf_edit_refuse_update(placement->column);
	}
	foreach(cell, changes->packed_cells)
	{
		const PackedCell *packed = lfirst(cell);
		StringInfo bytes = makeStringInfo();

		hf_phoenix_pack(packed->slots, packed->count, bytes);
		hf_edit_put(&edit, packed->name, hf_bytes_of_buffer(bytes));
	}
	hf_edit_put(&edit, &changes->binding->table->empty_cell, hf_bytes_of_string(EMPTY_CELL_VALUE));
	hf_edit_finish(&edit);
	hf_writer_edit_row(changes->writer, &edit, HF_SERVER_TIME);
}

void
hf_phoenix_end_write(void *arg)
{
	hf_writer_finish(((Changes *) arg)->writer);
}
