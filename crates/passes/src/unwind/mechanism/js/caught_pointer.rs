//! Corrects the handlers that catch a pointer, on which clang and Emscripten's runtime disagree.
//!
//! - To bind a reference to the thrown pointer, clang looks for it 32 bytes past the landing pad's
//!   pointer, behind the unwinder's header. Emscripten's pads point to the thrown object itself.
//! - `__cxa_begin_catch` returns a thrown pointer as it is, where clang expects it converted to the
//!   handler's type. The runtime has made that conversion, and left it in front of the object.

use std::collections::HashSet;

use wasmlower_ir::{Builder, Call, Function, Instruction, Opcode, Value};

/// The size of `_Unwind_Exception`, as clang has it for Wasm.
const UNWIND_HEADER_BYTES: i64 = 32;
/// Where `adjustedPtr` is in Emscripten's `__cxa_exception`, in words from the thrown object.
const ADJUSTED_POINTER: i64 = -2;

/// Corrects both differences. The function must still have its landing pads.
pub(super) fn correct(function: Function) {
    let is_pointer_type = |clause: Value| clause.name().starts_with("_ZTIP");
    if !function.pads().flat_map(|pad| pad.value().operands()).any(is_pointer_type) {
        return;
    }
    let is_begin = |call: &Call| {
        call.called_function().is_some_and(|callee| callee.name() == "__cxa_begin_catch")
    };
    let begins: Vec<Call> = function.calls().filter(is_begin).collect();
    for (user, operand) in uses_as_header(function, &begins) {
        let builder = Builder::before(user.place_of_use(operand));
        user.set_operand(operand, moved(&builder, user.operand(operand), -UNWIND_HEADER_BYTES));
    }
    begins.into_iter().filter(|call| call.value().is_used()).for_each(use_adjusted_pointer);
}

/// Finds the operands through which clang's code treats the exception pointer as the address of an
/// `_Unwind_Exception`, in order to find the thrown pointer behind it.
fn uses_as_header(function: Function, begins: &[Call]) -> Vec<(Instruction, u32)> {
    use Opcode::{ExtractValue, InsertValue, Phi, Select};
    let pointer = function.module().pointer();
    // Unoptimised code keeps the pointer in memory between the pad and the handler.
    let loaded = begins.iter().flat_map(|call| call.arguments());
    let mut pending: Vec<Value> = function.pads().map(Instruction::value).chain(loaded).collect();
    pending.retain(|value| !value.is_constant());
    let mut seen: HashSet<Value> = HashSet::new();
    let mut found: Vec<(Instruction, u32)> = Vec::new();
    while let Some(exception) = pending.pop() {
        if !seen.insert(exception) {
            continue;
        }
        for (user, operand) in exception.uses() {
            match user.opcode() {
                _ if only_skips_header(user) => found.push((user, operand)),
                Phi | Select | InsertValue => pending.push(user.value()),
                ExtractValue if user.ty() == pointer => pending.push(user.value()),
                _ => {}
            }
        }
    }
    found
}

/// Whether `user` adds the header's size to its operand. The optimiser may first have merged the
/// operand with the addresses of other objects, which have a field at the same offset.
fn only_skips_header(user: Instruction) -> bool {
    let module = user.function().module();
    let (mut pending, mut seen) = (vec![user], HashSet::from([user]));
    while let Some(step) = pending.pop() {
        match step.opcode() {
            Opcode::GetElementPtr
                if step.value().base_and_offset(module).1 >= UNWIND_HEADER_BYTES => {}
            Opcode::Phi | Opcode::Select if step.ty() == module.pointer() => {
                let users = step.value().each_user().filter_map(Value::as_instruction);
                pending.extend(users.filter(|&next| seen.insert(next)));
            }
            _ => return false,
        }
    }
    true
}

/// Replaces the result of `__cxa_begin_catch` by `adjustedPtr`. If the thrown type is the caught
/// one, that field holds the exception object's address instead, and the result is already right.
fn use_adjusted_pointer(begin: Call) {
    let (uses, object) = (begin.value().uses(), begin.arguments()[0]);
    let builder = Builder::before(begin.instruction());
    let word = builder.module().size_of(object.ty()) as i64;
    let field = moved(&builder, object, ADJUSTED_POINTER * word);
    let adjusted = builder.load(object.ty(), field, "adjusted");
    let is_unconverted = builder.equal(adjusted, object);

    let begin_returns = Builder::before(begin.next());
    let caught = begin_returns.select(is_unconverted, begin.value(), adjusted);
    uses.into_iter().for_each(|(user, operand)| user.set_operand(operand, caught));
}

fn moved(builder: &Builder, pointer: Value, bytes: i64) -> Value {
    builder.displace(pointer, builder.module().address_int().constant(bytes))
}
