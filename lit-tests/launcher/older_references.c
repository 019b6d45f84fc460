// LLVM 23 would take an older compiler's references for integers.
// DEFINE: %{compile} = %launcher %older-clang --target=wasm32 -mreference-types -S %s -o -
// RUN: %if llvm-23+ %{ not %{compile} 2>&1 | FileCheck %s --check-prefix=REFUSED %}
// RUN: %if !llvm-23+ %{ %{compile} | FileCheck %s %}
// REFUSED: older_references.c:[[@LINE+3]]:{{.*}} cannot compile the Wasm references of LLVM 21
// CHECK: .functype same (externref) -> (externref)

__externref_t same(__externref_t value) { return value; }
