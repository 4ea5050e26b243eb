/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The report's plots, in SVG. */
#pragma once

#include <stdio.h>

#include "report/figures.h"

/* The yield, above the parts by verdict. Over a long time, a bar is several hours. */
void plot_hours(FILE *file, const GPtrArray *hours);

/* A histogram with the limits. It needs at least one value. */
void plot_distribution(FILE *file, const Distribution *distribution);
