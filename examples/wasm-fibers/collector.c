// A conservative collector, which must keep the cells that only Wasm locals
// point to.
#include <stdint.h>
#include <stdio.h>
#include <wasmlower/fiber.h>

enum { CELLS = 16 };
static struct Cell {
  int value, is_used, is_marked;
} heap[CELLS];

static void mark(void *begin, void *end, void *data) {
  for (const uintptr_t *word = begin; word < (uintptr_t *)end; word++)
    if (*word - (uintptr_t)heap < sizeof heap)
      heap[(*word - (uintptr_t)heap) / sizeof *heap].is_marked = 1;
}

static void collect(void) {
  wasmlower_fiber_scan(NULL, mark, NULL);
  for (struct Cell *cell = heap; cell < heap + CELLS; cell++)
    *cell = (struct Cell){cell->is_marked ? cell->value : 0, cell->is_marked};
}

static struct Cell *make(int value) {
  collect();
  struct Cell *cell = heap;
  while (cell->is_used)
    cell++;
  *cell = (struct Cell){value, 1};
  return cell;
}

static int sum(int last) {
  const struct Cell *cell = make(last);
  const int rest = last > 1 ? sum(last - 1) : 0;
  return rest + cell->value;
}

int main(void) { printf("sum: %d\n", sum(10)); }
