//! Keeps the references of saved frames in a table, as memory cannot hold one.
//!
//! A frame stores the reference's slot. Slot 0 stands for null, and any other is free while it is null.
//! The search for a free one goes round the table, which doubles whenever half of it is in use.

use std::collections::HashMap;

use wasm_encoder::{BlockType, Function, RefType, ValType};
use wasmlower_wasm::{Module, Signature};

const FIRST_SLOTS: u64 = 16;

#[derive(Default)]
pub(crate) struct References(HashMap<RefType, Helpers>);

#[derive(Clone, Copy)]
pub(crate) struct Helpers {
    /// Takes a reference, and returns its slot.
    pub(crate) keep: u32,
    /// The reverse, which frees the slot, and traps if that is free.
    pub(crate) take: u32,
}

struct Store {
    ty: RefType,
    table: u32,
    /// Globals, with the number of slots in use and the one that was filled last.
    used: u32,
    last: u32,
}

impl References {
    pub(crate) fn helpers(&mut self, module: &mut Module, ty: RefType) -> Helpers {
        *self.0.entry(ty).or_insert_with(|| {
            let (used, last) = (module.add_global(ValType::I32), module.add_global(ValType::I32));
            let store = Store { ty, table: module.add_table(ty, FIRST_SLOTS), used, last };
            let from_to = |from, to| Signature { parameters: vec![from], results: vec![to] };
            Helpers {
                keep: module.add_function(
                    "wasmlower.keep_reference",
                    from_to(ty.into(), ValType::I32),
                    store.keep(),
                ),
                take: module.add_function(
                    "wasmlower.take_reference",
                    from_to(ValType::I32, ty.into()),
                    store.take(),
                ),
            }
        })
    }
}

impl Store {
    fn keep(&self) -> Function {
        let (&Self { ty, table, used, last }, mut function) = (self, Function::new([]));
        let code = &mut function.instructions();
        code.i32_const(0).local_get(0).ref_is_null().br_if(0).drop();
        code.global_get(used).i32_const(1).i32_add().global_set(used);

        code.global_get(used)
            .table_size(table)
            .i32_const(1)
            .i32_shr_u()
            .i32_ge_u()
            .if_(BlockType::Empty);
        code.ref_null(ty.heap_type).table_size(table).table_grow(table);
        code.i32_const(0).i32_lt_s().if_(BlockType::Empty).unreachable().end().end();

        code.loop_(BlockType::Empty);
        code.global_get(last).table_size(table).i32_const(1).i32_sub().i32_rem_u();
        code.i32_const(1).i32_add().global_set(last);
        code.global_get(last).table_get(table).ref_is_null().i32_eqz().br_if(0).end();
        code.global_get(last).local_get(0).table_set(table).global_get(last).end();
        function
    }

    fn take(&self) -> Function {
        let (&Self { ty, table, used, .. }, mut function) = (self, Function::new([]));
        let code = &mut function.instructions();
        code.local_get(0).table_get(table).ref_is_null().local_get(0).i32_const(0).i32_ne();
        code.i32_and().if_(BlockType::Empty).unreachable().end();
        code.local_get(0).table_get(table);
        code.local_get(0).ref_null(ty.heap_type).table_set(table);
        code.global_get(used).local_get(0).i32_const(0).i32_ne().i32_sub().global_set(used).end();
        function
    }
}
