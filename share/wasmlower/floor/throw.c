/* For measuring: a throw that traps. */
void __cxa_throw(void *object, void *type, void *destroy) { __builtin_trap(); }
void __cxa_rethrow(void) { __builtin_trap(); }
