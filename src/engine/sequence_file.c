/*
 * sequence_file.c
 *		Takes the values out of a SequenceFile.
 */
#include "engine/sequence_file.h"

#include "engine/text_values.h"

bool
hf_sequence_file_open(HfSequenceFile *sequence, HfFile *file, GError **error)
{
	g_auto(HfInput) header = hf_input_of_file(file, 0, HF_HEADER_READ_BYTES);
	HfText value_class;
	bool compressed;

	if (hf_input_fill(&header, 4) < 4 || !hf_text_is(hf_input_text(&header, 4), "SEQ\6"))
		hf_input_fail(&header, "it is not a SequenceFile of version 6");
	hf_input_take(&header, hf_input_vlong(&header));
	value_class = hf_input_text(&header, hf_input_vlong(&header));
	sequence->values_of_text = hf_text_is(value_class, "org.apache.hadoop.io.Text");
	if (!header.error && !sequence->values_of_text &&
		!hf_text_is(value_class, "org.apache.hadoop.io.BytesWritable"))
		return hf_fail(error, HF_ERROR_UNSUPPORTED,
					   "its values are of class \"%.*s\", not Text or BytesWritable",
					   (int) MIN(value_class.length, 200), value_class.bytes);
	compressed = hf_input_big_endian(&header, 1);
	sequence->in_blocks = hf_input_big_endian(&header, 1);
	hf_sync_take_hadoop_header(&sequence->sync, &header, compressed, NULL, NULL);
	return hf_input_check(&header, error);
}

/* The next two append values, each after its length, and return how many. */

static uint64_t
take_record(HfSyncRange *range, HfBuffer *out)
{
	HfInput *input = &range->input;
	int64_t length = hf_input_big_endian(input, sizeof(int32_t));
	int64_t key_length = hf_input_big_endian(input, sizeof(int32_t));

	hf_input_take(input, key_length);
	if (range->sync->codec == HF_CODEC_NONE)
	{
		HfText value = hf_input_text(input, length - key_length);

		hf_buffer_append(out, value.bytes, value.length);
	}
	else
		hf_decompress_block(range->decompressor, input, length - key_length, out);
	return 1;
}

static uint64_t
take_block(HfSyncRange *range, HfBuffer *out)
{
	HfInput *input = &range->input;
	uint32_t count = hf_input_vlong(input);

	/* The keys' lengths, the keys, and the values' lengths. */
	for (int part = 0; part < 3; part++)
		hf_input_take(input, hf_input_vlong(input));
	hf_decompress_block(range->decompressor, input, hf_input_vlong(input), out);
	return count;
}

static bool
list_values(const HfSequenceFile *sequence, GBytes *chunk, uint64_t count, HfBuffer *values,
			GError **error)
{
	HfInput input = hf_input_of_chunk(chunk);

	for (; count > 0 && !input.error; count--)
	{
		HfText value = hf_input_text(&input, sequence->values_of_text
												 ? hf_input_vlong(&input)
												 : hf_input_big_endian(&input, sizeof(int32_t)));

		hf_buffer_append(values, &(HfField){value.bytes, value.bytes + value.length},
						 sizeof(HfField));
	}
	if (input.at != input.end)
		hf_input_fail(&input, "records are longer than their values");
	return hf_input_check(&input, error);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not know g_auto */
bool
hf_sequence_file_next(const HfSequenceFile *sequence, HfSyncRange *range, GBytes **chunk,
					  HfBuffer *values, GError **error)
{
	g_auto(HfBuffer) bytes = {0};
	uint64_t count = 0;

	hf_buffer_reserve(&bytes, HF_CHUNK_BYTES + HF_CHUNK_BYTES / 16);
	for (hf_sync_take_escaped(range); bytes.length < HF_CHUNK_BYTES && hf_sync_more(range);
		 hf_sync_take_escaped(range))
		count += sequence->in_blocks ? take_block(range, &bytes) : take_record(range, &bytes);
	if (!hf_input_check(&range->input, error))
		return false;
	if (count == 0 && bytes.length == 0)
		return true;
	*chunk = hf_buffer_to_chunk(&bytes);
	return list_values(sequence, *chunk, count, values, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
