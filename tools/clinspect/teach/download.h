/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pretrained networks that clnovelty learns with. */
#pragma once

#include <glib.h>

/* Returns whole paths, with ":" between them: of the files that `networks` names, or else
 * GST_CL_NETWORK does, or else of ResNet-18 and DINOv2 in the user's cache, downloading what is not
 * there. With `fast` it is the ResNet-18 alone. `sha256` has the checksums to expect in place of
 * the published files', one for each network to download. `networks` and `sha256` may be NULL. */
gchar *download_find_networks(gchar **networks, gboolean fast, gchar **sha256, GError **error);
