wasmlower_ir::link_llvm!();
