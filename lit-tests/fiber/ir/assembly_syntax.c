// The GNU assembler gets our assembly as it stands, in a file of either syntax.
// DEFINE: %{compile} = %native -O2 -mllvm -wasmlower-fiber=all --target=x86_64-linux-gnu -c %s -o %t.o
// DEFINE: %{check} = llvm-objdump -dr %t.o | FileCheck %s
// RUN: %{compile} -masm=intel -fno-integrated-as && %{check}
// RUN: %{compile} -masm=att -fno-integrated-as && %{check}
// RUN: %{compile} -masm=intel && %{check}

// CHECK-DAG: R_X86_64_GOTTPOFF count
// CHECK-DAG: movq %fs:0x0, %r
// CHECK: retq
_Thread_local int count;

int next(void) { return ++count; }
