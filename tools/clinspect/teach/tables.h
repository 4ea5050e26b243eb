/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The figures of clinspect check, as text and as tables of its page. */
#pragma once

#include "job/evaluation.h"

/* Appends HTML, in which every value is escaped. */
void tables_add(GString *page, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Lines such as "False rejects: 1 of 12 good parts (8.3%)". */
gchar *tables_summarise(const GstClEvaluation *evaluation);

/* What each kind of part was taken for: good and bad ones, and each class. */
void tables_add_confusions(GString *page, const GstClEvaluation *evaluation);

/* The false rejects and misses at other limits of the score. */
void tables_add_trade(GString *page, const GstClEvaluation *evaluation);
