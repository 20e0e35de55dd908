/* Whether the processor, and the operating system, support the instructions of each variant. */
#if defined(_M_X64) && defined(_MSC_VER)
#include <intrin.h>

static int cpu_has(int leaf, int reg, unsigned bits) {
    int registers[4];
    __cpuidex(registers, leaf, 0);
    return ((unsigned)registers[reg] & bits) == bits;
}
static int cpu_has_avx2(void) { /* FMA, OSXSAVE and AVX; saved YMM state; AVX2 and BMI */
    return cpu_has(1, 2, 0x18001000) && (_xgetbv(0) & 0x06) == 0x06 && cpu_has(7, 1, 0x128);
}
static int cpu_has_avx512(void) { /* saved ZMM state; F, DQ, CD, BW and VL */
    return cpu_has_avx2() && (_xgetbv(0) & 0xe6) == 0xe6 && cpu_has(7, 1, 0xd0030000);
}

#elif defined(__x86_64__)
#define cpu_has(name) (__builtin_cpu_supports(name) != 0)
#define cpu_has_avx2() (cpu_has("avx2") && cpu_has("fma"))
#define cpu_has_avx512() \
    (cpu_has_avx2() && cpu_has("avx512f") && cpu_has("avx512dq") && cpu_has("avx512vl"))

#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif
