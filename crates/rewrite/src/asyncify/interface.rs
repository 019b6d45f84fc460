//! What a runtime sees: two globals, and five functions that it calls as exports or as imports.

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{ExportKind, MemoryType, ValType};
use wasmlower_wasm::snippets::{place, trap};
use wasmlower_wasm::{Body, Export, Import, Module, Op, Plain, Signature};

use super::options::Options;

const MODULE: &str = "asyncify";

/// The values of the state.
const NORMAL: i32 = 0;
pub(super) const UNWINDING: i32 = 1;
pub(super) const REWINDING: i32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    StartUnwind,
    StopUnwind,
    StartRewind,
    StopRewind,
    GetState,
}

const STEPS: [(Step, &str); 5] = [
    (Step::StartUnwind, "start_unwind"),
    (Step::StopUnwind, "stop_unwind"),
    (Step::StartRewind, "start_rewind"),
    (Step::StopRewind, "stop_rewind"),
    (Step::GetState, "get_state"),
];

/// `None` for an import from another module than the interface's.
pub(super) fn step_of(import: &Import) -> Result<Option<Step>> {
    match STEPS.iter().find(|(_, name)| *name == import.name) {
        _ if import.module != MODULE => Ok(None),
        Some(&(step, _)) => Ok(Some(step)),
        None => bail!(
            "it imports {}, which is not one of {}",
            import.full_name(),
            STEPS.map(|(_, name)| name).join(", ")
        ),
    }
}

/// A buffer begins with two addresses: its *top*, where the next frame goes, and its end.
#[derive(Clone, Copy)]
pub(super) struct Interface {
    pub(super) state: u32,
    /// The global with the address of the current buffer.
    pub(super) data: u32,
    pub(super) memory: u32,
    pub(super) address: ValType,
}

impl Interface {
    pub(super) fn add(module: &mut Module, options: &Options) -> Result<Self> {
        let is_ours = |name: &str| STEPS.iter().any(|(_, step)| name == format!("{MODULE}_{step}"));
        if let Some(export) = module.exports().iter().find(|export| is_ours(&export.name)) {
            bail!(
                "it exports `{}`, so it has been through --asyncify already; give the module from before that",
                export.name
            );
        }
        let memory = choose_memory(module, options)?;
        let address = module.address_type(memory);
        let [state, data] =
            [("__asyncify_state", ValType::I32), ("__asyncify_data", address)].map(|(name, ty)| {
                if options.imports_globals {
                    return module.import_global("env", name, ty);
                }
                let export = Export {
                    name: name.into(),
                    kind: ExportKind::Global,
                    index: module.add_global(ty),
                };
                module.exports_mut().extend(options.exports_globals.then(|| export.clone()));
                export.index
            });
        let full = module.add_function(
            "asyncify: the buffer is too small for the stack",
            Signature::default(),
            trap(),
        );
        let interface = Self { state, data, memory, address };
        STEPS
            .into_iter()
            .try_for_each(|(step, name)| interface.add_step(module, step, name, full))?;
        Ok(interface)
    }

    fn add_step(self, module: &mut Module, step: Step, name: &str, full: u32) -> Result<()> {
        let body = match step {
            Step::StartUnwind => self.setter(UNWINDING, full),
            Step::StartRewind => self.setter(REWINDING, full),
            Step::StopUnwind | Step::StopRewind => self.setter(NORMAL, full),
            Step::GetState => {
                let mut body = Body::new(&[]);
                body.push(Plain::GlobalGet(self.state)).end();
                body
            }
        };
        let results: &[ValType] = if step == Step::GetState { &[ValType::I32] } else { &[] };
        let name = format!("{MODULE}_{name}");
        let index = module.add_body(&name, results, &body);
        module.exports_mut().push(Export { name, kind: ExportKind::Func, index });
        for (function, import) in (0..).zip(module.imports().to_vec()) {
            if step_of(&import)? == Some(step) {
                ensure!(
                    module.signature_of(function) == module.signature_of(index),
                    "it imports {} with the wrong type; declare it as Asyncify's documentation does",
                    import.full_name()
                );
                module.replace_import(function, index);
            }
        }
        Ok(())
    }

    fn setter(self, state: i32, full: u32) -> Body {
        let mut body = Body::new((state != NORMAL).then_some(self.address).as_slice());
        body.push(Plain::I32Const(state)).push(Plain::GlobalSet(self.state));
        if state != NORMAL {
            body.push_parameters().push(Plain::GlobalSet(self.data));
        }
        body.extend(self.is_overfull()).push_if([Op::call(full)]).end();
        body
    }

    pub(super) fn is_overfull(self) -> impl Iterator<Item = Op> {
        let (end, is_above) =
            (self.field(self.either(4, 8)), self.either(Plain::I32GtU, Plain::I64GtU));
        self.top().into_iter().chain(end).chain([is_above.into()])
    }

    pub(super) fn top(self) -> [Op; 2] {
        self.field(0)
    }

    fn field(self, offset: u32) -> [Op; 2] {
        let place = place(self.memory, offset, size_of::<u32>());
        [Plain::GlobalGet(self.data), self.either(Plain::I32Load(place), Plain::I64Load(place))]
            .map(Op::from)
    }

    /// Sets the top to the address in a local.
    pub(super) fn set_top(self, local: u32) -> [Plain<'static>; 3] {
        let place = place(self.memory, 0, size_of::<u32>());
        let store = self.either(Plain::I32Store(place), Plain::I64Store(place));
        [Plain::GlobalGet(self.data), Plain::LocalGet(local), store]
    }

    pub(super) fn size(self, bytes: u32) -> Plain<'static> {
        self.either(Plain::I32Const(bytes as i32), Plain::I64Const(bytes.into()))
    }

    /// Chooses by the width of an address.
    pub(super) fn either<T>(self, narrow: T, wide: T) -> T {
        if self.address == ValType::I64 { wide } else { narrow }
    }
}

fn choose_memory(module: &mut Module, options: &Options) -> Result<u32> {
    if options.adds_memory || module.memory_count() == 0 {
        let pages = options.added_pages.filter(|_| options.adds_memory).unwrap_or(1);
        let (minimum, maximum) = (pages, Some(pages));
        let ty =
            MemoryType { minimum, maximum, memory64: false, shared: false, page_size_log2: None };
        return Ok(module.add_memory(ty));
    }
    if module.memory_count() == 1 {
        return Ok(0);
    }
    let name = options.memory.as_deref().unwrap_or("memory");
    let is_it = |export: &&Export| export.kind == ExportKind::Memory && export.name == name;
    module.exports().iter().find(is_it).map(|export| export.index).with_context(|| {
        format!(
            "it has several memories, and exports none as `{name}`; \
             name the one for the buffers with --pass-arg=asyncify-memory@NAME"
        )
    })
}
