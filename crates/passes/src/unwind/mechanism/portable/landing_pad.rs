//! Lowers `landingpad`, `resume` and `llvm.eh.typeid.for`. A type's id is the address of its
//! `type_info`.

use std::collections::HashMap;

use super::abi::{self, UNWINDING};
use crate::unwind::mechanism::itanium::only_terminates;
use wasmlower_ir::{
    Block, Builder, Call, Function, Instruction, Location, Module, TypeKind, Value,
};

/// The module's constant tables of clauses. Pads with the same clauses share a table.
#[derive(Default)]
pub(super) struct Tables(HashMap<Vec<Value>, Value>);

impl Tables {
    pub(super) fn of(&mut self, module: Module, words: Vec<Value>) -> Value {
        *self.0.entry(words).or_insert_with_key(|words| {
            let count = module.number_as_pointer(words.len());
            module.add_table("wasmlower.clauses", &[&[count], words.as_slice()].concat())
        })
    }
}

/// Merges the landing pads that only terminate. Inlining `noexcept` functions leaves many of them.
pub(super) fn merge_terminating(function: Function) {
    let mut all = function.pads().filter(|&pad| only_terminates(pad)).map(Instruction::block);
    let (Some(kept), others) = (all.next(), Vec::from_iter(all)) else { return };
    for other in others {
        other.value().replace_uses_with(kept.value());
        kept.instructions().for_each(|shared| Location::nowhere_in(function).give_to(shared));
    }
    function.remove_unreachable_blocks();
}

/// Replaces `pad` by a call that matches the unwind against its clauses. A longjmp, or an exception
/// that matches no clause, goes to `other`. The invokes remain until `check` replaces them.
pub(super) fn lower(pad: Instruction, tables: &mut Tables, other: Block) {
    let (block, module) = (pad.block(), pad.function().module());
    let words = clause_words(pad);
    let entered = pad.split_before("caught");

    let builder = Builder::replacing_terminator(block);
    let catches_any = words == [module.pointer().zero()];
    let exception = if catches_any {
        builder.call(abi::CATCH_ANY.get(module), &[]).value()
    } else {
        builder.call(abi::CATCH.get(module), &[tables.of(module, words)]).value()
    };
    exception.set_name("exception");
    builder.branch_if(builder.is_zero(exception), other, entered);

    let builder = Builder::before(pad);
    let selector =
        if catches_any { module.int(32).zero() } else { abi::selector_of(&builder, exception) };
    pad.replace_with(builder.aggregate(pad.ty(), &[exception, selector]));
}

pub(super) fn lower_resume(resume: Instruction, exit: Block) {
    let thrown = resume.operand(0);
    let builder = Builder::replacing_terminator(resume.block());
    UNWINDING.set(&builder, builder.extract(thrown, 0));
    builder.branch(exit);
}

pub(super) fn lower_type_id(call: Call) {
    let call = call.without_handler();
    let id = Builder::before(call.instruction()).cast(call.arguments()[0], call.value().ty());
    call.instruction().replace_with(id);
}

/// Encodes the clauses of `pad` for the runtime. A catch is the address of its `type_info`. An
/// exception specification of n types is the word 2n + 1, followed by the types. A cleanup is
/// encoded as a final `catch (...)`, because both have the selector 0.
fn clause_words(pad: Instruction) -> Vec<Value> {
    let module = pad.function().module();
    let mut words: Vec<Value> = Vec::new();
    for clause in pad.value().operands().chain(pad.is_cleanup().then(|| module.pointer().zero())) {
        if clause.ty().kind() != TypeKind::Pointer {
            let allowed = Vec::from_iter(clause.elements());
            words.push(module.number_as_pointer(2 * allowed.len() + 1));
            words.extend(allowed);
            continue;
        }
        words.push(clause);
        if clause.is_null() {
            break;
        }
    }
    words
}
