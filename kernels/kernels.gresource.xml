<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/gst/clinspect/kernels">
    <file>align.cl</file>
    <file>anomaly.cl</file>
    <file>arithmetic.h</file>
    <file>board.h</file>
    <file>collect.h</file>
    <file>components.cl</file>
    <file>components.h</file>
    <file>difference.cl</file>
    <file>hog.cl</file>
    <file>minmax.cl</file>
    <file>morphology.cl</file>
    <file>pixels.h</file>
    <file>plane.h</file>
    <file>rank.cl</file>
    <file>reference.cl</file>
    <file>shifts.h</file>
    <file>sobel.cl</file>
    <file>spans.h</file>
    <file>stage.h</file>
    <file>threshold.cl</file>
    <file>totals.h</file>
  </gresource>
</gresources>
