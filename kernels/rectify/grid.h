/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* The host works out where every so many pixels of the output come from, across and down. */
#define REMAP_STEP 8
