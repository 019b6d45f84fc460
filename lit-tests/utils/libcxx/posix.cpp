#include "posix.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <string_view>

// The helpers run only `mkdir -p`, `chmod -R` and `rm -rf`.
int system(const char *text) {
  const std::string_view command = text;
  const std::string_view path = command.substr(command.rfind(' ') + 1);
  if (command.starts_with("mkdir"))
    std::filesystem::create_directories(path);
  if (command.starts_with("rm"))
    std::filesystem::remove_all(path);
  return 0;
}

int mkstemp(char *name) {
  static int count;
  std::snprintf(std::strstr(name, "XXXXXX"), sizeof "XXXXXX", "%06d", count++);
  return open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
}

[[noreturn]] static void lack(const char *what) {
  std::fprintf(stderr, "WASI has no %s\n", what);
  std::abort();
}

int mkfifo(const char *, unsigned) { lack("named pipes"); }
char *tmpnam(char *) { lack("sockets in the file system"); }
int socket(int, int, int) { lack("sockets in the file system"); }
int bind(int, const sockaddr *, unsigned) {
  lack("sockets in the file system");
}
