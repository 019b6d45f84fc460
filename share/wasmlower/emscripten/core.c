// The plugin links the part of the runtime that an object needs into that
// object. So portable.py makes a library of this file and its C++ siblings.
void __wasmlower_portable_v1_abort(void);

void (*const __wasmlower_needs_core)(void) = __wasmlower_portable_v1_abort;
