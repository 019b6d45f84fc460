// The switches of the library in own_library.c. One saves registers on the stack, and the other in
// a structure. Each order is unlike that of any other library.

#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

  .text
#ifdef __x86_64__
// void switch_on_stack(void **from, void **to)
FUNCTION(switch_on_stack)
  .irp register, r13, rbx, r15, rbp, r12, r14
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov (%rsi), %rsp
  .irp register, r14, r12, rbp, r15, rbx, r13
  pop %\register
  .endr
  ret
END(switch_on_stack)

// void switch_in_struct(void **from, void **to)
FUNCTION(switch_in_struct)
  pop %rax
  mov %rsp, (%rdi)
  mov %rax, 8(%rdi)
  .set slot, 16
  .irp register, r15, rbp, r12, rbx, r14, r13
  mov %\register, slot(%rdi)
  mov slot(%rsi), %\register
  .set slot, slot + 8
  .endr
  mov (%rsi), %rsp
  jmp *8(%rsi)
END(switch_in_struct)
#else
#define SAVED x24, d9, x19, x28, d12, x21, x29, d8, x26, d15, x20, d11, x23, d14, x27, x22, d10, x25, d13

FUNCTION(switch_on_stack)
  stp xzr, x30, [sp, #-16]!
  sub sp, sp, #160
  .set slot, 0
  .irp register, SAVED
  str \register, [sp, #slot]
  .set slot, slot + 8
  .endr
  mov x2, sp
  str x2, [x0]
  ldr x2, [x1]
  mov sp, x2
  .set slot, 0
  .irp register, SAVED
  ldr \register, [sp, #slot]
  .set slot, slot + 8
  .endr
  add sp, sp, #160
  ldp x2, x3, [sp], #16
  mov x30, xzr
  ret x3
END(switch_on_stack)

FUNCTION(switch_in_struct)
  mov x2, sp
  stp x2, x30, [x0], #16
  ldp x2, x3, [x1], #16
  .irp register, SAVED
  str \register, [x0], #8
  ldr \register, [x1], #8
  .endr
  mov sp, x2
  mov x30, xzr
  ret x3
END(switch_in_struct)
#endif

  .section .note.GNU-stack, "", %progbits
