/*
 * main.c
 *		hivefed-engine: accepts streams from its backend until that goes away.
 */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/database.h"
#include "engine/session.h"
#include "storage/thread.h"

/* Buffers up to this size are reused rather than mapped and faulted in afresh. */
#define MALLOC_REUSE_LIMIT (16 * 1024 * 1024)

static duckdb_database database;
static GError *startup_error; /* is the answer to every request, if there is no database */

/* Returns a descriptor that becomes readable when we are told to stop. */
static int
set_up_signals(void)
{
	sigset_t stopping;

	/* A cancel goes to the backend's whole process group; it closes the streams concerned. */
	(void) signal(SIGINT, SIG_IGN);
	(void) signal(SIGHUP, SIG_IGN);
	(void) signal(SIGPIPE, SIG_IGN);

	sigemptyset(&stopping);
	sigaddset(&stopping, SIGTERM);
	sigaddset(&stopping, SIGQUIT);
	sigprocmask(SIG_SETMASK, &stopping, NULL);
	return signalfd(-1, &stopping, SFD_CLOEXEC);
}

static void
set_up_resources(void)
{
	struct rlimit files;

	/* If a backend were killed in our place, the whole cluster would restart. */
	g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0,
							 NULL);

	/* Our working directory is the data directory. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

	mallopt(M_MMAP_THRESHOLD, MALLOC_REUSE_LIMIT);
	mallopt(M_TRIM_THRESHOLD, 2 * MALLOC_REUSE_LIMIT);
}

/* Returns -1 when the backend has gone, or a signal tells us to stop. */
static int
accept_stream(int signals)
{
	struct pollfd events[] = {{HF_ENGINE_CONTROL_FD, POLLIN}, {signals, POLLIN}};
	_Alignas(struct cmsghdr) char attachment[CMSG_SPACE(sizeof(int))];
	char byte;
	struct msghdr message = {
		.msg_iov = &(struct iovec){&byte, 1},
		.msg_iovlen = 1,
		.msg_control = attachment,
		.msg_controllen = sizeof(attachment),
	};
	int stream = -1;

	while (poll(events, G_N_ELEMENTS(events), -1) < 0)
		if (errno != EINTR)
			return -1;
	if (events[1].revents == 0 && recvmsg(HF_ENGINE_CONTROL_FD, &message, MSG_CMSG_CLOEXEC) > 0 &&
		CMSG_FIRSTHDR(&message) != NULL)
		memcpy(&stream, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(stream));
	return stream;
}

static gpointer
serve_stream(gpointer stream)
{
	if (database != NULL)
		hf_session_serve(database, GPOINTER_TO_INT(stream));
	else
		hf_session_refuse(GPOINTER_TO_INT(stream), startup_error);
	return NULL;
}

static void
start_session(int stream)
{
	g_autoptr(GError) error = NULL;
	GThread *thread = g_thread_try_new("session", serve_stream, GINT_TO_POINTER(stream), &error);

	if (thread != NULL)
		g_thread_unref(thread);
	else
		hf_session_refuse(stream, error);
}

int
main(int argc, char **argv)
{
	HfDatabaseOptions options;
	int signals;
	int stream;

	if (argc != 6)
	{
		g_printerr("hivefed-engine is started by PostgreSQL, not by hand.\n");
		return EXIT_FAILURE;
	}
	options = (HfDatabaseOptions){argv[2], argv[3], argv[4], argv[5]};
	signals = set_up_signals();
	set_up_resources();
	g_unsetenv("CONDA_PREFIX"); /* liborc would look for time zones there */

	/* If threads raced for GLib's first number, waiting would set errno and spoil a valid one. */
	g_ascii_strtoll("0", NULL, 10);

	if (strcmp(argv[1], G_STRINGIFY(HF_ENGINE_PROTOCOL_VERSION)) == 0)
		database = hf_database_open(&options, &startup_error);
	else
	{
		hf_fail(&startup_error, HF_ERROR_INTERNAL,
				"hivefed-engine speaks protocol version %d, not %s", HF_ENGINE_PROTOCOL_VERSION,
				argv[1]);
		hf_error_set_hint(&startup_error, "Reconnect, or restart PostgreSQL if hivefed is "
										  "preloaded, to use the version that is now installed.");
	}

	while ((stream = accept_stream(signals)) >= 0)
		start_session(stream);

	/* Waits for no query, and runs no destructor under one. */
	hf_database_remove_spill_directory(&options);
	hf_storage_log_out();
	_exit(EXIT_SUCCESS);
}
