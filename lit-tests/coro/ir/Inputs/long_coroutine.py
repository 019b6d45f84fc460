"""Prints a coroutine with 300 variables, each of which is live across one of its 300 suspends."""

from pathlib import Path

NUMBERS = range(100, 400)
print("""define void @long(ptr %memory) presplitcoroutine !dbg !3 {
%id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
%frame = call ptr @llvm.coro.begin(token %id, ptr %memory)""")
for n in NUMBERS:
    print(f"""%v{n} = call i32 @step(i32 0), !dbg !6
call void @llvm.dbg.value(metadata i32 %v{n}, metadata !{n}, metadata !DIExpression()), !dbg !6
%s{n} = call i8 @llvm.coro.suspend(token none, i1 false), !dbg !6
switch i8 %s{n}, label %done [ i8 0, label %next{n} ]
next{n}:
%u{n} = call i32 @step(i32 %v{n}), !dbg !6""")
print("""br label %done
done:
ret void
}
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @step(i32)""")
ordinary = Path(__file__).with_name("ordinary.ll").read_text()
print(ordinary[ordinary.index("!llvm.module.flags") :])
print(*(f'!{n} = !DILocalVariable(name: "v{n}", scope: !3)' for n in NUMBERS), sep="\n")
