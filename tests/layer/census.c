/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL objects that are alive. */
#include "internal.h"

typedef struct {
  guint references;
  cl_command_queue unflushed;
  gboolean polled;
} Entry;

static GMutex lock;
static GHashTable *entries;
static gint builds, allocations, repeated_polls;

static GMutexLocker *open_census(void) {
  GMutexLocker *locker = g_mutex_locker_new(&lock);
  if (!entries)
    entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return locker;
}

gpointer census_add(gpointer object, cl_command_queue queue) {
  g_autoptr(GMutexLocker) locker = open_census();
  if (object)
    g_hash_table_insert(entries, object, g_memdup2(&(Entry){1, queue}, sizeof(Entry)));
  return object;
}

void census_retain(gpointer object) {
  g_autoptr(GMutexLocker) locker = open_census();
  Entry *entry = g_hash_table_lookup(entries, object);
  if (entry)
    entry->references++;
}

void census_release(gpointer object) {
  g_autoptr(GMutexLocker) locker = open_census();
  Entry *entry = g_hash_table_lookup(entries, object);
  if (!entry)
    g_error("OpenCL object %p is released, but is not alive", object);
  else if (--entry->references == 0)
    g_hash_table_remove(entries, object);
}

static void flush_entry(gpointer object, gpointer data, gpointer queue) {
  Entry *entry = data;
  if (entry->unflushed == queue)
    entry->unflushed = NULL;
}

void census_flush(cl_command_queue queue) {
  g_autoptr(GMutexLocker) locker = open_census();
  g_hash_table_foreach(entries, flush_entry, queue);
}

gboolean census_is_unflushed(cl_event event) {
  g_autoptr(GMutexLocker) locker = open_census();
  const Entry *entry = g_hash_table_lookup(entries, event);
  return entry && entry->unflushed;
}

gboolean census_is_first_poll(cl_event event) {
  g_autoptr(GMutexLocker) locker = open_census();
  Entry *entry = g_hash_table_lookup(entries, event);
  const gboolean first = entry && !entry->polled;
  if (first)
    entry->polled = TRUE;
  else
    g_atomic_int_inc(&repeated_polls);
  return first;
}

void census_count_build(void) {
  g_atomic_int_inc(&builds);
}

void census_count_allocation(void) {
  g_atomic_int_inc(&allocations);
}

guint layer_live_objects(void) {
  g_autoptr(GMutexLocker) locker = open_census();
  return g_hash_table_size(entries);
}

guint layer_repeated_polls(void) {
  return g_atomic_int_get(&repeated_polls);
}

guint layer_builds(void) {
  return g_atomic_int_get(&builds);
}

guint layer_allocations(void) {
  return g_atomic_int_get(&allocations);
}
