/* What Python cannot say. primitives.pyi describes each of these. */

#include <string.h>

/* An instruction at this build's width, and the same for other processors. */
#ifndef __x86_64__
#define ON_X86(instruction, otherwise) (otherwise)
#else
#include <immintrin.h>
#if LANES == 16
#define ON_X86(instruction, otherwise) _mm512_##instruction
#elif LANES == 8
#define ON_X86(instruction, otherwise) _mm256_##instruction
#else
#define ON_X86(instruction, otherwise) _mm_##instruction
#endif
#endif

typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef int Words __attribute__((vector_size(4 * LANES)));
typedef float Unaligned __attribute__((vector_size(4 * LANES), aligned(4)));
typedef short Shorts __attribute__((vector_size(2 * LANES), aligned(2)));
typedef long long Wide __attribute__((vector_size(4 * LANES)));
typedef float Four __attribute__((vector_size(16), aligned(4)));

static inline Lanes load(const float *from) { return *(const Unaligned *)from; }
static inline void store(float *to, Lanes value) { *(Unaligned *)to = value; }
static inline Lanes splat(float value) { return value - (Lanes){0}; }

static inline Lanes if_above(Lanes a, Lanes b, Lanes then, Lanes otherwise) {
  Words is_above = a > b;
  return (Lanes)((is_above & (Words)then) | (~is_above & (Words)otherwise));
}

static inline Lanes larger(Lanes a, Lanes b) { return ON_X86(max_ps(a, b), if_above(a, b, a, b)); }

static inline Lanes square_roots(Lanes values) {
  Lanes roots;
  for (int lane = 0; lane < LANES; lane++) roots[lane] = __builtin_sqrtf(values[lane]);
  return roots;
}

static inline Lanes powers_of_two(Lanes exponents) {
  return (Lanes)((__builtin_convertvector(exponents, Words) + 127) << 23);
}

static inline float batch_sum(const float *values) {
  const Four *fours = (const Four *)values;
  Four sums = (fours[0] + fours[2]) + (fours[1] + fours[3]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline float batch_max(const float *values) {
  Four tops = *(const Four *)values;
  for (int at = 4; at < 16; at += 4)
    for (int i = 0; i < 4; i++) tops[i] = values[at + i] > tops[i] ? values[at + i] : tops[i];
  float low = tops[0] > tops[1] ? tops[0] : tops[1], high = tops[2] > tops[3] ? tops[2] : tops[3];
  return low > high ? low : high;
}

static inline Words no_words(void) { return (Words){0}; }
static inline Words load_words(const float *from) { return (Words)load(from); }
static inline Lanes floats_of(Words words) { return __builtin_convertvector(words, Lanes); }

static inline void store_rounded(short *to, Lanes values) {
  /* Adding 1.5 x 2^23 leaves the rounded number in the low bits. */
  *(Shorts *)to = __builtin_convertvector((Words)(values + 12582912.f), Shorts);
}

static inline Words add_products(Words sums, Words pairs, const short *two) {
  int both;
  memcpy(&both, two, 4);
  return sums + (Words)ON_X86(
      madd_epi16((Wide)pairs, (Wide)(both + (Words){0})),
      (((pairs & 65535) ^ 32768) - 32768) * (short)both + (pairs >> 16) * (both >> 16));
}

static inline void prefetch(const unsigned char *bytes) { __builtin_prefetch(bytes); }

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
