/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The extremes of a frame, where they are, and its sums. One kernel summarises bands of BAND rows,
 * and a second joins the bands. Each writes all that it leaves, so nothing has to be cleared.
 * HEALTH is 1 for the sums that `health` needs: their registers would slow the plain kernel. */
#include "common/arithmetic.h"
#include "common/plane.h"
#include "measure/summary.h"

#define WHOLE_SPAN ((1u << SPAN) - 1)

/* It also turns a key back into its value. */
INLINE int key_of(int value, int end) {
  return end == END_MAX ? value : value ^ WHITE;
}

INLINE Extreme join_extremes(Extreme a, Extreme b) {
  const int key = max(a.key, b.key);
  return (Extreme){key, (a.key == key ? a.count : 0) + (b.key == key ? b.count : 0)};
}

INLINE Sums join_sums(Sums a, Sums b) {
  return (Sums){a.count + b.count,       a.sum + b.sum,         a.squares + b.squares,
                a.gradient + b.gradient, a.clipped + b.clipped, a.hash + b.hash};
}

INLINE Summary join_summaries(Summary a, Summary b) {
  return (Summary){join_sums(a.sums, b.sums),
                   {join_extremes(a.ends[0], b.ends[0]), join_extremes(a.ends[1], b.ends[1])}};
}

/* Joins the `value` of all of a group's items into the first one's. The whole group runs it. */
#define JOIN_ACROSS_GROUP(value, join, table)                                                      \
  for (int left = SERIAL ? 1 : get_local_size(0); left > 1; left = (left + 1) / 2) {               \
    const int item = get_local_id(0), kept = (left + 1) / 2;                                       \
    if (item >= kept && item < left)                                                               \
      (table)[item] = value;                                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (item + kept < left)                                                                        \
      value = join(value, (table)[item + kept]);                                                   \
  }

/* The first row of this group's band, and the row after its last. */
INLINE int2 band_rows(int4 size) {
  const int first = get_group_id(0) * BAND;
  return (int2)(first, min(first + BAND, size.y));
}

INLINE void add_span(Summary *summary, span pixels, span inspected) {
  summary->sums.count += popcount(bits_of(inspected));
  summary->sums.sum += sum_of(pixels & inspected);
#if BITS == 8
  summary->sums.squares += sum_of(pixels * pixels & inspected);
#else
  summary->sums.squares += total_of(squared(pixels & inspected));
#endif
#pragma unroll
  for (int end = 0; end < ENDS; end++) {
    const int value =
        end == END_MAX ? max_of(pixels & inspected) : min_of(pixels | ~inspected & WHITE);
    const Extreme found = {key_of(value, end), popcount(bits_of(pixels == value & inspected))};
    summary->ends[end] = join_extremes(summary->ends[end], found);
  }
}

#if SERIAL

/* A run is at most so many words of 32 pixels, for the narrow sums below. */
#define LONGEST_RUN 127

#if BITS == 8
#define SHORTS_IN_A_WORD 1
#else
#define SHORTS_IN_A_WORD 2
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

INLINE ushort16 shorts_at(global const PIXEL *pixels, int index) {
  return IN_A_ROW(ushort, 16, (global const uchar *)pixels + 32 * index);
}

INLINE int count_in_run(global const PIXEL *pixels, int words, ushort value) {
  short16 counts = 0; /* true is -1 */
  for (int i = 0; i < SHORTS_IN_A_WORD * words; i++) {
    const ushort16 shorts = shorts_at(pixels, i);
#if BITS == 8
    counts += ((shorts & (ushort)255) == value) + (shorts >> 8 == value);
#else
    counts += shorts == value;
#endif
  }
  return -sum_of(convert_int16(counts));
}

/* Lanes of 16 bits are several times as fast as spans on a CPU. Bytes are taken in pairs, and so
 * are their squares: the sum of the pairs, less that of their upper halves, is that of the lower.
 * Few rows reach the extreme so far, and only those are counted. */
INLINE void add_run(Summary *summary, global const PIXEL *pixels, int words) {
  ushort16 least = WHITE, most = 0;
  Sums sums = {32 * words};
#if BITS == 8
  ushort16 sum = 0;
  uint8 pairs = 0, uppers = 0;
  for (int i = 0; i < words; i++) {
    const ushort16 shorts = shorts_at(pixels, i), a = shorts & (ushort)255, b = shorts >> 8;
    least = LESSER(least, LESSER(a, b));
    most = GREATER(most, GREATER(a, b));
    sum += a + b;
    pairs += as_uint8(a * a) + as_uint8(b * b);
    uppers += (as_uint8(a * a) >> 16) + (as_uint8(b * b) >> 16);
  }
  sums.sum = sum_of(convert_int16(sum));
  sums.squares = sum_of(as_int16((uint16)(pairs - (uppers << 16), uppers)));
#else
  uint16 sum = 0, lowers = 0, uppers = 0;
  for (int i = 0; i < 2 * words; i++) {
    const ushort16 shorts = shorts_at(pixels, i);
    const uint16 wide = convert_uint16(shorts);
    least = LESSER(least, shorts);
    most = GREATER(most, shorts);
    sum += wide;
    lowers += wide * wide & 0xFFFF;
    uppers += wide * wide >> 16;
  }
  sums.sum = sum_of(as_int16(sum));
  sums.squares = sum_of(as_int16(lowers)) + ((ulong)sum_of(as_int16(uppers)) << 16);
#endif
  summary->sums = join_sums(summary->sums, sums);
#pragma unroll
  for (int end = 0; end < ENDS; end++) {
    const int value = end == END_MAX ? max_of(convert_int16(most)) : min_of(convert_int16(least));
    const int key = key_of(value, end);
    if (key >= summary->ends[end].key)
      summary->ends[end] =
          join_extremes(summary->ends[end], (Extreme){key, count_in_run(pixels, words, value)});
  }
}

INLINE void add_row(Summary *summary, INPUT(in), global const span_bits *area, int y) {
  global const uint *words = (global const uint *)(area + span_index(in_size.x, 0, y));
  const int across = (in_size.x + 31) / 32;
  for (int word = 0; word < across;) {
    const int first = word;
    while (word < min(across, first + LONGEST_RUN) && words[word] == 0xFFFFFFFF)
      word++;
    if (word > first) {
      add_run(summary, in + row_start(in_size, y) + 32 * first, word - first);
      continue;
    }
    for (int i = 0; i < 32; i += SPAN)
      if (words[word] >> i & WHOLE_SPAN)
        add_span(summary, load(FRAME(in), 32 * word + i, y), lanes_of(words[word] >> i));
    word++;
  }
}

#else

INLINE void add_row(Summary *summary, INPUT(in), global const span_bits *area, int y) {
  for (int x = get_local_id(0) * SPAN; x < in_size.x; x += get_local_size(0) * SPAN) {
    const uint bits = area[span_index(in_size.x, x, y)];
    const span pixels = load(FRAME(in), x, y);
    if (bits == WHOLE_SPAN)
      add_span(summary, pixels, (span)-1);
    else if (bits)
      add_span(summary, pixels, lanes_of(bits));
  }
}

#endif

/* One to one in each pixel, so a change of any one pixel changes the sum. */
INLINE uint_span hash_of(span pixels, uint_span positions) {
  const uint_span hash = (positions + AS(uint)(pixels)) * 0x85EBCA6B;
  const uint_span mixed = (hash ^ hash >> 15) * 0xC2B2AE35;
  return mixed ^ mixed >> 16;
}

typedef struct {
  uint_span gradient, clipped, hash;
} Health;

/* A difference counts if both of its pixels are inspected. Clipping is read from sign bits, since a
 * comparison is no number here (common/spans.h). */
INLINE void add_health_span(Health *health, const span *taps, span below, uint_span positions,
                            uint bits, uint right, uint down, SummaryParameters p) {
  const span pixels = taps[1];
  health->gradient +=
      abs(taps[2] - pixels & lanes_of(bits & right)) + abs(below - pixels & lanes_of(bits & down));
  health->clipped +=
      AS(uint)(((pixels - p.black - 1 | p.white - 1 - pixels) & lanes_of(bits))) >> 31;
  health->hash += hash_of(pixels, positions) & AS(uint)(lanes_of(bits));
}

INLINE void add_health(Sums *sums, INPUT(in), global const span_bits *area, SummaryParameters p) {
  Health health = {0, 0, 0};
  for (int y = band_rows(in_size).x; y < band_rows(in_size).y; y++) {
    global const span_bits *row = area + span_index(in_size.x, 0, y);
    global const span_bits *next_row = area + span_index(in_size.x, 0, y + 1);
    for (uint x = get_local_id(0) * SPAN; x < in_size.x; x += get_local_size(0) * SPAN) {
      const uint bits = row[x / SPAN];
      const uint right =
          (bits | (x + SPAN < in_size.x ? row[x / SPAN + 1] : 0) << SPAN) >> 1 & WHOLE_SPAN;
      const uint down = y + 1 < in_size.y ? next_row[x / SPAN] : 0;
      if (!bits)
        continue;
      span taps[3];
      load_taps(FRAME(in), x, y, 1, taps);
      const span below = load(FRAME(in), x, y + 1);
      const uint_span positions = (y << 16 | x) * 0x9E3779B1 + AS(uint)(LANES) * 0x9E3779B1;
      if ((bits & right & down) == WHOLE_SPAN)
        add_health_span(&health, taps, below, positions, WHOLE_SPAN, WHOLE_SPAN, WHOLE_SPAN, p);
      else
        add_health_span(&health, taps, below, positions, bits, right, down, p);
    }
  }
  sums->gradient = long_sum_of(CONVERT(ulong)(health.gradient));
  sums->clipped = long_sum_of(CONVERT(ulong)(health.clipped));
  sums->hash = long_sum_of(CONVERT(ulong)(health.hash));
}

/* A work-group for each band. `extremes` has a list for each end. */
kernel void summarise_bands(INPUT(in), global const span_bits *area, global Sums *sums,
                            global Extreme *extremes, SummaryParameters p, local Summary *table) {
  Summary summary = {{0, 0, 0, 0, 0, 0}, {{0, 0}, {0, 0}}};
  for (int y = band_rows(in_size).x; y < band_rows(in_size).y; y++)
    add_row(&summary, FRAME(in), area, y);
#if HEALTH
  add_health(&summary.sums, FRAME(in), area, p);
#endif

  JOIN_ACROSS_GROUP(summary, join_summaries, table)
  if (get_local_id(0) == 0) {
    sums[get_group_id(0)] = summary.sums;
    extremes[get_group_id(0)] = summary.ends[END_MIN];
    extremes[p.bands + get_group_id(0)] = summary.ends[END_MAX];
  }
}

/* Returns the sum of the earlier items' values, and of all. The whole group calls it. */
INLINE int2 sum_across_group(int value, local int *values) {
#if SERIAL
  return (int2)(0, value);
#else
  const int item = get_local_id(0), items = get_local_size(0);
  int sum = value;
  for (int step = 1; step < items; step *= 4) {
    barrier(CLK_LOCAL_MEM_FENCE);
    values[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 1; i < 4; i++)
      sum += item >= i * step ? values[item - i * step] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  values[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  return (int2)(sum - value, values[items - 1]);
#endif
}

/* Lists a band's pixels of one value, the first of which has the number `ordinal`, as far as their
 * numbers are in `wanted`. Items read spans side by side, and then take a word of matches each.
 * The whole group calls it. */
INLINE void list_band(INPUT(in), global const span_bits *area, int band, int value, int ordinal,
                      int2 wanted, global uint *locations, local int *values) {
  const int item = get_local_id(0), items = get_local_size(0), parts = 32 / SPAN;
  const int across = (in_size.x + 31) / 32, words = across * min(BAND, in_size.y - band * BAND);
  local span_bits *matches = (local span_bits *)(values + items);
  for (int first = 0; first < words && ordinal < wanted.y; first += items) {
#pragma unroll
    for (int i = 0; i < parts; i++) {
      const int index = min(first * parts + i * items + item, words * parts - 1);
      const int x = index % (across * parts) * SPAN, y = band * BAND + index / (across * parts);
      matches[i * items + item] =
          bits_of(load(FRAME(in), x, y) == value) & area[span_index(in_size.x, x, y)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int word = first + item, x = word % across * 32, y = band * BAND + word / across;
    uint bits = 0;
#pragma unroll
    for (int i = 0; i < parts; i++)
      bits |= word < words ? (uint)matches[item * parts + i] << i * SPAN : 0;
    const int2 found = sum_across_group(popcount(bits), values);
    for (int next = ordinal + found.x; bits && next < wanted.y; bits &= bits - 1, next++)
      if (next >= wanted.x)
        locations[next] = y << 16 | (x + lowest(bits));
    ordinal += found.y;
  }
}

/* The groups of row 0 and 1 work on that end. Each finds the extreme for itself, and fills its
 * share of the list by reading only the bands that hold those pixels. An item has a run of bands.
 * The first group of row 2 joins the sums meanwhile. */
kernel void join_bands(INPUT(in), global const span_bits *area, global const Sums *sums,
                       global const Extreme *extremes, global Summary *summary, SummaryParameters p,
                       local Sums *table) {
  local int key, band, band_start;
  const int item = get_local_id(0), items = get_local_size(0), end = get_group_id(1);
  if (end == ENDS) {
    if (get_group_id(0) > 0)
      return;
    Sums total = {0, 0, 0, 0, 0, 0};
#pragma unroll 4
    for (int i = item; i < p.bands; i += items)
      total = join_sums(total, sums[i]);
    JOIN_ACROSS_GROUP(total, join_sums, table)
    if (item == 0)
      summary->sums = total;
    return;
  }

  if (item == 0)
    key = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  extremes += end * p.bands;
  const int run = (p.bands + items - 1) / items;
  Extreme own = {0, 0};
#pragma unroll 4
  for (int i = item * run; i < min((item + 1) * run, p.bands); i++)
    own = join_extremes(own, extremes[i]);
  atomic_max(&key, own.key);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int count = own.key == key ? own.count : 0;
  const int2 counts = sum_across_group(count, (local int *)table);
  if (item == 0 && get_group_id(0) == 0)
    summary->ends[end] = (Extreme){key, counts.y};

  const int share = (p.limit - 1) / get_num_groups(0) + 1;
  const int stop = min(min((int)(get_group_id(0) + 1) * share, p.limit), counts.y);
  int i = item * run, start = counts.x;
  for (int ordinal = get_group_id(0) * share; ordinal < stop;) {
    if (ordinal >= counts.x && ordinal < counts.x + count) {
      for (; extremes[i].key != key || start + extremes[i].count <= ordinal; i++)
        start += extremes[i].key == key ? extremes[i].count : 0;
      band = i;
      band_start = start;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next = min(band_start + (int)extremes[band].count, stop);
    list_band(FRAME(in), area, band, key_of(key, end), band_start, (int2)(ordinal, next),
              (global uint *)(summary + 1) + end * p.limit, (local int *)table);
    ordinal = next;
  }
}

/* An item maps ROWS spans from min..max onto 0..255, rounded. */
kernel void stretch(INPUT(in), OUTPUT(out), global const Summary *summary) {
  const int least = key_of(summary->ends[END_MIN].key, END_MIN);
  const int range = max(summary->ends[END_MAX].key - least, 0);
  FOR_EACH_SPAN (x, y, in_size) {
    const span level = clamp(load(FRAME(in), x, y) - least, (span)0, (span)range);
    store(FRAME(out), x, y, divide_by(255 * level + range / 2, max(range, 1)));
  }
}
