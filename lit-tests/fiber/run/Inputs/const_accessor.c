/* An accessor that its users declare const. */
static __thread int status;
int *status_location(void) { return &status; }
