//! The form in which passes read and write a function.
//!
//! It is a flat list, so nothing need recurse on the depth of blocks. But a branch names its target by a
//! [`Label`] and not by a depth, so a pass can add, move and remove blocks without counting them.

pub use wasm_encoder::Instruction as Plain;
use wasm_encoder::{BlockType, RefType, ValType};

/// Names a *construct*: a block, a loop, an `if`, a `try` or the function itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);

pub struct Body {
    /// The parameters come first.
    pub locals: Vec<ValType>,
    /// How many those are.
    pub parameters: usize,
    /// The last is the [`Op::End`] of [`Label::FUNCTION`], which no instruction opens.
    pub instructions: Vec<Instruction>,
    labels: u32,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Where it was in the input, or `None` if a pass has added it. Debug information counts added code
    /// as part of the instruction before it. Origins must rise through a body, so an instruction that a
    /// pass moves gives up its own.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Clone, Debug)]
pub enum Op {
    Open(Label, Construct, BlockType),
    Else(Label),
    /// Begins a handler of a legacy `try`, for one tag or for all.
    Catch(Label, Option<u32>),
    End(Label),
    /// Ends the first construct, a legacy `try`, and leaves its exceptions to the second.
    Delegate(Label, Label),
    Rethrow(Label),
    Br(Label),
    BrIf(Label),
    /// The default comes last.
    BrTable(Box<[Label]>),
    BrOn(Label, ReferenceTest),
    Call(Callee),
    TailCall(Callee),
    /// Any instruction that has no label and is not a call.
    Plain(Plain<'static>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Construct {
    Block,
    Loop,
    If,
    Try,
    TryTable(Box<[Clause]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clause {
    /// `None` catches all.
    pub tag: Option<u32>,
    pub passes_exception: bool,
    pub target: Label,
}

#[derive(Clone, Copy, Debug)]
pub enum ReferenceTest {
    Null,
    NonNull,
    Cast { from: RefType, to: RefType },
    CastFail { from: RefType, to: RefType },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Callee {
    Direct(u32),
    Indirect { ty: u32, table: u32 },
    Reference { ty: u32 },
}

impl Label {
    pub const FUNCTION: Self = Self(0);

    /// Less than [`Body::label_count`], for a table with an entry for each label.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Body {
    pub fn new(parameters: &[ValType]) -> Self {
        let (locals, parameters) = (parameters.to_vec(), parameters.len());
        Self { locals, parameters, instructions: Vec::new(), labels: 1 }
    }

    /// An empty body with the same locals and labels, into which a pass can write this one anew.
    pub fn blank(&self) -> Self {
        Self { locals: self.locals.clone(), instructions: Vec::new(), ..*self }
    }

    pub fn add_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }

    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn label_count(&self) -> usize {
        self.labels as usize
    }

    pub fn push(&mut self, instruction: impl Into<Instruction>) -> &mut Self {
        self.instructions.push(instruction.into());
        self
    }

    pub fn extend(&mut self, code: impl IntoIterator<Item: Into<Instruction>>) -> &mut Self {
        self.instructions.extend(code.into_iter().map(Into::into));
        self
    }

    /// Whether control can go on past the last instruction so far.
    pub fn falls_through(&self) -> bool {
        !self.instructions.last().is_some_and(|last| last.op.is_terminator())
    }

    pub fn push_parameters(&mut self) -> &mut Self {
        self.extend((0..self.parameters as u32).map(Plain::LocalGet))
    }

    /// Takes a condition, and runs `code` if that holds.
    pub fn push_if(&mut self, code: impl IntoIterator<Item: Into<Instruction>>) -> &mut Self {
        let label = self.open(Construct::If);
        self.extend(code).push(Op::End(label))
    }

    pub fn end(&mut self) -> &mut Self {
        self.push(Op::End(Label::FUNCTION))
    }

    /// Opens a new construct that has no parameters and no results.
    pub fn open(&mut self, construct: Construct) -> Label {
        self.open_typed(construct, BlockType::Empty)
    }

    pub fn open_typed(&mut self, construct: Construct, ty: BlockType) -> Label {
        let label = self.add_label();
        self.push(Op::Open(label, construct, ty));
        label
    }
}

impl From<Op> for Instruction {
    fn from(op: Op) -> Self {
        Self { op, origin: None }
    }
}

impl From<Plain<'static>> for Op {
    fn from(plain: Plain<'static>) -> Self {
        Self::Plain(plain)
    }
}

impl From<Plain<'static>> for Instruction {
    fn from(plain: Plain<'static>) -> Self {
        Op::Plain(plain).into()
    }
}

impl Op {
    pub fn call(function: u32) -> Self {
        Self::Call(Callee::Direct(function))
    }

    /// The constructs that it may branch to. For a `try_table`, those are where its handlers are.
    pub fn targets(&self) -> impl Iterator<Item = Label> {
        let (labels, clauses): (&[Label], &[Clause]) = match self {
            Self::Br(label) | Self::BrIf(label) | Self::BrOn(label, _) => {
                (std::slice::from_ref(label), &[])
            }
            Self::BrTable(labels) => (labels, &[]),
            Self::Open(_, Construct::TryTable(clauses), _) => (&[], clauses),
            _ => (&[], &[]),
        };
        labels.iter().copied().chain(clauses.iter().map(|clause| clause.target))
    }

    pub fn opens_loop(&self) -> bool {
        matches!(self, Self::Open(_, Construct::Loop, _))
    }

    pub fn opens_try(&self) -> bool {
        matches!(self, Self::Open(_, Construct::Try | Construct::TryTable(_), _))
    }

    /// Whether control never goes on to the next instruction.
    pub fn is_terminator(&self) -> bool {
        use Plain::{Return, Throw, ThrowRef, Unreachable};
        matches!(
            self,
            Self::Br(_)
                | Self::BrTable(_)
                | Self::Rethrow(_)
                | Self::TailCall(_)
                | Self::Plain(Return | Unreachable | Throw(_) | ThrowRef)
        )
    }

    /// The construct that it ends, or of which it begins another arm.
    pub fn continues(&self) -> Option<Label> {
        match *self {
            Self::Else(label)
            | Self::Catch(label, _)
            | Self::End(label)
            | Self::Delegate(label, _) => Some(label),
            _ => None,
        }
    }
}

impl Callee {
    /// The instruction, for a function that is written without a [`Body`].
    pub fn call(self) -> Plain<'static> {
        match self {
            Self::Direct(function) => Plain::Call(function),
            Self::Indirect { ty, table } => {
                Plain::CallIndirect { type_index: ty, table_index: table }
            }
            Self::Reference { ty } => Plain::CallRef(ty),
        }
    }

    pub fn tail_call(self) -> Plain<'static> {
        match self {
            Self::Direct(function) => Plain::ReturnCall(function),
            Self::Indirect { ty, table } => {
                Plain::ReturnCallIndirect { type_index: ty, table_index: table }
            }
            Self::Reference { ty } => Plain::ReturnCallRef(ty),
        }
    }
}
