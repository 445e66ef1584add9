/*
 * session.c
 *		Statements on HiveServer2, each in a session of its own.  Idle sessions are kept.
 *
 * A session has a memory context of its own, since a cursor can outlive the cached connection.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "core/names.h"
#include "hive/remote/calls.h"
#include "net/pause.h"

#define MAX_IDLE_SESSIONS 4

/* Batches grow to this many bytes.  Hive gives no more rows at once, and logs each such request. */
#define FIRST_BATCH_ROWS 100
#define MAX_BATCH_ROWS 10000
#define BATCH_BYTES (4 * 1024 * 1024)

#define MAX_POLL_PAUSE_MS 200
#define MAX_TEXT_ROWS 100000

/* What is known of one role's server.  It lives with the cached connection. */
typedef struct Pool
{
	dlist_node node;
	const void *connection;
	const HfDialect *dialect; /* NULL until a session has been opened */
	const char *product;
	const char *time_zone;
	MemoryContextCallback cleanup;
} Pool;

typedef struct Session
{
	dlist_node node;
	MemoryContext context;
	Pool *pool; /* NULL once that is gone */
	bool busy;
	HfClient client;
} Session;

struct HfOperation
{
	Session *session; /* NULL once it is given back */
	bool has_run;
	int batch_rows;
	MemoryContextCallback cleanup;
};

static dlist_head pools = DLIST_STATIC_INIT(pools);
static dlist_head sessions = DLIST_STATIC_INIT(sessions);

static void
discard(Session *session)
{
	hf_client_close(&session->client);
	dlist_delete(&session->node);
	MemoryContextDelete(session->context);
}

/* Over HTTP, a server would not notice that we are gone. */
static void
close_all(int code, Datum unused)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &sessions)
		hf_client_close(&dlist_container(Session, node, iterator.cur)->client);
}

static void
close_pool(void *pool)
{
	dlist_mutable_iter iterator;

	dlist_delete(&((Pool *) pool)->node);
	dlist_foreach_modify(iterator, &sessions)
	{
		Session *session = dlist_container(Session, node, iterator.cur);

		if (session->pool != pool)
			continue;
		session->pool = NULL;
		if (!session->busy)
			discard(session);
	}
}

static Pool *
pool_of(const HfLogin *login)
{
	static bool registered = false;
	void *connection = hf_connection_get(login);
	dlist_iter iterator;
	Pool *pool;

	dlist_foreach(iterator, &pools)
		if (dlist_container(Pool, node, iterator.cur)->connection == connection)
			return dlist_container(Pool, node, iterator.cur);
	if (!registered)
		before_shmem_exit(close_all, (Datum) 0);
	registered = true;

	pool = MemoryContextAlloc(GetMemoryChunkContext(connection), sizeof(Pool));
	*pool = (Pool){.connection = connection, .cleanup = {.func = close_pool, .arg = pool}};
	MemoryContextRegisterResetCallback(GetMemoryChunkContext(pool), &pool->cleanup);
	dlist_push_head(&pools, &pool->node);
	return pool;
}

static List *
idle_sessions(const Pool *pool)
{
	List *idle = NIL;
	dlist_iter iterator;

	dlist_foreach(iterator, &sessions)
	{
		Session *session = dlist_container(Session, node, iterator.cur);

		if (session->pool == pool && !session->busy)
			idle = lappend(idle, session);
	}
	return idle;
}

static void
give_back(void *argument)
{
	HfOperation *operation = argument;
	Session *session = operation->session;
	int idle = 0;
	dlist_iter iterator;

	if (!session)
		return;
	operation->session = NULL;
	dlist_foreach(iterator, &sessions)
		idle += dlist_container(Session, node, iterator.cur)->pool == session->pool &&
				!dlist_container(Session, node, iterator.cur)->busy;
	if (hf_client_end_statement(&session->client) && session->pool && idle < MAX_IDLE_SESSIONS)
		session->busy = false;
	else
		discard(session);
}

static void
open_session(HfOperation *operation, Pool *pool, const HfLogin *login)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "hivefed HiveServer2", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Session *session = palloc(sizeof(Session));

	*session = (Session){.context = context, .pool = pool, .busy = true};
	dlist_push_head(&sessions, &session->node);
	operation->session = session;
	hf_client_open(&session->client, hf_login_make(login->connector, login->server, login->role));
	MemoryContextSwitchTo(caller);

	if (!pool->dialect)
		pool->product = MemoryContextStrdup(GetMemoryChunkContext(pool), session->client.product);
	pool->dialect = session->client.dialect;
}

static HfOperation *
make_operation(void)
{
	HfOperation *operation = palloc(sizeof(HfOperation));

	*operation = (HfOperation){.batch_rows = FIRST_BATCH_ROWS,
							   .cleanup = {.func = give_back, .arg = operation}};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &operation->cleanup);
	return operation;
}

static const Pool *
known_server(const HfLogin *login)
{
	Pool *pool = pool_of(login);

	if (!pool->dialect)
	{
		HfOperation *operation = make_operation();

		open_session(operation, pool, login);
		give_back(operation);
	}
	return pool;
}

const HfDialect *
hf_remote_dialect(const HfLogin *login)
{
	return known_server(login)->dialect;
}

const char *
hf_remote_product(const HfLogin *login)
{
	return known_server(login)->product;
}

const char *
hf_remote_time_zone(const HfLogin *login)
{
	bool is_spark = hf_remote_dialect(login)->is_spark;
	Pool *pool = pool_of(login);

	if (!pool->time_zone)
	{
		List *rows = hf_remote_texts(login, is_spark ? "SET spark.sql.session.timeZone"
													 : "SET system:user.timezone");
		const char *text = rows && llast(linitial(rows)) ? llast(linitial(rows)) : "";

		pool->time_zone = MemoryContextStrdup(GetMemoryChunkContext(pool),
											  strchr(text, '=') ? strchr(text, '=') + 1 : text);
	}
	return pool->time_zone;
}

/* A kept session may have expired, and its server may have been restarted. */
HfOperation *
hf_operation_start(const HfLogin *login, const char *sql)
{
	const HfDialect *dialect = pool_of(login)->dialect;
	Pool *pool = pool_of(login);
	HfOperation *operation = make_operation();
	List *idle = idle_sessions(pool);

	if (idle)
	{
		operation->session = linitial(idle);
		operation->session->busy = true;
		if (hf_client_execute(&operation->session->client, sql, true))
			return operation;
		operation->session = NULL;
		while (idle)
		{
			discard(llast(idle));
			idle = list_delete_last(idle);
		}
	}
	open_session(operation, pool, login);
	if (dialect && dialect != pool->dialect)
		ereport(ERROR, (errcode(ERRCODE_FDW_ERROR),
						errmsg("the HiveServer2 of server \"%s\" has changed from %s to %s",
							   login->server_name, dialect->name, pool->dialect->name),
						errhint("Run the query again.")));
	hf_client_execute(&operation->session->client, sql, false);
	return operation;
}

/* While a full batch is read here, the server prepares the next. */
HfWireRows
hf_operation_fetch(HfOperation *operation)
{
	HfClient *client = &operation->session->client;
	HfWireRows rows;
	int64 bytes;

	for (long pause = 1; !operation->has_run; pause = Min(pause * 2, MAX_POLL_PAUSE_MS))
		if (!(operation->has_run = hf_client_has_run(client)))
			hf_pause(pause);

	if (hf_remote_link_is_in_step(client->link))
		hf_client_ask_for_rows(client, operation->batch_rows);
	rows = hf_client_take_rows(client, &bytes);
	if (rows.nrows == 0)
	{
		client->is_over = true;
		give_back(operation);
	}
	else if (rows.nrows >= Min(operation->batch_rows, MAX_BATCH_ROWS / 10))
	{
		operation->batch_rows = (int) Min((int64) rows.nrows * BATCH_BYTES / bytes + 1,
										  Min(MAX_BATCH_ROWS, operation->batch_rows * 10));
		hf_client_ask_for_rows(client, operation->batch_rows);
	}
	return rows;
}

List *
hf_remote_texts(const HfLogin *login, const char *sql)
{
	HfOperation *operation = hf_operation_start(login, sql);
	List *lines = NIL;
	HfWireRows rows;

	while ((rows = hf_operation_fetch(operation)).nrows > 0)
	{
		if (list_length(lines) > MAX_TEXT_ROWS)
			hf_client_malformed(&operation->session->client);
		for (int row = 0; row < rows.nrows; row++)
		{
			List *line = NIL;

			for (HfWireColumn *column = rows.columns; column < rows.columns + rows.ncolumns;
				 column++)
			{
				HfBytes text =
					column->type == T_STRING ? hf_binary_take_string(&column->values) : HF_NO_BYTES;

				line = lappend(line, hf_wire_is_null(column, row)
										 ? NULL
										 : pnstrdup((const char *) text.data, text.size));
			}
			lines = lappend(lines, line);
		}
	}
	return lines;
}
