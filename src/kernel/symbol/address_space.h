/*
 * What each process had mapped, and when. It is built from perf's side records, in any order, so it
 * still answers for a process that has exited or has called exec since.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel/symbol/mapping.h"

struct address_space;

/* A zeroed one is empty. */
struct address_spaces {
	struct address_space *processes;
	bool only_code; /* address_spaces_load() leaves out data, as perf does unless it is asked */
};

/*
 * Makes an event give the records that address_spaces_note() wants. Its sample_type must be
 * ADDRESS_SPACES_SAMPLE.
 */
#define ADDRESS_SPACES_SAMPLE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
void address_spaces_subscribe(struct perf_event_attr *attr);

/* Ignores records of other types. */
void address_spaces_note(struct address_spaces *spaces, const struct perf_event_header *record);

/* Reads what a process had mapped before any record. Lookups do this when they have to. */
void address_spaces_load(struct address_spaces *spaces, pid_t pid);

/* NULL if nothing is known there. Valid until the next call of any of these. */
struct mapping *address_spaces_find(struct address_spaces *spaces, pid_t pid, uint64_t address,
				    uint64_t time_ns);

/* A process from one fork or exec to the next with its pid: 0 and UINT64_MAX if none is known. */
struct program_life {
	uint64_t from_ns;
	pid_t pid;
	uint64_t until_ns;
};

/* Its first bytes tell it from any other. */
#define PROGRAM_LIFE_KEY_SIZE (offsetof(struct program_life, pid) + sizeof(pid_t))

struct program_life address_spaces_life(const struct address_spaces *spaces, pid_t pid,
					uint64_t time_ns);

/* Forgets programs that ended a good while before then, unless a child still needs them. */
void address_spaces_prune(struct address_spaces *spaces, uint64_t now_ns);
void address_spaces_free(struct address_spaces *spaces);
