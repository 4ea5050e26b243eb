/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The requests under /review/: finding the run's parts, labelling them, and learning from that.
 * It lives on the listener's thread. */
#pragma once

#include "outlets/status.h"
#include "web/http.h"

#define REVIEW "/review/"

typedef struct Review Review;

/* `run` is the run's folder, without links. */
Review *review_new(Status *status, const gchar *run);
void review_free(Review *review);

/* `name` is the path after REVIEW. A POST has had its token checked. */
void review_get(Review *review, SoupServerMessage *message, const gchar *name, GHashTable *query);
void review_post(Review *review, SoupServerMessage *message, const gchar *name, const gchar *body);

/* Answers with an annotated picture, if it is within the run's folder. `picture` may be NULL. */
void review_send_picture(Review *review, SoupServerMessage *message, const gchar *picture);
