// As core.c, for the part that C++ programs need.
void __wasmlower_needs_exceptions() { throw; }
