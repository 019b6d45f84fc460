//! Making instructions.

use std::ffi::c_char;
use std::ptr::null_mut;

use super::bindings::sys::{LLVMAtomicOrdering, LLVMIntPredicate};
use super::bindings::{LLVMBuilderRef, LLVMValueRef, api, c_name, inkwell};
use super::{Block, Call, Function, Instruction, Location, Module, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts instructions at one point, all with one source location.
pub(crate) struct Builder {
    inner: inkwell::builder::Builder<'static>,
    module: Module,
    funclet: Option<Instruction>,
}

impl Builder {
    /// Inserts before `next`, with its location.
    pub(crate) fn before(next: Instruction) -> Self {
        let builder = Self::new(next.function().module());
        unsafe { api::LLVMPositionBuilderBefore(builder.raw(), next.raw()) };
        builder.at(Location::of(next))
    }

    /// Inserts after the phis and the pad of `block`, which must not be a `catchswitch`.
    pub(crate) fn at_start(block: Block) -> Self {
        Self::before(block.first_insertion_point().expect("block has room"))
    }

    pub(crate) fn at_end(block: Block) -> Self {
        let builder = Self::new(block.function().module());
        unsafe { api::LLVMPositionBuilderAtEnd(builder.raw(), block.0) };
        builder.at(Location::nowhere_in(block.function()))
    }

    /// Erases the terminator of `block` and continues in its place, with its location.
    pub(crate) fn replacing_terminator(block: Block) -> Self {
        let location = Location::of(block.terminator());
        block.terminator().erase();
        Self::at_end(block).at(location)
    }

    pub(crate) fn at(self, location: Location) -> Self {
        unsafe { api::LLVMSetCurrentDebugLocation2(self.raw(), location.0) };
        self
    }

    /// Marks the calls that follow as running in `funclet`.
    pub(crate) fn within(self, funclet: Option<Instruction>) -> Self {
        Self { funclet, ..self }
    }

    pub(crate) fn module(&self) -> Module {
        self.module
    }

    pub(crate) fn function(&self) -> Function {
        Block(unsafe { api::LLVMGetInsertBlock(self.raw()) }).function()
    }

    /// Another instruction with the same operands.
    pub(crate) fn copy(&self, original: Instruction) -> Instruction {
        let copy = unsafe { api::LLVMInstructionClone(original.raw()) };
        unsafe { api::LLVMInsertIntoBuilder(self.raw(), copy) };
        made(copy)
    }

    pub(crate) fn alloca(&self, ty: Type, count: Value, name: &str) -> Instruction {
        let raw = unsafe { api::LLVMBuildArrayAlloca(self.raw(), ty.0, count.0, UNNAMED) };
        Value(raw).set_name(name);
        made(raw)
    }

    pub(crate) fn load(&self, ty: Type, address: Value, name: &str) -> Value {
        let value = Value(unsafe { api::LLVMBuildLoad2(self.raw(), ty.0, address.0, UNNAMED) });
        value.set_name(name);
        value
    }

    pub(crate) fn store(&self, value: Value, address: Value) -> Instruction {
        made(unsafe { api::LLVMBuildStore(self.raw(), value.0, address.0) })
    }

    pub(crate) fn load_volatile(&self, ty: Type, address: Value, name: &str) -> Value {
        let load = self.load(ty, address, name);
        unsafe { api::LLVMSetVolatile(load.0, 1) };
        load
    }

    pub(crate) fn store_volatile(&self, value: Value, address: Value) {
        unsafe { api::LLVMSetVolatile(self.store(value, address).raw(), 1) }
    }

    /// Atomic, with no order among other accesses.
    pub(crate) fn load_relaxed(&self, ty: Type, address: Value) -> Value {
        let load = self.load(ty, address, "");
        unsafe { api::LLVMSetOrdering(load.0, LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic) };
        load
    }

    pub(crate) fn store_relaxed(&self, value: Value, address: Value) {
        let store = self.store(value, address).raw();
        unsafe { api::LLVMSetOrdering(store, LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic) }
    }

    /// The address `bytes` past `base`, within the same object.
    pub(crate) fn offset(&self, base: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return base;
        }
        let byte = self.module.int(8);
        let mut index =
            self.module.int(8 * self.module.size_of(base.ty()) as u32).constant(bytes as i64).0;
        Value(unsafe {
            api::LLVMBuildInBoundsGEP2(self.raw(), byte.0, base.0, &mut index, 1, UNNAMED)
        })
    }

    /// An address that may lie outside the object at `base`.
    pub(crate) fn displace(&self, base: Value, mut bytes: Value) -> Value {
        let byte = self.module.int(8);
        Value(unsafe { api::LLVMBuildGEP2(self.raw(), byte.0, base.0, &mut bytes.0, 1, UNNAMED) })
    }

    /// The address of a new constant C string.
    pub(crate) fn string(&self, text: &str) -> Value {
        Value(unsafe { api::LLVMBuildGlobalString(self.raw(), c_name(text).as_ptr(), UNNAMED) })
    }

    pub(crate) fn equal(&self, left: Value, right: Value) -> Value {
        let predicate = LLVMIntPredicate::LLVMIntEQ;
        Value(unsafe { api::LLVMBuildICmp(self.raw(), predicate, left.0, right.0, UNNAMED) })
    }

    pub(crate) fn is_zero(&self, value: Value) -> Value {
        self.equal(value, value.ty().zero())
    }

    pub(crate) fn add(&self, left: Value, right: Value) -> Value {
        Value(unsafe { api::LLVMBuildAdd(self.raw(), left.0, right.0, UNNAMED) })
    }

    pub(crate) fn and(&self, left: Value, right: Value) -> Value {
        Value(unsafe { api::LLVMBuildAnd(self.raw(), left.0, right.0, UNNAMED) })
    }

    pub(crate) fn or(&self, left: Value, right: Value) -> Value {
        Value(unsafe { api::LLVMBuildOr(self.raw(), left.0, right.0, UNNAMED) })
    }

    pub(crate) fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe {
            api::LLVMBuildSelect(self.raw(), condition.0, then.0, otherwise.0, UNNAMED)
        })
    }

    /// The same value, but never a constant.
    pub(crate) fn freeze(&self, value: Value) -> Value {
        Value(unsafe { api::LLVMBuildFreeze(self.raw(), value.0, UNNAMED) })
    }

    /// Converts between a pointer and an integer, unless `value` has the type already.
    pub(crate) fn cast(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        Value(unsafe {
            let opcode = api::LLVMGetCastOpcode(value.0, 0, ty.0, 0);
            api::LLVMBuildCast(self.raw(), opcode, value.0, ty.0, UNNAMED)
        })
    }

    pub(crate) fn extract(&self, aggregate: Value, index: u32) -> Value {
        Value(unsafe { api::LLVMBuildExtractValue(self.raw(), aggregate.0, index, UNNAMED) })
    }

    pub(crate) fn aggregate(&self, ty: Type, fields: &[Value]) -> Value {
        (0..).zip(fields).fold(ty.poison(), |whole, (index, field)| {
            Value(unsafe {
                api::LLVMBuildInsertValue(self.raw(), whole.0, field.0, index, UNNAMED)
            })
        })
    }

    pub(crate) fn call(&self, callee: Function, arguments: &[Value]) -> Call {
        self.call_as(callee.ty(), callee.value(), arguments)
    }

    pub(crate) fn call_as(&self, ty: Type, callee: Value, arguments: &[Value]) -> Call {
        let mut arguments: Vec<LLVMValueRef> = arguments.iter().map(|value| value.0).collect();
        // SAFETY: the call copies the bundles, which are then ours to free.
        unsafe {
            let tag = "funclet";
            let bundle = |pad: Instruction| {
                api::LLVMCreateOperandBundle(tag.as_ptr().cast(), tag.len(), &mut pad.raw(), 1)
            };
            let mut bundles = Vec::from_iter(self.funclet.map(bundle));
            let call = api::LLVMBuildCallWithOperandBundles(
                self.raw(),
                ty.0,
                callee.0,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                bundles.as_mut_ptr(),
                bundles.len() as u32,
                UNNAMED,
            );
            bundles.into_iter().for_each(|bundle| api::LLVMDisposeOperandBundle(bundle));
            Call(made(call))
        }
    }

    pub(crate) fn branch(&self, target: Block) {
        unsafe { api::LLVMBuildBr(self.raw(), target.0) };
    }

    pub(crate) fn branch_if(&self, condition: Value, then: Block, otherwise: Block) {
        unsafe { api::LLVMBuildCondBr(self.raw(), condition.0, then.0, otherwise.0) };
    }

    pub(crate) fn switch(&self, value: Value, cases: &[(u32, Block)], default: Block) {
        let count = cases.len() as u32;
        let switch = unsafe { api::LLVMBuildSwitch(self.raw(), value.0, default.0, count) };
        for &(case, target) in cases {
            unsafe { api::LLVMAddCase(switch, value.ty().constant(case.into()).0, target.0) }
        }
    }

    pub(crate) fn ret(&self, value: Option<Value>) {
        unsafe { api::LLVMBuildRet(self.raw(), value.map_or(null_mut(), |value| value.0)) };
    }

    pub(crate) fn unreachable(&self) {
        unsafe { api::LLVMBuildUnreachable(self.raw()) };
    }

    /// A `landingpad` that is entered for every exception, and tells which of `types` it is.
    pub(crate) fn landing_pad(&self, ty: Type, types: &[Value]) -> Value {
        unsafe {
            let pad = api::LLVMBuildLandingPad(self.raw(), ty.0, null_mut(), 0, UNNAMED);
            api::LLVMSetCleanup(pad, 1);
            types.iter().for_each(|caught| api::LLVMAddClause(pad, caught.0));
            Value(pad)
        }
    }

    pub(crate) fn resume(&self, exception: Value) {
        unsafe { api::LLVMBuildResume(self.raw(), exception.0) };
    }

    /// A `catchswitch` in the current funclet. An `unwind` of `None` is the caller.
    pub(crate) fn catch_switch(&self, handlers: &[Block], unwind: Option<Block>) -> Instruction {
        let parent = self.funclet.map_or(null_mut(), Instruction::raw);
        let unwind = unwind.map_or(null_mut(), |block| block.0);
        let count = handlers.len() as u32;
        let switch =
            unsafe { api::LLVMBuildCatchSwitch(self.raw(), parent, unwind, count, UNNAMED) };
        for handler in handlers {
            unsafe { api::LLVMAddHandler(switch, handler.0) }
        }
        made(switch)
    }

    /// A `catchpad` without type arguments.
    pub(crate) fn catch_pad(&self, switch: Instruction) -> Instruction {
        made(unsafe { api::LLVMBuildCatchPad(self.raw(), switch.raw(), null_mut(), 0, UNNAMED) })
    }

    pub(crate) fn catch_return(&self, pad: Instruction, target: Block) {
        unsafe { api::LLVMBuildCatchRet(self.raw(), pad.raw(), target.0) };
    }

    pub(crate) fn cleanup_return(&self, pad: Value, unwind: Block) {
        unsafe { api::LLVMBuildCleanupRet(self.raw(), pad.0, unwind.0) };
    }

    fn new(module: Module) -> Self {
        Self { inner: module.context().create_builder(), module, funclet: None }
    }

    pub(super) fn raw(&self) -> LLVMBuilderRef {
        self.inner.as_mut_ptr()
    }
}

fn made(raw: LLVMValueRef) -> Instruction {
    Instruction::new(raw).expect("LLVM made an instruction")
}
