/*
 * buckets.c
 *		Asks for a grouped request's facets, and reads their buckets as partial rows.
 */
#include "postgres.h"

#include <math.h>

#include "solr/groups.h"

#define MAX_BUCKETS 1000000

/*
 * Solr runs a query for each range, and for each bucket that has a facet within.  One takes
 * about as long as sending this many documents.
 */
#define DOCUMENTS_PER_QUERY 1000
#define FEW_QUERIES 500
#define MAX_QUERIES 5000

/* Doubles hold all integers below this. */
#define EXACT_IN_DOUBLE 9007199254740992.0

static int64 read_bucket(HfSolrGrouping *grouping, HfJavabin *in, HfSolrValue *bucket, int depth);

static double
number_in(const HfSolrValue *value)
{
	if (value->kind == HF_VALUE_NULL)
		return 0;
	return value->kind == HF_VALUE_INTEGER ? (double) value->integer : value->real;
}

static bool
partial_from_bucket(HfSolrGrouping *grouping, int output, int64 count, void *from, Datum *datum)
{
	const HfExpr *aggregate = list_nth(grouping->request->outputs, output);
	const HfFacetAggregate *plan = &grouping->facets->aggregates[output];
	const HfSolrValue *metrics = grouping->leaf_metrics;
	const HfSolrValue *value = &metrics[plan->value];

	if ((plan->guard >= 0 && !isfinite(number_in(&metrics[plan->guard]))) ||
		(plan->least >= 0 && fabs(number_in(value)) >= EXACT_IN_DOUBLE))
		grouping->is_unreliable = true;
	if (grouping->is_unreliable || value->kind == HF_VALUE_NULL ||
		(plan->count >= 0 && number_in(&metrics[plan->count]) == 0))
		return false;

	if (aggregate->kind == HF_COUNT)
		*datum = Int64GetDatum((int64) number_in(value));
	else if (aggregate->kind != HF_SUM)
		*datum = hf_solr_decode(
			&hf_solr_column(grouping->request->table, plan->column->column)->codec, value);
	else if (aggregate->type == FLOAT8OID)
		*datum = Float8GetDatum(number_in(value));
	else
		*datum = hf_solr_integer_sum(aggregate, (int64) number_in(value));
	return true;
}

/* Frees the value that it replaces, since there may be a million. */
static void
set_level(HfSolrGrouping *grouping, const HfFacetLevel *level, const HfSolrValue *value)
{
	if (!grouping->level_nulls[level->position] && !level->codec->by_value)
		pfree(DatumGetPointer(grouping->level_values[level->position]));
	grouping->level_nulls[level->position] = !value;
	if (value)
		grouping->level_values[level->position] = hf_solr_decode(level->codec, value);
}

static int64
read_level(HfSolrGrouping *grouping, HfJavabin *in, HfSolrValue *facet, int depth)
{
	const HfFacetLevel *level = list_nth(grouping->facets->levels, depth);
	const HfJavabinName *name;
	HfSolrValue member;
	HfSolrValue bucket;
	int64 count = 0;

	while ((name = hf_javabin_member(in, facet, &member)))
	{
		if (hf_javabin_is(name, "missing"))
		{
			set_level(grouping, level, NULL);
			count += read_bucket(grouping, in, &member, depth + 1);
		}
		for (int i = 0; hf_javabin_is(name, "buckets") && hf_javabin_element(in, &member, &bucket);
			 i++)
		{
			if (level->period != HF_PERIOD_NONE && i >= level->cuts.count)
				hf_javabin_malformed();
			if (level->period != HF_PERIOD_NONE)
				set_level(grouping, level, &(HfSolrValue){HF_VALUE_DATE, level->cuts.instants[i]});
			count += read_bucket(grouping, in, &bucket, depth + 1);
		}
		hf_javabin_skip(in, &member);
	}
	return count;
}

static void
clear_metrics(HfSolrValue *metrics, List *names)
{
	for (int i = 0; i < list_length(names); i++)
		metrics[i].kind = HF_VALUE_NULL;
}

static bool
take_metric(const HfJavabinName *name, HfSolrValue *value, char letter, HfSolrValue *metrics,
			List *names)
{
	long place =
		name->length > 1 && name->text[0] == letter && isdigit((unsigned char) name->text[1])
			? strtol(name->text + 1, NULL, 10)
			: -1;

	if (place < 0 || place >= list_length(names))
		return false;
	hf_javabin_keep(value);
	metrics[place] = *value;
	return true;
}

/* Gives the bucket's count.  The depth of the root is 0. */
static int64
read_bucket(HfSolrGrouping *grouping, HfJavabin *in, HfSolrValue *bucket, int depth)
{
	const HfFacets *facets = grouping->facets;
	const HfFacetLevel *own =
		depth > 0 && facets->levels ? list_nth(facets->levels, depth - 1) : NULL;
	bool is_leaf = depth >= list_length(facets->levels);
	const HfJavabinName *name;
	HfSolrValue value;
	int64 count = 0;
	int64 within = 0;

	clear_metrics(grouping->leaf_metrics, facets->leaf_metrics);
	while ((name = hf_javabin_member(in, bucket, &value)))
	{
		if (hf_javabin_is(name, "val") && own && own->period == HF_PERIOD_NONE)
			set_level(grouping, own, &value);
		else if (hf_javabin_is(name, "count"))
			count = (int64) number_in(&value);
		else if (hf_javabin_is(name, HF_FACET_LEVEL) && !is_leaf)
			within += read_level(grouping, in, &value, depth);
		else if (hf_javabin_is(name, HF_FACET_UNDATED) && !is_leaf)
		{
			set_level(grouping, list_nth(facets->levels, depth), NULL);
			within += read_bucket(grouping, in, &value, depth + 1);
		}
		else if (!take_metric(name, &value, HF_FACET_LEAF_METRIC, grouping->leaf_metrics,
							  facets->leaf_metrics))
			take_metric(name, &value, HF_FACET_ROOT_METRIC, grouping->root_metrics,
						facets->root_metrics);
		hf_javabin_skip(in, &value);
	}

	/* Solr counts NaN as missing too, and a date may have been added outside the ranges. */
	if (!is_leaf && within != count)
		grouping->is_unreliable = true;
	if (is_leaf && count > 0 && grouping->partials)
	{
		grouping->counters->values[HF_SOLR_BUCKETS]++;
		hf_solr_add_partial_row(grouping, count, partial_from_bucket, NULL);
	}
	return count;
}

static int64
read_reply(HfSolrGrouping *grouping, HfSolrReply *reply)
{
	const HfFacets *facets = grouping->facets;
	HfSolrValue root;
	int64 count;

	grouping->leaf_metrics = palloc0(sizeof(HfSolrValue) * list_length(facets->leaf_metrics));
	grouping->root_metrics = palloc0(sizeof(HfSolrValue) * list_length(facets->root_metrics));
	hf_solr_reply_seek(reply, "facets", &root);
	count = read_bucket(grouping, reply->in, &root, 0);
	hf_solr_reply_finish(reply);
	grouping->counters->values[HF_SOLR_REQUESTS]++;

	for (int i = 0; grouping->partials && i < list_length(grouping->request->outputs); i++)
	{
		const HfFacetAggregate *plan = &facets->aggregates[i];

		if (plan->least >= 0 &&
			(double) count * Max(fabs(number_in(&grouping->root_metrics[plan->least])),
								 fabs(number_in(&grouping->root_metrics[plan->greatest]))) >=
				EXACT_IN_DOUBLE)
			grouping->is_unreliable = true;
	}
	return count;
}

/* The levels with fewer buckets go outside. */
static int
compare_levels(const ListCell *first, const ListCell *second)
{
	const HfFacetLevel *a = lfirst(first);
	const HfFacetLevel *b = lfirst(second);

	return (a->buckets > b->buckets) - (a->buckets < b->buckets);
}

/* Asks for the span of dates and the number of values, and gives the count of documents. */
static int64
survey_levels(HfSolrGrouping grouping, const HfFacets *facets)
{
	const HfSolrSource *source = grouping.source;
	HfFacets survey = {.request = grouping.request};
	List **metrics = &survey.root_metrics;
	int64 count;
	ListCell *cell;

	foreach(cell, facets->levels)
	{
		const HfFacetLevel *level = lfirst(cell);
		bool has_period = level->period != HF_PERIOD_NONE;

		hf_solr_facet_metric(metrics, has_period ? "min" : "hll", level->codec->field);
		hf_solr_facet_metric(metrics, has_period ? "max" : "hll", level->codec->field);
	}
	grouping.facets = &survey;
	count = read_reply(&grouping, hf_solr_ask(source->client, source->whole, "select",
											  hf_solr_facets_params(&survey)));

	foreach(cell, facets->levels)
	{
		HfFacetLevel *level = lfirst(cell);
		const HfSolrField *field = level->codec->field;
		const HfSolrValue *values = grouping.root_metrics;

		if (level->period == HF_PERIOD_NONE)
			level->buckets = number_in(&values[hf_solr_facet_metric(metrics, "hll", field)]) + 1;
		else if (hf_solr_cut_time(values[hf_solr_facet_metric(metrics, "min", field)].integer,
								  values[hf_solr_facet_metric(metrics, "max", field)].integer,
								  level->period, level->column->type == TIMESTAMPTZOID, MAX_QUERIES,
								  &level->cuts))
			level->buckets = level->cuts.count + 1;
		else
			level->buckets = INFINITY;
	}
	return count;
}

bool
hf_solr_facets_are_affordable(const HfSolrGrouping *grouping, HfFacets *facets)
{
	const HfSolrSource *source = grouping->source;
	const HfFacetLevel *last = facets->levels ? llast(facets->levels) : NULL;
	double buckets = 1;
	double queries = 0;
	int64 documents;
	ListCell *cell;

	if (!last || (list_length(facets->levels) == 1 && last->period == HF_PERIOD_NONE &&
				  hf_solr_document_estimate(source->client, source->collection) <= MAX_BUCKETS))
		return true;

	documents = survey_levels(*grouping, facets);
	list_sort(facets->levels, compare_levels);
	foreach(cell, facets->levels)
	{
		const HfFacetLevel *level = lfirst(cell);

		buckets *= level->buckets;
		if (level->period != HF_PERIOD_NONE || lnext(facets->levels, cell))
			queries += buckets;
		buckets = Min(buckets, (double) documents + 1);
	}
	return queries <= Min(Max(documents / DOCUMENTS_PER_QUERY, FEW_QUERIES), MAX_QUERIES) &&
		   buckets <= MAX_BUCKETS;
}

/* Solr merges the shards' least and greatest strings in the order of UTF-16. */
static bool
compares_strings(const HfRequest *request)
{
	ListCell *cell;

	foreach(cell, request->outputs)
	{
		if (((const HfExpr *) lfirst(cell))->type == TEXTOID)
			return true;
	}
	return false;
}

static void
ask_more_shards(HfSolrGrouping *grouping)
{
	int wanted = Min(list_length(grouping->shards), HF_SOLR_SHARDS_AT_ONCE);

	for (int i = list_length(grouping->replies); i < wanted; i++)
		grouping->replies = lappend(
			grouping->replies, hf_solr_ask(grouping->source->client, list_nth(grouping->shards, i),
										   "select", hf_solr_facets_params(grouping->facets)));
}

void
hf_solr_ask_for_facets(HfSolrGrouping *grouping)
{
	const HfSolrSource *source = grouping->source;

	/* Merging a few metrics costs Solr less than telling of its shards would. */
	grouping->shards = grouping->facets->levels || compares_strings(grouping->request)
						   ? hf_solr_shards(source->client, source->collection)
						   : list_make1(source->whole);
	ask_more_shards(grouping);
}

void
hf_solr_group_by_facets(HfSolrGrouping *grouping)
{
	while (grouping->shards && !grouping->is_unreliable)
	{
		const HfSolrShard *shard = linitial(grouping->shards);
		HfSolrReply *reply;

		ask_more_shards(grouping);
		reply = linitial(grouping->replies);
		if (hf_solr_is_missed(shard, reply->call))
			grouping->shards =
				list_concat(grouping->shards, hf_solr_successors(grouping->source->client, shard));
		else
			read_reply(grouping, reply);
		grouping->shards = list_delete_first(grouping->shards);
		grouping->replies = list_delete_first(grouping->replies);
	}
}
