//! Source names for the fields of `__coro_frame`, which the splitter calls `__int_32_1` and the like.
//!
//! A slot holds one value of a variable, which need not be its present one. So a field has the
//! variable's bare name only if the variable lives there, or never has another value. Otherwise the
//! name tells the line on which it got that value, as in `balance_line12`.

use std::collections::{BTreeMap, HashSet};

use crate::coro::formula::{Formula, Term};
use wasmlower_ir::debug::{Record, SourceType, Variable, op};
use wasmlower_ir::{Function, Module, Value};

const FRAME: &str = "__coro_frame";

struct Occupant {
    record: Record,
    line: u32,
    /// Whether the variable lives in the field. It may then share the field with variables of other
    /// scopes.
    is_object: bool,
}

/// The variables that have been seen at each offset.
#[derive(Default)]
pub(super) struct Fields(BTreeMap<u64, Vec<Occupant>>);

impl Fields {
    pub(super) fn note(
        &mut self,
        record: &Record,
        formula: &Formula,
        frame: Value,
        line: u32,
        module: Module,
    ) {
        let (frame, start) = frame.base_and_offset(module);
        let Some((_, offset)) = formula.as_address(record).filter(|&(base, _)| base == frame)
        else {
            return;
        };
        let occupants = self.0.entry(offset.wrapping_sub(start as u64)).or_default();
        if !record.variable.is_inlined()
            && occupants.iter().all(|other| other.record.variable != record.variable)
        {
            let is_object = formula.0.last() == Some(&Term::Apply(vec![op::DEREF]));
            occupants.push(Occupant { record: record.clone(), line, is_object });
        }
    }

    /// Renames the fields of `frame`'s type. All functions of the coroutine share that type, so
    /// this acts only for the `.resume` function, which has records of every variable.
    pub(super) fn name(&self, frame: Variable, function: Function) {
        let fields =
            frame.ty().and_then(SourceType::as_class).map(SourceType::fields).unwrap_or_default();
        let mut taken: HashSet<String> = fields.iter().map(|field| field.name()).collect();
        for field in fields.into_iter().filter(|_| function.name().ends_with(".resume")) {
            let occupants = self.0.get(&field.offset()).map_or(&[][..], Vec::as_slice);
            let Some(best) = occupants.iter().min_by_key(|occupant| occupant.line != 0) else {
                continue;
            };
            let sharers: Vec<String> =
                occupants.iter().filter(|occupant| occupant.is_object).map(name_of).collect();
            let wanted = if sharers.len() > 1 { sharers.join("_or_") } else { name_of(best) };
            taken.remove(&field.name());
            let numbered = (2..).map(|number| format!("{wanted}_{number}"));
            let name = [wanted.clone()]
                .into_iter()
                .chain(numbered)
                .find(|name| taken.insert(name.clone()));
            let is_whole = sharers.len() <= 1 && best.record.fragment.is_none();
            let variable = best.record.variable;
            let fits = is_whole && variable.bits() == Some(field.bits());
            if let Some(ty) = variable.ty().filter(|_| fits) {
                field.set_type(ty);
            }
            field.rename(&name.expect("some number is free"));
        }
    }
}

pub(super) fn is_frame(variable: Variable) -> bool {
    variable.is_outermost() && variable.name() == FRAME
}

fn name_of(occupant: &Occupant) -> String {
    let mut name = occupant.record.variable.name();
    if let Some(fragment) = occupant.record.fragment {
        name += &format!("_byte{}", fragment.offset / 8);
    }
    if occupant.line != 0 {
        name += &format!("_line{}", occupant.line);
    }
    name
}
