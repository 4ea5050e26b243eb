/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/pixels.h"

/* An item does ROWS spans. Each pixel is made of those beside it, unequally, and the one below, so
 * that a wrong position, order or border shows. */
kernel void mix_neighbours(INPUT(in), OUTPUT(out)) {
  FOR_EACH_SPAN (x, y, in_size) {
    span taps[3], level, below;
    load_two_rows(FRAME(in), x, y, &level, &below);
    load_taps(FRAME(in), x, y, 1, taps);
    store(FRAME(out), x, y, taps[0] + 2 * taps[2] + below);
  }
}
