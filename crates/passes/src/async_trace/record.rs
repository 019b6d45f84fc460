//! Makes room for a coroutine's record, by widening its promise. That puts the record at an offset
//! which is known before the frame is laid out.

use std::iter::successors;

use indexmap::IndexSet;
use wasmlower_ir::{Block, Builder, Call, Instruction, Opcode, Value};

use super::runtime::Hook;
use crate::analysis::promise;
use crate::diagnostic::Refusal;

const WORD: u64 = 8;
/// The size of `struct record`.
const RECORD_WORDS: u64 = 5;
/// The runtime reads this much of the start of an object, or half of it from each end.
const MOST_SEARCHED_WORDS: u64 = 64;
const MOST_PARAMETER_WORDS: usize = 16;
/// An entry of the map has 16 bits for the record's offset in words.
const LARGEST_PROMISE: u64 = 500 << 10;

pub(super) struct Plan {
    pub(super) begin: Instruction,
    promise: Instruction,
    promise_words: u64,
    parameters: Vec<Parameter>,
    /// The first instruction after the parameters have been copied to the frame.
    after_copies: Instruction,
}

/// A word of the coroutine's parameters.
enum Parameter {
    /// `this`, or a reference.
    Address(Value),
    Stored {
        copy: Value,
        offset: u64,
    },
}

impl Plan {
    /// A coroutine whose final suspend resumes nobody must do that in its body, and so gets its
    /// awaiter from a parameter. Then the record has a copy of those.
    pub(super) fn of(
        begin: Instruction,
        promise: Instruction,
        resumes_nobody: bool,
    ) -> Result<Self, Refusal> {
        let size = promise.allocated_size().filter(|&size| size <= LARGEST_PROMISE);
        let size = size.ok_or_else(|| {
            let name = begin.function().value().source_name();
            let cause =
                format!("the promise of `{name}` is larger than {} KiB", LARGEST_PROMISE >> 10);
            Refusal::new(cause, "keep its result on the heap").at(begin)
        })?;
        let (copying, after_copies) = prologue(begin, promise);
        let parameters = if resumes_nobody { parameters(begin, &copying) } else { Vec::new() };
        Ok(Self { begin, promise, promise_words: size.div_ceil(WORD), parameters, after_copies })
    }

    pub(super) fn apply(self) -> Record {
        let (coroutine, module) = (self.begin.function(), self.begin.function().module());
        let (word, count) = (module.int(64), self.parameters.len() as u64);
        let alignment = self.promise.alignment().max(WORD as u32);
        let widened = word.array(self.promise_words + count + RECORD_WORDS);
        let widened = coroutine.allocate(widened, &self.promise.value().name());
        widened.set_alignment(alignment);
        widened.track_assignments_as(self.promise);

        let copies = promise::offset(module, alignment) + self.promise_words * WORD;
        let record = Record { frame: self.begin.value(), offset: copies + count * WORD };
        let builder = Builder::before(self.after_copies);
        for (parameter, index) in self.parameters.iter().zip(0..) {
            let value = match *parameter {
                Parameter::Address(address) => address,
                Parameter::Stored { copy, offset } => {
                    builder.load(module.pointer(), builder.offset(copy, offset), "")
                }
            };
            builder.store_volatile(value, builder.offset(record.frame, copies + index * WORD));
        }
        clear_at_start(self.promise, self.begin);
        let builder = Builder::before(self.begin.next_real());
        let size = builder.frame_size();
        let arguments = [record.frame, record.address(&builder), size, word.constant(count as i64)];
        Hook::Begin.call(&builder, &arguments);
        self.promise.replace_with(widened.value());
        record
    }
}

pub(super) struct Record {
    pub(super) frame: Value,
    offset: u64,
}

impl Record {
    pub(super) fn address(&self, builder: &Builder) -> Value {
        self.address_in(self.frame, builder)
    }

    pub(super) fn note_running(&self, block: Block, slot: Value) {
        let builder = Builder::at_start(block);
        Hook::Resume.call(&builder, &[self.frame, self.address(&builder), slot]);
    }

    /// For another function, which has its own name for the frame.
    pub(super) fn address_in(&self, frame: Value, builder: &Builder) -> Value {
        builder.offset(frame, self.offset)
    }
}

/// What an earlier object has left in the unused bytes of a promise or an awaiter may look like a
/// handle. Most of these stores merge with those of the constructor.
pub(super) fn clear_at_start(object: Instruction, begin: Instruction) {
    let calls = object.value().each_user().filter_map(Value::as_call);
    let starts = calls.filter(|call| call.is_intrinsic("llvm.lifetime.start"));
    let mut places: Vec<Instruction> = starts.map(Call::next).collect();
    // Without optimisation, clang does not say where a lifetime starts.
    if places.is_empty() {
        places.push(begin.next_real());
    }
    let size = object.allocated_size().unwrap_or(0) / WORD * WORD;
    let searched = size.min(MOST_SEARCHED_WORDS * WORD);
    for place in places.into_iter().filter(|_| u64::from(object.alignment()) >= WORD) {
        let builder = Builder::before(place);
        builder.zero(object.value(), searched, WORD as u32);
        if size > searched {
            builder.zero(
                builder.offset(object.value(), size - searched / 2),
                searched / 2,
                WORD as u32,
            );
        }
    }
}

/// The instructions that copy the parameters, and the one after them, which starts on the promise or
/// on the initial suspend.
fn prologue(begin: Instruction, promise: Instruction) -> (Vec<Instruction>, Instruction) {
    let following = |instruction: &Instruction| {
        let next_block = || instruction.as_call()?.normal_destination();
        instruction.next().or_else(|| next_block()?.first_insertion_point())
    };
    let mut copying: Vec<Instruction> = Vec::new();
    for instruction in successors(Some(begin.next_real()), following) {
        copying.push(instruction);
        if instruction.value().operands().any(|operand| operand == promise.value()) {
            break;
        }
    }
    let after_copies = copying.pop().expect("`llvm.coro.begin` does not end its block");
    (copying, after_copies)
}

fn parameters(begin: Instruction, copying: &[Instruction]) -> Vec<Parameter> {
    let coroutine = begin.function();
    let addresses = (coroutine.parameters().zip(0..))
        .filter(|&(_, index)| coroutine.dereferenceable_bytes(index).is_some())
        .map(|(address, _)| Parameter::Address(address));
    let destination = |instruction: &Instruction| match instruction.as_call() {
        Some(call) if call.marked_object().is_none() => call.arguments().first().copied(),
        _ => (instruction.opcode() == Opcode::Store).then(|| instruction.operand(1)),
    };
    let copies: IndexSet<Instruction> = (copying.iter().filter_map(destination))
        .filter_map(Value::as_instruction)
        .filter(|copy| copy.is_static_alloca() && u64::from(copy.alignment()) >= WORD)
        .collect();
    let words = copies.into_iter().flat_map(|copy| {
        let offsets = (0..copy.allocated_size().unwrap_or(0) / WORD).map(|index| index * WORD);
        // A large object must not crowd out the parameters after it.
        let first = offsets.take(MOST_PARAMETER_WORDS / 2);
        first.map(move |offset| Parameter::Stored { copy: copy.value(), offset })
    });
    addresses.chain(words).take(MOST_PARAMETER_WORDS).collect()
}
