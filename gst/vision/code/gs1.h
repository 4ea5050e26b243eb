/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fields of a GS1 code, such as a product's number, its lot and its expiry date. */
#pragma once

#include <gst/gst.h>

/* Returns each field's text under its application identifier, such as "01", or NULL if `text` is
 * not a sequence of fields, or gives one of them two values. */
GstStructure *gst_cl_gs1_parse(const gchar *text);

/* Turns the printed form, "(10)A1(21)7", into the one that is encoded. */
gchar *gst_cl_gs1_remove_brackets(const gchar *text);
