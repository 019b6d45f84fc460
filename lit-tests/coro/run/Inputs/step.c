// What the coroutines in IR call.
double step(double value) { return 2 * value; }
void probe(void) {}
