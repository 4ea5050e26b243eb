/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cl/sharing.h"

#include "cl/open.h"

typedef struct {
  GstElement *element;
  const gchar *selector;
  GstClDevice picked; /* what the selector means when nothing is on offer */
} Search;

GstContext *gst_cl_context_to_gst_context(GstClContext *context, gboolean persistent) {
  GstContext *carrier = gst_context_new(GST_CL_CONTEXT_TYPE, persistent);
  gst_structure_set(gst_context_writable_structure(carrier), "context", GST_TYPE_CL_CONTEXT,
                    context, NULL);
  return carrier;
}

/* "auto" takes whatever the application chose, but not a lesser device that another element
 * asked for. */
static gboolean suits(const Search *search, const GstClContext *context,
                      gboolean from_application) {
  if (context->device.id == search->picked.id)
    return TRUE;
  return (from_application || context->wrapped) &&
         gst_cl_device_matches(&context->device, search->selector);
}

static GstClContext *take_from(const Search *search, GstContext *offer) {
  g_autoptr(GstContext) carrier = offer ? gst_context_ref(offer) : NULL;
  while (carrier) {
    const GstStructure *fields = gst_context_get_structure(carrier);
    g_autoptr(GstClContext) context = NULL;
    gst_structure_get(fields, "context", GST_TYPE_CL_CONTEXT, &context, NULL);
    if (context && suits(search, context, !gst_structure_has_field(fields, "made-by")))
      return g_steal_pointer(&context);

    GstContext *previous = NULL;
    gst_structure_get(fields, "previous", GST_TYPE_CONTEXT, &previous, NULL);
    gst_context_unref(carrier);
    carrier = previous;
  }
  return NULL;
}

static GstClContext *take_held(const Search *search) {
  g_autoptr(GstContext) held = gst_element_get_context(search->element, GST_CL_CONTEXT_TYPE);
  return take_from(search, held);
}

static GstClContext *ask_neighbour(const Search *search, const gchar *pad_name) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(search->element, pad_name);
  g_autoptr(GstQuery) query = gst_query_new_context(GST_CL_CONTEXT_TYPE);
  if (!gst_pad_peer_query(pad, query))
    return NULL;

  GstContext *offer = NULL;
  gst_query_parse_context(query, &offer);
  GstClContext *context = take_from(search, offer);
  if (context)
    gst_element_set_context(search->element, offer);
  return context;
}

static GstClContext *ask_bus(const Search *search) {
  gst_element_post_message(search->element, gst_message_new_need_context(
                                                GST_OBJECT(search->element), GST_CL_CONTEXT_TYPE));
  return take_held(search);
}

static GstClContext *create(const Search *search, GError **error) {
  GstClContext *context = gst_cl_context_new_for_device(&search->picked, error);
  if (!context)
    return NULL;

  GstContext *carrier = gst_cl_context_to_gst_context(context, FALSE);
  GstStructure *fields = gst_context_writable_structure(carrier);
  g_autofree gchar *name = gst_element_get_name(search->element);
  gst_structure_set(fields, "made-by", G_TYPE_STRING, name, NULL);
  g_autoptr(GstContext) previous = gst_element_get_context(search->element, GST_CL_CONTEXT_TYPE);
  if (previous)
    gst_structure_set(fields, "previous", GST_TYPE_CONTEXT, previous, NULL);

  gst_element_set_context(search->element, carrier);
  gst_element_post_message(search->element,
                           gst_message_new_have_context(GST_OBJECT(search->element), carrier));
  return context;
}

GstClContext *gst_cl_find_context(GstElement *element, const gchar *selector, GError **error) {
  Search search = {.element = element, .selector = selector};
  if (!gst_cl_device_pick(&search.picked, selector, error))
    return NULL;

  GstClContext *context = take_held(&search);
  if (!context)
    context = ask_neighbour(&search, "src");
  if (!context)
    context = ask_neighbour(&search, "sink");
  if (!context)
    context = ask_bus(&search);
  return context ? context : create(&search, error);
}

gboolean gst_cl_answer_context_query(GstElement *element, GstQuery *query) {
  const gchar *type = NULL;
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT || !gst_query_parse_context_type(query, &type) ||
      g_strcmp0(type, GST_CL_CONTEXT_TYPE) != 0)
    return FALSE;

  g_autoptr(GstContext) held = gst_element_get_context(element, GST_CL_CONTEXT_TYPE);
  if (held)
    gst_query_set_context(query, held);
  return held != NULL;
}
