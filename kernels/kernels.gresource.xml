<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/gst/clinspect/kernels">
    <file>arithmetic.h</file>
    <file>pixels.h</file>
    <file>sobel.cl</file>
  </gresource>
</gresources>
