// Decodes a generated image with libpng. Mode 0: the image is whole. Mode 1: it
// is cut off in its first rows, so libpng reports an error with longjmp.
#include "bench.h"
#include <png.h>
#include <string.h>

enum { SIDE = 48, ROW_BYTES = 3 * SIDE, CUT_OFF = 200 };

typedef struct {
  png_byte bytes[2 * SIDE * ROW_BYTES];
  size_t size, at;
} File;

static void write_bytes(png_structp png, png_bytep data, size_t size) {
  File *file = png_get_io_ptr(png);
  memcpy(file->bytes + file->size, data, size);
  file->size += size;
}

static void read_bytes(png_structp png, png_bytep data, size_t size) {
  File *file = png_get_io_ptr(png);
  if (size > file->size - file->at)
    png_error(png, "the file ends early");
  memcpy(data, file->bytes + file->at, size);
  file->at += size;
}

static void fail(png_structp png, png_const_charp message) {
  png_longjmp(png, 1);
}

static void encode(File *file) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, 0, fail, 0);
  png_infop info = png_create_info_struct(png);
  if (setjmp(png_jmpbuf(png)))
    abort();
  png_set_write_fn(png, file, write_bytes, 0);
  png_set_IHDR(png, info, SIDE, SIDE, 8, PNG_COLOR_TYPE_RGB, 0, 0, 0);
  png_write_info(png, info);
  for (int y = 0; y < SIDE; y++) {
    png_byte row[ROW_BYTES];
    for (int x = 0; x < ROW_BYTES; x++)
      row[x] = x * y / 7 + x % 3 * 40;
    png_write_row(png, row);
  }
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
}

static unsigned decode(File *file) {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, 0, fail, 0);
  png_infop info = png_create_info_struct(png);
  volatile unsigned sum = 1;
  file->at = 0;
  if (!setjmp(png_jmpbuf(png))) {
    png_set_read_fn(png, file, read_bytes);
    png_read_info(png, info);
    for (int y = 0; y < SIDE; y++) {
      png_byte row[ROW_BYTES];
      png_read_row(png, row, 0);
      sum = sum * 31 + row[y];
    }
    png_read_end(png, info);
  }
  png_destroy_read_struct(&png, &info, 0);
  return sum + file->at;
}

unsigned bench(int mode, int size) {
  static File file;
  static size_t whole;
  if (!whole) {
    encode(&file);
    whole = file.size;
  }
  file.size = mode ? CUT_OFF : whole;
  unsigned sum = 0;
  for (int i = 0; i < size; i++)
    sum = sum * 31 + decode(&file);
  return sum;
}
