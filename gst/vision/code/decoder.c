/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "vision/code/decoder.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cl/error.h"
#include "vision/code/gs1.h"

#define GST_CAT_DEFAULT gst_cl_debug
#define START_PATIENCE (30 * G_TIME_SPAN_SECOND)

static void clear_code(gpointer code) {
  g_free(((GstClDecoded *)code)->text);
}

GArray *gst_cl_codes_new(void) {
  GArray *codes = g_array_new(FALSE, FALSE, sizeof(GstClDecoded));
  g_array_set_clear_func(codes, clear_code);
  return codes;
}

static gboolean transfer(const GstClDecoder *self, gboolean out, gconstpointer data, gsize size) {
  for (gsize done = 0; done < size;) {
    guint8 *rest = (guint8 *)data + done;
    const gssize moved = out ? send(self->socket, rest, size - done, MSG_NOSIGNAL)
                             : recv(self->socket, rest, size - done, 0);
    if (moved == 0 || (moved < 0 && errno != EINTR))
      return FALSE;
    done += MAX(moved, 0);
  }
  return TRUE;
}

static gboolean receive_code(const GstClDecoder *self, const GstClCodeAnswer *answer,
                             GArray *codes) {
  if (answer->length > GST_CL_MAX_CODE_BYTES || answer->format >= GST_CL_CODE_FORMATS)
    return FALSE;
  g_autofree gchar *bytes = g_malloc0(answer->length);
  if (!transfer(self, FALSE, bytes, answer->length))
    return FALSE;
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < answer->length; i++)
    if (bytes[i])
      g_string_append_c(text, bytes[i]);
    else
      g_string_append_unichar(text, 0x2400);

  g_autofree gchar *valid = g_utf8_make_valid(text->str, -1);
  /* As zxing-cpp 1.4 gives it. */
  const gboolean has_brackets = answer->format == GST_CL_DATABAREXPANDED && *valid == '(';
  GstClDecoded code = {has_brackets ? gst_cl_gs1_remove_brackets(valid) : g_steal_pointer(&valid),
                       answer->format, answer->is_gs1, .reads = 1};
  for (gint i = 0; i < 4; i++)
    code.corners[i] = CMPLX(answer->corners[i][0], answer->corners[i][1]);
  g_array_append_val(codes, code);
  return TRUE;
}

void gst_cl_decoder_read(GstClDecoder *self, const GstClCodeRequest *request, const guint8 *pixels,
                         gint64 patience, GArray *codes) {
  const struct timeval wait = {patience / G_USEC_PER_SEC, patience % G_USEC_PER_SEC};
  setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait);
  setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait);
  GstClCodeAnswer answer = {0};
  gboolean alive = transfer(self, TRUE, request, sizeof *request) &&
                   transfer(self, TRUE, pixels, (gsize)request->width * request->height);
  while (alive && (alive = transfer(self, FALSE, &answer, sizeof answer)) && answer.length)
    alive = receive_code(self, &answer, codes);
  if (alive)
    return;
  GST_INFO("zxing-cpp has crashed or taken too long on a %dx%d picture", request->width,
           request->height);
  gst_cl_decoder_stop(self);
}

/* It lies beside this library in a build folder, and one folder down once it is installed. */
static gchar *find_program(void) {
  static const gchar in_this_library = 0;
  const gchar *named = g_getenv("GST_CL_ZXING");
  Dl_info library;
  if (named && *named)
    return g_strdup(named);
  g_autofree gchar *folder =
      g_path_get_dirname(dladdr(&in_this_library, &library) ? library.dli_fname : "/");
  g_autofree gchar *built = g_build_filename(folder, "clinspect-zxing", NULL);
  return g_file_test(built, G_FILE_TEST_EXISTS)
             ? g_steal_pointer(&built)
             : g_build_filename(folder, PACKAGE, "clinspect-zxing", NULL);
}

gboolean gst_cl_decoder_start(GstClDecoder *self, GError **error) {
  if (self->pid)
    return TRUE;
  g_autofree gchar *program = find_program();
  g_autoptr(GError) cause = NULL;
  gint ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return gst_cl_bad_setting(error, "The code reader cannot be started: %s.", g_strerror(errno));
  self->socket = ends[0];
  if (!g_spawn_async_with_fds(NULL, (gchar *[]){program, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                              NULL, NULL, &self->pid, ends[1], ends[1], -1, &cause))
    close(ends[0]);
  close(ends[1]);

  g_autoptr(GArray) none = gst_cl_codes_new();
  if (self->pid)
    gst_cl_decoder_read(self, &(GstClCodeRequest){1, 1}, &(guint8){0}, START_PATIENCE, none);
  return self->pid ||
         gst_cl_bad_setting(error,
                            "Reading codes needs zxing-cpp, and %s does not run%s%s. Install "
                            "zxing-cpp 1.4 or later (libzxing-dev in Debian and Ubuntu), and build "
                            "gst-clinspect again.",
                            program, cause ? ": " : "", cause ? cause->message : "");
}

void gst_cl_decoder_stop(GstClDecoder *self) {
  if (!self->pid)
    return;
  kill(self->pid, SIGKILL);
  close(self->socket);
  TEMP_FAILURE_RETRY(waitpid(self->pid, NULL, 0));
  *self = (GstClDecoder){0};
}
