/*
 * guard.hpp
 *		Keeps a library's exceptions out of the C that writes files.
 */
#ifndef HIVEFED_ENGINE_WRITE_GUARD_HPP
#define HIVEFED_ENGINE_WRITE_GUARD_HPP

#include <cstring>
#include <memory>
#include <stdexcept>

#include "engine/duckdb_error.h"
#include "engine/write/encoder.h"

namespace hf
{

inline void
write_or_throw(HfOutput *output, const void *bytes, size_t length)
{
	g_autoptr(GError) error = nullptr;

	if (!hf_output_write(output, bytes, length, &error))
	{
		g_autofree char *packed = hf_error_pack(error);

		throw std::runtime_error(packed);
	}
}

template <typename Action>
bool
guard_encoder(GError **error, Action action)
{
	try
	{
		action();
		return true;
	}
	catch (const std::exception &exception)
	{
		const bool is_memory = dynamic_cast<const std::bad_alloc *>(&exception) != nullptr ||
							   std::strstr(exception.what(), "\"Out of Memory\"") != nullptr;

		g_propagate_error(error, hf_error_from_duckdb(is_memory ? DUCKDB_ERROR_OUT_OF_MEMORY
																: DUCKDB_ERROR_INTERNAL,
													  exception.what()));
		return false;
	}
}

/* The HfEncoder of a class with a constructor, append() and finish(), all of which may throw. */
template <typename File>
constexpr HfEncoder
encoder_of(const char *suffix) noexcept
{
	return {suffix,
			[](const HfTarget *target, HfOutput *output, GError **error)
			{
				void *file = nullptr;

				guard_encoder(error,
							  [&] { file = std::make_unique<File>(*target, output).release(); });
				return file;
			},
			[](void *file, duckdb_data_chunk chunk, GError **error)
			{ return guard_encoder(error, [&] { static_cast<File *>(file)->append(chunk); }); },
			[](void *file, GError **error)
			{ return guard_encoder(error, [&] { static_cast<File *>(file)->finish(); }); },
			[](void *file) { delete static_cast<File *>(file); }};
}

/* What the table's property names, or else the first of the choices. */
template <typename Codec>
Codec
choose_codec(const HfLayout *layout, const char *key,
			 std::initializer_list<std::pair<const char *, Codec>> choices)
{
	const char *name = hf_layout_property(layout, key);

	for (const auto &choice : choices)
		if (name != nullptr && g_ascii_strcasecmp(name, choice.first) == 0)
			return choice.second;
	return choices.begin()->second;
}

} // namespace hf

#endif
