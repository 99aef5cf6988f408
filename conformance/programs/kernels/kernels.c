// Twenty everyday kernels. `portable.h` spells them for each language.

#include "portable.h"

KERNEL(saxpy, 64, 1, IN float *a, OUT float *c, float alpha, uint n) {
  uint i = GLOBAL(x, 64);
  if (i < n) c[i] = alpha * a[i] + c[i];
}

KERNEL(strided_add, 64, 1, IN float *a, IN float *b, OUT float *c, uint n) {
  for (uint i = GLOBAL(x, 64); i < n; i += GROUPS * SIZE(x, 64)) c[i] = a[i] + b[i];
}

KERNEL(matrix_product, 8, 8, IN float *a, IN float *b, OUT float *c, uint n) {
  uint column = GLOBAL(x, 8), row = GLOBAL(y, 8);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (uint k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

KERNEL(tiled_product, 16, 16, IN float *a, IN float *b, OUT float *c, uint n) {
  SHARED(float left[16][17]);
  SHARED(float right[16][17]);
  uint x = LOCAL(x), y = LOCAL(y);
  uint column = GROUP(x) * 16 + x, row = GROUP(y) * 16 + y;
  float sum = 0;
  for (uint tile = 0; tile < n; tile += 16) {
    left[y][x] = row < n && tile + x < n ? a[row * n + tile + x] : 0.0f;
    right[y][x] = column < n && tile + y < n ? b[(tile + y) * n + column] : 0.0f;
    BARRIER();
    for (uint k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    BARRIER();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

KERNEL(tiled_transpose, 16, 16, IN float *a, OUT float *c, uint n, uint m) {
  SHARED(float left[16][17]);
  uint x = GROUP(x) * 16 + LOCAL(x), y = GROUP(y) * 16 + LOCAL(y);
  if (x < n && y < m) left[LOCAL(y)][LOCAL(x)] = a[y * n + x];
  BARRIER();
  x = GROUP(y) * 16 + LOCAL(x);
  y = GROUP(x) * 16 + LOCAL(y);
  if (x < m && y < n) c[y * m + x] = left[LOCAL(x)][LOCAL(y)];
}

KERNEL(sparse_product, 64, 1, IN uint *starts, IN uint *keys, IN float *a, IN float *b, OUT float *c, uint n) {
  uint row = GLOBAL(x, 64);
  if (row >= n) return;
  float sum = 0;
  for (uint j = starts[row]; j < starts[row + 1]; j++) sum += a[j] * b[keys[j]];
  c[row] = sum;
}

KERNEL(tree_sum, 256, 1, IN float *a, OUT float *c, uint n) {
  SHARED(float floats[256]);
  uint t = LOCAL(x), i = GLOBAL(x, 256);
  floats[t] = i < n ? a[i] : 0.0f;
  BARRIER();
  for (uint half_size = SIZE(x, 256) / 2; half_size > 0; half_size >>= 1) {
    if (t < half_size) floats[t] += floats[t + half_size];
    BARRIER();
  }
  if (t == 0) c[GROUP(x)] = floats[0];
}

KERNEL(dot_product, 64, 1, IN float *a, IN float *b, OUT float *c, uint n) {
  SHARED(float floats[64]);
  uint t = LOCAL(x);
  float sum = 0;
  for (uint i = t; i < n; i += 64) sum += a[i] * b[i];
  floats[t] = sum;
  BARRIER();
  for (uint half_size = 32; half_size > 0; half_size /= 2) {
    if (t < half_size) floats[t] += floats[t + half_size];
    BARRIER();
  }
  if (t == 0) c[GROUP(x)] = floats[0];
}

KERNEL(warp_sum, 64, 1, IN uint *keys, OUT uint *result, uint n) {
  uint i = GLOBAL(x, 64), lane = LANE;
  uint sum = i < n ? keys[i] : 0;
  for (uint distance = WARP / 2; distance > 0; distance /= 2) sum += READ_LANE(sum, lane ^ distance);
  if (lane == 0) result[i / WARP] = sum;
}

KERNEL(softmax_row, 64, 1, IN float *a, OUT float *c, uint n, uint m) {
  uint row = GLOBAL(x, 64);
  if (row >= m) return;
  float most = a[row * n], total = 0;
  for (uint j = 1; j < n; j++) most = MAX(most, a[row * n + j]);
  for (uint j = 0; j < n; j++) total += EXP(a[row * n + j] - most);
  for (uint j = 0; j < n; j++) c[row * n + j] = EXP(a[row * n + j] - most) / total;
}

KERNEL(normalise_row, 64, 1, IN float *a, OUT float *c, uint n) {
  SHARED(float floats[64]);
  uint t = LOCAL(x), start = GROUP(x) * n;
  float squares = 0;
  for (uint j = t; j < n; j += SIZE(x, 64)) squares += a[start + j] * a[start + j];
  floats[t] = squares;
  BARRIER();
  float total = 0;
  for (uint j = 0; j < SIZE(x, 64); j++) total += floats[j];
  float scale = 1.0f / ROOT(total / n + 0.001f);
  for (uint j = t; j < n; j += SIZE(x, 64)) c[start + j] = a[start + j] * scale;
}

KERNEL(inclusive_scan, 64, 1, IN uint *keys, OUT uint *result) {
  SHARED(uint words[64]);
  uint t = LOCAL(x);
  words[t] = keys[GLOBAL(x, 64)];
  BARRIER();
  for (uint distance = 1; distance < SIZE(x, 64); distance *= 2) {
    uint earlier = t >= distance ? words[t - distance] : 0;
    BARRIER();
    words[t] += earlier;
    BARRIER();
  }
  result[GLOBAL(x, 64)] = words[t];
}

KERNEL(exclusive_scan, 32, 1, IN uint *keys, OUT uint *result) {
  SHARED(uint words[64]);
  uint t = LOCAL(x), start = GROUP(x) * 64, step = 1;
  words[2 * t] = keys[start + 2 * t];
  words[2 * t + 1] = keys[start + 2 * t + 1];
  for (uint active = 32; active > 0; active >>= 1, step *= 2) {
    BARRIER();
    if (t < active) words[step * (2 * t + 2) - 1] += words[step * (2 * t + 1) - 1];
  }
  if (t == 0) words[63] = 0;
  for (uint active = 1; active < 64; active *= 2) {
    step >>= 1;
    BARRIER();
    if (t < active) {
      uint low = step * (2 * t + 1) - 1, high = step * (2 * t + 2) - 1, kept = words[low];
      words[low] = words[high];
      words[high] += kept;
    }
  }
  BARRIER();
  result[start + 2 * t] = words[2 * t];
  result[start + 2 * t + 1] = words[2 * t + 1];
}

KERNEL(warp_scan, 64, 1, IN uint *keys, OUT uint *result) {
  uint lane = LANE, sum = keys[GLOBAL(x, 64)];
  for (uint distance = 1; distance < WARP; distance *= 2) {
    uint earlier = READ_LANE(sum, lane >= distance ? lane - distance : lane);
    if (lane >= distance) sum += earlier;
  }
  result[GLOBAL(x, 64)] = sum;
}

// clang has none of HLSL's atomic functions yet, so there each invocation counts for one bin.
KERNEL(histogram, 64, 1, IN uint *keys, OUT uint *result, uint n) {
  SHARED(uint words[16]);
  uint t = LOCAL(x);
  for (uint bin = t; bin < 16; bin += SIZE(x, 64)) words[bin] = 0;
  BARRIER();
#ifdef ATOMIC_ADD
  for (uint i = GLOBAL(x, 64); i < n; i += GROUPS * SIZE(x, 64)) ATOMIC_ADD(words[keys[i] & 15], 1u);
  BARRIER();
  for (uint bin = t; bin < 16; bin += SIZE(x, 64)) ATOMIC_ADD(result[bin], words[bin]);
#else
  for (uint i = 0; i < n; i++)
    if ((keys[i] & 15) == t) words[t] += 1;
  BARRIER();
  if (t < 16) result[GROUP(x) * 16 + t] = words[15 - t];
#endif
}

KERNEL(count_votes, 64, 1, IN uint *keys, OUT uint *result, uint n, uint m) {
  uint i = GLOBAL(x, 64);
  uint count = COUNT_VOTES(i < n && keys[i] > m);
  if (LANE == 0) result[i / WARP] = count;
}

KERNEL(stencil_line, 64, 1, IN float *a, OUT float *c) {
  SHARED(float floats[64 + 6]);
  uint t = LOCAL(x), i = GLOBAL(x, 64) + 3;
  floats[t + 3] = a[i];
  if (t < 3) {
    floats[t] = a[i - 3];
    floats[t + 3 + SIZE(x, 64)] = a[i + SIZE(x, 64)];
  }
  BARRIER();
  float sum = 0;
  for (int offset = -3; offset <= 3; offset++) sum += floats[t + 3 + offset];
  c[i - 3] = sum / 7;
}

KERNEL(convolution, 8, 8, IN float *a, IN float *b, OUT float *c, uint n, uint m) {
  int x = GLOBAL(x, 8), y = GLOBAL(y, 8), width = n, height = m;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if (x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
        sum += a[(y + dy) * width + x + dx] * b[(dy + 1) * 3 + dx + 1];
  c[y * width + x] = sum;
}

KERNEL(bitonic_sort, 64, 1, OUT uint *result) {
  SHARED(uint words[64]);
  uint t = LOCAL(x);
  words[t] = result[GLOBAL(x, 64)];
  BARRIER();
  for (uint run = 2; run <= SIZE(x, 64); run *= 2) {
    for (uint distance = run / 2; distance > 0; distance /= 2) {
      uint partner = t ^ distance;
      if (partner > t) {
        uint low = words[t], high = words[partner];
        if ((low > high) == ((t & run) == 0)) {
          words[t] = high;
          words[partner] = low;
        }
      }
      BARRIER();
    }
  }
  result[GLOBAL(x, 64)] = words[t];
}

KERNEL(insertion_sort, 64, 1, OUT uint *result, uint n) {
  uint start = GLOBAL(x, 64) * n;
  for (uint i = 1; i < n; i++) {
    uint key = result[start + i], j = i;
    for (; j > 0 && result[start + j - 1] > key; j--) result[start + j] = result[start + j - 1];
    result[start + j] = key;
  }
}
