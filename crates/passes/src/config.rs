//! The typed configuration of all passes, and the command-line options that fill it in.

use crate::diagnostic::Refusal;
use crate::{async_trace, coro, fiber, unwind};

/// The default is what a user gets who loads the plugin and gives no option.
#[derive(Default)]
pub struct Config {
    pub async_trace: async_trace::Options,
    pub coro: coro::Options,
    pub fiber: fiber::Options,
    pub unwind: unwind::Options,
}

/// A command-line option. A host offers it to the user, and passes its value to the setter.
pub struct Setting {
    pub name: &'static str,
    pub help: &'static str,
    pub setter: Setter,
}

#[derive(Clone, Copy)]
pub enum Setter {
    Switch(fn(&mut Config, bool)),
    /// A path, or one of a few words. If it is none of those, the error lists them.
    Word(fn(&mut Config, &str) -> Result<(), String>),
    /// Names, which the user separates by commas.
    List(fn(&mut Config, Vec<String>)),
}

impl Setting {
    /// Applies a [`Setter::Word`]. An empty word stands for the default.
    pub fn set_word(&self, config: &mut Config, word: &str) -> Result<(), Refusal> {
        match self.setter {
            Setter::Word(set) if !word.is_empty() => set(config, word).map_err(|known| {
                let cause = format!("unknown value `{word}` for -{}", self.name);
                Refusal::new(cause, format!("use {known}"))
            }),
            _ => Ok(()),
        }
    }
}

pub(crate) static ASYNC_TRACE_SETTINGS: [Setting; 1] = [Setting {
    name: "wasmlower-async-trace",
    help: "Let the program trace its coroutines, with the runtime in this directory",
    setter: Setter::Word(|config, path| {
        config.async_trace.runtime = Some(path.into());
        Ok(())
    }),
}];

pub(crate) static CORO_SETTINGS: [Setting; 3] = [
    Setting {
        name: "wasmlower-coro",
        help: "Whether to keep coroutines' variables visible: on, live, keep, off",
        setter: Setter::Word(|config, word| choose(word, &coro::MODES, &mut config.coro.mode)),
    },
    Setting {
        name: "wasmlower-coro-mark-destroyed",
        help: "Add a store by which a debugger knows that a coroutine has been destroyed",
        setter: Setter::Switch(|config, is_on| config.coro.marks_destroyed = is_on),
    },
    Setting {
        name: "wasmlower-coro-script",
        help: "The script that gdb is to load with a program that has coroutines",
        setter: Setter::Word(|config, path| {
            config.coro.script = Some(path.to_owned());
            Ok(())
        }),
    },
];

pub(crate) static FIBER_SETTINGS: [Setting; 7] = [
    Setting {
        name: "wasmlower-fiber",
        help: "Which files get fiber-safe thread-locals: marked, all, off",
        setter: Setter::Word(|config, word| choose(word, &fiber::SCOPES, &mut config.fiber.scope)),
    },
    Setting {
        name: "wasmlower-fiber-check",
        help: "Only list what may go wrong: off, warn, error",
        setter: Setter::Word(|config, word| choose(word, &fiber::CHECKS, &mut config.fiber.check)),
    },
    Setting {
        name: "wasmlower-fiber-strategy",
        help: "How thread-local accesses are protected: reload, accessor, split",
        setter: Setter::Word(|config, word| {
            choose(word, &fiber::STRATEGIES, &mut config.fiber.strategy)
        }),
    },
    Setting {
        name: "wasmlower-fiber-suspend",
        help: "Names or patterns of functions that suspend a fiber, beside the marked ones",
        setter: Setter::List(|config, names| config.fiber.suspend_names = names),
    },
    Setting {
        name: "wasmlower-fiber-quiet",
        help: "Give only the warnings that are asked for by name",
        setter: Setter::Switch(|config, is_on| config.fiber.quiet = is_on),
    },
    Setting {
        name: "wasmlower-fiber-on-wasi-threads",
        help: "As -wasmlower-fiber=all, if the target is wasm32-wasip1-threads",
        setter: Setter::Switch(|config, is_on| config.fiber.on_wasi_threads = is_on),
    },
    Setting {
        name: "wasmlower-fiber-warn",
        help: "Warnings to give, as NAME, to silence, as no-NAME, or to fail on, as error=NAME",
        setter: Setter::List(|config, words| config.fiber.warnings = words),
    },
];

pub(crate) static UNWIND_SETTINGS: [Setting; 7] = [
    Setting {
        name: "wasmlower-unwind",
        help: unwind::Selection::HELP,
        setter: Setter::Word(|config, word| {
            config.unwind.selection = word.parse()?;
            Ok(())
        }),
    },
    Setting {
        name: "wasmlower-unwind-plain",
        help: "Guard each call by itself, with no optimisation",
        setter: Setter::Switch(|config, is_on| config.unwind.plain = is_on),
    },
    Setting {
        name: "wasmlower-unwind-check",
        help: "Stop an unwind at a frame that was not lowered and would run on",
        setter: Setter::Switch(|config, is_on| config.unwind.checks_frames = Some(is_on)),
    },
    Setting {
        name: "wasmlower-unwind-checked-at-link",
        help: "The link goes through wasmlower-ld, so even -O0 needs no frame check",
        setter: Setter::Switch(|config, is_on| config.unwind.is_checked_at_link = is_on),
    },
    Setting {
        name: "wasmlower-unwind-wrapped",
        help: "In the linker, the symbols of --wrap, of which nothing may be assumed",
        setter: Setter::List(|config, names| config.unwind.wrapped = names),
    },
    Setting {
        name: "wasmlower-unwind-at-link",
        help: "With -flto, lower in the linker, which must load the plugin",
        setter: Setter::Switch(|config, is_on| config.unwind.at_link = is_on),
    },
    Setting {
        name: "wasmlower-unwind-runtime",
        help: "For Emscripten, the directory of the runtime that each object is to carry, or none",
        setter: Setter::Word(|config, path| {
            config.unwind.runtime_bitcode = (!path.is_empty()).then(|| path.into());
            Ok(())
        }),
    },
];

fn choose<T: Copy + Into<Field>, Field>(
    word: &str,
    choices: &[(&str, T)],
    field: &mut Field,
) -> Result<(), String> {
    let Some(&(_, value)) = choices.iter().find(|(name, _)| *name == word) else {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        return Err(format!("one of {}", names.join(", ")));
    };
    *field = value.into();
    Ok(())
}
