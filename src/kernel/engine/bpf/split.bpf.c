/* The programs of --by. shared/split.h says how they stand to the engine's. */
#include "kernel/engine/bpf/split/events.h"
#include "kernel/engine/bpf/split/syscalls.h"

/* The kernel offers its tracing helpers only to programs that declare a compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";
