//! Generates modules that throw and catch all the time. wasm-smith's seldom do, and never with the legacy
//! instructions.

use fastrand::Rng;

const FUNCTIONS: usize = 5;
const PARTS: usize = 4;
const DEEPEST: usize = 5;

/// Each tag's payload, code that makes one from an `i32`, and code that makes an `i32` of one.
const TAGS: [(&str, &str, &str); 5] = [
    ("", "drop", "i32.const 3"),
    ("i32", "", ""),
    (
        "i64 f64",
        "i64.extend_i32_s f64.const 2.5",
        "i32.trunc_sat_f64_s i64.extend_i32_u i64.mul i32.wrap_i64",
    ),
    ("i32 externref", "call $object", "call $show"),
    ("i32 exnref", "local.get $exception", "local.tee $exception ref.is_null i32.add"),
];

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// A branch to it takes an `i32`.
    Block,
    Handler,
    Other,
}

struct Generator<'a> {
    random: &'a mut Rng,
    is_legacy: bool,
    has_tail_calls: bool,
    /// It calls only those after it.
    function: usize,
    scopes: Vec<Scope>,
}

pub(crate) fn module(random: &mut Rng) -> String {
    let (is_legacy, has_tail_calls, shares_table) = (random.bool(), random.bool(), random.bool());
    let mut generator =
        Generator { random, is_legacy, has_tail_calls, function: 0, scopes: vec![] };
    let mut text = format!(
        r#"(module (type $type (func (param i32) (result i32)))
           (import "host" "i32" (func $wait (type $type)))
           (import "host" "externref" (func $object (result externref)))
           (import "host" "--" (func $show (param externref)))
           (table {} funcref (elem $wait $f1 $f2 $f3 $f4))"#,
        if shares_table { r#"(export "table")"# } else { "" }
    );
    for (at, tag) in TAGS[..generator.tags()].iter().enumerate() {
        text += &format!("(tag $t{at} (param {}))\n", tag.0);
    }
    let local = if is_legacy { "" } else { "(local $exception exnref)" };
    for function in 0..FUNCTIONS {
        generator.function = function;
        // One throw must not end it all, and each local must show in the result.
        let parts: String =
            (0..PARTS).map(|_| generator.guarded() + " i32.add i32.const 7 i32.mul\n").collect();
        text += &format!(
            "(func $f{function} (export \"f{function}\") (type $type) (local i32 i32 {}) {local}\n\
             i32.const 1 {parts} {} i32.add local.get 1 i32.xor local.get 2 i32.sub)\n",
            "i32 ".repeat(DEEPEST + 1),
            generator.within(&[Scope::Block], DEEPEST - 2)
        );
    }
    text + ")"
}

impl Generator<'_> {
    fn tags(&self) -> usize {
        TAGS.len() - usize::from(self.is_legacy)
    }

    fn within(&mut self, scopes: &[Scope], depth: usize) -> String {
        self.scopes.extend(scopes);
        let code = self.value(depth + 1);
        self.scopes.truncate(self.scopes.len() - scopes.len());
        code
    }

    /// As `value`, in a `try` that catches all.
    fn guarded(&mut self) -> String {
        let (seen, is_legacy) = (self.random.u8(..3), self.is_legacy);
        let code = self.within(&[Scope::Block], 0);
        match is_legacy {
            true => format!("try (result i32) {code} catch_all local.get {seen} end"),
            false => format!(
                "block (result i32) block try_table (result i32) (catch_all 0) {code} end br 1 end local.get {seen} end"
            ),
        }
    }

    /// The depth of a random scope of that kind.
    fn label(&mut self, kind: Scope) -> Option<usize> {
        let depths = self.scopes.iter().rev().enumerate().filter(|(_, scope)| **scope == kind);
        self.random.choice(Vec::from_iter(depths.map(|(depth, _)| depth)))
    }

    /// Code that leaves an `i32`.
    fn value(&mut self, depth: usize) -> String {
        let (local, tag) = (self.random.u32(..3), self.random.usize(..self.tags()));
        if depth > DEEPEST {
            return [format!("local.get {local}"), format!("i32.const {}", self.random.u8(..))]
                [self.random.usize(..2)]
            .clone();
        }
        let (first, callee) = (
            self.value(depth + 1 + self.random.clone().usize(..2)),
            self.random.usize(..FUNCTIONS),
        );
        let callee = if callee > self.function { callee } else { 0 };
        let seldom = |code: String| {
            format!("{first} local.tee {local} i32.const 1 i32.and if {code} end local.get {local}")
        };
        match self.random.u8(..16) {
            0 => format!("local.get {local} {first} local.tee {local} call $wait i32.sub"),
            1 | 2 => format!("{first} i32.const 5 i32.mul {} i32.add", self.value(depth + 1)),
            3 => format!(
                "{first} call {}",
                if callee == 0 { "$wait".into() } else { format!("$f{callee}") }
            ),
            4 => format!("{first} i32.const {callee} call_indirect (type $type)"),
            5 if self.has_tail_calls => {
                seldom(format!("local.get 0 i32.const {callee} return_call_indirect (type $type)"))
            }
            6 | 7 => seldom(format!("local.get 1 {} throw $t{tag}", TAGS[tag].1)),
            8 | 9 if self.is_legacy => self
                .label(Scope::Handler)
                .map_or(first.clone(), |at| seldom(format!("rethrow {}", at + 1))),
            8 | 9 => seldom(
                "local.get $exception ref.is_null br_if 0 local.get $exception throw_ref".into(),
            ),
            10 => {
                let (rounds, body) = (3 + depth, self.within(&[Scope::Other], depth));
                format!(
                    "i32.const 2 local.set {rounds} loop (result i32) {body}\n\
                     local.get {rounds} i32.const 1 i32.sub local.tee {rounds} br_if 0 end"
                )
            }
            11 => format!(
                "{first} local.get {local} i32.const 1 i32.and br_if {}",
                self.label(Scope::Block).unwrap_or(0)
            ),
            _ if self.is_legacy => self.legacy_try(depth),
            _ => self.try_table(tag, depth),
        }
    }

    fn legacy_try(&mut self, depth: usize) -> String {
        let mut code = format!("try (result i32) {}\n", self.within(&[Scope::Block], depth));
        if self.random.u8(..3) == 0 {
            return code + &format!("delegate {}", self.random.usize(..self.scopes.len()));
        }
        for _ in 0..self.random.u8(..3) {
            let tag = self.random.usize(..self.tags());
            code += &format!(
                "catch $t{tag} {} {} i32.xor\n",
                TAGS[tag].2,
                self.within(&[Scope::Handler], depth)
            );
        }
        if self.random.bool() {
            code += &format!("catch_all {}\n", self.within(&[Scope::Handler], depth));
        }
        code + "end"
    }

    fn try_table(&mut self, tag: usize, depth: usize) -> String {
        let (payload, _, fold) = TAGS[tag];
        let (clause, results, handler) = match self.random.u8(..4) {
            0 => (format!("catch $t{tag}"), payload.to_owned(), fold.to_owned()),
            1 => (
                format!("catch_ref $t{tag}"),
                format!("{payload} exnref"),
                format!("local.set $exception {fold}"),
            ),
            2 => ("catch_all".into(), String::new(), "i32.const 9".into()),
            _ => (
                "catch_all_ref".into(),
                "exnref".into(),
                "local.set $exception i32.const 11".into(),
            ),
        };
        let body = self.within(&[Scope::Block, Scope::Other, Scope::Block], depth);
        let rest = self.within(&[Scope::Block], depth);
        format!(
            "block (result i32) block (result {results}) try_table (result i32) ({clause} 0) {body} end br 1 end\n\
             {handler} {rest} i32.xor end"
        )
    }
}
