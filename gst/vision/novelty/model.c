/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/novelty/model.h"

G_LOCK_DEFINE_STATIC(models);
static GSList *models;

/* Takes a buffer's memory out of its queue's care. */
static void detach(GstClBuffer *buffer) {
  const GstClBuffer kept = {buffer->mem, buffer->size};
  if (kept.mem)
    clRetainMemObject(kept.mem);
  gst_cl_buffer_release(buffer);
  *buffer = kept;
}

static void release(GstClBuffer *buffer) {
  g_clear_pointer(&buffer->mem, clReleaseMemObject);
}

static void for_each_buffer(GstClNoveltyModel *self, void (*function)(GstClBuffer *)) {
  function(&self->weights);
  function(&self->bank);
  function(&self->gists);
  function(&self->coverage);
}

static void free_model(GstClNoveltyModel *self) {
  for_each_buffer(self, release);
  gst_cl_network_clear(&self->network);
  g_bytes_unref(self->file);
  gst_object_unref(self->context);
  g_free(self);
}

static gboolean upload(GstClNoveltyModel *self, const GstClMath *math, GError **error) {
  const GstClTaught *taught = &self->taught;
  const GstClTaughtHeader *header = &taught->header;
  GstClBuffer plain = {0};
  self->network = gst_cl_taught_network(taught, self->file);
  gst_cl_network_upload(&self->network, math, &self->weights);
  gst_cl_queue_write(math->queue, &plain, taught->bank,
                     sizeof(gfloat) * GST_CL_FEATURES * header->bank_rows);
  gst_cl_pack_bank(math, &plain, 0, header->bank_rows, &self->bank);
  gst_cl_queue_write(math->queue, &self->gists, taught->gists,
                     sizeof(gfloat) * GST_CL_COARSE * header->gists);
  gst_cl_queue_write(math->queue, &self->coverage, taught->coverage,
                     sizeof(gfloat) * gst_cl_sight_places(&header->sight));
  gst_cl_buffer_release(&plain);
  for_each_buffer(self, detach);
  return gst_cl_queue_wait(math->queue, error);
}

static GstClNoveltyModel *find_or_upload(const GstClMath *math, GBytes *file,
                                         const GstClTaught *taught, GError **error) {
  for (const GSList *link = models; link; link = link->next) {
    GstClNoveltyModel *model = link->data;
    if (model->context == math->queue->context && model->halves == math->halves &&
        model->serial == math->queue->tiling.serial && g_bytes_equal(model->file, file))
      return model;
  }

  GstClNoveltyModel *self = g_new(GstClNoveltyModel, 1);
  *self = (GstClNoveltyModel){g_bytes_ref(file), *taught, math->halves, math->queue->tiling.serial,
                              .context = gst_object_ref(math->queue->context)};
  if (upload(self, math, error))
    models = g_slist_prepend(models, self);
  else
    g_clear_pointer(&self, free_model);
  return self;
}

GstClNoveltyModel *gst_cl_novelty_model_open(const GstClMath *math, GBytes *file,
                                             const GstClTaught *taught, GError **error) {
  G_LOCK(models);
  GstClNoveltyModel *self = find_or_upload(math, file, taught, error);
  if (self)
    self->users++;
  G_UNLOCK(models);
  return self;
}

void gst_cl_novelty_model_close(GstClNoveltyModel *self) {
  G_LOCK(models);
  if (--self->users == 0) {
    models = g_slist_remove(models, self);
    free_model(self);
  }
  G_UNLOCK(models);
}

GstClNetwork gst_cl_taught_network(const GstClTaught *taught, GBytes *file) {
  const gsize offset = (const gchar *)taught->network - (const gchar *)g_bytes_get_data(file, NULL);
  const GstClArchitecture *architecture = gst_cl_taught_architecture();
  return (GstClNetwork){
      architecture, g_bytes_new_from_bytes(file, offset, sizeof(gfloat) * architecture->floats)};
}
