/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/pixels.h"

/* An item does ROWS spans. Each pixel is made of both its neighbours, unequally, so that a wrong
 * place, order or border shows. */
kernel void mix_neighbours(INPUT(in), OUTPUT(out)) {
  FOR_EACH_SPAN (x, y, in_size) {
    span taps[3];
    load_taps(FRAME(in), x, y, 1, taps);
    store(FRAME(out), x, y, taps[0] + 2 * taps[2]);
  }
}
