/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files/linefile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_MS 100

struct GstClLineFile {
  gchar *path; /* absolute; NULL for standard output */
  gint fd;
  struct stat identity;
  gboolean torn; /* the last line has no end */
};

/* A pipe keeps only PIPE_BUF bytes together, so writers of longer lines take turns. */
static pthread_mutex_t stdout_turn = PTHREAD_MUTEX_INITIALIZER;

static gboolean fail(const GstClLineFile *file, GstResourceError code, gint cause, GError **error) {
  const gboolean no_reader = cause == EPIPE || cause == ENXIO;
  g_set_error(error, GST_RESOURCE_ERROR,
              cause == ENOSPC || cause == EDQUOT ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : (gint)code,
              "The report \"%s\" cannot be written: %s.%s",
              file->path ? file->path : "standard output", g_strerror(cause),
              no_reader ? " No program is reading from the pipe." : "");
  return FALSE;
}

static gboolean ends_inside_a_line(const GstClLineFile *file) {
  if (!file->path || !S_ISREG(file->identity.st_mode) || file->identity.st_size == 0)
    return FALSE;
  /* A last byte that cannot be read counts as torn: an empty line does less harm. */
  gchar last = 0;
  const gint fd = open(file->path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return TRUE;
  const gboolean whole = pread(fd, &last, 1, file->identity.st_size - 1) == 1 && last == '\n';
  close(fd);
  return !whole;
}

static gboolean open_descriptor(GstClLineFile *file, gint flags, GError **error) {
  if (file->fd >= 0)
    close(file->fd);
  flags |= O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC;
  file->fd = file->path ? open(file->path, flags, 0666) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  if (file->fd < 0 || fstat(file->fd, &file->identity) != 0)
    return fail(file, GST_RESOURCE_ERROR_OPEN_WRITE, errno, error);
  file->torn = ends_inside_a_line(file);
  return TRUE;
}

GstClLineFile *gst_cl_line_file_open(const gchar *location, gboolean append, GError **error) {
  GstClLineFile *file = g_new0(GstClLineFile, 1);
  file->fd = -1;
  if (!g_str_equal(location, "-")) {
    g_autofree gchar *here = g_get_current_dir();
    file->path = g_build_filename(g_path_is_absolute(location) ? "" : here, location, NULL);
  }
  if (!open_descriptor(file, append ? 0 : O_TRUNC, error))
    g_clear_pointer(&file, gst_cl_line_file_close);
  return file;
}

void gst_cl_line_file_close(GstClLineFile *file) {
  if (file->fd >= 0)
    close(file->fd);
  g_free(file->path);
  g_free(file);
}

static gboolean was_rotated(const GstClLineFile *file) {
  struct stat now;
  return file->path && S_ISREG(file->identity.st_mode) &&
         (file->fd < 0 || stat(file->path, &now) != 0 || now.st_ino != file->identity.st_ino ||
          now.st_dev != file->identity.st_dev);
}

/* A closed pipe and a file size limit each raise a signal that would end the application. */
static gssize write_without_signal(gint fd, const gchar *bytes, gsize length) {
  sigset_t fatal;
  sigset_t before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  const gssize written = write(fd, bytes, length);
  const gint cause = errno;
  if (written < 0)
    sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = cause;
  return written;
}

/* Removes the start of a line that did not fit, unless another writer has added to it. */
static gboolean take_back(const GstClLineFile *file, gsize length) {
  struct stat now;
  return fstat(file->fd, &now) == 0 && lseek(file->fd, 0, SEEK_CUR) == now.st_size &&
         ftruncate(file->fd, now.st_size - (off_t)length) == 0;
}

/* Standard output has to stay a blocking descriptor, so pipes get pieces that are sure to fit. */
static GstFlowReturn write_all(GstClLineFile *file, const gchar *bytes, gsize length,
                               GstClGiveUpFunc give_up, gpointer data, GError **error) {
  const gboolean regular = S_ISREG(file->identity.st_mode);
  struct pollfd room = {file->fd, POLLOUT};
  for (gsize done = 0; done < length;) {
    if (!regular && poll(&room, 1, PATIENCE_MS) <= 0) {
      if (give_up(data))
        return GST_FLOW_FLUSHING;
      continue;
    }
    const gsize piece = regular ? length - done : MIN(length - done, PIPE_BUF);
    const gssize written = write_without_signal(file->fd, bytes + done, piece);
    if (written >= 0) {
      done += written;
      file->torn = done < length;
    } else if (errno != EINTR && errno != EAGAIN) {
      fail(file, GST_RESOURCE_ERROR_WRITE, errno, error);
      if (regular && done > 0 && take_back(file, done))
        file->torn = FALSE;
      return GST_FLOW_ERROR;
    }
  }
  return GST_FLOW_OK;
}

static gboolean take_stdout_turn(GstClGiveUpFunc give_up, gpointer data) {
  do {
    struct timespec deadline;
    GST_TIME_TO_TIMESPEC(g_get_real_time() * GST_USECOND + PATIENCE_MS * GST_MSECOND, deadline);
    if (pthread_mutex_timedlock(&stdout_turn, &deadline) == 0)
      return TRUE;
  } while (!give_up(data));
  return FALSE;
}

GstFlowReturn gst_cl_line_file_write(GstClLineFile *file, const GString *line,
                                     GstClGiveUpFunc give_up, gpointer data, GError **error) {
  if (was_rotated(file) && !open_descriptor(file, 0, error))
    return GST_FLOW_ERROR;
  if (!file->path && !take_stdout_turn(give_up, data))
    return GST_FLOW_FLUSHING;

  GstFlowReturn flow = file->torn ? write_all(file, "\n", 1, give_up, data, error) : GST_FLOW_OK;
  if (flow == GST_FLOW_OK)
    flow = write_all(file, line->str, line->len, give_up, data, error);
  if (!file->path)
    pthread_mutex_unlock(&stdout_turn);
  return flow;
}
