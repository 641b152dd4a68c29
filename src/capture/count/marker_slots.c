#include "capture/count/marker_slots.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define SLOTS_SIZE (MARKER_SLOTS * sizeof(struct marker_slot))

struct marker_slot *marker_slots_new(int *fd)
{
	void *slots = MAP_FAILED;

	*fd = memfd_create("evtop-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	/* Sealed, since a file that shrank would raise SIGBUS in all who have mapped it. */
	if (*fd >= 0 && ftruncate(*fd, SLOTS_SIZE) == 0 &&
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		slots = mmap(NULL, SLOTS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			     *fd, 0);
	if (slots != MAP_FAILED)
		return slots;
	file_close(fd);
	return NULL;
}

void marker_slots_free(struct marker_slot *slots)
{
	if (slots)
		munmap(slots, SLOTS_SIZE);
}

bool marker_slots_hold(const struct marker_slot *slots, pid_t tid)
{
	for (uint32_t i = 0; slots && i < MARKER_SLOT_TRIES; i++)
		if (slots[((uint32_t)tid + i) % MARKER_SLOTS].tid == (uint32_t)tid)
			return true;
	return false;
}

void marker_slots_answer_all(struct marker_slot *slots)
{
	for (size_t i = 0; slots && i < MARKER_SLOTS; i++)
		marker_slot_answer(&slots[i]);
}

uint64_t marker_slot_waited_ns(const struct marker_slot *slot, uint64_t now_ns)
{
	const uint32_t waited_us = (uint32_t)(now_ns / NS_PER_US) - slot->sent_us;

	return waited_us > INT32_MAX ? 0 : waited_us * NS_PER_US;
}

void marker_slot_answer(struct marker_slot *slot)
{
	if (atomic_exchange(&slot->tid, 0))
		syscall(SYS_futex, &slot->tid, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
