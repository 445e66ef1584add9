/*
 * expr.h
 *		The typed tree into which conditions, values and aggregates are
 *		translated for connectors.
 *
 * Every node means exactly what its counterpart means in PostgreSQL.
 */
#ifndef HIVEFED_CORE_EXPR_H
#define HIVEFED_CORE_EXPR_H

#include "catalog/pg_type_d.h"

#include "core/table.h"

typedef enum HfExprKind
{
	HF_COLUMN,
	HF_OUTPUT, /* a column of a subquery in FROM */
	HF_CONSTANT,
	HF_PARAMETER, /* only while planning: it is a constant when the scan starts */
	HF_ROW_ID,	  /* an output for UPDATE and DELETE: a bytea that only the connector reads */

	HF_AND,
	HF_OR,
	HF_NOT,
	HF_IS_NULL,

	/*
	 * Two operands of one btree family.  A constant or parameter comes second, and a
	 * constant has the type of the first operand.
	 */
	HF_EQUAL,
	HF_NOT_EQUAL,
	HF_LESS,
	HF_LESS_EQUAL,
	HF_GREATER,
	HF_GREATER_EQUAL,

	HF_IN,	 /* a value, and an array that is a parameter or a constant as above */
	HF_LIKE, /* a value and a pattern, which escapes with backslash */

	/* An array column, and an array that is a constant or a parameter. */
	HF_OVERLAP,
	HF_CONTAIN,

	/* "value = ANY (column)" and the like: a comparison whose first operand is HF_ELEMENT. */
	HF_SOME,
	HF_ELEMENT, /* an array column */

	/*
	 * An array or a jsonb that is a column or such a pick, and constants or parameters.  They are
	 * the arguments of "function", such as that of "->>", or without one they are subscripts.
	 */
	HF_PICK,

	/*
	 * The remote's own text search, as a condition or an output: a column, which need not
	 * be readable, and a value.  It is false where the column is NULL.
	 */
	HF_SEARCH,

	HF_ADD,
	HF_SUBTRACT,
	HF_MULTIPLY,
	HF_DIVIDE,
	HF_MODULO,
	HF_NEGATE,
	HF_ABS,
	HF_SCALE, /* the display scale of a numeric */
	HF_CAST,
	HF_RECAST, /* a cast without a function: by a new label, or through the text form */
	HF_CASE,   /* pairs of condition and result, then the ELSE result */
	HF_COALESCE,
	HF_CONCAT,
	HF_LENGTH,
	HF_SUBSTRING,
	HF_EXTRACT,	   /* field name, and a date or a timestamp with or without zone */
	HF_DATE_TRUNC, /* likewise */

	HF_GREATEST,
	HF_LEAST,
	HF_UNBOUNDED, /* a numeric, with the warning that what is computed from it may be huge */
	HF_ROOT,	  /* the square root of a variance; that of a numeric is rounded at its scale */
	HF_CALL,	  /* any other built-in function, known by its OID */

	/* On a subquery.  HF_ANY has a comparison, whose second operand is the subquery's output. */
	HF_SUBQUERY,
	HF_EXISTS,
	HF_ANY,

	HF_GROUPING, /* of some group keys */

	/* Aggregates come last. */
	HF_COUNT, /* without an argument, count(*) */
	HF_SUM,
	HF_MIN,
	HF_MAX,
	HF_BOOL_AND,
	HF_BOOL_OR,
	HF_DEVIATIONS /* the sum of doubles' squared deviations from their mean */
} HfExprKind;

/* These are for queries on several tables: see core/select.h. */
typedef struct HfFrom HfFrom;
typedef struct HfSelect HfSelect;
typedef struct HfWindow HfWindow;

typedef struct HfExpr
{
	HfExprKind kind;
	Oid type;	   /* of the result; varchar counts as text */
	Oid collation; /* by which its operands are compared, if they are text */
	List *args;

	const HfColumn *column; /* HF_COLUMN */
	const HfFrom *from;		/* HF_OUTPUT, and HF_COLUMN within an HfSelect */
	int position;			/* HF_OUTPUT; from 0 */
	HfSelect *select;		/* those on a subquery */

	Datum value; /* HF_CONSTANT; never toasted */
	bool isnull;

	int parameter; /* HF_PARAMETER; from 1 */

	Oid function; /* the one that computes it, if it was written as a function or cast */

	bool distinct;		   /* aggregates */
	struct HfExpr *filter; /* aggregates; may be NULL */
	HfWindow *window;	   /* aggregates and HF_CALL, if they are window functions */

	void *memo; /* for what the connector has worked out about it */
} HfExpr;

typedef struct HfSortKey
{
	HfExpr *value;
	Oid collation;
	bool descending;
	bool nulls_first;
} HfSortKey;

static inline HfExpr *
hf_expr_arg(const HfExpr *expr, int n)
{
	if (!expr->args)
		pg_unreachable();
	return (HfExpr *) list_nth(expr->args, n);
}

static inline bool
hf_expr_is_value(const HfExpr *expr)
{
	return expr->kind == HF_CONSTANT || expr->kind == HF_PARAMETER;
}

static inline bool
hf_expr_is_comparison(const HfExpr *expr)
{
	return expr->kind >= HF_EQUAL && expr->kind <= HF_GREATER_EQUAL;
}

static inline bool
hf_expr_is_aggregate(const HfExpr *expr)
{
	return expr->kind >= HF_COUNT;
}

/* The type that stands for this one in a tree. */
static inline Oid
hf_expr_type(Oid type)
{
	if (type == VARCHAROID)
		return TEXTOID;
	return type == VARCHARARRAYOID ? TEXTARRAYOID : type;
}

static inline bool
hf_type_is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static inline bool
hf_type_is_float(Oid type)
{
	return type == FLOAT4OID || type == FLOAT8OID;
}

/* The types that may be compared and computed with.  Values of others are only carried. */
extern bool hf_type_is_scalar(Oid type);

extern HfExpr *hf_expr_make(HfExprKind kind, Oid type, List *args);
extern HfExpr *hf_expr_constant(Oid type, Datum value, bool isnull);
extern HfExpr *hf_expr_column(const HfColumn *column);

extern bool hf_expr_equal(const HfExpr *first, const HfExpr *second);

/* It looks at arguments only, and not into subqueries. */
extern bool hf_expr_has_subquery(const HfExpr *expr);

/* Can some row make it raise an error, such as an overflow? */
extern bool hf_expr_can_fail(const HfExpr *expr);

/* Likewise, but for sums and products of numerics and doubles, which overflow only when absurd. */
extern bool hf_expr_needs_guard(const HfExpr *expr);

/* The value of a constant of any integer type. */
extern int64 hf_expr_integer(const HfExpr *constant);

/* The elements of a constant array that is not NULL, as constants. */
extern List *hf_expr_elements(const HfExpr *array);

/* collation.c: do texts under this collation compare as their UTF-8 bytes do?  True for InvalidOid.
 */
extern bool hf_collation_equals_bytewise(Oid collation);
extern bool hf_collation_orders_bytewise(Oid collation);

/* The C library's locale for LC_COLLATE or LC_CTYPE, in a UTF-8 database.  Otherwise NULL. */
extern char *hf_collation_locale(Oid collation, int category);

#endif
