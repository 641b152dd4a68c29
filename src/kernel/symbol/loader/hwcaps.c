#include "kernel/symbol/loader/hwcaps.h"

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif

#ifdef CPU_FEATURE_ACTIVE
/* The levels of the x86-64 psABI. glibc answers as its loader decides, GLIBC_TUNABLES included. */
static size_t count_levels(void)
{
	if (!(CPU_FEATURE_ACTIVE(CMPXCHG16B) && CPU_FEATURE_ACTIVE(LAHF64_SAHF64) &&
	      CPU_FEATURE_ACTIVE(POPCNT) && CPU_FEATURE_ACTIVE(SSE3) && CPU_FEATURE_ACTIVE(SSSE3) &&
	      CPU_FEATURE_ACTIVE(SSE4_1) && CPU_FEATURE_ACTIVE(SSE4_2)))
		return 0;
	if (!(CPU_FEATURE_ACTIVE(AVX) && CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) &&
	      CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(FMA) &&
	      CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(MOVBE)))
		return 1;
	/* AVX512VL is bit 31, which glibc's macro shifts into the sign of an int. */
	return CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
			       CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
			       __builtin_cpu_supports("avx512vl")
		       ? 3
		       : 2;
}
#else
static size_t count_levels(void)
{
	return 0;
}
#endif

const char *hwcaps_folder(size_t rank)
{
	static const char *const folders[] = { "/glibc-hwcaps/x86-64-v2/",
					       "/glibc-hwcaps/x86-64-v3/",
					       "/glibc-hwcaps/x86-64-v4/" };
	const size_t levels = count_levels();

	return rank < levels ? folders[levels - 1 - rank] : NULL;
}
