/*
 * allocations.c
 *		Shows the address sanitizer where the extension's allocations end.
 *
 * It knows only malloc(), from which a memory context takes whole blocks.  But a large chunk has a
 * block to itself, so each is made large, and the excess forbidden.  The linker puts these
 * functions in the place of PostgreSQL's.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "nodes/memnodes.h"
#include "utils/memutils.h"

/* Past this, a context's chunks stay small. */
#define MAX_CONTEXT_BYTES (16 * 1024 * 1024)

extern void *__real_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__wrap_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__wrap_palloc(Size size);
extern void *__wrap_palloc0(Size size);

void *
__wrap_MemoryContextAlloc(MemoryContext context, Size size)
{
	bool guards = IsA(context, AllocSetContext) && context->mem_allocated < MAX_CONTEXT_BYTES;
	Size room = guards ? Max(size, ALLOCSET_SEPARATE_THRESHOLD + 1) : size;
	char *chunk = __real_MemoryContextAlloc(context, room);

	ASAN_POISON_MEMORY_REGION(chunk + size, room - size);
	return chunk;
}

void *
__wrap_palloc(Size size)
{
	return __wrap_MemoryContextAlloc(CurrentMemoryContext, size);
}

void *
__wrap_palloc0(Size size)
{
	return memset(__wrap_palloc(size), 0, size);
}
