//! Frames in a runtime's buffer, and the helpers that push and pop them.
//!
//! A frame is its values and then one *word*, which says which function it belongs to and at which site that
//! was. A helper moves a *group* of values of one type, and all functions share the helpers. Popped values
//! come back in globals, as a function may not have several results.
//!
//! A frame holds no address in the buffer, and a rewind leaves its bytes alone. So a runtime may copy a buffer,
//! scan it for pointers, or rewind it many times. Only a reference can be restored just once.
//!
//! What does not fit is counted and not written. Nothing but the runtime runs during an unwind, and its next
//! step then traps. That is where runtimes expect the trap, and explain it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use wasm_encoder::ValType;
use wasmlower_wasm::snippets::trap;
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{Body, Label, Module, Op, Plain, Signature};

use super::interface::{Interface, REWINDING, UNWINDING};
use super::resume::Resumer;
use crate::suspend::references::References;
use crate::suspend::results::Results;
use crate::suspend::stored::Stored;
use crate::suspend::{ExceptionSavers, Obstacle};

const LARGEST_GROUP: usize = 8;

/// A word is `SALT + (function's number << SITE_BITS) + site's number`. A function with more sites than these
/// bits count has several numbers. The salt makes it unlikely that other data passes for a word.
const SITE_BITS: i32 = 10;
const SALT: i32 = 0xa500_0000_u32 as i32;

/// Each is the name of a function that traps, so a backtrace shows it.
pub(super) mod stops {
    pub(crate) const STATE: &str = "asyncify: an instrumented function runs in the wrong state";
    pub(crate) const FRAME: &str =
        "asyncify: the rewind has called another function than the one that unwound";
    pub(crate) const LIST: &str = "asyncify: a call has unwound that the lists rule out; mend them, or give asyncify-trust-lists";
    pub(crate) const FOREIGN: &str =
        "asyncify: a legacy handler cannot keep an exception of the host's";
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    ty: ValType,
    count: usize,
    /// For the group that ends with the word, how many numbers its function has.
    numbers: Option<usize>,
}

pub(super) struct Frame {
    /// As in [`crate::suspend::Steps`].
    pub(super) save: Vec<Op>,
    pub(super) restore: Vec<Op>,
    /// Pushes whether the next frame is another function's.
    pub(super) is_not_next: Vec<Op>,
}

pub(super) struct Buffer {
    pub(super) interface: Interface,
    pub(super) results: Results,
    pub(super) resume_callee: u32,
    /// Pushes the function's number from the next frame.
    next_number: u32,
    /// Raises the top by a size, and returns whether it is now past the end.
    reserve: u32,
    /// Lowers the top by a size, and returns it.
    release: u32,
    /// The function of each number.
    entries: Vec<u32>,
    helpers: HashMap<Group, (u32, u32)>,
    stops: HashMap<&'static str, u32>,
    references: References,
    exception_savers: Option<ExceptionSavers>,
}

impl Buffer {
    pub(super) fn new(module: &mut Module, interface: Interface) -> Self {
        let mut declare = |name: &str, parameters: &[ValType], result: ValType| {
            module.add_function(
                name,
                Signature { parameters: parameters.into(), results: vec![result] },
                trap(),
            )
        };
        let (word, address) = (ValType::I32, interface.address);
        let (entries, helpers, stops, references, exception_savers) = Default::default();
        Self {
            resume_callee: declare("asyncify.resume_callee", &[word], word),
            next_number: declare("asyncify.next_number", &[], word),
            reserve: declare("asyncify.reserve", &[address], word),
            release: declare("asyncify.release", &[address], address),
            results: Results::new(&[]),
            interface,
            entries,
            helpers,
            stops,
            references,
            exception_savers,
        }
    }

    /// Plans the frame of `entry`, which a rewind will call with zeros.
    pub(super) fn frame(
        &mut self,
        module: &mut Module,
        entry: u32,
        sites: usize,
        locals: &[(u32, ValType)],
    ) -> Frame {
        let (number, numbers) =
            (Plain::I32Const(self.entries.len() as i32), sites.div_ceil(1 << SITE_BITS));
        self.entries.extend(std::iter::repeat_n(entry, numbers));
        let mut by_type: BTreeMap<ValType, Vec<u32>> = BTreeMap::new();
        locals.iter().for_each(|&(local, ty)| by_type.entry(ty).or_default().push(local));
        let words = by_type.remove(&ValType::I32).unwrap_or_default();
        let (words, last) =
            words.split_at(words.len().saturating_sub(1) / LARGEST_GROUP * LARGEST_GROUP);
        let lists =
            by_type.iter().map(|(&ty, locals)| (ty, &locals[..])).chain([(ValType::I32, words)]);
        let groups = lists.flat_map(|(ty, locals)| {
            locals.chunks(LARGEST_GROUP).map(move |group| (ty, group, None))
        });

        let (mut save, mut restores): (Vec<Op>, Vec<Vec<Op>>) = Default::default();
        for (ty, locals, numbers) in groups.chain([(ValType::I32, last, Some(numbers))]) {
            let (push, pop) = self.helpers(module, Group { ty, count: locals.len(), numbers });
            let number = numbers.map(|_| Op::from(number.clone()));
            save.extend(locals.iter().map(|&local| Plain::LocalGet(local).into()));
            save.extend(number.clone().into_iter().chain([Op::call(push)]));
            let mut restore: Vec<Op> = number.into_iter().chain([Op::call(pop)]).collect();
            for (at, &local) in locals.iter().enumerate() {
                let global = self.results.carrier(module, (ty, at));
                restore.extend([Plain::GlobalGet(global), Plain::LocalSet(local)].map(Op::from));
            }
            restores.push(restore);
        }
        let mut is_not_next = vec![Op::call(self.next_number)];
        is_not_next.extend(
            [number, Plain::I32Sub, Plain::I32Const(numbers as i32), Plain::I32GeU].map(Op::from),
        );
        Frame { save, restore: restores.into_iter().rev().flatten().collect(), is_not_next }
    }

    /// Adds a function that a rewind calls for a frame of `signature`'s parameters. It pushes them, and
    /// runs what `then` adds. Returns the code that saves them from the first locals, which `then` gets too.
    pub(super) fn record(
        &mut self,
        module: &mut Module,
        name: &str,
        Signature { parameters, results }: Signature,
        then: impl FnOnce(&mut Body, &[Op]),
    ) -> Result<Vec<Op>, Obstacle> {
        if !parameters.iter().copied().all(has_zero) {
            return Err(Obstacle::TypedReference);
        }
        let entry =
            module.add_function(name, Signature { parameters: Vec::new(), results }, trap());
        let mut body = Body::new(&[]);
        let locals: Vec<(u32, ValType)> =
            parameters.iter().map(|&ty| (body.add_local(ty), ty)).collect();
        let frame = self.frame(module, entry, 1, &locals);
        let save: Vec<Op> = [Plain::I32Const(0).into()].into_iter().chain(frame.save).collect();
        body.extend(frame.restore).push(Plain::Drop);
        then(body.extend(locals.iter().map(|&(local, _)| Plain::LocalGet(local))), &save);
        module.replace_body(entry, body.end());
        Ok(save)
    }

    pub(super) fn exception_savers(
        &mut self,
        module: &mut Module,
    ) -> Result<ExceptionSavers, Obstacle> {
        if let Some(known) = &self.exception_savers {
            return Ok(known.clone());
        }
        let (any, mut by_tag) = (module.add_tag() as usize, Vec::new());
        for tag in module.tags() {
            let signature =
                Signature { parameters: module.payload_of(tag).into(), results: Vec::new() };
            let mut body = Body::new(&signature.parameters);
            let throw = |body: &mut Body, _: &[Op]| _ = body.push(Plain::Throw(tag));
            body.extend(self.record(module, "asyncify.throw_again", signature, throw)?);
            by_tag.push(module.add_body("asyncify.save_exception", &[], body.end()));
        }
        let savers = ExceptionSavers {
            any: by_tag.remove(any),
            by_tag,
            foreign: self.stop(module, stops::FOREIGN),
        };
        Ok(self.exception_savers.insert(savers).clone())
    }

    pub(super) fn stop(&mut self, module: &mut Module, reason: &'static str) -> u32 {
        *self
            .stops
            .entry(reason)
            .or_insert_with(|| module.add_function(reason, Signature::default(), trap()))
    }

    fn helpers(&mut self, module: &mut Module, group: Group) -> (u32, u32) {
        if let Some(&known) = self.helpers.get(&group) {
            return known;
        }
        let stored = Stored::new(module, &mut self.references, self.interface.memory, group.ty);
        let helpers = (self.add_push(module, group, stored), self.add_pop(module, group, stored));
        *self.helpers.entry(group).or_insert(helpers)
    }

    /// It takes the values. With the word, the site's number comes before them, and the function's after.
    fn add_push(&self, module: &mut Module, group: Group, stored: Stored) -> u32 {
        use Plain::*;
        let (count, words) = (group.count as u32, u32::from(group.numbers.is_some()));
        let mut body = Body::new(&vec![group.ty; group.count + 2 * words as usize]);
        let address = body.add_local(self.interface.address);
        body.extend(self.interface.top()).push(LocalSet(address));
        body.push(self.interface.size((count + words) * stored.size()));
        body.push(Op::call(self.reserve)).push(Op::BrIf(Label::FUNCTION));
        for at in 0..count {
            body.extend([LocalGet(address), LocalGet(words + at)])
                .extend(stored.store(at * stored.size()));
        }
        if group.numbers.is_some() {
            body.push(LocalGet(address))
                .extend(first_word(count + 1))
                .extend([LocalGet(0), I32Add]);
            body.extend(stored.store(count * stored.size()));
        }
        module.add_body("asyncify.push", &[], body.end())
    }

    /// With the word, it takes the function's number, and returns the site's.
    fn add_pop(&mut self, module: &mut Module, group: Group, stored: Stored) -> u32 {
        use Plain::*;
        let count = group.count as u32;
        let words: &[ValType] = if group.numbers.is_some() { &[ValType::I32] } else { &[] };
        let (mut body, word) = (Body::new(words), Stored::word(self.interface.memory));
        let address = body.add_local(self.interface.address);
        body.push(self.interface.size((count + words.len() as u32) * stored.size()));
        body.push(Op::call(self.release)).push(LocalSet(address));
        for at in 0..count {
            let (global, offset) =
                (self.results.carrier(module, (group.ty, at as usize)), at * stored.size());
            body.push(LocalGet(address)).extend(stored.load(offset)).push(GlobalSet(global));
            // The reference has left its slot. Unless it was null, another rewind will trap at slot -1.
            if let ValType::Ref(_) = group.ty {
                body.extend([LocalGet(address), LocalGet(address)]).extend(word.load(offset));
                body.extend([I32Eqz, I32Const(1), I32Sub]).extend(word.store(offset));
            }
        }
        if let Some(numbers) = group.numbers {
            body.push(LocalGet(address))
                .extend(word.load(count * word.size()))
                .extend(first_word(0));
            body.extend([
                I32Sub,
                LocalTee(0),
                LocalGet(0),
                I32Const((numbers as i32) << SITE_BITS),
                I32GeU,
            ]);
            body.push_if([Op::call(self.stop(module, stops::FRAME))]);
        }
        module.add_body("asyncify.pop", words, body.end())
    }

    /// Writes the functions that the rest has only called.
    pub(super) fn finish(mut self, module: &mut Module) -> Result<()> {
        use Plain::*;
        let most = 1 << (i32::BITS as i32 - SITE_BITS);
        ensure!(
            self.entries.len() <= most,
            "it has over {most} functions to instrument; leave some out with a list"
        );
        let interface @ Interface { state, memory, address, .. } = self.interface;
        let (add, subtract) = interface.either((I32Add, I32Sub), (I64Add, I64Sub));

        let mut body = self.begin_in_state(module, &[address], UNWINDING);
        body.extend(interface.top())
            .extend([LocalGet(0), add, LocalSet(0)])
            .extend(interface.set_top(0));
        module.replace_body(self.reserve, body.extend(interface.is_overfull()).end());

        let mut body = self.begin_in_state(module, &[address], REWINDING);
        body.extend(interface.top()).extend([LocalGet(0), subtract.clone(), LocalTee(0)]);
        module.replace_body(self.release, body.extend(interface.set_top(0)).end());

        let (mut body, word) = (self.begin_in_state(module, &[], REWINDING), Stored::word(memory));
        body.extend(interface.top())
            .extend([interface.size(word.size()), subtract])
            .extend(word.load(0));
        body.extend([I32Const(SALT), I32Sub, I32Const(SITE_BITS), I32ShrU]);
        module.replace_body(self.next_number, body.end());

        let wrong_frame = self.stop(module, stops::FRAME);
        let resumer = Resumer {
            results: &mut self.results,
            state,
            next_number: self.next_number,
            wrong_frame,
        };
        let body = resumer.write(module, &self.entries);
        module.replace_body(self.resume_callee, &body);
        Ok(())
    }

    fn begin_in_state(&mut self, module: &mut Module, parameters: &[ValType], state: i32) -> Body {
        let mut body = Body::new(parameters);
        body.extend([Plain::GlobalGet(self.interface.state), Plain::I32Const(state), Plain::I32Ne]);
        body.push_if([Op::call(self.stop(module, stops::STATE))]);
        body
    }
}

/// Pushes the word for site 0 of the function whose number is in this local.
fn first_word(number: u32) -> [Plain<'static>; 5] {
    use Plain::*;
    [LocalGet(number), I32Const(SITE_BITS), I32Shl, I32Const(SALT), I32Add]
}
