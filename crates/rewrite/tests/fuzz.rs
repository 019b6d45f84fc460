//! Runs modules of wasm-smith's before and after each pass. `WASMLOWER_SEEDS=FIRST..END` chooses others.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use arbitrary::Unstructured;
use wasm_encoder::ExportKind;
use wasm_smith::Config;
use wasmlower_wasm::Module;

use crate::harness::{self, Leaving, Pair, finished, probes, throwing};

const SEEDS: Range<u64> = 0..150;
/// So many share a run of Node.js.
const BATCH: usize = 100;

const REFUSALS: [&str; 5] = [
    "a switch cannot pass",
    "an unwind cannot leave",
    "an unwind cannot pass",
    "room for only one value",
    "through the host unseen",
];

/// Each name spells the results, for run.mjs.
const IMPORTS: &str = r#"(module
  (import "host" "" (func))
  (import "host" "-" (func (param i32 f64)))
  (import "host" "--" (func (param externref)))
  (import "host" "i32" (func (param i32) (result i32)))
  (import "host" "i64" (func (param f32) (result i64)))
  (import "host" "f64" (func (result f64)))
  (import "host" "externref" (func (result externref)))
  (import "host" "i32,f32,i32" (func (param i64) (result i32 f32 i32))))"#;

fn generate(random: &mut fastrand::Rng) -> Result<Vec<u8>> {
    let config = Config {
        available_imports: Some(wat::parse_str(IMPORTS)?),
        export_everything: true,
        min_funcs: 3,
        max_funcs: 12,
        min_types: 4,
        max_types: 16,
        max_instructions: random.usize(30..400),
        max_memories: 2,
        max_tables: 2,
        max_element_segments: 4,
        max_data_segments: 2,
        max_globals: 8,
        max_tags: 2,
        max_memory32_bytes: 1 << 17,
        max_memory64_bytes: 1 << 17,
        max_table_elements: 32,
        memory_max_size_required: true,
        table_max_size_required: true,
        allow_start_export: false,
        // Otherwise most modules would end before their first event.
        disallow_traps: random.u8(..4) != 0,
        exceptions_enabled: random.u8(..4) == 0,
        gc_enabled: random.u8(..10) == 0,
        branch_hinting_enabled: true,
        // These would let two runs of one module differ, or wait for ever.
        canonicalize_nans: true,
        relaxed_simd_enabled: false,
        threads_enabled: false,
        // Node.js lacks these.
        compact_imports_enabled: false,
        wide_arithmetic_enabled: false,
        ..Config::default()
    };
    let data: Vec<u8> = (0..random.usize(2_000..30_000)).map(|_| random.u8(..)).collect();
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&data))?;
    let fuel = module.ensure_termination(1).map_err(|error| anyhow::anyhow!("{error}"))?;
    let bytes = module.to_bytes();
    let mut module = Module::parse(&bytes)?;
    harness::export(&mut module, "fuel", ExportKind::Global, fuel);
    Ok(module.finish()?.bytes)
}

fn hide(input: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    module
        .exports_mut()
        .retain(|export| export.name.starts_with('$') || export.kind == ExportKind::Memory);
    Ok(module.finish()?.bytes)
}

#[derive(Default, Debug)]
struct Tally {
    agree: u64,
    /// Of those, how many resumed or unwound at all.
    exercised: u64,
    refused: u64,
}

fn pairs_for(seed: u64, tallies: &mut BTreeMap<String, Tally>) -> Result<Vec<Pair>> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (generated, rarity) = (generate(random)?, [3, 10, 40][random.usize(..3)]);
    let probed = probes::add(&generated, random, rarity)?;
    // This pair has drivers alone, so the first has no function that we have emitted.
    let driven = probes::add(&generated, random, 0)?;
    let by_trap = harness::unwind(&probed, Leaving::Trap)?;
    let (folded, memory64) = (harness::unwind(&probed, Leaving::FoldedChecks), random.bool());
    let to_suspend = folded.as_ref().ok().filter(|_| random.bool()).unwrap_or(&probed).clone();

    // Without its other exports, a module has its tables to itself.
    let everywhere = probes::add_everywhere(&generated, random, rarity)?;
    let everywhere = if random.bool() { everywhere } else { hide(&everywhere)? };
    let text = throwing::module(random);
    let throwing = probes::add_everywhere(&wat::parse_str(&text)?, random, rarity)?;
    let lowered = finished::lower(&throwing)?;

    let mut pairs: Vec<Pair> = Vec::new();
    for (pass, before, after) in [
        ("emit", &driven, harness::copy(&driven)),
        ("add", &by_trap, harness::unwind(&probed, Leaving::Checks)),
        ("fold", &by_trap, folded),
        ("suspend", &probed, harness::suspend(&to_suspend, memory64)),
        ("asyncify", &everywhere, finished::asyncify(&everywhere, memory64, &[])),
        ("asyncify_throwing", &throwing, finished::asyncify(&throwing, memory64, &[])),
        ("lower", &everywhere, finished::lower(&everywhere)),
        ("lower_throwing", &throwing, Ok(lowered.clone())),
        ("lower_and_asyncify", &throwing, finished::asyncify(&lowered, memory64, &[])),
    ] {
        match after {
            Ok(after) => {
                pairs.push(Pair { name: format!("{pass}-{seed}"), before: before.clone(), after });
            }
            Err(error) if REFUSALS.iter().any(|text| format!("{error:#}").contains(text)) => {
                tallies.entry(pass.into()).or_default().refused += 1;
            }
            Err(error) => return Err(error.context(format!("{pass}, for seed {seed}"))),
        }
    }
    Ok(pairs)
}

#[test]
fn generated_modules_behave_the_same() -> Result<()> {
    let seeds =
        match std::env::var("WASMLOWER_SEEDS").ok().as_ref().and_then(|text| text.split_once(".."))
        {
            Some((first, end)) => first.parse()?..end.parse()?,
            None => SEEDS,
        };
    let (seeds, mut tallies) = (Vec::from_iter(seeds), BTreeMap::new());
    for batch in seeds.chunks(BATCH) {
        let mut pairs: Vec<Pair> = Vec::new();
        for &seed in batch {
            pairs.extend(pairs_for(seed, &mut tallies)?);
        }
        for (pair, run) in pairs.iter().zip(harness::compare(&pairs)) {
            let tally = tallies.entry(pair.name.split('-').take(1).collect()).or_default();
            tally.agree += 1;
            tally.exercised += u64::from(run.resumes + run.unwinds > 0);
        }
    }
    println!("{tallies:#?}");
    for pass in ["add", "fold", "suspend", "asyncify", "asyncify_throwing", "lower_and_asyncify"] {
        assert!(
            2 * tallies[pass].exercised >= seeds.len() as u64,
            "most runs of {pass} proved nothing"
        );
    }
    Ok(())
}
