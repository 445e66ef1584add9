/*
 * scan_column.cpp
 *		Fills the vectors of one column of a scan, in one thread.
 */
#include "engine/scan_column.hpp"

#include "engine/types.h"

using namespace hf;

ScanColumn::ScanColumn(idx_t position, uint32_t index, LogicalType type)
	: position(position), index(index), type(std::move(type))
{
}

void
ScanColumn::start_block(const HfTask &task)
{
	const HfScanFile &scan = task.file->scan;

	conversion = nullptr;
	dictionary_id.clear();
	if (position >= scan.table->columns.count)
		constant = key_value(*scan.table, *task.split, position);
	else if (!scan.columns[index].present)
		constant = Value(type);
	else
	{
		LogicalType stored_type = logical_type(scan.columns[index].stored);

		conversion = &task.file->conversions[index];
		if (!stored || stored->GetType() != stored_type)
		{
			stored_cache = VectorCache(Allocator::DefaultAllocator(), stored_type);
			stored = make_uniq<Vector>(stored_cache);
		}
	}
}

bool
ScanColumn::convert_flat(Vector &from, Vector &to, HfSelection selection, GError **error) const
{
	if (!conversion->casts)
		to.Reinterpret(from);
	return hf_convert(conversion, handle(from), handle(to), selection, error);
}

/* False if some value cannot be converted, which is an error only if a wanted row has it. */
bool
ScanColumn::convert_dictionary(Vector &result)
{
	if (dictionary_id != DictionaryVector::DictionaryId(*stored))
	{
		Vector &original = DictionaryVector::Child(*stored);
		idx_t size = DictionaryVector::DictionarySize(*stored).GetIndex();
		Vector copy(original.GetType(), size);

		memcpy(copy.GetData(), original.GetData(), size * hf_type_width(conversion->source.stored));
		FlatVector::SetValidity(copy, FlatVector::Validity(original));
		if (hf_type_is_bytes(conversion->source.stored))
			StringVector::AddHeapReference(copy, original);

		dictionary_id = DictionaryVector::DictionaryId(*stored);
		dictionary = DictionaryVector::CreateReusableDictionary(result.GetType(), size);
		FlatVector::Validity(dictionary->data).Reset(size);
		if (!convert_flat(copy, dictionary->data, {uint32_t(size), nullptr}, nullptr))
			dictionary.reset();
	}
	if (dictionary)
		result.Dictionary(dictionary, DictionaryVector::SelVector(*stored));
	return dictionary != nullptr;
}

void
ScanColumn::read(const HfTask &task, const Survivors &survivors, Vector &result)
{
	const HfSelection selection = survivors.selection();
	GError *error = nullptr;

	if (!conversion)
	{
		result.Reference(constant);
		return;
	}

	auto decode = [&](Vector &vector) {
		return task.file->reader->read_column(task.cursor, index, selection, handle(vector),
											  &error);
	};

	if (!conversion->needed && stored->GetType() == result.GetType())
		decode(result);
	else
	{
		stored->ResetFromCache(stored_cache);
		if (decode(*stored) && !(has_shared_dictionary(*stored) && convert_dictionary(result)))
		{
			stored->Flatten(survivors.batch_rows);
			convert_flat(*stored, result, selection, &error);
		}
	}
	if (error)
	{
		hf_name_file_in_error(task.split, &error);
		raise(error);
	}
}
