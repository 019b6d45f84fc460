"""Writes random programs that throw, longjmp and switch fibers, and whose behaviour is defined.

A program's functions are spread over files of different kinds, and call only later functions.
generated/runtime.h explains how they keep to the unwinds that are allowed.
"""

import itertools
import random
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class File:
    name: str
    # Whether it is built with the exception flags of the mode.
    exceptions: bool = True
    # Whether it may mention setjmp and longjmp.
    jumps: bool = True
    # LLVM's pass lowers it, so it avoids what that pass is known to get wrong.
    stock: bool = False

    @property
    def is_cxx(self):
        return self.name.endswith(".cpp")


FILES = [
    File("mixed.cpp"),
    File("other.cpp"),
    File("try_only.cpp", jumps=False),
    File("with_eh.c"),
    File("without_eh.c", exceptions=False),
    File("stock.cpp", stock=True),
]
FILE_WEIGHTS = [5, 2, 1, 1, 2, 1]
# The least and the most statements in a block, by its depth.
STATEMENTS = {1: (3, 6), 2: (1, 3), 3: (0, 2)}


@dataclass(frozen=True)
class Carrier:
    """A type that takes a number into a function and out again."""

    type: str
    pack: str
    unpack: str


CARRIERS = [
    Carrier("unsigned", "{}", "{}"),
    Carrier("unsigned", "{}", "{}"),
    Carrier("uint64_t", "(uint64_t)({}) << 29", "(unsigned)({} >> 29)"),
    Carrier("double", "(double)({})", "(unsigned)({})"),
    Carrier("unsigned __int128", "(unsigned __int128)({}) << 50", "(unsigned)({} >> 50)"),
    Carrier("Pair", "(Pair){{7, {}}}", "({}).high"),
]


@dataclass(frozen=True)
class Function:
    name: str
    file: File
    carrier: Carrier
    variadic: bool
    noexcept: bool

    def declaration(self):
        parameter = "int unused, ..." if self.variadic else f"{self.carrier.type} argument"
        return f"{self.carrier.type} {self.name}(Context c, {parameter})"

    def call(self, callee, context, number):
        argument = "0, " * self.variadic + self.carrier.pack.format(number)
        return self.carrier.unpack.format(f"{callee}({context}, {argument})")


@dataclass(frozen=True)
class Scope:
    context: str
    readable: tuple
    # A variable is not written while a longjmp could make its value indeterminate.
    writable: tuple = ()
    depth: int = 0
    in_loop: bool = False
    in_handler: bool = False
    in_destructor: bool = False


class Body:
    """The statements of one function. Each kind returns its text and the scope that follows it."""

    def __init__(self, rng, function, callees, switches):
        self.rng, self.function, self.callees = rng, function, callees
        self.numbers = itertools.count()
        file = function.file
        has_setjmps = file.jumps and rng.random() < 0.6
        has_handlers = file.is_cxx and not (file.stock and has_setjmps)
        self.weights = {
            self.define: 3,
            self.assign: 3,
            self.call: 6 * bool(callees),
            self.unwind: 6,
            self.branch: 2,
            self.loop: 2,
            self.leave: 1,
            self.array: 1 * (not file.stock),
            self.lend: 2,
            self.use_borrowed: 2,
            self.count_wrappers: 2 * (not has_setjmps and not file.stock),
            self.setjmp: 4 * has_setjmps,
            self.setjmp_in_first_pass: 1 * (has_setjmps and not file.stock),
            self.try_block: 4 * has_handlers,
            self.object: 2 * has_handlers,
            self.switch: 5 * switches,
        }

    def text(self):
        function, carrier = self.function, self.function.carrier
        lines = [function.declaration() + " NOEXCEPT" * function.noexcept + " {"]
        if function.variadic:
            lines.append("va_list list; va_start(list, unused);")
            lines.append(f"{carrier.type} argument = va_arg(list, {carrier.type}); va_end(list);")
        if function.noexcept:
            lines.append("c.may_throw = 0; c.noexcepts++;")
        lines.append(f"const unsigned x = {carrier.unpack.format('argument')};")
        if self.weights[self.count_wrappers]:
            lines.append("const int wrappers = wrappers_above();")
        scope = Scope("c", ("x",))
        lines.append(f"if (is_tired()) {self.return_statement(scope)}")
        return "\n".join([*lines, self.block(scope, self.return_statement), "}"])

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def number(self, scope):
        left, right = self.rng.choices(scope.readable, k=2)
        return f"({left} * {self.rng.randrange(1, 99)}u + {right})"

    def observe(self, scope):
        return f"note({self.number(scope)});"

    def return_statement(self, scope):
        if scope.in_destructor:
            return "return;"
        return f"return {self.function.carrier.pack.format(self.number(scope))};"

    def block(self, scope, ending=None):
        scope = replace(scope, depth=scope.depth + 1)
        lines = ["{"]
        for _ in range(self.rng.randint(*STATEMENTS.get(scope.depth, (0, 0)))):
            (kind,) = self.rng.choices(list(self.weights), list(self.weights.values()))
            text, scope = kind(scope)
            lines.append(text)
        return "\n".join([*lines, (ending or self.observe)(scope), "}"])

    def narrowed(self, scope, changes):
        """Declares a context that differs from the scope's."""
        name = self.name("c")
        edits = " ".join(f"{name}.{change};" for change in changes)
        return f"Context {name} = {scope.context}; {edits}", replace(scope, context=name)

    def declare(self, scope, value):
        name = self.name("v")
        scope = replace(scope, readable=(*scope.readable, name), writable=(*scope.writable, name))
        return f"unsigned {name} = {value};", scope

    def define(self, scope):
        return self.declare(scope, self.rng.choice(["{}", "note({})"]).format(self.number(scope)))

    def assign(self, scope):
        if not scope.writable:
            return self.define(scope)
        return f"{self.rng.choice(scope.writable)} += {self.number(scope)};", scope

    def call(self, scope):
        callee = self.rng.choice(self.callees)
        if self.function.file.stock and callee.noexcept:
            return self.define(scope)
        name, pointer = callee.name, ""
        if self.rng.random() < 0.25:
            name = self.name("p")
            pointer = f"__typeof__({callee.name}) *volatile {name} = {callee.name}; "
        text, scope = self.declare(scope, callee.call(name, scope.context, self.number(scope)))
        return pointer + text, scope

    def unwind(self, scope):
        file, context = self.function.file, scope.context
        ways = [f"maybe_jump({context});", f"maybe_throw({context});"]
        if file.jumps:
            jump = f"longjmp(t->env, {self.number(scope)} % 4)"
            ways.append(f"{{ Target *t = pick_target({context}); if (t) {jump}; }}")
        if file.is_cxx:
            error = f"Error{{{self.number(scope)}, {context}.setjmps}}"
            ways.append(f"if (pick_throw({context}, THROW)) RAISE({error});")
        if scope.in_handler:
            ways += [f"if (pick_throw({context}, RETHROW)) RAISE();"] * 2
        return self.rng.choice(ways), scope

    def switch(self, scope):
        return f"maybe_switch({scope.context});", scope

    def branch(self, scope):
        return (
            f"if (note({self.number(scope)}) % 2) {self.block(scope)} else {self.block(scope)}",
            scope,
        )

    def loop(self, scope):
        index, passes = self.name("i"), self.name("n")
        inner = replace(scope, readable=(*scope.readable, index), in_loop=True)
        head = f"unsigned {index} = 0, {passes} = {self.number(scope)} % 4; {index} < {passes}"
        return f"for ({head}; {index}++) {self.block(inner)}", scope

    def leave(self, scope):
        ways = [self.return_statement(scope)] + ["break;", "continue;"] * scope.in_loop
        return f"if (note({self.number(scope)}) % 3 == 0) {self.rng.choice(ways)}", scope

    def array(self, scope):
        name, size = self.name("a"), self.rng.choice(["40", f"{self.number(scope)} % 200 + 1"])
        text = f"unsigned char {name}[{size}]; fill({name}, sizeof {name});"
        return text, replace(scope, readable=(*scope.readable, f"(unsigned){name}[0]"))

    def lend(self, scope):
        """The address of a local escapes. Callees write through it, even as they unwind."""
        name = self.name("e")
        text, scope = self.narrowed(scope, [f"borrowed = &{name}"])
        text = f"volatile unsigned {name} = {self.number(scope)}; {text}"
        same = f"(unsigned)is_borrowed({scope.context}, &{name})"
        return text, replace(scope, readable=(*scope.readable, name, same))

    def use_borrowed(self, scope):
        return f"*{scope.context}.borrowed += {self.number(scope)};", scope

    def count_wrappers(self, scope):
        """A call that cannot throw, in a function without setjmp, must not get a wrapper."""
        if scope.in_destructor:
            return self.define(scope)
        return "check_wrappers(wrappers);", scope

    def target(self, scope):
        """Declares a jmp_buf. Returns the text, its name, and the scope that may jump to it."""
        target, context = self.name("t"), self.name("c")
        kind = "JUMP" + "_INTO_HANDLER" * scope.in_handler
        kind = "JUMP_INTO_DESTRUCTOR" if scope.in_destructor else kind
        text = f"Target {target}; const Context {context} = "
        text += f"with_target({scope.context}, &{target}, {kind});"
        return text, target, replace(scope, context=context, writable=())

    def setjmp(self, scope):
        text, target, scope = self.target(scope)
        result = self.name("r")
        text += f"\nconst unsigned {result} = setjmp({target}.env);"
        if not self.function.file.stock:
            text += f" check_stack(&{target}, {result});"
        scope = replace(scope, readable=(*scope.readable, result))
        test = self.rng.choice(["", "!"])
        jump = self.rng.choice(["", f"maybe_jump({scope.context});"])
        return f"{text}\nif ({test}{result}) {self.block(scope)} {jump}", scope

    def setjmp_in_first_pass(self, scope):
        """Later passes compute `value` anew, though the copy of the first is unchanged."""
        text, target, inner = self.target(scope)
        index, value, kept = self.name("i"), self.name("v"), self.name("v")
        body = self.block(replace(inner, readable=(*inner.readable, value), in_loop=True))
        return (
            f"{{ {text} unsigned {kept} = 0;\n"
            f"for (unsigned {index} = 0; {index} < 3; {index}++) {{\n"
            f"const unsigned {value} = note({index});\n"
            f"if (!{index}) {{ {kept} = {value};\n"
            f"if (setjmp({target}.env)) {{ note({kept}); break; }} }}\n{body} }} }}"
        ), scope

    def try_block(self, scope):
        catches_all = self.rng.random() < 0.5
        opening, inner = self.narrowed(scope, ["tries++"] + ["may_throw = 1"] * catches_all)
        # It has another value at each call that may throw.
        stage = self.name("v")
        scope = replace(scope, readable=(*scope.readable, stage))
        throw = f"maybe_throw({inner.context});"
        body = f"{{ {throw} {stage} = 1; {self.block(inner)} {stage} = 2; {throw} }}"
        # A longjmp must not leave a handler.
        closed, handling = self.narrowed(replace(scope, in_handler=True), ["target = 0"])
        clauses = [
            ("Detailed &e", f"caught(e, {scope.context});"),
            ("Error e", f"caught(e, {scope.context});"),
            ("unsigned e", "note(e);"),
        ]
        chosen = sorted(self.rng.sample(clauses, self.rng.randint(not catches_all, 2)))
        chosen += [("...", "")] * catches_all
        handlers = [f"catch ({what}) {{ {use} {self.handler(handling)} }}" for what, use in chosen]
        return "\n".join([opening, closed, f"unsigned {stage} = 0; try {body}", *handlers]), scope

    def handler(self, scope):
        """Left to chance, few handlers would be deep enough to hold a setjmp or a rethrow."""
        text = ""
        if self.weights[self.setjmp] and self.rng.random() < 0.4:
            text, scope = self.setjmp(scope)
        return text + self.block(scope, lambda last: self.unwind(last)[0])

    def object(self, scope):
        # A longjmp must not skip a destructor, and nothing may leave one.
        text, scope = self.narrowed(scope, ["target = 0"])
        sealed, dying = self.narrowed(scope, ["may_throw = 0"])
        dying = Scope(dying.context, scope.readable, depth=scope.depth, in_destructor=True)
        action = self.block(dying) if not self.function.file.stock else "{}"
        return (
            f"{text} {sealed}\nObject {self.name('o')}{{{self.number(scope)}, [&] {action}}};",
            scope,
        )


def program(seed, switches=False):
    """Returns each function with its definition. The first is the entry point."""
    rng = random.Random(seed)

    def function(index):
        (file,) = rng.choices(FILES, FILE_WEIGHTS)
        noexcept = index > 0 and not file.stock and file.is_cxx and rng.random() < 0.25
        return Function(
            f"f{seed}_{index}", file, rng.choice(CARRIERS), rng.random() < 0.15, noexcept
        )

    functions = [function(index) for index in range(rng.randint(2, 4))]
    bodies = (Body(rng, f, functions[index + 1 :], switches) for index, f in enumerate(functions))
    return [(body.function, body.text()) for body in bodies]


def write_programs(seeds, directory, switches=False):
    """Several programs share one set of files, because the tools are slow to start."""
    programs = {seed: program(seed, switches) for seed in seeds}
    definitions = [pair for pairs in programs.values() for pair in pairs]
    header = ['#include "runtime.h"', "#ifdef __cplusplus", 'extern "C" {', "#endif"]
    header += [f.declaration() + " NOEXCEPT" * f.noexcept + ";" for f, _ in definitions]
    header += ["#ifdef __cplusplus", "}", "#endif"]

    texts = {file: [text for f, text in definitions if f.file == file] for file in FILES}
    entries = [
        f"{{{seed}, [](Context c) {{ note({first.call(first.name, 'c', 'note(0)')}); }}}},"
        for seed, [(first, _), *_] in programs.items()
    ]
    texts[FILES[0]] += ["const Program programs[] = {", *entries, "{}};"]
    # LLVM's pass lets a longjmp through a try block only in a file that has one.
    texts[FILES[-1]].append("void jump(jmp_buf env) { longjmp(env, 1); }")

    directory.mkdir(parents=True, exist_ok=True)
    for file, lines in texts.items():
        (directory / file.name).write_text("\n".join([*header, *lines, ""]))
