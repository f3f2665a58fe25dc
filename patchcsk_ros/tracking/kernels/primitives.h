/* What Python cannot say. primitives.pyi describes each of these. */

#include <string.h>

typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int Bits __attribute__((vector_size(4 * LANES)));
typedef float Unaligned __attribute__((vector_size(4 * LANES), aligned(4)));
typedef float Four __attribute__((vector_size(16), aligned(4)));

static inline Lanes load(const float *from) { return *(const Unaligned *)from; }
static inline void store(float *to, Lanes value) { *(Unaligned *)to = value; }
static inline Lanes splat(float value) { return value - (Lanes){0}; }

static inline Lanes if_above(Lanes a, Lanes b, Lanes then, Lanes otherwise) {
  Bits is_above = a > b;
  return (Lanes)((is_above & (Bits)then) | (~is_above & (Bits)otherwise));
}

static inline Lanes square_roots(Lanes values) {
  Lanes roots;
  for (int lane = 0; lane < LANES; lane++) roots[lane] = __builtin_sqrtf(values[lane]);
  return roots;
}

static inline Lanes powers_of_two(Lanes exponents) {
  return (Lanes)((__builtin_convertvector(exponents, Bits) + 127) << 23);
}

static inline float batch_sum(const float *values) {
  const Four *fours = (const Four *)values;
  Four sums = (fours[0] + fours[2]) + (fours[1] + fours[3]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline unsigned int word_at(const unsigned char *bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (unsigned int)bytes[3] << 24;
}

static inline int vector_level(void) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) return 0;
  return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
#else
  return 0;
#endif
}
