// Runs a build for wasmlower-cost: node -e THIS KIND EXPORT FILE ARGUMENT...
// KIND is wasi or emscripten. With an empty EXPORT, the module is a command.
const [kind, name, ...args] = process.argv.slice(1);
const numbers = () => args.slice(1).map(
    text => text.endsWith("n") ? BigInt(text.slice(0, -1)) : Number(text));

function invoke(exported) {
  if (!exported) {
    console.error(`error: the module does not export \`${name}\``);
    process.exit(1);
  }
  console.log(String(exported(...numbers())));
}

if (kind === "emscripten") {
  invoke(require(args[0])[`_${name}`]);
} else {
  const wasi = new (require("node:wasi").WASI)(
      {version : "preview1", args, preopens : {"." : "."}});
  const module =
      new WebAssembly.Module(require("node:fs").readFileSync(args[0]));
  const imports = wasi.getImportObject();
  for (const {module : from, name} of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] ??= () => {
      console.error(`error: the module called \`${
          name}\`, which none of the given files defines`);
      process.exit(1);
    };
  }
  const instance = new WebAssembly.Instance(module, imports);
  if (name) {
    wasi.initialize(instance);
    invoke(instance.exports[name]);
  } else {
    process.exitCode = wasi.start(instance);
  }
}
