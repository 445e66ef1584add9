/*
 * engine_process.c
 *		The backend's own hivefed-engine: started on first use, then kept.
 */
#include "postgres.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "access/parallel.h"
#include "catalog/pg_tablespace_d.h"
#include "common/file_utils.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "core/settings.h"
#include "engine/protocol.h"
#include "hive/engine_process.h"

/* An engine exits as soon as its control socket closes; one that does not is killed. */
#define EXIT_PATIENCE_US (200 * 1000)
#define EXIT_POLL_US 250

typedef struct Engine
{
	pid_t pid; /* 0 if none runs */
	HfSocket *control;
	int threads;
	int memory;
	int spill_limit;
	int open_streams;
	int exit_status; /* of the one that ended last */
} Engine;

static Engine engine;

const char *
hf_temporary_path(const char *suffix)
{
	static char path[MAXPGPATH];
	char parent[MAXPGPATH];

	TempTablespacePath(parent, DEFAULTTABLESPACE_OID);
	snprintf(path, sizeof(path), "%s/%s/%s%d.%s", DataDir, parent, PG_TEMP_FILE_PREFIX, MyProcPid,
			 suffix);
	return path;
}

static const char *
spill_directory(void)
{
	return hf_temporary_path("hivefed");
}

static bool
has_exited(void)
{
	return waitpid(engine.pid, &engine.exit_status, WNOHANG) != 0;
}

/* A killed engine leaves its temporary files behind. */
static void
forget_engine(void)
{
	hf_socket_close(engine.control);
	engine.pid = 0;
	engine.open_streams = 0;
	if (access(spill_directory(), F_OK) == 0)
		rmtree(spill_directory(), true);
}

static void
stop_engine(void)
{
	if (!engine.pid)
		return;
	hf_socket_close(engine.control);
	for (int waited = 0; !has_exited() && waited < 2 * EXIT_PATIENCE_US; waited += EXIT_POLL_US)
	{
		if (waited == EXIT_PATIENCE_US)
			kill(engine.pid, SIGKILL);
		pg_usleep(EXIT_POLL_US);
	}
	forget_engine();
}

/* A postmaster that is a container's process 1 would take an orphan for a crashed child. */
static void
stop_at_exit(int code, Datum arg)
{
	stop_engine();
}

/* Parallel workers are the parallelism already. */
static int
wanted_threads(void)
{
	cpu_set_t cores;

	if (IsParallelWorker())
		return 1;
	if (hf_engine_threads > 0)
		return hf_engine_threads;
	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/*
 * The engine gets none of the backend's descriptors but stderr, and a process group of its
 * own: PostgreSQL sends the signals for cancel and timeout to the backend's whole group.
 */
static int
spawn(char *const *arguments, int control)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, control, HF_ENGINE_CONTROL_FD);
	posix_spawn_file_actions_addclosefrom_np(&files, HF_ENGINE_CONTROL_FD + 1);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
											  POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);

	error = posix_spawn(&engine.pid, arguments[0], &files, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return error;
}

static int
open_pair(HfSocket *sock)
{
	int other_end = hf_socket_pair(sock);

	if (other_end < 0)
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_RESOURCES),
						errmsg("could not connect to hivefed-engine: %s", hf_socket_error(sock))));
	return other_end;
}

static void
start_engine(void)
{
	char *const arguments[] = {psprintf("%s/hivefed-engine/hivefed-engine", pkglib_path),
							   psprintf("%d", HF_ENGINE_PROTOCOL_VERSION),
							   psprintf("%d", wanted_threads()),
							   psprintf("%d", hf_engine_memory),
							   pstrdup(spill_directory()),
							   psprintf("%d", temp_file_limit),
							   NULL};
	char *temporary_files = pstrdup(spill_directory());
	int control;
	int error;

	get_parent_directory(temporary_files);
	(void) MakePGDirectory(temporary_files);
	if (!engine.control)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		engine.control = hf_socket_create(0);
		MemoryContextSwitchTo(caller);
		hf_socket_name_waits(engine.control, HF_WAIT_ENGINE);
		on_proc_exit(stop_at_exit, (Datum) 0);
	}

	control = open_pair(engine.control);
	error = spawn(arguments, control);
	close(control);
	if (error)
	{
		forget_engine();
		ereport(ERROR, (errcode(ERRCODE_EXTERNAL_ROUTINE_INVOCATION_EXCEPTION),
						errmsg("could not start \"%s\": %s", arguments[0], strerror(error)),
						errhint("\"make install\" puts it there.")));
	}
	engine.threads = wanted_threads();
	engine.memory = hf_engine_memory;
	engine.spill_limit = temp_file_limit;
}

void
hf_engine_warm_up(void)
{
	if (engine.pid && has_exited())
		forget_engine();
	if (engine.open_streams == 0 &&
		(engine.threads != wanted_threads() || engine.memory != hf_engine_memory ||
		 engine.spill_limit != temp_file_limit))
		stop_engine();
	if (!engine.pid)
		start_engine();
}

bool
hf_engine_stop_if_idle(void)
{
	bool idle = engine.pid && engine.open_streams == 0;

	if (idle)
		stop_engine();
	return idle;
}

static void
count_closed(void *arg)
{
	const HfEngineStream *stream = arg;

	if (stream->engine == engine.pid)
		engine.open_streams--;
}

HfEngineStream *
hf_engine_connect(void)
{
	HfEngineStream *stream = palloc0(sizeof(HfEngineStream));
	int other_end;
	bool handed_over;

	hf_engine_warm_up();
	stream->socket = hf_socket_create(0);
	hf_socket_serve_interrupts(stream->socket);
	hf_socket_name_waits(stream->socket, HF_WAIT_ENGINE);
	stream->engine = engine.pid;
	stream->on_close.func = count_closed;
	stream->on_close.arg = stream;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &stream->on_close);
	engine.open_streams++;

	other_end = open_pair(stream->socket);
	handed_over = hf_socket_send_descriptor(engine.control, other_end);
	close(other_end);
	CHECK_FOR_INTERRUPTS();
	if (!handed_over)
		hf_engine_raise_lost(stream);
	return stream;
}

void
hf_engine_discard(const HfEngineStream *stream)
{
	if (stream->engine == engine.pid)
		stop_engine();
}

void
hf_engine_raise_lost(const HfEngineStream *stream)
{
	hf_engine_discard(stream);
	ereport(ERROR, (errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
					errmsg("hivefed-engine ended before the query did"),
					errdetail("%s", wait_result_to_str(engine.exit_status)),
					errhint("The next query starts a new engine. If it ran out of memory, lower "
							"hivefed.engine_memory. The server's log may say more.")));
}
