/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The words that begin a board, as in gst/vision/regions/rank.h. */
enum { BOARD_RECORDS, BOARD_COLLECTED, BOARD_OWN, BOARD_UNFINISHED, BOARD_HEADER };
