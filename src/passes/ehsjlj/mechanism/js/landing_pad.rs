//! `landingpad`, `resume` and type ids, as calls to the runtime.

use super::abi;
use super::specification::{self, Enforcers};
use crate::diagnostic::Refusal;
use crate::ir::{Builder, Call, Function, Instruction, Opcode, TypeKind, Value};
use crate::passes::ehsjlj::frame::{Frame, Slot};
use crate::passes::ehsjlj::mechanism::itanium::resumes;

/// The selector of an exception that an exception specification forbids. Any negative one does.
const FORBIDDEN: i64 = -1;

pub(super) fn check(function: Function) -> Result<(), Refusal> {
    let module = function.module();
    for clauses in function.pads().map(Clauses::of) {
        abi::check_find_catch(module, clauses.catches.len())?;
        clauses.filters.iter().try_for_each(|f| abi::check_find_catch(module, f.allowed.len()))?;
    }
    Ok(())
}

/// Leaves invokes that unwind to plain blocks, for the guards to replace.
pub(super) fn lower(function: Function, enforcers: &Enforcers) {
    let module = function.module();
    // Cleanups run between the pad that finds a violation and the call that reports it.
    let mut violated: Option<Slot> = None;
    for pad in function.pads().collect::<Vec<Instruction>>() {
        let builder = Builder::before(pad);
        let clauses = Clauses::of(pad);
        let fields = clauses.select(&builder, |allowed: &[Value], is_excused: Value| {
            let new_slot = || Frame::new(function, "violated").slot(module.pointer());
            let slot = *violated.get_or_insert_with(new_slot);
            let earlier = slot.load(&builder, "");
            slot.store(&builder, builder.select(is_excused, earlier, enforcers.of(allowed)));
        });
        pad.replace_with(builder.aggregate(pad.ty(), &fields));
    }
    if let Some(slot) = violated {
        for call in function.calls().filter(|&call| specification::is_violation(call)) {
            call.set_callee(slot.load(&Builder::before(call.instruction()), "enforcer"));
        }
    }
    for resume in resumes(function).collect::<Vec<Instruction>>() {
        let exception = resume.operand(0);
        let builder = Builder::replacing_terminator(resume.block());
        builder.call(abi::RESUME.get(module), &[builder.extract(exception, 0)]);
        builder.unreachable();
    }
}

/// Each exception specification of each pad, as the types that it allows.
pub(super) fn specifications(function: Function) -> Vec<(Instruction, Vec<Value>)> {
    let landing_pads = function.pads().filter(|pad| pad.opcode() == Opcode::LLVMLandingPad);
    let of_pad = |pad| Clauses::of(pad).filters.into_iter().map(move |f| (pad, f.allowed));
    landing_pads.flat_map(of_pad).collect()
}

/// Edits the call in place, since a plan may hold it.
pub(super) fn lower_type_id(call: Call) {
    call.set_callee(abi::TYPE_ID.get(call.instruction().function().module()).value());
}

#[derive(Default)]
struct Clauses {
    /// The types to catch, in order. Null catches all.
    catches: Vec<Value>,
    filters: Vec<Filter>,
}

/// An exception specification.
struct Filter {
    allowed: Vec<Value>,
    /// How many catches come before it.
    rank: usize,
}

impl Clauses {
    fn of(pad: Instruction) -> Self {
        let mut clauses = Self::default();
        for clause in pad.value().operands() {
            if clause.ty().kind() == TypeKind::Pointer {
                clauses.catches.push(clause);
            } else {
                let rank = clauses.catches.len();
                clauses.filters.push(Filter { allowed: clause.elements(), rank });
            }
        }
        clauses
    }

    /// The exception and its selector. Tells `note` of each filter, outermost first, with whether
    /// the exception passes it or is caught before it.
    fn select(&self, builder: &Builder, mut note: impl FnMut(&[Value], Value)) -> [Value; 2] {
        // The runtime adjusts the exception's address for the last match, so the catches go last.
        let permits = |filter: &Filter| {
            let [_, selector] = find(builder, &filter.allowed);
            is_among(builder, selector, &filter.allowed)
        };
        let permitted: Vec<Value> = self.filters.iter().map(permits).collect();
        let [exception, matched] = find(builder, &self.catches);

        let mut selector = matched;
        for (filter, is_permitted) in self.filters.iter().zip(permitted).rev() {
            let is_caught = is_among(builder, matched, &self.catches[..filter.rank]);
            let is_excused = builder.or(is_permitted, is_caught);
            selector = builder.select(is_excused, selector, matched.ty().constant(FORBIDDEN));
            note(&filter.allowed, is_excused);
        }
        [exception, selector]
    }
}

fn find(builder: &Builder, types: &[Value]) -> [Value; 2] {
    let module = builder.module();
    let exception = builder.call(abi::find_catch(module, types.len()), types);
    [exception.value(), builder.call(abi::SELECTOR.get(module), &[]).value()]
}

pub(super) fn is_among(builder: &Builder, selector: Value, types: &[Value]) -> Value {
    let module = builder.module();
    if types.iter().any(|ty| ty.is_null()) {
        return module.int(1).constant(-1);
    }
    types.iter().fold(module.int(1).zero(), |found, &ty| {
        let id = builder.call(abi::TYPE_ID.get(module), &[ty]).value();
        builder.or(builder.equal(selector, id), found)
    })
}
