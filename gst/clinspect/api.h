/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Marks the functions that the library exports. All others are hidden. */
#define GST_CL_API __attribute__((visibility("default")))
