/* Numbers as people read them, the same in every locale. Each returns its text by value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct number {
	char text[40];
};

/* 1234567 */
struct number number_plain(uint64_t value);
/* -1234567, from its two's complement, if `is_signed`. */
struct number number_signed(uint64_t value, bool is_signed);
/* 1,234,567 */
struct number number_grouped(uint64_t value);
/* 1.23M: three significant digits, for where the exact figure does not fit. */
struct number number_short(double value);
/* 950 B, 4.00 KiB, 1.25 GiB */
struct number number_bytes(uint64_t bytes);
/* 0, 1, 2..4, 4K..8K: the numbers of so many bits. The bound that is nearer to 0 is one of them. */
struct number number_range(int64_t bits);
/* 18.42 s, 3.11 ms, 12.50 us, 950 ns */
struct number number_duration(uint64_t ns);
/* 1.2 ms, ~120 us: no digit below `step`, a power of ten. A tilde marks zeroes that only pad. */
struct number number_rounded_duration(uint64_t ns, uint64_t step);
/* ~130, ~1.0k, ~0.25: an estimate, with no digit that is worth less than `step`. */
struct number number_rounded(double value, double step);
/* `units` with the point moved `decimals` digits to the left: (12345, 2) gives 123.45. */
struct number number_fixed(uint64_t units, unsigned decimals);
/* 12.5%. Only nothing is 0.0% and only all is 100.0%: next to them are <0.1% and >99.9%. */
struct number number_share(uint64_t part, uint64_t whole);
/* The same with two decimals. */
struct number number_fine_share(uint64_t part, uint64_t whole);
