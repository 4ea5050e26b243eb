#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# For the recipes that take a CAMERA.

# Splits its elements into the array "camera". aravissrc overwrites frames that are still being
# inspected, so they are copied at once, as docs/cameras.md describes.
read_camera() {
  read -rd '' -a camera <<<"$1" || true
  [[ $1 == *aravissrc* && $1 != *gdppay* ]] || return 0
  # Caps do not negotiate across the copy.
  [[ $1 == *video/x-* ]] || camera+=(! video/x-raw)
  camera+=(! gdppay ! gdpdepay ! queue)
  if [[ $1 == *TriggerMode=On* ]]; then
    camera+=(max-size-buffers=0 max-size-time=0 max-size-bytes=1000000000)
  else
    camera+=(leaky=downstream)
  fi
}
