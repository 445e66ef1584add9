/*
 * collation.c
 *		What a remote must know of a collation to compare texts as PostgreSQL does.
 */
#include "postgres.h"

#include <locale.h>

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "core/expr.h"

bool
hf_collation_equals_bytewise(Oid collation)
{
	if (!OidIsValid(collation))
		return true;

	/* Other multibyte encodings give one code to several Unicode characters. */
	return (GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1) &&
		   get_collation_isdeterministic(collation);
}

bool
hf_collation_orders_bytewise(Oid collation)
{
	return !OidIsValid(collation) ||
		   (GetDatabaseEncoding() == PG_UTF8 && hf_collation_is_c(collation));
}

char *
hf_collation_locale(Oid collation, int category)
{
	bool of_database = collation == DEFAULT_COLLATION_OID;
	int cache = of_database ? DATABASEOID : COLLOID;
	HeapTuple row = SearchSysCache1(cache, of_database ? MyDatabaseId : collation);
	AttrNumber column =
		category == LC_CTYPE ? Anum_pg_collation_collctype : Anum_pg_collation_collcollate;
	char *locale = NULL;
	char provider;
	bool isnull;

	if (!row)
		return NULL;
	provider = ((Form_pg_collation) GETSTRUCT(row))->collprovider;
	if (of_database)
	{
		provider = ((Form_pg_database) GETSTRUCT(row))->datlocprovider;
		column = category == LC_CTYPE ? Anum_pg_database_datctype : Anum_pg_database_datcollate;
	}
	if (provider == COLLPROVIDER_LIBC && GetDatabaseEncoding() == PG_UTF8)
		locale = TextDatumGetCString(SysCacheGetAttr(cache, row, column, &isnull));
	ReleaseSysCache(row);
	return locale;
}
