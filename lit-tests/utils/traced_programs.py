"""Writes a seeded tree of coroutines on coro/trace/Inputs/library.h, for async_traces.py."""

import itertools
import random

DEEPEST = 3
ALONE = [
    ["check();"],
    ["sum = sum + 1; // works"],
    ["co_await Tick{};"],
    ["co_await Declines{};"],
    ["co_await OtherThread{};"],
    ["try { co_await Throws{}; } catch (int) {", "check(); }"],
    ["co_await Lock{};", "co_await Tick{};", "check();", "unlock();"],
]


class Program:
    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), ['#include "library.h"']
        self.numbers = itertools.count()

    def coroutine(self, kind, depth, parameter="", first=(), last=(), remark=""):
        """Returns its name."""
        name = f"c{next(self.numbers)}"
        # One that starts at once has no awaiter until it has been suspended.
        body = ["co_await Later{};"] * (kind in ("Eager", "Detached")) + list(first)
        for _ in range(self.random.randint(1, 3)):
            is_leaf = depth == DEEPEST or self.random.random() < 0.3
            body += self.random.choice(ALONE) if is_leaf else self.with_child(depth + 1)
        body += ["sum = sum + 1; // works", "check();", *last, "co_return;"]
        inlining = self.random.choice(["", "[[gnu::noinline]] ", "static "])
        self.lines += [f"{inlining}{kind} {name}({parameter}) {{{remark}"]
        self.lines += [f"  {line}" for line in body] + ["}"]
        return name

    def with_child(self, depth):
        def child(kind="Task", **options):
            return self.coroutine(kind, depth, **options)

        def awaiting(form, *names):
            return [f"{form.format(*names)} // awaits {' '.join(names)}"]

        def joined():
            return child("Detached", parameter="Counter *counter", last=["arrive(counter);"])

        def detached():
            return [f"{child('Detached')}();"]

        def by_name():
            name = child()
            lines = [f"{{ Task task = {name}();", "check();"]
            return lines + awaiting("co_await named(task); }}", name)

        def generated():
            name = child("Generator", first=["co_yield 1;"], last=["co_yield 2;"])
            loop = awaiting("for (Generator values = {}(); co_await values;)", name)
            return [*loop, "{ co_await Tick{};", "check(); }"]

        def cancelled():
            name = self.coroutine("Task", DEEPEST, first=["co_await std::suspend_always{};"])
            return [f"{{ Task task = {name}(); task.handle.resume();", "check(); }", "check();"]

        def through_channel():
            options = {"last": ["channel.write();"], "remark": " // may be cut short"}
            name = child("Detached", parameter="Channel &channel", **options)
            return ["{ Channel channel;", f"co_await channel.read({name}); }}"]

        def through_event():
            options = {"last": ["scheduler.post(event.waiter);"], "remark": " // may be cut short"}
            name = child("Detached", parameter="Event &event", **options)
            return [f"{{ Event event{{{{}}, {name}}};", "co_await event; }"]

        forms = [
            lambda: awaiting("co_await {}();", child()),
            lambda: awaiting("for (int i = 0; i < 2; i++) co_await {}();", child()),
            lambda: awaiting("co_await nested({}());", child()),
            lambda: awaiting("co_await bridged({}());", child()),
            lambda: awaiting("co_await posted({}());", child()),
            lambda: awaiting("co_await {}();", child("Eager")),
            lambda: awaiting("co_await all({}(), {}());", child(), child()),
            lambda: awaiting("co_await join({}, {});", joined(), joined()),
            lambda: awaiting("try {{ co_await {}(); }} catch (int) {{}}", child(last=["throw 1;"])),
            detached,
            by_name,
            generated,
            cancelled,
            through_channel,
            through_event,
        ]
        return self.random.choice(forms)()


def generate(seed):
    program = Program(seed)
    roots = ", ".join(f"{program.coroutine('Task', 0)}()" for _ in range(2))
    main = f"""int main() {{
  step(true);
  Task roots[] = {{{roots}}};
  for (Task &root : roots)
    scheduler.post(root.handle);
  scheduler.run();
  step(false);
  return unfinished + wasmlower_async_suspended(nullptr, 0);
}}
"""
    return "\n".join([*program.lines, main])
