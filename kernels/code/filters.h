/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For both the host and prepare.cl. */
#pragma once

typedef enum {
  GST_CL_CODE_UNFILTERED,
  GST_CL_CODE_MINIMUM, /* dark dots grow together */
  GST_CL_CODE_MAXIMUM,
  GST_CL_CODE_BLUR,
  GST_CL_CODE_SHARPEN,
} GstClCodeFilter;
