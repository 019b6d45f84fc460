//! Each test makes a call that would read out of bounds, or use freed memory, if it reached LLVM.

use crate::debug::{Selection, op};
use crate::{
    Attribute, Block, Builder, Call, Checkpoint, Dominators, Function, Instruction, Module, Opcode,
};

crate::link_llvm!();

const TEXT: &str = r#"
declare void @other(i32)

define i32 @subject(i32 %argument, { i32 } %pair) !dbg !3 {
entry:
  %unused = add i32 %argument, 1
  call void @llvm.dbg.value(metadata i32 %argument, metadata !4, metadata !DIExpression()), !dbg !5
  br label %exit
orphan:
  %lost = add i32 %argument, 2
  unreachable
exit:
  %result = phi i32 [ %argument, %entry ]
  ret i32 %result
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "test.c", directory: "")
!3 = distinct !DISubprogram(name: "subject", unit: !1, type: !DISubroutineType(types: !{}))
!4 = !DILocalVariable(name: "argument", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
"#;

fn subject() -> Function {
    Module::parse(TEXT).unwrap().definitions().next().unwrap()
}

fn other(subject: Function) -> Function {
    subject.module().symbol("other").unwrap().as_function().unwrap()
}

fn instruction(function: Function, name: &str) -> Instruction {
    function.instructions().find(|i| i.value().name() == name).unwrap()
}

fn block(function: Function, name: &str) -> Block {
    function.blocks().find(|block| block.value().name() == name).unwrap()
}

/// Each body gets the function above, and must panic with that message.
macro_rules! panics {
    ($($(#[$attribute:meta])* $name:ident: $message:literal, |$function:ident| $body:expr;)*) => {$(
        #[test]
        #[should_panic(expected = $message)]
        $(#[$attribute])*
        fn $name() {
            let $function = subject();
            let _ = $body;
        }
    )*};
}

panics! {
    operand_past_the_last: "no operand 2", |f| instruction(f, "unused").operand(2);
    field_past_the_last: "fields().len()",
        |f| Builder::at_start(f.entry()).extract(f.parameters().nth(1).unwrap(), 1);
    overloaded_intrinsic_without_types: "not the types", |f| f.module().intrinsic("llvm.ctpop");
    constants_of_two_widths: "two integers of one type", |f| {
        let [narrow, wide] = [8, 256].map(|bits| f.module().int(bits).constant(1));
        Builder::at_start(f.entry()).add(wide, narrow)
    };
    call_with_too_few_arguments: "not the arguments", |f| Builder::at_start(f.entry()).call(other(f), &[]);
    function_of_an_integer_type: "not a function type", |f| f.module().add_function("g", f.module().int(8));
    size_of_void: "has no fixed size", |f| f.module().size_of(f.module().void());
    type_attribute_as_a_flag: "takes an argument", |f| Attribute::flag(f.module(), "byval");
    dominators_of_a_declaration: "has no body", |f| Dominators::of(other(f));
    split_from_a_block_that_is_no_predecessor: "no value for this predecessor",
        |f| block(f, "exit").split_predecessors(&[block(f, "orphan")], "");
    edit_during_a_walk_over_uses: "edited during a walk", |f| {
        let argument = f.parameters().next().unwrap();
        argument.each_user().for_each(|user| user.set_name("renamed"));
    };
    builder_whose_place_has_moved: "has moved", |f| {
        let builder = Builder::before(f.entry().terminator());
        f.entry().terminator().split_before("");
        builder.freeze(f.module().int(8).zero())
    };
    poison_as_a_label: "has no poison", |f| f.entry().value().ty().poison();
    branch_to_an_instruction: "only a block", |f| {
        let label = Builder::at_start(f.entry()).freeze(block(f, "exit").value());
        f.entry().terminator().set_operand(0, label);
    };
    note_in_place_of_a_subprogram: "not the key of a note", |f| f.set_note("dbg", Some("text"));
    call_replaced_twice: "listed twice", |f| {
        let argument = f.parameters().next().unwrap();
        let call = Builder::at_start(f.entry()).call(other(f), &[argument]);
        Call::replace_with_reaching(&[call, call], &[]);
    };
    dominator_in_another_function: "another function",
        |f| Dominators::of(f).parent(other(f).append_block(""));
    operation_without_its_argument: "is_well_formed", |f| {
        let mut record = f.debug_records(Selection::All).remove(0).record;
        record.expression.words.push(op::PLUS_UCONST);
        record.insert_before(f.entry().terminator());
    };
}

#[cfg(debug_assertions)]
panics! {
    instruction_after_erase: "has been erased", |f| {
        let unused = instruction(f, "unused");
        unused.erase();
        unused.opcode()
    };
    instruction_whose_memory_is_reused: "has been erased", |f| {
        let (unused, argument) = (instruction(f, "unused"), f.parameters().next().unwrap());
        let builder = Builder::before(f.entry().terminator());
        unused.erase();
        for _ in 0..100 {
            builder.add(argument, argument);
        }
        unused.opcode()
    };
    instruction_that_llvm_erased: "has been erased", |f| {
        let lost = instruction(f, "lost");
        f.remove_unreachable_blocks();
        lost.opcode()
    };
    block_that_llvm_erased: "has been erased", |f| {
        let exit = block(f, "exit");
        f.merge_blocks(|block| block == exit);
        exit.terminator()
    };
    block_from_a_stale_dominator_tree: "has been erased", |f| {
        let exit = block(f, "exit");
        let last = exit.terminator().split_before("last");
        let dominators = Dominators::of(f);
        f.merge_blocks(|block| block == exit);
        dominators.parent(last).unwrap().terminator()
    };
    #[cfg(not(feature = "llvm-plugin"))]
    record_that_llvm_erased: "has been erased", |f| {
        let (lost, entry) = (instruction(f, "lost"), f.entry().terminator());
        f.debug_records(Selection::All).remove(0).replace(|record, _| record.insert_before(lost));
        let placed = f.debug_records(Selection::All).remove(0);
        lost.move_before(entry);
        f.remove_unreachable_blocks();
        placed.erase();
    };
    function_after_erase: "has been erased", |f| {
        let other = other(f);
        other.erase();
        other.name()
    };
    builder_whose_place_was_erased: "has been erased", |f| {
        let builder = Builder::before(instruction(f, "unused"));
        instruction(f, "unused").erase();
        builder.freeze(f.module().int(8).zero())
    };
    record_erased_twice: "has been erased", |f| {
        let handles = [f.debug_records(Selection::All), f.debug_records(Selection::All)];
        handles.into_iter().flatten().for_each(|placed| placed.erase());
    };
}

#[test]
fn only_an_aggregate_has_elements() {
    let module = subject().module();
    let scalars = [module.pointer().poison(), module.int(32).poison(), module.int(32).constant(7)];
    assert!(scalars.iter().all(|scalar| scalar.elements().next().is_none()));
    let table = module.add_table("table", &[module.pointer().zero(); 3]);
    assert_eq!(table.constant_contents().unwrap().elements().count(), 3);
}

#[test]
fn opcodes_go_by_their_spelling() {
    let real = subject().instructions().filter(|i| !i.is_debug_record());
    let opcodes: Vec<Opcode> = real.map(Instruction::opcode).collect();
    use Opcode::{Add, Br, Phi, Ret, Unreachable};
    assert_eq!(opcodes, [Add, Br, Add, Unreachable, Phi, Ret]);
}

#[test]
fn a_checkpoint_notices_edits_and_not_reads() {
    let (function, start) = (subject(), Checkpoint::now());
    assert!(Dominators::of(function).parent(block(function, "exit")) == Some(function.entry()));
    assert!(!start.was_edited_since());
    function.add_flag("nounwind");
    assert!(start.was_edited_since());
}
