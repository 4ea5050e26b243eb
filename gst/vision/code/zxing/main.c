/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect-zxing reads codes for clcode. It is a process of its own because distributions build
 * zxing-cpp with assertions, and some pictures trip them: that must not end the inspection. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backend.h"

/* clcode never waits this long. If it was killed, nobody else would end a search that hangs. */
#define MOST_SECONDS 120

void send_code(const GstClCodeAnswer *answer, const char *text) {
  fwrite(answer, sizeof *answer, 1, stdout);
  fwrite(text, 1, answer->length, stdout);
}

int main(void) {
  /* It ends with its input, so that frames are still read while a pipeline shuts down. */
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  /* With assertions on, version 2.3 writes a picture into the working folder for each attempt. */
  if (chdir("/proc") != 0)
    perror("clinspect-zxing");

  GstClCodeRequest request;
  while (fread(&request, sizeof request, 1, stdin) == 1) {
    const size_t size = (size_t)request.width * request.height;
    uint8_t *pixels = malloc(size);
    const int is_whole = pixels && fread(pixels, 1, size, stdin) == size;
    alarm(MOST_SECONDS);
    if (is_whole && request.formats)
      read_codes(&request, pixels);
    alarm(0);
    free(pixels);
    if (!is_whole)
      return EXIT_FAILURE;
    fwrite(&(GstClCodeAnswer){0}, sizeof(GstClCodeAnswer), 1, stdout);
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
