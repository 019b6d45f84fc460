//! A source map, which is a file of its own. Its one line has a *segment* for each place in the module.
//! That is the offset in the file, and unless the place has no source, its file, line, column and perhaps
//! a name. Each number is written as the difference from the one before.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::module::Module;
use crate::moves::Placement;
use crate::write::{Output, code_start};

type Segment = Vec<i64>;

const MOST_FIELDS: usize = 5;

impl Module<'_> {
    /// Turns the input's source map into that of `output`.
    pub(crate) fn correct_source_map(&self, old: &str, output: &Output) -> Result<String> {
        let mut map: Value = serde_json::from_str(old).context("the source map is not JSON")?;
        let mappings = map["mappings"].as_str().context("the source map has no `mappings`")?;
        let old = decode(mappings)?;
        let new_code_start = i64::from(code_start(&output.bytes));

        let (moves, mut new): (_, Vec<Segment>) = (self.moves(), Vec::new());
        let address = |segment: &Segment| segment[0] - self.old_code_start as i64;
        for placement in moves.within(0..u32::MAX).flatten() {
            let from = |bound: u32| old.partition_point(|segment| address(segment) < bound.into());
            let own = &old[from(placement.old.start)..from(placement.old.end)];
            new.extend(place(own, placement, address));
        }
        // A function's first segment replaces the one that ends the function before.
        new.sort_by_key(|segment| segment[0]);
        new.dedup_by(|later, earlier| {
            (later[0] == earlier[0]).then(|| earlier.clone_from(later)).is_some()
        });
        new.iter_mut().for_each(|segment| segment[0] += new_code_start);
        map["mappings"] = encode(&new)?.into();
        Ok(map.to_string())
    }
}

/// The segments of one function at their new addresses, and one without a source after them.
fn place(
    own: &[Segment],
    placement: &Placement,
    address: impl Fn(&Segment) -> i64,
) -> Vec<Segment> {
    let moved = own.iter().map(|segment| {
        [&[placement.start_of(address(segment) as u32).into()], &segment[1..]].concat()
    });
    moved.chain((!own.is_empty()).then(|| vec![placement.new.end.into()])).collect()
}

fn decode(mappings: &str) -> Result<Vec<Segment>> {
    let (mut segments, mut fields): (Vec<Segment>, [i64; MOST_FIELDS]) = Default::default();
    for text in mappings.split(',').filter(|text| !text.is_empty()) {
        let (mut digits, mut count) = (text.bytes().peekable(), 0);
        while digits.peek().is_some() {
            ensure!(count < MOST_FIELDS, "the source map's segment `{text}` is too long");
            let difference = vlq::decode(&mut digits)
                .map_err(|_| anyhow!("the source map's segment `{text}` is not one for Wasm"))?;
            fields[count] = fields[count].wrapping_add(difference);
            count += 1;
        }
        segments.push(fields[..count].to_vec());
    }
    segments.sort_by_key(|segment| segment[0]);
    Ok(segments)
}

fn encode(segments: &[Segment]) -> Result<String> {
    let (mut text, mut previous): (Vec<u8>, [i64; MOST_FIELDS]) = Default::default();
    for segment in segments {
        text.extend((!text.is_empty()).then_some(b','));
        for (&field, previous) in segment.iter().zip(&mut previous) {
            vlq::encode(field.wrapping_sub(std::mem::replace(previous, field)), &mut text)?;
        }
    }
    Ok(String::from_utf8(text)?)
}
