// The scheduler for the runtime that mod.rs adds. It keeps saved frames outside
// the module, and resumes each at another address than it was saved at.
const FIRST = 16, RESUMED = 1 << 19;

/**
 * Runs `start` to its end. Returns its result, and whether it suspended. If
 * so, the true results are in globals.
 */
export function schedule(wasm, start) {
  if (!wasm.$resume)
    return {result : start(), suspends : false};
  const address = typeof wasm.$frame.value === "bigint" ? BigInt : Number;
  const memory = Buffer.from(wasm.$frames.buffer), saved = [];
  const reset = () => {
    wasm.$frame.value = address(0), wasm.$flag.value = 0;
    wasm.$top.value = FIRST;
  };
  reset();
  wasm.$schedules.value = 1;
  try {
    const result = start();
    for (let suspends = false;;) {
      if (wasm.$frame.value)
        suspends = true, wasm.$deliver();
      for (let end = wasm.$top.value; end > FIRST;) {
        const size = memory.readUInt32LE(end - 8);
        saved.push(Buffer.from(memory.subarray(end - size, end)));
        end -= size;
      }
      reset();
      const frame = saved.pop();
      if (!frame)
        return {result, suspends};
      frame.copy(memory, RESUMED);
      wasm.$frame.value = address(RESUMED);
      wasm.$resume(frame.readUInt32LE(frame.length - 4));
    }
  } finally {
    reset();
    wasm.$schedules.value = 0;
  }
}
