// The statements that micro-benchmarks are mixed from.
#pragma once

#include <vector>

namespace dcl::probe_writer {

/// In a statement, `$F` and `$G` are float variables, and `$C` and `$D` floats between -1 and 1.
/// `$X`, `$P` and `$Q` are such doubles, and `$U`, `$V` and `$K` such integers. `$N` is a number
/// that no other statement has. `j` counts the passes. Values stay finite, and none dies away.
struct ingredient {
  int weight = 1;
  /// Roughly in simple instructions, to size a launch by.
  int cost = 1;
  int most = 16;
  std::vector<const char*> statements;
  bool needs_loop = false;
  bool has_barrier = false;
};

inline std::vector<ingredient> all_ingredients() {
  return {
      {12,
       1,
       24,
       {"$F = $F * $C + $D;", "$F = ($F + $D) * $C;", "$F = $F * 0.75f + $C;",
        "$F = $G * $C * 0.2f - $F * 0.7f + $D;"}},
      {6,
       2,
       12,
       {"$F = $C - $F;", "$F += $C;", "$F = fabs($F - $C);", "$F = fmin($F + $C, $D);",
        "$F = $F < $G ? $F + $C : $D - $F;"}},
      {4,
       8,
       4,
       {"$F = rsqrt($F * $F + 0.5f) * $C;", "$F = sqrt(fabs($F)) + $C;",
        "$F = $C / (fabs($F) + 1.5f);", "$F = $C + (int)($F * 100.0f) * 0.004f;"}},
      {2,
       24,
       3,
       {"$F = exp(-fabs($F)) * $C;", "$F = log(fabs($F) + 1.5f) * $C;", "$F = sin($F) + $C;",
        "$F = cos($F) * $C;"}},
      {3, 2, 16, {"$X = $X * $P + $Q;", "$X = ($X + $Q) * $P;", "$X = $Q - $X;", "$X += $P;"}},
      {1, 24, 2, {"$X = $P / (fabs($X) + 1.5);", "$X = sqrt(fabs($X)) + $P;"}},
      {6,
       4,
       20,
       {"$U = ($U ^ $V) + $K;", "$U = rotate($U, 7u) ^ $V;", "$U += $V >> 3;",
        "$U ^= ($U & $K) | ($V & ~$K);", "$U = min($U + $K, $V) ^ $K;"}},
      {3, 4, 12, {"$U = ($U + $V + $N) & 1023;", "$U = $U > $V ? $U - $V : $U + ($K & 63);"}},
      {2, 4, 8, {"$U = $U * $K + $V;", "$U = mul_hi($U, $K) ^ $V;", "$U = $U * 0x2C1B3C6Du ^ $V;"}},
      {1, 30, 2, {"$U = $U / ($V | 1) + $K;", "$U = $U % 1000003 + $V;"}},
      // A whole warp reads one place.
      {5,
       5,
       4,
       {"$F += in[j + $N * 1024] * $C;",
        "{ const float2 got = ((global const float2*)in)[j + $N * 1024]; $F += got.x * $C; $G -= "
        "got.y; }",
        "{ const float4 got = ((global const float4*)in)[j + $N * 1024]; $F += got.x * $C + got.y; "
        "$G += got.z * $D - got.w; }"},
       true},
      // Rows from the first cache, the last cache and memory.
      {2, 6, 6, {"$F += in[(j & 7) * 512 + lane + $N * 32] * $C;"}, true},
      {2,
       20,
       2,
       {"$F += in[(i + (j * 9 + $N) * 270336) & 0x1FFFFF] * $C;",
        "$F += in[lane + (j + $N * 1024) * 256] * $C;"},
       true},
      {1, 40, 2, {"$F += in[(i + (j * 2 + $N) * 4194816) & 0x7FFFFFF] * $C;"}, true},
      {1, 100, 1, {"$F += in[(i * 2654435761u + j * 40503u * $N) >> 12] * $C;"}, true},
      {6,
       4,
       12,
       {"$F += tile[j + $N] * $C;", "$F += tile[lane + j + $N] * $C;",
        "$F += tile[lane % 16 + j + $N % 16 * 16] * tile[lane / 16 * 17 + j + $N];",
        "{ const float4 got = ((local float4*)tile)[(j & 255) + $N]; $F += got.x * $C + got.y; $G "
        "+= got.z * $D - got.w; }"},
       true},
      {1,
       16,
       3,
       {"$F += tile[(lane * 4 + j + $N) & 1023] * $C;",
        "$F += tile[(lane * 16 + j + $N) & 1023] * $C;"},
       true},
      {5,
       24,
       2,
       {"barrier(CLK_LOCAL_MEM_FENCE); tile[lane] = $F; barrier(CLK_LOCAL_MEM_FENCE); $G = $G * "
        "0.5f + tile[lane ^ 1] * 0.25f;",
        "tile[lane + (j & 1) * 512] = $F; barrier(CLK_LOCAL_MEM_FENCE); $G = $G * 0.5f + "
        "tile[(lane ^ 33) + (j & 1) * 512] * 0.25f;",
        "barrier(CLK_LOCAL_MEM_FENCE); if (lane < 64u >> (j & 7)) tile[lane] = tile[lane] * 0.5f + "
        "tile[lane + 64];"},
       false,
       true},
      {2,
       16,
       2,
       {"atomic_inc((local uint*)tile + 1024 + ((i + j * 977 + $N) * 2654435761u >> 24));"}},
      {1,
       100,
       1,
       {"atomic_add((global uint*)out + 0x7000000 + ((i + j * 977) * 2654435761u >> 14), 1);"}}};
}

} // namespace dcl::probe_writer
