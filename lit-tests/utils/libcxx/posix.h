// What the helpers of libc++'s tests need and WASI lacks. posix.cpp defines it.
#include <__struct_sockaddr_un.h>

extern "C" {
int mkfifo(const char *, unsigned);
int mkstemp(char *);
char *tmpnam(char *);
int socket(int, int, int);
int bind(int, const struct sockaddr *, unsigned);
}

// wasip1's has no path.
#define sockaddr_un sockaddr_with_path
struct sockaddr_un {
  int sun_family;
  char sun_path[108];
};
