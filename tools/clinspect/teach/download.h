/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pretrained networks that clnovelty learns with. */
#pragma once

#include <glib.h>

/* Returns the paths of ResNet-18 and, unless `fast`, of DINOv2 in the user's cache, with ":"
 * between them. What is not there is downloaded. `sha256` is NULL, or the checksums to expect in
 * place of the published files': then there are only as many networks as checksums. */
gchar *download_networks(gboolean fast, gchar **sha256, GError **error);

/* The same, unless `networks`, or else GST_CL_NETWORK, names files: then it returns their whole
 * paths. `networks` may be NULL. */
gchar *download_find_networks(gchar **networks, gboolean fast, gchar **sha256, GError **error);
