// A host for Asyncify's interface. It rewinds a copy of the buffer, at another
// address, and spoils the original.
const UNWOUND = 16, REWOUND = 1 << 19, HEADER = 16;

function begin(wasm, step, buffer, bytes) {
  const view = new DataView(wasm.$frames.buffer);
  const is64 = wasm.address === BigInt;
  [buffer + HEADER + bytes, buffer + REWOUND - HEADER].forEach(
      (value, at) =>
          is64 ? view.setBigUint64(buffer + 8 * at, BigInt(value), true)
               : view.setUint32(buffer + 4 * at, value, true));
  step?.(wasm.address(buffer));
}

/** Gives the exports an `address`, which converts a number to one. */
export function withAddresses(wasm) {
  try {
    wasm.$frames.grow(0);
    return {...wasm, address : Number};
  } catch {
    return {...wasm, address : BigInt};
  }
}

/** For an import. It does its work only once it has been called again. */
export function unwindOnce(wasm, work, standIn) {
  if (wasm?.asyncify_get_state?.() === 2) {
    wasm.asyncify_stop_rewind();
  } else if (wasm?.asyncify_get_state && wasm.$schedules.value) {
    wasm.asyncify_start_unwind(wasm.address(UNWOUND));
    return standIn;
  }
  return work();
}

/** Runs `start` to its end, and calls `count` for each rewind. */
export function rewindAll(wasm, start, count) {
  wasm.$schedules.value = 1;
  try {
    for (let bytes = null;; count()) {
      begin(wasm, null, UNWOUND, 0);
      if (bytes !== null)
        begin(wasm, wasm.asyncify_start_rewind, REWOUND, bytes);
      start();
      if (wasm.asyncify_get_state() === 0)
        return;
      wasm.asyncify_stop_unwind();
      const memory = Buffer.from(wasm.$frames.buffer), first = UNWOUND + HEADER;
      bytes = memory.readUInt32LE(UNWOUND) - first;
      memory.copy(memory, REWOUND + HEADER, first, first + bytes);
      memory.fill(0xa5, first, first + bytes);
    }
  } finally {
    wasm.$schedules.value = 0;
  }
}
