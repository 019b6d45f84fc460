// With --wrap, lets Ruby run without Asyncify until it raises or collects.
int __wrap__rb_wasm_setjmp(void *buffer) { return 0; }
void __wrap_rb_wasm_scan_locals(void *visit) {}
