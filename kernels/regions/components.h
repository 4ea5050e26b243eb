/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Connected components of a bit plane, and their statistics, by union-find, a word at a time.
 *
 * A node is a run of set bits within one word, so an empty word costs one load and a full one costs
 * one node. A node's label is its parent, which comes earlier in raster order; or, for a root,
 * ROOT_BIT plus the slot of its record. Three passes do it for any shape, and all their sums are
 * integers, so the order in which items run does not show in the result. */
#include "common/plane.h"
#include "common/totals.h"
#include "regions/params.h"

#ifdef SHAPE
#define REGION_WORDS REGION_SHAPE_WORDS
#else
#define REGION_WORDS REGION_PLAIN_WORDS
#endif

#define ROOT_BIT 0x80000000u
#define NONE 0xFFFFFFFFu

/* Words that other items change meanwhile. OpenCL 1.2 has no atomic load or store, but on these
 * processors an aligned volatile access is one, at a fraction of the cost of a read-modify-write.
 */
#if defined(__NV_CL_C_VERSION) || defined(__x86_64__) || defined(__aarch64__)
#define PEEK(pointer) (*(volatile global uint *)(pointer))
#define POKE(pointer, value) (*(volatile global uint *)(pointer) = (value))
#else
#define PEEK(pointer) atomic_or(pointer, 0)
#define POKE(pointer, value) atomic_xchg(pointer, value)
#endif

INLINE uint first_run(uint bits) {
  return bits & ~(bits + (bits & -bits));
}

/* The node of the run that holds `bit` in `bits`, the word at `index`. Runs start two bits apart or
 * more, so a word has 16 nodes. */
INLINE uint node_at(int index, uint bits, int bit) {
  return index * 16 + (32 - clz(~bits & ((1u << bit) - 1))) / 2;
}

/* A word, and the earlier words that can touch it. */
typedef struct {
  int index, above;
  uint bits, left, up_left, up, up_right;
} Around;

INLINE Around look_around(global const uint *plane, GstClPlaneShape size, int x, int y) {
  Around a = {y * size.words + x, (y - 1) * size.words + x, plane[y * size.words + x]};
  const bool at_left = x > 0 && (a.bits & 1), at_right = x + 1 < size.words && (a.bits >> 31);
  a.left = at_left ? plane[a.index - 1] : 0;
  a.up_left = at_left && y > 0 ? plane[a.above - 1] : 0;
  a.up = y > 0 ? plane[a.above] : 0;
  a.up_right = at_right && y > 0 ? plane[a.above + 1] : 0;
  return a;
}

/* The links from a run to earlier runs, less those that other runs' links imply. */
typedef struct {
  uint up; /* a bit in each run above */
  uint left, right;
} Links;

INLINE Links links_of(Around a, uint run) {
  const uint touched = a.up & (run | run << 1 | run >> 1);
  Links links = {touched & ~(touched << 1), NONE, NONE};
  if (run & 1) {
    if (a.left >> 31 && !(a.up_left >> 31 & a.up))
      links.left = node_at(a.index - 1, a.left, 31);
    else if (a.up_left >> 31 && !(a.up & 1))
      links.left = node_at(a.above - 1, a.up_left, 31);
  }
  if (run >> 31 && a.up_right & 1 && !(a.up >> 31))
    links.right = (a.above + 1) * 16;
  return links;
}

/* Removes a link and returns its node, or NONE. */
INLINE uint take_link(Around a, Links *links) {
  uint node;
  if (links->up) {
    node = node_at(a.above, a.up, lowest(links->up));
    links->up &= links->up - 1;
  } else if (links->left != NONE) {
    node = links->left;
    links->left = NONE;
  } else {
    node = links->right;
    links->right = NONE;
  }
  return node;
}

/* The labels follow the records in one buffer. */
#define LABELS(records, size) ((records) + (size).labels)

/* Makes each run a child of its first link. A run with none is a root, and gets an empty record. */
INLINE void seed_word(global const uint *plane, GstClPlaneShape size, global uint *records,
                      global uint *shortlist, int x, int y) {
  const Around a = look_around(plane, size, x, y);
  global uint *labels = LABELS(records, size) + a.index * 16;
  uint roots = 0;
  for (uint rest = a.bits, run; (run = first_run(rest)); rest ^= run) {
    Links links = links_of(a, run);
    const uint parent = take_link(a, &links);
    if (parent == NONE)
      roots |= run & -run;
    else
      labels[lowest(run) / 2] = parent;
  }

  uint slot = roots ? atomic_add(shortlist + SHORTLIST_RECORDS, popcount(roots)) : 0;
  for (; roots; roots &= roots - 1, slot++) {
    labels[lowest(roots) / 2] = ROOT_BIT | slot;
    for (int i = 0; i < REGION_WORDS; i++)
      records[(size_t)slot * REGION_WORDS + i] = 0;
  }
}

/* Returns the root and its label, and halves the path to it. */
INLINE uint2 find(global uint *labels, uint node) {
  for (;;) {
    const uint parent = PEEK(labels + node);
    if (parent & ROOT_BIT)
      return (uint2)(node, parent);
    const uint next = PEEK(labels + parent);
    if (next & ROOT_BIT)
      return (uint2)(parent, next);
    POKE(labels + node, next);
    node = next;
  }
}

INLINE void unite(global uint *labels, uint one, uint other) {
  for (;;) {
    const uint2 a = find(labels, one), b = find(labels, other);
    const uint2 later = a.x > b.x ? a : b;
    one = later.x;
    other = min(a.x, b.x);
    if (one == other || atomic_cmpxchg(labels + one, later.y, other) == later.y)
      return;
  }
}

/* Follows each run's other links. */
INLINE void join_word(global const uint *plane, GstClPlaneShape size, global uint *records, int x,
                      int y) {
  const Around a = look_around(plane, size, x, y);
  for (uint rest = a.bits, run; (run = first_run(rest)); rest ^= run) {
    Links links = links_of(a, run);
    take_link(a, &links);
    for (uint other; (other = take_link(a, &links)) != NONE;)
      unite(LABELS(records, size), a.index * 16 + lowest(run) / 2, other);
  }
}

INLINE uint slot_of(global uint *records, GstClPlaneShape size, int index, uint run) {
  return find(LABELS(records, size), index * 16 + lowest(run) / 2).y & ~ROOT_BIT;
}

typedef struct {
  uint slot, area, first, left, right, bottom;
  ulong sum_x, sum_y;
#ifdef SHAPE
  ulong sum_xx, sum_xy, sum_yy;
#endif
  span peaks;
} Sums;

#define NO_SUMS ((Sums){.slot = NONE, .first = NONE, .left = NONE})

#ifdef SHAPE
/* A run's squared distances from its middle add up to (n^3 - n) / 12. */
INLINE void add_moments(Sums *sums, int x, uint y, uint bits) {
  for (uint run; (run = first_run(bits)); bits ^= run) {
    const uint count = popcount(run), twice_middle = 64 * x + lowest(run) + highest(run);
    sums->sum_xx +=
        ((ulong)(twice_middle * twice_middle) * count + (count * count - 1) * count / 3) / 4;
    sums->sum_xy += (ulong)(twice_middle * count / 2) * y;
    sums->sum_yy += (ulong)(y * y) * count;
  }
}
#endif

/* Adds some bits of the word at x, y. */
INLINE void add_bits(Sums *sums, global const VECTOR(PIXEL) * map, GstClPlaneShape size, int x,
                     int y, uint bits) {
  if (!bits)
    return;
  const uint count = popcount(bits);
  const uint left = 32 * x + lowest(bits);
  sums->area += count;
  sums->first = min(sums->first, y * size.width + left);
  sums->left = min(sums->left, left);
  sums->right = max(sums->right, (uint)(32 * x + highest(bits)));
  sums->bottom = max(sums->bottom, (uint)y);
  sums->sum_x += 32 * x * count + popcount(bits & 0xAAAAAAAAu) + 2 * popcount(bits & 0xCCCCCCCCu) +
                 4 * popcount(bits & 0xF0F0F0F0u) + 8 * popcount(bits & 0xFF00FF00u) +
                 16 * popcount(bits >> 16);
  sums->sum_y += y * count;
#ifdef SHAPE
  add_moments(sums, x, y, bits);
#endif
#pragma unroll
  for (int i = 0; i < 32 / SPAN; i++)
    if ((span_bits)(bits >> i * SPAN))
      sums->peaks = max(sums->peaks, CONVERT(int)(map[(y * size.words + x) * (32 / SPAN) + i]) &
                                         lanes_of(bits >> i * SPAN));
}

INLINE void lift(global uint *word, uint value) {
  if (PEEK(word) < value)
    atomic_max(word, value);
}

/* Moves the sums to their record, and returns their area. */
INLINE uint flush(Sums *sums, global uint *records) {
  const uint area = sums->area;
  if (area) {
    global uint *record = records + (size_t)sums->slot * REGION_WORDS;
    atomic_add(record + REGION_AREA, area);
    add_wide(record + REGION_SUM_X, sums->sum_x);
    add_wide(record + REGION_SUM_Y, sums->sum_y);
#ifdef SHAPE
    add_wide(record + REGION_SUM_XX, sums->sum_xx);
    add_wide(record + REGION_SUM_XY, sums->sum_xy);
    add_wide(record + REGION_SUM_YY, sums->sum_yy);
#endif
    lift(record + REGION_NOT_FIRST, ~sums->first);
    lift(record + REGION_NOT_LEFT, ~sums->left);
    lift(record + REGION_RIGHT, sums->right);
    lift(record + REGION_BOTTOM, sums->bottom);
    lift(record + REGION_PEAK, max_of(sums->peaks));
  }
  *sums = NO_SUMS;
  return area;
}

/* Adds a word's flagged pixels to the components of the plane. The sums stay private for as long as
 * the item stays in one component. Returns the area that it flushed. */
INLINE uint add_word(Sums *sums, global const uint *plane, GstClPlaneShape size,
                     global uint *records, global const uint *flags,
                     global const VECTOR(PIXEL) * map, int x, int y) {
  const int index = y * size.words + x;
  const uint flagged = flags[index];
  uint pending = 0, flushed = 0;
  for (uint rest = flagged ? plane[index] : 0, run; (run = first_run(rest)); rest ^= run) {
    const uint slot = slot_of(records, size, index, run);
    if (slot != sums->slot) {
      add_bits(sums, map, size, x, y, pending & flagged);
      flushed += flush(sums, records);
      sums->slot = slot;
      pending = 0;
    }
    pending |= run;
  }
  add_bits(sums, map, size, x, y, pending & flagged);
  return flushed;
}

/* Takes the components whose peak is under `min_score` out of the flags. With no area, they are not
 * ranked. Returns how many pixels it took. */
INLINE uint prune_word(global const uint *plane, GstClPlaneShape size, global uint *records,
                       global uint *flags, uint min_score, int index) {
  if (!flags[index])
    return 0;
  uint weak = 0;
  for (uint rest = plane[index], run; (run = first_run(rest)); rest ^= run) {
    global uint *record = records + (size_t)slot_of(records, size, index, run) * REGION_WORDS;
    if (record[REGION_PEAK] < min_score) {
      weak |= run;
      POKE(record + REGION_AREA, 0);
    }
  }
  weak &= flags[index];
  flags[index] ^= weak;
  return popcount(weak);
}

INLINE void count_pixels(global uint *shortlist, uint count) {
  if (count)
    atomic_add(shortlist + SHORTLIST_PIXELS, count);
}
