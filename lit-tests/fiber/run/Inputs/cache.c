/* An allocator-style accessor that knows nothing about fibers. */
static __thread int cache;
int *cache_of_thread(void) { return &cache; }
