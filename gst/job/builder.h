/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the elements that a document describes, and refuses a job that could let a part by. */
#pragma once

#include "job/document.h"

/* Adds them to `bin`, linked in a row that ends in a clreport which writes nothing. Returns them in
 * order; the bin owns them. */
GPtrArray *gst_cl_build(const GstClDocument *document, GstBin *bin, GError **error);

/* A hash of what was built: the elements' names, types and settings, with the contents of their
 * files in place of the paths. So neither comments, spelling nor the folder's place change it. */
gchar *gst_cl_compute_revision(const GPtrArray *row);
