//! The clauses of a `landingpad`, and the calls that match an exception against them.

use wasmlower_ir::{Builder, Instruction, TypeKind, Value};

use super::abi;

/// The selector of an exception that an exception specification forbids. Any negative value works.
const FORBIDDEN: i64 = -1;

#[derive(Default)]
pub(super) struct Clauses {
    /// The types to catch, in order. Null catches all.
    pub(super) catches: Vec<Value>,
    pub(super) filters: Vec<Filter>,
}

/// An exception specification.
pub(super) struct Filter {
    pub(super) allowed: Vec<Value>,
    /// How many catches come before it.
    rank: usize,
}

impl Clauses {
    pub(super) fn of(pad: Instruction) -> Self {
        let mut clauses = Self::default();
        for clause in pad.value().operands() {
            if clause.ty().kind() == TypeKind::Pointer {
                clauses.catches.push(clause);
            } else {
                let rank = clauses.catches.len();
                clauses.filters.push(Filter { allowed: Vec::from_iter(clause.elements()), rank });
            }
        }
        clauses
    }

    /// Emits the matching, and returns the exception and its selector. Calls `note` for each
    /// filter, outermost first, with its types and an `i1` that is true unless the exception
    /// violates it. An exception that an earlier clause catches does not violate it.
    pub(super) fn select(
        &self,
        builder: &Builder,
        mut note: impl FnMut(&[Value], Value),
    ) -> [Value; 2] {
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
