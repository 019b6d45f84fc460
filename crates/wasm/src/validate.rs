//! Checks that engines will take a module, and says which function and feature they will not.

use anyhow::{Result, anyhow, bail};
use wasmparser::types::Types;
use wasmparser::{BinaryReader, FunctionBody, Parser, ValidPayload, Validator, WasmFeatures};

use crate::describe::describe;

/// All that we can edit. The rest have branches or types that a [`crate::Body`] lacks.
pub(crate) const FEATURES: WasmFeatures = WasmFeatures::all()
    .difference(WasmFeatures::STACK_SWITCHING)
    .difference(WasmFeatures::CUSTOM_DESCRIPTORS)
    .difference(WasmFeatures::SHARED_EVERYTHING_THREADS);

pub(crate) const TYPED_REFERENCES: WasmFeatures =
    WasmFeatures::FUNCTION_REFERENCES.union(WasmFeatures::GC);

const LARGEST_FUNCTION_BYTES: usize = 7_654_321;

/// Also returns the features that the module may go on to use.
pub(crate) fn input(bytes: &[u8]) -> Result<(Types, WasmFeatures)> {
    if Parser::is_component(bytes) {
        bail!("it is a component; rewrite its core module before that is wrapped");
    }
    let untyped = FEATURES.difference(TYPED_REFERENCES);
    let with = |features: WasmFeatures| module(bytes, features).map(|types| (types, features));
    with(untyped).or_else(|_| with(FEATURES))
}

pub(crate) fn module(bytes: &[u8], features: WasmFeatures) -> Result<Types> {
    let (mut validator, mut allocations) =
        (Validator::new_with_features(features), Default::default());
    for payload in Parser::new(0).parse_all(bytes) {
        match validator.payload(&payload?)? {
            ValidPayload::Func(function, body) => {
                let mut function = function.into_validator(allocations);
                let fault = match function.validate(&body) {
                    Err(error) => Some(explain(&error, &body)),
                    Ok(()) => (body.as_bytes().len() > LARGEST_FUNCTION_BYTES).then(|| {
                        format!("engines take no function of over {LARGEST_FUNCTION_BYTES} bytes")
                    }),
                };
                if let Some(fault) = fault {
                    bail!("in {}: {fault}", describe(bytes, function.index()));
                }
                allocations = function.into_allocations();
            }
            ValidPayload::End(types) => return Ok(types),
            _ => {}
        }
    }
    Err(anyhow!("it has no end"))
}

/// wasmparser names each feature that it knows, but LLVM has one that it does not.
fn explain(error: &wasmparser::Error, body: &FunctionBody) -> String {
    let offset = error.offset().saturating_sub(body.range().start) as usize;
    let mut reader = BinaryReader::new(body.as_bytes().get(offset..).unwrap_or_default(), 0);
    match (reader.read_u8(), reader.read_var_u32()) {
        (Ok(0xfd), Ok(0x120..=0x14f)) | (Ok(0xfc), Ok(0x30 | 0x31)) => {
            "half-precision instructions (fp16) are not supported; compile it without -mfp16".into()
        }
        _ => error.to_string(),
    }
}
