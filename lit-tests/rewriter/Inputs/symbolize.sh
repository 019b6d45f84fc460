#!/bin/sh
# Turns the offsets on its input into functions and lines: symbolize.sh LLVM_MAJOR MODULE
start=$(llvm-objdump -h "$2" | awk '$2 == "CODE" { print $4 }')
[ "$1" -lt 23 ] || start=0
llvm-symbolizer -e "$2" --basenames --functions=short "--adjust-vma=0x$start"
