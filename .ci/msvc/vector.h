/* Makes g++ take the MSVC branch of the real vector.h, with vectors that are structs, as MSVC's
 * are. Arithmetic then compiles only through that branch's operators: `2 * v` and `-v` do not. */
#include <immintrin.h>

#define STRUCT_VECTOR(name, native)                 \
    struct name {                                   \
        native lanes;                               \
        name() = default;                           \
        name(native lanes) : lanes(lanes) {}        \
        operator native() const { return lanes; }   \
    }

#if defined(__AVX512F__)
STRUCT_VECTOR(Struct512, __m512d);
#define __m512d Struct512
#elif defined(__AVX2__)
STRUCT_VECTOR(Struct256, __m256d);
#define __m256d Struct256
#else
STRUCT_VECTOR(Struct128, __m128d);
#define __m128d Struct128
#endif

#define __forceinline inline __attribute__((always_inline))
#define _MSC_VER 1930
#include_next "vector.h"
#undef _MSC_VER

/* The operations that name an intrinsic directly must return the struct too. */
#undef vec_splat
#undef vec_load
#undef vec_max
#define vec_splat(x) vec(VEC(set1)(x))
#define vec_load(p) vec(VEC(loadu)(p))
#define vec_max(a, b) vec(VEC(max)(a, b))
#ifdef vec_fma
#undef vec_fma
#define vec_fma(a, b, c) vec(VEC(fmadd)(a, b, c))
#endif
#ifdef vec_abs
#undef vec_abs
#define vec_abs(a) vec(VEC(abs)(a))
#endif
