"""Prints a loop in which 100 values are live across each of 100 setjmps."""

COUNT = 100
print('target triple = "wasm32-unknown-emscripten"')
print("declare i32 @setjmp(ptr)\ndeclare i32 @step(i32)")
print("define void @many(ptr %env) {\nbr label %loop\nloop:")
for line in ["%v{0} = call i32 @step(i32 0)", "%r{0} = call i32 @setjmp(ptr %env)"]:
    print(*map(line.format, range(COUNT)), sep="\n")
print(*map("%u{0} = call i32 @step(i32 %v{0})".format, range(COUNT)), sep="\n")
print("br label %loop\n}")
