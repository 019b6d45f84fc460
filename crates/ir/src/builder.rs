//! Making instructions.

use std::ffi::c_char;
use std::ptr::null_mut;

use crate::bindings::sys::{LLVMAtomicOrdering, LLVMIntPredicate};
use crate::bindings::{LLVMBuilderRef, LLVMValueRef, api, c_name, inkwell};
use crate::handle::{Block, Call, Function, Instruction, Location, Module, Type, Value};
use crate::opcode::Opcode;

const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts instructions at one point, all with one source location.
pub struct Builder {
    inner: inkwell::builder::Builder<'static>,
    block: Block,
    /// The instruction to insert before. `None` means the end of the block.
    next: Option<Instruction>,
    module: Module,
    funclet: Option<Instruction>,
}

impl Builder {
    /// Inserts before `next`, with its location.
    pub fn before(next: Instruction) -> Self {
        let builder = Self::new(next.block(), Some(next));
        unsafe { api::LLVMPositionBuilderBefore(builder.inner.as_mut_ptr(), next.raw()) };
        builder.at(Location::of(next))
    }

    /// Inserts after the phis and the pad of `block`, which must not be a `catchswitch`.
    pub fn at_start(block: Block) -> Self {
        Self::before(block.first_insertion_point().expect("block has room"))
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self::new(block, None);
        unsafe { api::LLVMPositionBuilderAtEnd(builder.inner.as_mut_ptr(), block.raw()) };
        builder.at(Location::nowhere_in(block.function()))
    }

    /// Erases the terminator of `block` and continues in its place, with its location.
    pub fn replacing_terminator(block: Block) -> Self {
        let location = Location::of(block.terminator());
        block.terminator().erase();
        Self::at_end(block).at(location)
    }

    pub fn at(self, location: Location) -> Self {
        unsafe { api::LLVMSetCurrentDebugLocation2(self.inner.as_mut_ptr(), location.0) };
        self
    }

    /// Marks the calls that follow as running in `funclet`.
    pub fn within(self, funclet: Option<Instruction>) -> Self {
        assert!(funclet.is_none_or(Instruction::is_funclet_pad));
        Self { funclet, ..self }
    }

    pub fn module(&self) -> Module {
        self.module
    }

    pub fn function(&self) -> Function {
        self.block.function()
    }

    /// Inserts a clone of `original`, with the same operands.
    pub fn copy(&self, original: Instruction) -> Instruction {
        let copy = unsafe { api::LLVMInstructionClone(original.raw()) };
        unsafe { api::LLVMInsertIntoBuilder(self.raw(), copy) };
        made(copy)
    }

    pub fn alloca(&self, ty: Type, count: Value, name: &str) -> Instruction {
        assert!(ty.is_sized() && count.ty().is_integer());
        let raw = unsafe { api::LLVMBuildArrayAlloca(self.raw(), ty.raw(), count.raw(), UNNAMED) };
        Value::new(raw).set_name(name);
        made(raw)
    }

    pub fn load(&self, ty: Type, address: Value, name: &str) -> Value {
        assert!(ty.is_sized() && address.ty().is_pointer());
        let value = Value::new(unsafe {
            api::LLVMBuildLoad2(self.raw(), ty.raw(), address.raw(), UNNAMED)
        });
        value.set_name(name);
        value
    }

    pub fn store(&self, value: Value, address: Value) -> Instruction {
        assert!(value.ty().is_sized() && address.ty().is_pointer());
        made(unsafe { api::LLVMBuildStore(self.raw(), value.raw(), address.raw()) })
    }

    pub fn load_volatile(&self, ty: Type, address: Value, name: &str) -> Value {
        let load = self.load(ty, address, name);
        unsafe { api::LLVMSetVolatile(load.raw(), 1) };
        load
    }

    pub fn store_volatile(&self, value: Value, address: Value) {
        unsafe { api::LLVMSetVolatile(self.store(value, address).raw(), 1) }
    }

    /// An atomic load with `monotonic` ordering.
    pub fn load_relaxed(&self, ty: Type, address: Value) -> Value {
        let load = self.load(ty, address, "");
        unsafe {
            api::LLVMSetOrdering(load.raw(), LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic);
        };
        load
    }

    pub fn store_relaxed(&self, value: Value, address: Value) {
        let store = self.store(value, address).raw();
        unsafe { api::LLVMSetOrdering(store, LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic) }
    }

    /// Copies a value of type `ty` between two addresses that both have this alignment.
    pub(crate) fn copy_memory(&self, to: Value, from: Value, ty: Type, alignment: u32) {
        assert!(to.ty().is_pointer() && from.ty().is_pointer() && alignment.is_power_of_two());
        let size = self.module.address_int().constant(self.module.size_of(ty) as i64);
        unsafe {
            api::LLVMBuildMemCpy(self.raw(), to.raw(), alignment, from.raw(), alignment, size.raw())
        };
    }

    pub fn zero(&self, address: Value, bytes: u64, alignment: u32) {
        assert!(address.ty().is_pointer() && alignment.is_power_of_two());
        let (zero, size) = (self.module.int(8).zero(), self.module.int(64).constant(bytes as i64));
        unsafe {
            api::LLVMBuildMemSet(self.raw(), address.raw(), zero.raw(), size.raw(), alignment)
        };
    }

    /// A call of `llvm.threadlocal.address`.
    pub fn thread_local_address(&self, variable: Value) -> Value {
        assert!(variable.is_thread_local());
        let intrinsic = self.module.declare_intrinsic("llvm.threadlocal.address", &[variable.ty()]);
        self.call(intrinsic, &[variable]).value()
    }

    /// The size of the coroutine's frame, which the splitter fills in.
    pub fn frame_size(&self) -> Value {
        let intrinsic = self.module.declare_intrinsic("llvm.coro.size", &[self.module.int(64)]);
        self.call(intrinsic, &[]).value()
    }

    /// The address `bytes` past `base`, within the same object.
    pub fn offset(&self, base: Value, bytes: u64) -> Value {
        assert!(base.ty().is_pointer());
        if bytes == 0 {
            return base;
        }
        let byte = self.module.int(8);
        let mut index =
            self.module.int(8 * self.module.size_of(base.ty()) as u32).constant(bytes as i64).raw();
        Value::new(unsafe {
            api::LLVMBuildInBoundsGEP2(self.raw(), byte.raw(), base.raw(), &mut index, 1, UNNAMED)
        })
    }

    /// An address that may lie outside the object at `base`.
    pub fn displace(&self, base: Value, bytes: Value) -> Value {
        assert!(base.ty().is_pointer() && bytes.ty().is_integer());
        let byte = self.module.int(8);
        Value::new(unsafe {
            api::LLVMBuildGEP2(self.raw(), byte.raw(), base.raw(), &mut bytes.raw(), 1, UNNAMED)
        })
    }

    /// The address of a new constant C string.
    pub fn string(&self, text: &str) -> Value {
        Value::new(unsafe {
            api::LLVMBuildGlobalString(self.raw(), c_name(text).as_ptr(), UNNAMED)
        })
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        assert!(left.ty() == right.ty() && (left.ty().is_integer() || left.ty().is_pointer()));
        let predicate = LLVMIntPredicate::LLVMIntEQ;
        Value::new(unsafe {
            api::LLVMBuildICmp(self.raw(), predicate, left.raw(), right.raw(), UNNAMED)
        })
    }

    pub fn is_zero(&self, value: Value) -> Value {
        self.equal(value, value.ty().zero())
    }

    pub fn add(&self, left: Value, right: Value) -> Value {
        expect_like_integers(left, right);
        Value::new(unsafe { api::LLVMBuildAdd(self.raw(), left.raw(), right.raw(), UNNAMED) })
    }

    pub fn and(&self, left: Value, right: Value) -> Value {
        expect_like_integers(left, right);
        Value::new(unsafe { api::LLVMBuildAnd(self.raw(), left.raw(), right.raw(), UNNAMED) })
    }

    pub fn or(&self, left: Value, right: Value) -> Value {
        expect_like_integers(left, right);
        Value::new(unsafe { api::LLVMBuildOr(self.raw(), left.raw(), right.raw(), UNNAMED) })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        assert!(condition.ty() == self.module.int(1) && then.ty() == otherwise.ty());
        Value::new(unsafe {
            api::LLVMBuildSelect(self.raw(), condition.raw(), then.raw(), otherwise.raw(), UNNAMED)
        })
    }

    /// The same value, but never a constant.
    pub fn freeze(&self, value: Value) -> Value {
        Value::new(unsafe { api::LLVMBuildFreeze(self.raw(), value.raw(), UNNAMED) })
    }

    /// Converts between a pointer and an integer, unless `value` has the type already.
    pub fn cast(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        assert!([value.ty(), ty].iter().all(|ty| ty.is_integer() || ty.is_pointer()));
        Value::new(unsafe {
            let opcode = api::LLVMGetCastOpcode(value.raw(), 0, ty.raw(), 0);
            api::LLVMBuildCast(self.raw(), opcode, value.raw(), ty.raw(), UNNAMED)
        })
    }

    pub fn extract(&self, aggregate: Value, index: u32) -> Value {
        assert!((index as usize) < aggregate.ty().fields().len());
        Value::new(unsafe {
            api::LLVMBuildExtractValue(self.raw(), aggregate.raw(), index, UNNAMED)
        })
    }

    pub fn aggregate(&self, ty: Type, fields: &[Value]) -> Value {
        assert!(fields.iter().map(|field| field.ty()).eq(ty.fields()));
        (0..).zip(fields).fold(ty.poison(), |whole, (index, field)| {
            Value::new(unsafe {
                api::LLVMBuildInsertValue(self.raw(), whole.raw(), field.raw(), index, UNNAMED)
            })
        })
    }

    pub fn call(&self, callee: Function, arguments: &[Value]) -> Call {
        self.call_as(callee.ty(), callee.value(), arguments)
    }

    pub fn call_as(&self, ty: Type, callee: Value, arguments: &[Value]) -> Call {
        let (parameters, types) = (ty.parameters(), arguments.iter().map(|value| value.ty()));
        let fixed = if ty.is_variadic() { parameters.len() } else { usize::MAX };
        assert!(types.take(fixed).eq(parameters), "these are not the arguments of a `{ty}`");
        assert!(callee.ty().is_pointer());
        let mut arguments: Vec<LLVMValueRef> = arguments.iter().map(|value| value.raw()).collect();
        // SAFETY: the call copies the bundles, which are then ours to free.
        unsafe {
            let tag = "funclet";
            let bundle = |pad: Instruction| {
                api::LLVMCreateOperandBundle(tag.as_ptr().cast(), tag.len(), &mut pad.raw(), 1)
            };
            let mut bundles = Vec::from_iter(self.funclet.map(bundle));
            let call = api::LLVMBuildCallWithOperandBundles(
                self.raw(),
                ty.raw(),
                callee.raw(),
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

    pub fn branch(&self, target: Block) {
        unsafe { api::LLVMBuildBr(self.raw(), target.raw()) };
    }

    pub fn branch_if(&self, condition: Value, then: Block, otherwise: Block) {
        assert!(condition.ty() == self.module.int(1));
        unsafe { api::LLVMBuildCondBr(self.raw(), condition.raw(), then.raw(), otherwise.raw()) };
    }

    pub fn switch(&self, value: Value, cases: &[(u32, Block)], default: Block) {
        assert!(value.ty().is_integer());
        let count = cases.len() as u32;
        let switch = unsafe { api::LLVMBuildSwitch(self.raw(), value.raw(), default.raw(), count) };
        for &(case, target) in cases {
            unsafe {
                api::LLVMAddCase(switch, value.ty().constant(case.into()).raw(), target.raw());
            }
        }
    }

    pub fn ret(&self, value: Option<Value>) {
        unsafe { api::LLVMBuildRet(self.raw(), value.map_or(null_mut(), |value| value.raw())) };
    }

    pub fn unreachable(&self) {
        unsafe { api::LLVMBuildUnreachable(self.raw()) };
    }

    /// A `landingpad` that is entered for every exception, and tells which of `types` it is.
    pub fn landing_pad(&self, ty: Type, types: &[Value]) -> Value {
        assert!(types.iter().all(|caught| caught.is_constant()));
        unsafe {
            let pad = api::LLVMBuildLandingPad(self.raw(), ty.raw(), null_mut(), 0, UNNAMED);
            api::LLVMSetCleanup(pad, 1);
            types.iter().for_each(|caught| api::LLVMAddClause(pad, caught.raw()));
            Value::new(pad)
        }
    }

    pub fn resume(&self, exception: Value) {
        unsafe { api::LLVMBuildResume(self.raw(), exception.raw()) };
    }

    /// A `catchswitch` in the current funclet. An `unwind` of `None` is the caller.
    pub fn catch_switch(&self, handlers: &[Block], unwind: Option<Block>) -> Instruction {
        let parent = self.funclet.map_or(null_mut(), Instruction::raw);
        let unwind = unwind.map_or(null_mut(), |block| block.raw());
        let count = handlers.len() as u32;
        let switch =
            unsafe { api::LLVMBuildCatchSwitch(self.raw(), parent, unwind, count, UNNAMED) };
        for handler in handlers {
            unsafe { api::LLVMAddHandler(switch, handler.raw()) }
        }
        made(switch)
    }

    /// A `catchpad` without type arguments.
    pub fn catch_pad(&self, switch: Instruction) -> Instruction {
        let switch = switch.expect(Opcode::CatchSwitch);
        made(unsafe { api::LLVMBuildCatchPad(self.raw(), switch, null_mut(), 0, UNNAMED) })
    }

    pub fn catch_return(&self, pad: Instruction, target: Block) {
        unsafe { api::LLVMBuildCatchRet(self.raw(), pad.expect(Opcode::CatchPad), target.raw()) };
    }

    pub fn cleanup_return(&self, pad: Value, unwind: Block) {
        let pad = pad.as_instruction().expect("a pad is an instruction").expect(Opcode::CleanupPad);
        unsafe { api::LLVMBuildCleanupRet(self.raw(), pad, unwind.raw()) };
    }

    fn new(block: Block, next: Option<Instruction>) -> Self {
        let module = block.function().module();
        Self { inner: module.context().create_builder(), block, next, module, funclet: None }
    }

    /// The pointer, for a call that inserts an instruction.
    fn raw(&self) -> LLVMBuilderRef {
        self.block.raw_mut();
        let is_in_place = self.next.is_none_or(|next| next.block() == self.block);
        assert!(is_in_place, "the insertion point has moved to another block");
        self.inner.as_mut_ptr()
    }
}

/// Checks the operands' types, because LLVM folds an operation on constants without doing so.
#[track_caller]
fn expect_like_integers(left: Value, right: Value) {
    assert!(left.ty() == right.ty() && left.ty().is_integer(), "expected two integers of one type");
}

fn made(raw: LLVMValueRef) -> Instruction {
    Instruction::new(raw).expect("LLVM made an instruction")
}
