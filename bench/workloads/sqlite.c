// Fills a database, and queries it. Mode 0 has it in memory, and mode 1 in a
// file, of which little stays in the cache.
#include "bench.h"
#include <sqlite3.h>
#include <unistd.h>

static int add_row(void *total, int count, char **values, char **names) {
  for (int at = 0; at < count; at++)
    for (const char *letter = values[at]; letter && *letter; letter++)
      *(unsigned *)total = *(unsigned *)total * 31 + *letter;
  return 0;
}

static const char script[] =
    "PRAGMA cache_size = 8;"
    "CREATE TABLE item(id INTEGER PRIMARY KEY, kind INT, name TEXT);"
    "CREATE INDEX by_name ON item(name);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
    "  WHERE i < 1500)"
    "  INSERT INTO item SELECT i, i * 7 % 31, 'item ' || (i * 7919 % 1009)"
    "  FROM n;"
    "SELECT kind, count(*), max(name) FROM item GROUP BY kind;"
    "BEGIN; UPDATE item SET name = upper(name) WHERE kind < 9; ROLLBACK;"
    "SELECT count(*), sum(a.id) FROM item a JOIN item b USING (name)"
    "  WHERE a.kind < b.kind;"
    "DELETE FROM item WHERE name LIKE '%7';"
    "SELECT name FROM item ORDER BY kind DESC, id LIMIT 50;"
    "PRAGMA integrity_check;";

unsigned bench(int mode, int size) {
  unsigned total = 0;
  while (size-- > 0) {
    sqlite3 *database;
    if (sqlite3_open(mode == 0 ? ":memory:" : "items.db", &database) ||
        sqlite3_exec(database, script, add_row, &total, NULL)) {
      fprintf(stderr, "%s\n", sqlite3_errmsg(database));
      exit(1);
    }
    sqlite3_close(database);
    if (mode != 0)
      unlink("items.db");
  }
  return total;
}
