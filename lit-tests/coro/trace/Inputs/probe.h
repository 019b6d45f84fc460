// What a program needs to be checked by async_traces.py.
#pragma once

// Prints the trace, and turns `step` on. A debugger stops here too.
extern "C" void probe();

// While it is on, a signal takes a trace after each instruction of this thread.
void step(bool is_on);
