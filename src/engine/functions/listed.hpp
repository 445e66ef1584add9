/*
 * listed.hpp
 *		is_listed(value, list): IN for a long list, which arrives as one text.
 */
#ifndef HIVEFED_ENGINE_FUNCTIONS_LISTED_HPP
#define HIVEFED_ENGINE_FUNCTIONS_LISTED_HPP

#include "engine/adapter.hpp"

namespace hf
{

struct Listed
{
	Listed(const LogicalType &type, const string &list);

	bool contains(const_data_ptr_t value, hash_t hash) const;

	idx_t count = 0;
	Vector values; /* flat; NULL where the type cannot hold an item */
	Vector hashes;
	idx_t width;
	std::vector<uint32_t> slots; /* a place in "values" plus 1, or 0 */
};

ScalarFunction listed_function();

/* The list, if the expression looks a column up in one. */
const Listed *list_of_column_test(const Expression &expression);

} // namespace hf

#endif
