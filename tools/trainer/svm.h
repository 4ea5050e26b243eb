/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a linear support vector machine, with liblinear. */
#pragma once

#include "files/hogmodel.h"

/* Memory for each value of each descriptor: the caller's copy and liblinear's. */
#define SVM_BYTES_A_VALUE 20

/* Sets the model's weights and bias so that objects score above 1 and backgrounds below -1, as far
 * as `cost` allows. Both arrays hold descriptors, as gfloats, one after another. */
void svm_fit(GstClHogModel *model, const GArray *objects, const GArray *backgrounds, gdouble cost);
