/*
 * listed.cpp
 *		IN for a long list, on DuckDB's casts and hashes.
 *
 * DuckDB's own IN costs some 10 microseconds an item to plan, and becomes a join above the scan,
 * which then decodes every column of every row.
 */
#include "engine/functions/listed.hpp"

#include <duckdb/planner/expression/bound_function_expression.hpp>

using namespace hf;

namespace
{

const char *const NAME = "is_listed";
constexpr idx_t SLOTS_PER_VALUE = 8; /* so that most misses end at the first */

struct BoundList : FunctionData
{
	shared_ptr<Listed> listed;

	unique_ptr<FunctionData> Copy() const override
	{
		return make_uniq<BoundList>(*this);
	}

	/* The arguments, which are compared too, decide. */
	bool Equals(const FunctionData &) const override
	{
		return true;
	}
};

/* A comma ends each item, and a backslash escapes. */
std::vector<string>
items_of(const string &list)
{
	std::vector<string> items(1);

	for (idx_t i = 0; i < list.size(); i++)
		if (list[i] == ',')
			items.emplace_back();
		else
			items.back() += list[list[i] == '\\' ? ++i : i];
	items.pop_back();
	return items;
}

unique_ptr<FunctionData>
bind_list(ClientContext &context, ScalarFunction &, vector<unique_ptr<Expression>> &arguments)
{
	auto bound = make_uniq<BoundList>();
	Value list = ExpressionExecutor::EvaluateScalar(context, *arguments[1]);

	bound->listed = make_shared_ptr<Listed>(arguments[0]->return_type, StringValue::Get(list));
	return std::move(bound);
}

const Listed &
list_of(const Expression &call)
{
	return *call.Cast<BoundFunctionExpression>().bind_info->Cast<BoundList>().listed;
}

void
look_up(DataChunk &input, ExpressionState &state, Vector &result)
{
	const Listed &listed = list_of(state.expr);
	const idx_t rows = input.size();
	Vector hashes(LogicalType::HASH, rows);
	UnifiedVectorFormat values;

	VectorOperations::Hash(input.data[0], hashes, rows);
	hashes.Flatten(rows);
	input.data[0].ToUnifiedFormat(rows, values);
	for (idx_t row = 0; row < rows; row++)
	{
		const idx_t place = values.sel->get_index(row);

		if (!values.validity.RowIsValid(place))
			FlatVector::SetNull(result, row, true);
		else
			FlatVector::GetData<bool>(result)[row] = listed.contains(
				values.data + place * listed.width, FlatVector::GetData<hash_t>(hashes)[row]);
	}
	if (input.AllConstant())
		result.SetVectorType(VectorType::CONSTANT_VECTOR);
}

} // namespace

Listed::Listed(const LogicalType &type, const string &list)
	: values(type, nullptr), hashes(LogicalType::HASH, nullptr),
	  width(GetTypeIdSize(type.InternalType()))
{
	const std::vector<string> items = items_of(list);
	Vector texts(LogicalType::VARCHAR, items.size());
	string failure;

	for (const string &item : items)
		FlatVector::GetData<string_t>(texts)[count++] = StringVector::AddString(texts, item);
	values.Initialize(false, count);
	hashes.Initialize(false, count);
	FlatVector::Validity(values).Reset(count);
	VectorOperations::DefaultTryCast(texts, values, count, &failure);
	VectorOperations::Hash(values, hashes, count);

	slots.resize(NextPowerOfTwo(count * SLOTS_PER_VALUE));
	for (idx_t i = 0; i < count; i++)
	{
		hash_t hash = FlatVector::GetData<hash_t>(hashes)[i];

		if (FlatVector::IsNull(values, i) || contains(values.GetData() + i * width, hash))
			continue;
		while (slots[hash & (slots.size() - 1)] != 0)
			hash++;
		slots[hash & (slots.size() - 1)] = uint32_t(i + 1);
	}
}

bool
Listed::contains(const_data_ptr_t value, hash_t hash) const
{
	for (hash_t slot = hash; uint32_t place = slots[slot & (slots.size() - 1)]; slot++)
	{
		const_data_ptr_t listed = values.GetData() + (place - 1) * width;

		if (FlatVector::GetData<hash_t>(hashes)[place - 1] == hash &&
			(values.GetType().InternalType() == PhysicalType::VARCHAR
				 ? Load<string_t>(listed) == Load<string_t>(value)
				 : memcmp(listed, value, width) == 0))
			return true;
	}
	return false;
}

ScalarFunction
hf::listed_function()
{
	return {
		NAME, {LogicalType::ANY, LogicalType::VARCHAR}, LogicalType::BOOLEAN, look_up, bind_list};
}

const Listed *
hf::list_of_column_test(const Expression &expression)
{
	if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION)
		return nullptr;

	const auto &call = expression.Cast<BoundFunctionExpression>();

	return call.function.name == NAME &&
				   call.children[0]->GetExpressionType() == ExpressionType::BOUND_REF
			   ? &list_of(call)
			   : nullptr;
}
