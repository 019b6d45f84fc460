#!/bin/sh
# Stands in for `wasm-tools component embed WIT OBJECT --world WORLD -o OUTPUT` in wasi-libc's build.
# That adds the type of a command's export to crt1-command.o. wasmlower-ld gets it from command.wit.
exec cp "$4" "$8"
