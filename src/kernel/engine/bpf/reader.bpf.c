/* Reads words of the kernel's memory when evtop runs it. It is attached to nothing. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "kernel/engine/bpf/shared/reader.h"

struct reader_batch batch;

static long read_word(__u64 index, void *unused)
{
	__u64 *word = &batch.words[index % READER_WORDS];

	(void)unused;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (bpf_probe_read_kernel(word, sizeof(*word), (const void *)*word))
		batch.failures++;
	return 0;
}

int read_words(void);
SEC("raw_tp") int read_words(void)
{
	batch.failures = 0;
	return bpf_loop(batch.count, read_word, NULL, 0) < 0;
}

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";
