/*
 * parquet_nested.c
 *		Puts nested values together from the leaves that Parquet stores them in.
 *
 * Each entry of a leaf has two levels: how many of the optional and repeated nodes above it are
 * there, and which of the repeated ones has just started another element.  A value that is NULL or
 * empty has one entry in each leaf below it.
 */
#include "engine/parquet_nested.h"

#include "engine/error.h"
#include "engine/pick.h"
#include "engine/types.h"

/* Has a part for each of its type's. */
typedef struct Node
{
	int defined;		 /* the level from which it is not NULL */
	int repeated;		 /* of an array or a map: the level at which its next element starts */
	uint32_t first_leaf; /* among the file's, and once leaves are chosen, among those */
	uint32_t end_leaf;
	struct Node *parts;
} Node;

struct HfParquetTree
{
	HfHiveColumn type;
	Node root;
	uint32_t nleaves;
	uint32_t *leaves; /* of the file, that are read */
};

typedef struct Leaf
{
	HfParquetLeaf *decoder;
	HfParquetEntries entries;
	uint32_t next;
} Leaf;

struct HfParquetAssembler
{
	const HfParquetTree *tree;
	const HfShape *shape;
	HfParquetGroup *group;
	HfBuilder *builder;
	const HfPick *pick;
	int64_t batch_start;
	int64_t next_row;
	Leaf leaves[]; /* as the tree's */
};

/* Where a schema is being read. */
typedef struct Place
{
	HfScanFile *scan;
	const HfParquetFile *file;
	const HfParquetElement *element;
	int defined; /* the levels of what is around the element */
	int repeated;
	int depth;
} Place;

static void build(Place place, HfHiveColumn *type, Node *node);

static Place
first_child(Place place)
{
	place.element++;
	return place;
}

static void
add_parts(Place place, HfHiveKind kind, uint32_t count, HfHiveColumn *type, Node *node)
{
	type->type = (HfHiveType){kind, count};
	type->parts = hf_scan_allocate(place.scan, count * sizeof(HfHiveColumn));
	node->parts = hf_scan_allocate(place.scan, count * sizeof(Node));
}

static void
start_node(Place place, HfHiveColumn *type, Node *node)
{
	*type = (HfHiveColumn){place.element->name, {HF_HIVE_UNREADABLE}, NULL, HF_PARQUET_NO_LEAF};
	*node = (Node){place.defined, place.repeated + 1, place.element->first_leaf,
				   place.element->end_leaf};
}

static void
build_children(Place place, HfHiveKind kind, HfHiveColumn *type, Node *node)
{
	Place child = first_child(place);

	add_parts(place, kind, place.element->nchildren, type, node);
	for (uint32_t i = 0; i < place.element->nchildren; i++, child.element += child.element->span)
		build(child, &type->parts[i], &node->parts[i]);
}

static Place
enter_repeated(Place place)
{
	place.defined++;
	place.repeated++;
	return place;
}

/* Older writers have no group around an element: the repeated node is the element itself. */
static bool
is_element(const HfParquetElement *list, const HfParquetElement *repeated)
{
	g_autofree char *tuple = g_strconcat(list->name, "_tuple", NULL);

	return repeated->nchildren != 1 || repeated[1].is_repeated ||
		   strcmp(repeated->name, "array") == 0 || strcmp(repeated->name, tuple) == 0;
}

/* The place's levels already count the element's own repetition. */
static void
build_value(Place place, HfHiveColumn *type, Node *node)
{
	const HfParquetElement *element = place.element;
	bool wraps = element->nchildren == 1 && element[1].is_repeated;
	Place inner;

	start_node(place, type, node);
	if (element->nchildren == 0)
	{
		if (element->first_leaf == element->end_leaf)
			return;
		type->id = element->first_leaf;
		type->type = hf_parquet_leaf_field(place.file, type->id)->type;
		if (strcmp(hf_parquet_leaf_field(place.file, type->id)->type_name, "string") == 0)
			type->type.kind = HF_HIVE_STRING;
		return;
	}
	if (++place.depth > HF_MAX_NESTING || element->first_leaf == element->end_leaf)
		return;
	inner = enter_repeated(first_child(place));
	if (wraps && element->is_map && inner.element->nchildren == 2)
		build_children(inner, HF_HIVE_MAP, type, node);
	else if (wraps && element->is_list)
	{
		add_parts(place, HF_HIVE_ARRAY, 1, type, node);
		if (is_element(element, inner.element))
			build_value(inner, type->parts, node->parts);
		else
			build(first_child(inner), type->parts, node->parts);
	}
	else
		build_children(place, HF_HIVE_STRUCT, type, node);
}

/* A repeated field outside any list is a list by itself. */
static void
build(Place place, HfHiveColumn *type, Node *node)
{
	place.defined += place.element->is_optional;
	if (!place.element->is_repeated)
	{
		build_value(place, type, node);
		return;
	}
	start_node(place, type, node);
	if (++place.depth > HF_MAX_NESTING || node->first_leaf == node->end_leaf)
		return;
	add_parts(place, HF_HIVE_ARRAY, 1, type, node);
	build_value(enter_repeated(place), type->parts, node->parts);
}

HfParquetTree *
hf_parquet_tree(HfScanFile *scan, const HfParquetFile *file, uint32_t field)
{
	HfParquetTree *tree = hf_scan_allocate(scan, sizeof(HfParquetTree));

	build((Place){scan, file, hf_parquet_element(file, field)}, &tree->type, &tree->root);
	return tree;
}

const HfHiveColumn *
hf_parquet_tree_type(const HfParquetTree *tree)
{
	return &tree->type;
}

static bool
is_walked(const HfShape *shape, uint32_t part)
{
	return !shape->hollow &&
		   (shape->parts[part].target || shape->stored->type.kind != HF_HIVE_STRUCT);
}

/* Any one leaf tells whether a container is there. */
static void
choose_leaves(HfParquetTree *tree, Node *node, const HfShape *shape)
{
	uint32_t own = node->first_leaf;

	node->first_leaf = tree->nleaves;
	for (uint32_t i = 0; shape->parts && i < shape->stored->type.length; i++)
		if (is_walked(shape, i))
			choose_leaves(tree, &node->parts[i], &shape->parts[i]);
	if (tree->nleaves == node->first_leaf)
		tree->leaves[tree->nleaves++] = own;
	node->end_leaf = tree->nleaves;
}

void
hf_parquet_choose_leaves(HfScanFile *scan, HfParquetTree *tree, const HfShape *shape)
{
	tree->leaves =
		hf_scan_allocate(scan, (tree->root.end_leaf - tree->root.first_leaf) * sizeof(uint32_t));
	choose_leaves(tree, &tree->root, shape);
}

void
hf_parquet_list_leaves(const HfParquetTree *tree, const HfParquetFile *file, uint32_t group,
					   GArray *ranges)
{
	for (uint32_t i = 0; i < tree->nleaves; i++)
		hf_parquet_list_chunk(file, group, tree->leaves[i], ranges);
}

HfParquetAssembler *
hf_parquet_assembler_new(const HfParquetTree *tree, const HfShape *shape, HfParquetGroup *group)
{
	HfParquetAssembler *assembler =
		g_malloc0(sizeof(HfParquetAssembler) + tree->nleaves * sizeof(Leaf));

	*assembler = (HfParquetAssembler){tree, shape, group, hf_builder_new()};
	return assembler;
}

void
hf_parquet_assembler_free(HfParquetAssembler *assembler)
{
	for (uint32_t i = 0; i < assembler->tree->nleaves; i++)
		hf_parquet_close_leaf(assembler->leaves[i].decoder);
	hf_builder_free(assembler->builder);
	g_free(assembler);
}

/* The leaf with its next entry at hand, or NULL at its end or after a failure. */
static inline Leaf *
peek(HfParquetAssembler *assembler, uint32_t number)
{
	Leaf *leaf = &assembler->leaves[number];

	if (G_LIKELY(leaf->next < leaf->entries.count))
		return leaf;
	if (hf_builder_failed(assembler->builder))
		return NULL;
	leaf->next = 0;
	leaf->entries = hf_parquet_read_leaf(assembler->group, assembler->tree->leaves[number],
										 &leaf->decoder, hf_builder_error(assembler->builder));
	return leaf->entries.count > 0 ? leaf : NULL;
}

static inline Leaf *
require(HfParquetAssembler *assembler, uint32_t number)
{
	Leaf *leaf = peek(assembler, number);

	if (G_UNLIKELY(!leaf))
		hf_fail(hf_builder_error(assembler->builder), HF_ERROR_DAMAGED_FILE,
				"it has fewer values than its row group has rows");
	return leaf;
}

/* Passes over one value of the node. */
static void
skip(HfParquetAssembler *assembler, const Node *node)
{
	for (uint32_t number = node->first_leaf; number < node->end_leaf; number++)
	{
		Leaf *leaf = require(assembler, number);

		while (leaf)
		{
			leaf->next++;
			leaf = peek(assembler, number);
			if (leaf && leaf->entries.repeated[leaf->next] < node->repeated)
				break;
		}
	}
}

/* Of the leaf's next entry. */
static inline __attribute__((always_inline)) void
give_scalar(HfBuilder *builder, const Leaf *leaf, const Node *node, const HfShape *shape)
{
	const HfParquetEntries *entries = &leaf->entries;
	HfBound value;

	if (entries->defined[leaf->next] != node->defined || !shape->target)
	{
		hf_builder_null(builder);
		return;
	}
	hf_value_load(shape->stored->type, entries->values,
				  entries->places ? entries->places[leaf->next] : leaf->next, &value);
	hf_builder_scalar(builder, &shape->conversion, &value);
}

static void walk_container(HfParquetAssembler *assembler, const Node *node, const HfShape *shape,
						   int defined);

static inline __attribute__((always_inline)) void
walk(HfParquetAssembler *assembler, const Node *node, const HfShape *shape)
{
	Leaf *leaf = require(assembler, node->first_leaf);

	if (leaf && shape->parts)
		walk_container(assembler, node, shape, leaf->entries.defined[leaf->next]);
	else if (leaf)
	{
		give_scalar(assembler->builder, leaf, node, shape);
		leaf->next++;
	}
}

static void
walk_fields(HfParquetAssembler *assembler, const Node *node, const HfShape *shape)
{
	bool walked = false;

	for (uint32_t i = 0; i < shape->stored->type.length; i++)
	{
		if (!shape->parts[i].target)
			continue;
		hf_builder_field(assembler->builder, shape->parts[i].field);
		walk(assembler, &node->parts[i], &shape->parts[i]);
		walked = true;
	}
	if (!walked)
		skip(assembler, node);
}

/* "defined" is the level of its first entry. */
static void
walk_container(HfParquetAssembler *assembler, const Node *node, const HfShape *shape, int defined)
{
	HfBuilder *builder = assembler->builder;
	const Leaf *leaf;

	if (defined < node->defined)
	{
		hf_builder_null(builder);
		skip(assembler, node);
		return;
	}

	hf_builder_open(builder, shape->target);
	if (shape->stored->type.kind == HF_HIVE_STRUCT)
		walk_fields(assembler, node, shape);
	else if (defined == node->defined || shape->hollow)
		skip(assembler, node);
	else
		do
			for (uint32_t i = 0; i < shape->stored->type.length; i++)
				walk(assembler, &node->parts[i], &shape->parts[i]);
		while ((leaf = peek(assembler, node->first_leaf)) &&
			   leaf->entries.repeated[leaf->next] >= node->repeated && !hf_builder_failed(builder));
	hf_builder_close(builder);
}

static inline void
reach_row(HfParquetAssembler *assembler, uint32_t row)
{
	while (assembler->next_row++ < assembler->batch_start + row &&
		   !hf_builder_failed(assembler->builder))
		skip(assembler, &assembler->tree->root);
}

static void
walk_row(HfBuilder *builder, uint32_t row, void *argument)
{
	HfParquetAssembler *assembler = argument;

	reach_row(assembler, row);
	walk(assembler, &assembler->tree->root, assembler->shape);
}

/* Such a pick reads one leaf, in which the row's entries are a flat array's elements. */
static void
answer_shallow_pick(HfBuilder *builder, uint32_t row, void *argument)
{
	HfParquetAssembler *assembler = argument;
	const HfPick *pick = assembler->pick;
	const Node *root = &assembler->tree->root;
	int64_t count = 0;
	int64_t wanted;
	Leaf *leaf;
	int defined;

	reach_row(assembler, row);
	if (!(leaf = require(assembler, 0)))
		return;
	defined = leaf->entries.defined[leaf->next];
	wanted = defined > root->defined ? pick->steps[0].index : -1;
	do
	{
		if (count++ == wanted)
			give_scalar(builder, leaf, root->parts, assembler->shape->parts);
		leaf->next++;
	} while (peek(assembler, 0) && leaf->entries.repeated[leaf->next] > 0);

	if (pick->kind != HF_PICK_ELEMENT && defined >= root->defined)
		hf_builder_integer(builder, pick->kind == HF_PICK_PRESENCE ? true
									: defined > root->defined	   ? count
																   : 0);
	else if (wanted < 0 || wanted >= count)
		hf_builder_null(builder);
}

bool
hf_parquet_assemble(HfParquetAssembler *assembler, const HfHiveColumn *column, int64_t first_row,
					HfSelection selection, duckdb_vector vector, GError **error)
{
	bool is_shallow = hf_pick_is_shallow(column->pick);

	assembler->batch_start = first_row;
	assembler->pick = column->pick;
	return hf_builder_fill(assembler->builder, is_shallow ? &column->pick->result : column, NULL,
						   selection, vector, is_shallow ? answer_shallow_pick : walk_row,
						   assembler, error);
}
