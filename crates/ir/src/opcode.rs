//! Opcodes and predicates, under names and numbers of our own.
//!
//! LLVM renumbers its opcodes now and then, those of the C API included. Their spelling in IR text is
//! stable, so that is what we go by.

use std::sync::LazyLock;

use crate::bindings::sys::LLVMIntPredicate;
use crate::ffi;

macro_rules! opcodes {
    ($($variant:ident = $mnemonic:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($variant,)*
            /// One that no pass tells from the others.
            Other,
        }

        impl Opcode {
            fn spelled(mnemonic: &str) -> Self {
                match mnemonic {
                    $($mnemonic => Self::$variant,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

opcodes! {
    Ret = "ret",
    Br = "br",
    Switch = "switch",
    IndirectBr = "indirectbr",
    Invoke = "invoke",
    CallBr = "callbr",
    Resume = "resume",
    Unreachable = "unreachable",
    CatchSwitch = "catchswitch",
    CatchRet = "catchret",
    CleanupRet = "cleanupret",
    LandingPad = "landingpad",
    CatchPad = "catchpad",
    CleanupPad = "cleanuppad",
    Add = "add",
    Sub = "sub",
    Mul = "mul",
    UDiv = "udiv",
    SDiv = "sdiv",
    URem = "urem",
    SRem = "srem",
    Shl = "shl",
    LShr = "lshr",
    AShr = "ashr",
    FAdd = "fadd",
    FSub = "fsub",
    FMul = "fmul",
    FDiv = "fdiv",
    FNeg = "fneg",
    And = "and",
    Or = "or",
    Xor = "xor",
    ICmp = "icmp",
    FCmp = "fcmp",
    Alloca = "alloca",
    Load = "load",
    Store = "store",
    AtomicCmpXchg = "cmpxchg",
    AtomicRmw = "atomicrmw",
    GetElementPtr = "getelementptr",
    Trunc = "trunc",
    ZExt = "zext",
    SExt = "sext",
    FPTrunc = "fptrunc",
    FPExt = "fpext",
    FPToSI = "fptosi",
    FPToUI = "fptoui",
    SIToFP = "sitofp",
    UIToFP = "uitofp",
    PtrToInt = "ptrtoint",
    IntToPtr = "inttoptr",
    BitCast = "bitcast",
    AddrSpaceCast = "addrspacecast",
    ExtractValue = "extractvalue",
    InsertValue = "insertvalue",
    Phi = "phi",
    Select = "select",
    Freeze = "freeze",
    Call = "call",
}

impl Opcode {
    /// `number` is what `llvm::Instruction::getOpcode` returned.
    pub(crate) fn numbered(number: u32) -> Self {
        static BY_NUMBER: LazyLock<Vec<Opcode>> = LazyLock::new(|| {
            ffi::opcode_mnemonics().iter().map(|mnemonic| Opcode::spelled(mnemonic)).collect()
        });
        BY_NUMBER[number as usize]
    }
}

/// What an `icmp` tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl Predicate {
    pub(crate) fn new(raw: LLVMIntPredicate) -> Self {
        match raw {
            LLVMIntPredicate::LLVMIntEQ => Self::Eq,
            LLVMIntPredicate::LLVMIntNE => Self::Ne,
            LLVMIntPredicate::LLVMIntUGT => Self::Ugt,
            LLVMIntPredicate::LLVMIntUGE => Self::Uge,
            LLVMIntPredicate::LLVMIntULT => Self::Ult,
            LLVMIntPredicate::LLVMIntULE => Self::Ule,
            LLVMIntPredicate::LLVMIntSGT => Self::Sgt,
            LLVMIntPredicate::LLVMIntSGE => Self::Sge,
            LLVMIntPredicate::LLVMIntSLT => Self::Slt,
            LLVMIntPredicate::LLVMIntSLE => Self::Sle,
        }
    }
}
