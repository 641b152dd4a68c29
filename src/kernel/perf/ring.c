#include "kernel/perf/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "kernel/perf/perf.h"

static size_t mapping_size(const struct rings *rings)
{
	return rings->data_size + (size_t)getpagesize();
}

/* The ring belongs to an event of evtop's own, so that it outlives any task that writes to it. */
static int open_ring(struct rings *rings, int cpu)
{
	struct perf_event_attr attr = perf_dummy();
	void *memory;
	int fd, code;

	attr.disabled = attr.watermark = attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.wakeup_watermark = rings->prompt ? 1 : (uint32_t)(rings->data_size / 4);
	fd = perf_open(&attr, (struct perf_place){ getpid(), cpu }, -1);
	if (fd < 0)
		return fd;
	memory = mmap(NULL, mapping_size(rings), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		code = -errno;
		close(fd);
		return code;
	}
	*VEC_PUSH(rings->each) = (struct ring){ cpu, fd, memory };
	return 0;
}

size_t ring_data_bytes(size_t bytes, size_t page)
{
	return MAX(bytes, page);
}

int rings_open(struct rings *rings, const id_set *cpus, size_t bytes, struct error *error)
{
	const size_t page = (size_t)getpagesize();
	int code = 0;

	for (bytes = ring_data_bytes(bytes, page); bytes >= page; bytes /= 2) {
		rings->data_size = bytes;
		code = 0;
		for (size_t i = 0; i < cpus->len && !code; i++)
			code = open_ring(rings, cpus->at[i]);
		if (!code)
			return 0;
		rings_close(rings);
		if (code != -EPERM && code != -ENOMEM)
			break;
	}
	error_describe(error, "cannot map a perf ring buffer: %s", strerror(-code));
	if (code == -EPERM)
		error_advise(error, RING_REMEDY);
	return code;
}

void rings_close(struct rings *rings)
{
	VEC_EACH(ring, rings->each) {
		munmap(ring->header, mapping_size(rings));
		close(ring->fd);
	}
	VEC_FREE(rings->each);
}

static void drain(const struct ring *ring, size_t size, ring_visitor *visit, void *context)
{
	const unsigned char *data = (unsigned char *)ring->header + ring->header->data_offset;
	const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->header->data_tail;
	bool more = true;

	while (more && tail < head) {
		const size_t at = tail & (size - 1);
		const struct perf_event_header *record = (const void *)(data + at);
		unsigned char *joined = NULL;

		if (at + record->size > size) {
			joined = alloc_array(1, record->size);
			memcpy(joined, data + at, size - at);
			memcpy(joined + (size - at), data, record->size - (size - at));
		}
		more = visit(context, ring, joined ? (const void *)joined : record);
		tail += more ? record->size : 0;
		free(joined);
	}
	__atomic_store_n(&ring->header->data_tail, tail, __ATOMIC_RELEASE);
}

void rings_drain(const struct rings *rings, ring_visitor *visit, void *context)
{
	VEC_EACH(ring, rings->each)
		drain(ring, rings->data_size, visit, context);
}
