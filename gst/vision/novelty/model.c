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
  for (gint i = 0; i < GST_CL_MAX_NETWORKS; i++) {
    function(&self->weights[i]);
    function(&self->banks[i]);
    function(&self->defects[i]);
  }
  function(&self->descriptors);
  function(&self->coverage);
}

static void free_model(GstClNoveltyModel *self) {
  for_each_buffer(self, release);
  gst_cl_taught_clear(&self->taught);
  gst_object_unref(self->context);
  g_free(self);
}

static void upload_bank(const GstClMath *math, const gfloat *floats, gint rows, GstClBuffer *bank) {
  if (rows == 0)
    return;
  GstClBuffer plain = {0};
  gst_cl_queue_write(math->queue, &plain, floats, sizeof(gfloat) * GST_CL_FEATURES * rows);
  gst_cl_pack_bank(math, &plain, 0, rows, bank);
  gst_cl_buffer_release(&plain);
}

static gboolean upload(GstClNoveltyModel *self, const GstClMath *math, GError **error) {
  const GstClTaught *taught = &self->taught;
  const GstClTaughtHeader *header = &taught->header;
  g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(gfloat));
  for (gint i = 0; i < header->networks; i++) {
    gst_cl_network_upload(&taught->networks[i], math, &self->weights[i]);
    upload_bank(math, taught->banks[i], header->shapes[i].bank_rows, &self->banks[i]);
    upload_bank(math, taught->defects[i], header->shapes[i].defect_rows, &self->defects[i]);
    g_array_append_vals(known, taught->descriptors[i],
                        header->descriptors * gst_cl_taught_descriptor_floats(taught, i));
  }
  gst_cl_queue_write(math->queue, &self->descriptors, known->data, sizeof(gfloat) * known->len);
  gst_cl_queue_write(math->queue, &self->coverage, taught->coverage,
                     sizeof(gfloat) * gst_cl_geometry_map_size(&header->geometry));
  for_each_buffer(self, detach);
  return gst_cl_queue_wait(math->queue, error);
}

static GstClNoveltyModel *find_or_upload(const GstClMath *math, const GstClTaught *taught,
                                         GError **error) {
  for (const GSList *link = models; link; link = link->next) {
    GstClNoveltyModel *model = link->data;
    if (model->context == math->queue->context && model->halves == math->halves &&
        model->serial == math->queue->tiling.serial &&
        g_bytes_equal(model->taught.file, taught->file))
      return model;
  }

  GstClNoveltyModel *self = g_new(GstClNoveltyModel, 1);
  *self = (GstClNoveltyModel){gst_cl_taught_ref(taught), math->halves, math->queue->tiling.serial,
                              .context = gst_object_ref(math->queue->context)};
  if (upload(self, math, error))
    models = g_slist_prepend(models, self);
  else
    g_clear_pointer(&self, free_model);
  return self;
}

GstClNoveltyModel *gst_cl_novelty_model_open(const GstClMath *math, const GstClTaught *taught,
                                             GError **error) {
  G_LOCK(models);
  GstClNoveltyModel *self = find_or_upload(math, taught, error);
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
