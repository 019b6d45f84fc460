#include "unwinders.h"
#include <stdio.h>
int main() {
  printf("sum %d\n", exercise(3, [] {}));
}
