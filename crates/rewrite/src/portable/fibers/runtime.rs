//! The parts of libwasmlower-fibers.a that added code refers to. runtime/fibers/fiber.h describes them.

use anyhow::{Context, Result};
use wasm_encoder::ValType;

use crate::portable::abi::FIBERS_PREFIX;
use crate::portable::symbols::Symbols;
use crate::scheduler::Protocol;

/// The types that have a global for a result, in the order of the runtime's `enum Type`.
pub(super) const RESULT_TYPES: [(ValType, &str); 4] =
    [(ValType::I32, "i32"), (ValType::I64, "i64"), (ValType::F32, "f32"), (ValType::F64, "f64")];

/// The size of its `FrameEnd`.
const TRAILER_SIZE: u32 = 8;

/// Indices of globals, and then of functions.
pub(super) struct Runtime {
    pub(super) protocol: Protocol,
    pub(super) stack_pointer: u32,
    pub(super) limit: u32,

    pub(super) fail: u32,
    pub(super) go_deeper: u32,
    pub(super) resume_function: u32,
    pub(super) end_plain_call: u32,
    pub(super) abandon_call: u32,
    pub(super) abandon_inner_calls: u32,
    /// `None` without `makecontext`.
    pub(super) shape_of: Option<u32>,
    /// `None` without `wasmlower_fiber_caller`.
    pub(super) address_of: Option<u32>,
    /// The function that comes before an import, and the one that comes after.
    pub(super) around_import: (u32, u32),
    pub(super) begin_call: u32,
    pub(super) end_call: u32,
    /// For a module that can wait for the host. The last of these follows either of the others.
    pub(super) begin_waiting_call: u32,
    pub(super) begin_call_on_heap: u32,
    pub(super) end_waiting_call: u32,
}

impl Runtime {
    pub(super) fn find(symbols: &Symbols) -> Result<Option<Self>> {
        let lacks = |name: &str| {
            format!(
                "it lacks the fiber runtime's `{name}`; link with the portable-fibers.cfg of this wasmlower"
            )
        };
        let global = |name: &str| {
            symbols.global(&format!("{FIBERS_PREFIX}{name}")).with_context(|| lacks(name))
        };
        let function = |name: &str| {
            symbols.function(&format!("{FIBERS_PREFIX}{name}")).with_context(|| lacks(name))
        };
        let Ok(frame) = global("frame") else { return Ok(None) };
        let result = |&(ty, name): &(ValType, &str)| Ok((ty, global(&format!("result_{name}"))?));
        let protocol = Protocol {
            memory: 0,
            frame,
            save_frame: function("save_frame")?,
            trailer_size: TRAILER_SIZE,
            results: RESULT_TYPES.iter().map(result).collect::<Result<_>>()?,
            flag: Some(symbols.unwinding.with_context(|| lacks("unwinding"))?),
        };
        Ok(Some(Self {
            protocol,
            stack_pointer: symbols.require_stack_pointer()?,
            limit: global("limit")?,
            fail: function("fail")?,
            go_deeper: function("go_deeper")?,
            resume_function: function("resume_function")?,
            end_plain_call: function("end_plain_call")?,
            abandon_call: function("abandon_call")?,
            abandon_inner_calls: function("abandon_inner_calls")?,
            shape_of: function("shape_of").ok(),
            address_of: function("address_of").ok(),
            around_import: (function("begin_import")?, function("end_import")?),
            begin_call: function("begin_call")?,
            end_call: function("end_call")?,
            begin_waiting_call: function("begin_waiting_call")?,
            begin_call_on_heap: function("begin_call_on_heap")?,
            end_waiting_call: function("end_waiting_call")?,
        }))
    }
}
