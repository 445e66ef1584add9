/*
 * request.h
 *		A REQUEST message, decoded.
 *
 * Everything but the counters and the cancelled flag is constant, so threads
 * share a request without locks.
 */
#ifndef HIVEFED_ENGINE_REQUEST_H
#define HIVEFED_ENGINE_REQUEST_H

#include <stdbool.h>
#include <string.h>

#include <glib.h>

#include "engine/protocol.h"

G_BEGIN_DECLS

typedef struct HfHiveColumn /* NOLINT(clang-analyzer-optin.performance.Padding) */
{
	const char *name;
	HfHiveType type;
	struct HfHiveColumn *parts; /* of a nested type */
	uint32_t id;				/* in a file's own schema, its reader's number for it */
	const struct HfPick *pick;	/* in a scan, if only this is wanted of it */
} HfHiveColumn;

typedef struct HfHiveColumns
{
	uint32_t count;
	HfHiveColumn *items;
} HfHiveColumns;

/* What a group of partitions has in common. */
typedef struct HfLayout
{
	HfFileFormat format;
	HfHiveColumns columns;
	GHashTable *properties;	   /* key to HfText */
	struct HfStorage *storage; /* the table's */
} HfLayout;

/* Followed by a NUL, but may hold others. */
typedef struct HfText
{
	const char *bytes;
	uint32_t length;
} HfText;

static inline bool
hf_text_is(HfText text, const char *word)
{
	return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

typedef struct HfFileSplit
{
	const HfLayout *layout;
	const char *path;
	uint64_t file_size;
	uint64_t version; /* as listed; 0 if it is not to be checked */
	uint64_t offset;
	uint64_t length;
	HfText *keys; /* one per partition key; bytes is NULL for NULL */
} HfFileSplit;

typedef struct HfEngineTable
{
	const char *name;
	struct HfStorage *storage;
	HfHiveColumns columns;
	HfHiveColumns keys;
	uint32_t nlayouts;
	HfLayout *layouts;
	uint32_t nsplits;
	HfFileSplit *splits;
	struct HfReaderCache *cache;
} HfEngineTable;

/* The table's columns are its data columns, then its partition keys. */
static inline const HfHiveColumn *
hf_table_column(const HfEngineTable *table, uint32_t position)
{
	return position < table->columns.count ? &table->columns.items[position]
										   : &table->keys.items[position - table->columns.count];
}

/* Where a table's reader keeps something from one file to the next. */
typedef struct HfReaderCache
{
	GMutex lock;
	const HfLayout *layout;
	GBytes *contents;
} HfReaderCache;

typedef struct HfEngineRequest
{
	GBytes *message; /* all strings point into it */
	const char *sql;
	const char *wide_sql;
	uint32_t ntables;
	HfEngineTable *tables;

	/* Only for the functions below. */
	HfScanCounters counters;
	int cancelled;
} HfEngineRequest;

/* "message" is what follows the HfMessageHeader.  The request takes a reference of its own. */
extern HfEngineRequest *hf_request_decode(GBytes *message, GError **error);
extern void hf_request_free(HfEngineRequest *request);

/* NULL if the layout lacks the property. */
extern const char *hf_layout_property(const HfLayout *layout, const char *key);
extern const HfText *hf_layout_property_text(const HfLayout *layout, const char *key);

/* Is the property "true", in any letter case? */
extern bool hf_layout_flag(const HfLayout *layout, const char *key);

/* 1 to 4, or 0 in a warehouse directory. */
extern int hf_layout_hive_version(const HfLayout *layout);

/* These are safe in any thread.  Scans fail soon after a cancel. */
extern void hf_request_cancel(HfEngineRequest *request);
extern bool hf_request_is_cancelled(const HfEngineRequest *request);
extern HfScanCounters hf_request_counters(const HfEngineRequest *request);
extern void hf_request_reset_counters(HfEngineRequest *request);

/* Fails if the request has been cancelled. */
extern bool hf_request_check(const HfEngineRequest *request, GError **error);

/* Adds to a field of a request's counters. */
extern void hf_counter_add(uint64_t *counter, uint64_t amount);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HfEngineRequest, hf_request_free)

G_END_DECLS

#endif
