/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/hog/hoggroup.h"

#include <math.h>

/* A box with more of its area than this in another counts as lying inside it. */
#define NESTED 0.7

typedef struct {
  GstClHogGroup group; /* its box is that of the best hit, until all are in */
  gdouble edges[4];    /* weighted sums over the hits: left, top, right, bottom */
  gdouble weight;
  gdouble evidence; /* the sum of the positive scores */
  gboolean kept;
} Cluster;

static gint shared_area(GstVideoRectangle a, GstVideoRectangle b) {
  return MAX(MIN(a.x + a.w, b.x + b.w) - MAX(a.x, b.x), 0) *
         MAX(MIN(a.y + a.h, b.y + b.h) - MAX(a.y, b.y), 0);
}

static gboolean overlaps(GstVideoRectangle a, GstVideoRectangle b, gdouble overlap) {
  const gint shared = shared_area(a, b);
  return shared > overlap * (a.w * a.h + b.w * b.h - shared);
}

static gboolean collides(GstVideoRectangle a, GstVideoRectangle b, gdouble overlap) {
  return overlaps(a, b, overlap) || shared_area(a, b) > NESTED * MIN(a.w * a.h, b.w * b.h);
}

/* A window that is too large for an object still hits, and one that is too small does not. So small
 * windows count for more, as do clear hits. */
static void add_hit(Cluster *cluster, const GstClHogHit *hit, gfloat threshold) {
  const GstVideoRectangle box = hit->box;
  const gdouble weight = ((gdouble)hit->score - threshold) / pow(box.w * box.h, 2);
  cluster->group.hits++;
  cluster->evidence += MAX(hit->score, 0);
  cluster->weight += weight;
  cluster->edges[0] += weight * box.x;
  cluster->edges[1] += weight * box.y;
  cluster->edges[2] += weight * (box.x + box.w);
  cluster->edges[3] += weight * (box.y + box.h);
}

/* Each hit joins the best cluster that it overlaps, or starts one. Returns their number. */
static guint gather(const GArray *hits, gfloat threshold, gdouble overlap, Cluster *clusters) {
  guint count = 0;
  for (guint i = 0; i < hits->len; i++) {
    const GstClHogHit *hit = &g_array_index(hits, GstClHogHit, i);
    Cluster *cluster = clusters;
    while (cluster < clusters + count && !overlaps(cluster->group.box, hit->box, overlap))
      cluster++;
    if (cluster == clusters + count)
      clusters[count++] = (Cluster){{hit->box, hit->score}};
    add_hit(cluster, hit, threshold);
  }
  return count;
}

/* The mean of many windows places an object better than the best one does. */
static GstVideoRectangle mean_box(const Cluster *cluster) {
  gint mean[4];
  for (gint i = 0; i < 4; i++)
    mean[i] = (gint)lround(cluster->edges[i] / cluster->weight);
  return (GstVideoRectangle){mean[0], mean[1], mean[2] - mean[0], mean[3] - mean[1]};
}

static gint by_evidence(gconstpointer a, gconstpointer b) {
  const gdouble first = (*(Cluster *const *)a)->evidence;
  const gdouble second = (*(Cluster *const *)b)->evidence;
  return (first < second) - (first > second);
}

/* Of two that collide, the one with more evidence stays: a leg can score as high as the whole
 * person, but in few windows. */
static void suppress(GPtrArray *candidates, gdouble overlap) {
  g_ptr_array_sort(candidates, by_evidence);
  g_autofree GstVideoRectangle *boxes = g_new(GstVideoRectangle, candidates->len);
  guint count = 0;
  for (guint i = 0; i < candidates->len; i++) {
    Cluster *cluster = candidates->pdata[i];
    cluster->kept = TRUE;
    for (guint k = 0; k < count && cluster->kept; k++)
      cluster->kept = !collides(boxes[k], cluster->group.box, overlap);
    if (cluster->kept)
      boxes[count++] = cluster->group.box;
  }
}

GArray *gst_cl_hog_group(const GArray *hits, gfloat threshold, gdouble overlap, guint min_hits) {
  g_autofree Cluster *clusters = g_new(Cluster, hits->len);
  const guint count = gather(hits, threshold, overlap, clusters);

  g_autoptr(GPtrArray) candidates = g_ptr_array_new();
  for (guint i = 0; i < count; i++) {
    clusters[i].group.box = mean_box(&clusters[i]);
    if (clusters[i].group.hits >= min_hits)
      g_ptr_array_add(candidates, &clusters[i]);
  }
  suppress(candidates, overlap);

  GArray *groups = g_array_new(FALSE, FALSE, sizeof(GstClHogGroup));
  for (guint i = 0; i < count; i++)
    if (clusters[i].kept)
      g_array_append_val(groups, clusters[i].group);
  return groups;
}
