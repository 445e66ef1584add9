/*
 * scan.cpp
 *		hive_scan() and hive_file_columns() as DuckDB table functions.
 *
 * DuckDB's C API cannot push filters into a table function, so this is C++.
 */
#include "engine/scan.h"

#include <deque>

#include <duckdb/execution/adaptive_filter.hpp>
#include <duckdb/main/capi/capi_internal.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "engine/functions/listed.hpp"
#include "engine/pick.h"
#include "engine/scan_column.hpp"

using namespace hf;

namespace
{

const char *const REQUEST_KEY = "hivefed_request";

struct AttachedRequest : ClientContextState
{
	explicit AttachedRequest(HfEngineRequest *request) : request(request)
	{
	}

	~AttachedRequest() override
	{
		hf_request_free(request);
	}

	HfEngineRequest *request;
};

struct BoundTable : TableFunctionData
{
	HfEngineRequest *request = nullptr;
	const HfEngineTable *table = nullptr;

	/* Their columns follow the table's.  They point into the arguments. */
	vector<Value> arguments;
	std::vector<std::shared_ptr<HfPick>> picks;

	const HfPick *pick_at(column_t position) const
	{
		const idx_t number = position - (table->columns.count + table->keys.count);

		return number < picks.size() ? picks[number].get() : nullptr;
	}

	LogicalType type_at(column_t position) const
	{
		const HfPick *pick = pick_at(position);

		return logical_type(pick ? pick->result.type : hf_table_column(table, position)->type);
	}

	unique_ptr<FunctionData> Copy() const override
	{
		return make_uniq<BoundTable>(*this);
	}

	bool Equals(const FunctionData &other) const override
	{
		return table == other.Cast<BoundTable>().table &&
			   arguments == other.Cast<BoundTable>().arguments;
	}
};

unique_ptr<BoundTable>
bind_table(ClientContext &context, const TableFunctionBindInput &input)
{
	auto attached = context.registered_state->Get<AttachedRequest>(REQUEST_KEY);
	auto number = input.inputs[0].GetValue<uint32_t>();
	auto bound = make_uniq<BoundTable>();

	if (!attached || number >= attached->request->ntables)
		throw BinderException("the request has no table %d", number);
	bound->request = attached->request;
	bound->table = &attached->request->tables[number];
	return bound;
}

/*
 * What both functions need to open a table's files.  DuckDB may free it after the plan and the
 * connection, while helper threads are still opening some, so it holds all that those use.
 */
struct FileSource : GlobalTableFunctionState
{
	FileSource(ClientContext &client, const TableFunctionInitInput &input)
		: owner(client.shared_from_this()), bound(input.bind_data->Cast<BoundTable>()),
		  context(client)
	{
		wanted.request = bound.request;
		wanted.table = bound.table;
		wanted.context = reinterpret_cast<duckdb_client_context>(&context);
	}

	shared_ptr<ClientContext> owner; /* of the request */
	const BoundTable bound;
	CClientContextWrapper context;
	HfScanFile wanted = {};
};

struct Scan : FileSource
{
	Scan(ClientContext &client, const TableFunctionInitInput &input) : FileSource(client, input)
	{
		std::map<uint32_t, uint32_t> firsts;

		filters.table = wanted.table;
		for (idx_t i = 0; i < input.column_ids.size(); i++)
		{
			column_t position = input.column_ids[i];
			const HfPick *pick = bound.pick_at(position);
			HfScanColumn column = {};

			column.position = pick ? pick->position : uint32_t(position);
			column.filtered = !pick && input.filters && input.filters->filters.count(i) > 0;
			if (column.filtered)
				filters.by_position[position] = input.filters->filters.at(i)->Copy();
			if (!pick && position >= wanted.table->columns.count)
				continue;
			column.target = pick ? &pick->column : &wanted.table->columns.items[position];
			column.first = firsts.emplace(column.position, columns.size()).first->second;
			columns.push_back(column);
		}
		wanted.ncolumns = uint32_t(columns.size());
		wanted.columns = columns.data();
		wanted.filters = &filters;
		schedule.reset(hf_schedule_new(&wanted));
	}

	idx_t MaxThreads() const override
	{
		return hf_table_useful_threads(wanted.table);
	}

	HfFilters filters;
	std::vector<HfScanColumn> columns;
	std::unique_ptr<HfSchedule, decltype(&hf_schedule_free)> schedule{nullptr, hf_schedule_free};
};

class ScanThread : public LocalTableFunctionState
{
public:
	ScanThread(ClientContext &context, const TableFunctionInitInput &input, Scan &scan) : scan(scan)
	{
		const auto &bound = input.bind_data->Cast<BoundTable>();
		vector<LogicalType> types;
		uint32_t data_columns = 0;

		for (column_t position : input.column_ids)
		{
			if (position == COLUMN_IDENTIFIER_EMPTY)
				types.emplace_back(LogicalType::BOOLEAN);
			else
			{
				const HfPick *pick = bound.pick_at(position);
				const idx_t stored_at = pick ? pick->position : position;

				types.push_back(bound.type_at(position));
				columns.emplace(types.size() - 1,
								ScanColumn(stored_at, data_columns, types.back()));
				data_columns += stored_at < scan.wanted.table->columns.count;
			}
		}
		batch.Initialize(context, types);

		outputs = input.projection_ids;
		for (idx_t i = 0; input.projection_ids.empty() && i < types.size(); i++)
			outputs.push_back(i);

		if (input.filters && !input.filters->filters.empty())
		{
			order = make_uniq<AdaptiveFilter>(*input.filters);
			for (auto &[column, filter] : input.filters->filters)
				filters.emplace_back(column, RowFilter(context, *filter));
		}
	}

	~ScanThread() override
	{
		hf_task_end(&task);
	}

	/* Leaves the output empty only at the end of the scan. */
	void produce(ClientContext &context, DataChunk &output)
	{
		for (idx_t rows = next_batch(); rows > 0; rows = next_batch())
		{
			Survivors survivors{rows, rows, {}};

			if (context.interrupted)
				throw InterruptException();
			batch.Reset();
			was_read.assign(batch.ColumnCount(), false);
			if (task.file->reader->live_rows)
				drop_deleted(survivors);
			if (order)
				apply_filters(survivors);
			if (survivors.count == 0)
				continue;

			for (idx_t i = 0; i < outputs.size(); i++)
				output.data[i].Reference(read(outputs[i], survivors));
			output.SetCardinality(rows);
			if (survivors.count < rows)
				output.Slice(survivors.rows, survivors.count);
			return;
		}
	}

private:
	idx_t next_batch()
	{
		GError *error = nullptr;

		for (;;)
		{
			int rows = task.cursor ? task.file->reader->next_batch(task.cursor, &error) : 0;

			if (rows > 0)
				return rows;
			if (rows < 0)
				hf_name_file_in_error(task.split, &error);
			if (rows < 0 || !hf_schedule_next(scan.schedule.get(), &task, &error))
				raise(error);
			if (!task.cursor)
				return 0;
			for (auto &column : columns)
				column.second.start_block(task);
		}
	}

	Vector &read(idx_t column, const Survivors &survivors)
	{
		auto found = columns.find(column);

		if (!was_read[column] && found != columns.end())
			found->second.read(task, survivors, batch.data[column]);
		was_read[column] = true;
		return batch.data[column];
	}

	void drop_deleted(Survivors &survivors) const
	{
		const HfSelection live = task.file->reader->live_rows(task.cursor);

		if (live.count == survivors.count || (survivors.count = live.count) == 0)
			return;
		survivors.rows.Initialize(HF_BATCH_ROWS);
		std::copy_n(live.rows, live.count, survivors.rows.data());
	}

	void apply_filters(Survivors &survivors)
	{
		auto timer = order->BeginFilter();

		for (idx_t i = 0; i < filters.size() && survivors.count > 0; i++)
		{
			auto &[column, filter] = filters[order->permutation[i]];

			if (filter.removes_rows())
				filter.apply(read(column, survivors), survivors);
		}
		order->EndFilter(timer);
	}

	Scan &scan;
	HfTask task = {};

	/* Columns are numbered as in "batch", which has those that only filters need too. */
	DataChunk batch;
	std::map<idx_t, ScanColumn> columns;
	std::vector<bool> was_read;
	std::vector<idx_t> outputs;
	std::vector<std::pair<idx_t, RowFilter>> filters;
	unique_ptr<AdaptiveFilter> order;
};

/* DuckDB would rename the later of two equal names, which may be the key or take a third's name. */
vector<string>
column_names(const HfEngineTable &table)
{
	const idx_t count = table.columns.count + table.keys.count;
	vector<string> names(count);
	case_insensitive_set_t taken;
	vector<idx_t> hidden;

	for (idx_t i = 0; i < count; i++)
	{
		const idx_t keys_first = (table.columns.count + i) % count;

		names[keys_first] = hf_table_column(&table, keys_first)->name;
		if (!taken.insert(names[keys_first]).second)
			hidden.push_back(keys_first);
	}
	for (idx_t position : hidden)
		while (!taken.insert(names[position]).second)
			names[position] += "_" + std::to_string(position);
	return names;
}

/* engine/pick.h tells what the list holds. */
void
bind_pick(BoundTable &bound, const Value &list, vector<string> &names)
{
	std::vector<const char *> words;
	const auto place_of = [&](const char *name)
	{ return idx_t(std::find(names.begin(), names.end(), name) - names.begin()); };

	for (const Value &word : ListValue::GetChildren(list))
		words.push_back(StringValue::Get(word).c_str());

	const bool is_named = words.size() > 2 && place_of(words[0]) == names.size() &&
						  place_of(words[1]) < bound.table->columns.count;
	HfPick *pick = is_named
					   ? hf_pick_parse(bound.table, place_of(words[1]), &words[2], words.size() - 2)
					   : nullptr;

	if (!pick)
		throw BinderException("cannot pick %s", list.ToString());
	bound.picks.emplace_back(pick, g_free);
	names.emplace_back(words[0]);
}

unique_ptr<FunctionData>
bind_scan(ClientContext &context, TableFunctionBindInput &input, vector<LogicalType> &types,
		  vector<string> &names)
{
	auto bound = bind_table(context, input);

	names = column_names(*bound->table);
	bound->arguments = input.inputs;
	for (idx_t i = 1; i < bound->arguments.size(); i++)
		bind_pick(*bound, bound->arguments[i], names);
	for (idx_t i = 0; i < names.size(); i++)
		types.push_back(bound->type_at(i));
	return std::move(bound);
}

template <class State>
unique_ptr<GlobalTableFunctionState>
start(ClientContext &context, TableFunctionInitInput &input)
{
	return make_uniq<State>(context, input);
}

unique_ptr<LocalTableFunctionState>
start_thread(ExecutionContext &context, TableFunctionInitInput &input,
			 GlobalTableFunctionState *scan)
{
	return make_uniq<ScanThread>(context.client, input, scan->Cast<Scan>());
}

void
produce_rows(ClientContext &context, TableFunctionInput &input, DataChunk &output)
{
	input.local_state->Cast<ScanThread>().produce(context, output);
}

unique_ptr<NodeStatistics>
estimate_rows(ClientContext &, const FunctionData *bound)
{
	return make_uniq<NodeStatistics>(hf_table_estimate_rows(bound->Cast<BoundTable>().table));
}

/* Without this column, count(*) would ask for a real one. */
virtual_column_map_t
virtual_columns(ClientContext &, optional_ptr<FunctionData>)
{
	return {{COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN)}};
}

struct ColumnListing : FileSource
{
	using FileSource::FileSource;

	uint32_t next_split = 0;

	/* Of the last file opened. */
	const char *path = nullptr;
	int32_t position = 0;
	std::deque<std::pair<string, string>> unsent;
};

unique_ptr<FunctionData>
bind_listing(ClientContext &context, TableFunctionBindInput &input, vector<LogicalType> &types,
			 vector<string> &names)
{
	types = {LogicalType::VARCHAR, LogicalType::INTEGER, LogicalType::VARCHAR,
			 LogicalType::VARCHAR};
	names = {"path", "position", "name", "type"};
	return bind_table(context, input);
}

void
remember_column(const char *name, const char *type, void *listing)
{
	static_cast<ColumnListing *>(listing)->unsent.emplace_back(name, type);
}

Value
text_value(const char *bytes)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, -1);

	return {valid};
}

void
produce_listing(ClientContext &, TableFunctionInput &input, DataChunk &output)
{
	auto &listing = input.global_state->Cast<ColumnListing>();
	const HfEngineTable *table = listing.wanted.table;
	GError *error = nullptr;
	idx_t row = 0;

	while (listing.unsent.empty() && listing.next_split < table->nsplits)
	{
		const HfFileSplit *split = &table->splits[listing.next_split];

		listing.next_split = hf_table_next_file(table, listing.next_split);
		listing.path = split->path;
		listing.position = 0;
		if (!hf_scan_file_list_columns(&listing.wanted, split, remember_column, &listing, &error))
			raise(error);
	}
	for (; row < HF_BATCH_ROWS && !listing.unsent.empty(); row++, listing.unsent.pop_front())
	{
		output.SetValue(0, row, text_value(listing.path));
		output.SetValue(1, row, Value::INTEGER(listing.position++));
		output.SetValue(2, row, text_value(listing.unsent.front().first.c_str()));
		output.SetValue(3, row, text_value(listing.unsent.front().second.c_str()));
	}
	output.SetCardinality(row);
}

} // namespace

bool
hf_scan_register(duckdb_database database, GError **error)
try
{
	DatabaseInstance &instance = *reinterpret_cast<DatabaseWrapper *>(database)->database->instance;
	ExtensionLoader loader(instance, "hivefed");
	TableFunction scan("hive_scan", {LogicalType::INTEGER}, produce_rows, bind_scan, start<Scan>,
					   start_thread);

	scan.varargs = LogicalType::LIST(LogicalType::VARCHAR);
	scan.projection_pushdown = true;
	scan.filter_pushdown = true;
	scan.filter_prune = true;
	scan.pushdown_expression = [](ClientContext &, const LogicalGet &, Expression &)
	{ return true; };
	scan.cardinality = estimate_rows;
	scan.get_virtual_columns = virtual_columns;
	loader.RegisterFunction(scan);
	loader.RegisterFunction(TableFunction("hive_file_columns", {LogicalType::INTEGER},
										  produce_listing, bind_listing, start<ColumnListing>));
	loader.RegisterFunction(listed_function());
	register_storage(instance);
	return true;
}
catch (const std::exception &exception)
{
	return hf_fail(error, HF_ERROR_INTERNAL, "could not set up the scan: %s", exception.what());
}

void
hf_scan_attach(duckdb_connection connection, HfEngineRequest *request)
{
	auto &states = *reinterpret_cast<Connection *>(connection)->context->registered_state;

	states.Insert(REQUEST_KEY, make_shared_ptr<AttachedRequest>(request));
}
