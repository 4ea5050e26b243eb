/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect-zxing reads codes for clcode. It is a process of its own because distributions build
 * zxing-cpp with assertions, and some pictures trip them: that must not end the inspection. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "backend.h"

/* A UPC-A code is an EAN-13 that begins with 0, and versions differ in whether they give that 0. */
void send_code(const GstClCodeRequest *request, GstClCodeAnswer answer, const char *text) {
  char digits[14];
  if (answer.format == GST_CL_UPCA || answer.format == GST_CL_EAN13) {
    snprintf(digits, sizeof digits, "%s%.*s", answer.length == 12 ? "0" : "", (int)answer.length,
             text);
    const int is_upca = digits[0] == '0' && request->formats >> GST_CL_UPCA & 1;
    answer.format = is_upca ? GST_CL_UPCA : GST_CL_EAN13;
    answer.length = 13 - is_upca;
    text = digits + is_upca;
  }
  if (answer.length == 0 || !(request->formats >> answer.format & 1))
    return;
  fwrite(&answer, sizeof answer, 1, stdout);
  fwrite(text, 1, answer.length, stdout);
}

int main(void) {
  /* It ends with its input, so that frames are still read while a pipeline shuts down. */
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

  GstClCodeRequest request;
  while (fread(&request, sizeof request, 1, stdin) == 1) {
    const size_t size = (size_t)request.width * request.height;
    uint8_t *pixels = malloc(size);
    const int is_whole = pixels && fread(pixels, 1, size, stdin) == size;
    if (is_whole && request.formats)
      read_codes(&request, pixels);
    free(pixels);
    if (!is_whole)
      return EXIT_FAILURE;
    fwrite(&(GstClCodeAnswer){0}, sizeof(GstClCodeAnswer), 1, stdout);
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
