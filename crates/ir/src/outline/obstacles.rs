//! What cannot move to another function.

use super::contents::constants_in;
use crate::attribute::Position;
use crate::handle::{Call, Function, Instruction, Value};
use crate::opcode::Opcode;

/// Intrinsics whose meaning depends on the frame that they run in, each with the reason that a
/// remark gives.
const FRAME_BOUND: [(&str, &str); 11] = [
    ("llvm.va_start", "it reads variable arguments"),
    ("llvm.stacksave", "it has a variable-length array"),
    ("llvm.stackrestore", "it has a variable-length array"),
    ("llvm.frameaddress", "it takes its frame's address"),
    ("llvm.sponentry", "it takes its frame's address"),
    ("llvm.stackaddress", "it takes its frame's address"),
    ("llvm.read_register", "it reads a register"),
    ("llvm.returnaddress", "it takes its return address"),
    ("llvm.addressofreturnaddress", "it takes its return address"),
    ("llvm.localescape", "it lets another function see its frame"),
    ("llvm.eh.", "it uses an unwinder's intrinsic"),
];

/// Why `part` must stay in `function`, if it must. Pads, returns and setjmps are the caller's concern.
pub fn obstacle(function: Function, part: &[Instruction]) -> Option<&'static str> {
    let mut values = function.parameters().chain(function.instructions().map(Instruction::value));
    if values.any(|value| value.ty().is_reference()) {
        return Some("it holds a Wasm reference, which cannot be passed through memory");
    }
    if uses_label_address(function) {
        return Some("it has a computed `goto` or an `asm goto`");
    }
    part.iter().find_map(|&instruction| match instruction.opcode() {
        Opcode::Alloca if !instruction.is_static_alloca() => {
            Some("it allocates on the stack at run time")
        }
        _ => call_obstacle(instruction.as_call()?),
    })
}

pub fn uses_label_address(function: Function) -> bool {
    function.blocks().any(|block| {
        matches!(block.terminator().opcode(), Opcode::CallBr | Opcode::IndirectBr)
            || block.value().users().into_iter().any(Value::is_block_address)
    }) || constants_in(function.instructions()).any(Value::is_block_address)
}

/// Whether this instruction must stay in its function, though those around it may leave.
pub fn is_bound_to_frame(instruction: Instruction) -> bool {
    use Opcode::{Alloca, Invoke, LandingPad, Resume, Ret};
    let is_bound = |call: Call| {
        let mut parameters = (0..call.arguments().len() as u32).map(Position::Param);
        call_obstacle(call).is_some()
            || call.has_flag("returns_twice")
            || call.has_operand_bundles()
            || call.value().ty().is_token()
            || parameters.any(|position| call.attribute(position, "inalloca").is_some())
    };
    matches!(instruction.opcode(), Alloca | Invoke | LandingPad | Resume | Ret)
        || instruction.as_call().is_some_and(is_bound)
}

fn call_obstacle(call: Call) -> Option<&'static str> {
    if call.is_must_tail() {
        return Some("it makes a `musttail` call");
    }
    let name = call.called_function().filter(|callee| callee.is_intrinsic())?.name();
    FRAME_BOUND.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, reason)| reason)
}
