"""Plays an IDE, which drives a debugger through the Debug Adapter Protocol.

It stops the program in `probe_at`, and prints what the IDE would show there, and after `coro-next`.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

SCRIPT = Path(os.environ["PLUGIN"]).parents[1] / "share/wasmlower/coro_frame.py"


class Adapter:
    def __init__(self, command: list[str]) -> None:
        self.process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sent, self.thread, self.unread = 0, 0, list[Any]()

    def send(self, command: str, **arguments: Any) -> int:
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()
        return self.sent

    def wait_for(self, key: str, value: Any) -> Any:
        while not (found := [message for message in self.unread if message.get(key) == value]):
            length = int(self.process.stdout.readline().partition(b":")[2])
            self.process.stdout.readline()
            self.unread.append(json.loads(self.process.stdout.read(length)))
        self.unread.remove(found[0])
        return found[0]

    def ask(self, command: str, **arguments: Any) -> Any:
        """The body of the response, or else only a `result` that says it was refused."""
        response = self.wait_for("request_seq", self.send(command, **arguments))
        return response.get("body") if response["success"] else {"result": "refused"}

    def stack_at_next_stop(self) -> list[Any]:
        self.thread = self.wait_for("event", "stopped")["body"]["threadId"]
        return list(self.ask("stackTrace", threadId=self.thread)["stackFrames"])


def show(frame: Any) -> None:
    path = Path(frame.get("source", {}).get("path", ""))
    print(f"frame {frame['name']} at {path.name if path.is_file() else '?'}:{frame['line']}")


def inspect(adapter: Adapter, frame: Any, expressions: list[str]) -> None:
    for scope in adapter.ask("scopes", frameId=frame["id"])["scopes"]:
        if scope["name"] in ("Arguments", "Locals"):
            found = adapter.ask("variables", variablesReference=scope["variablesReference"])
            for variable in found["variables"]:
                print(f"  {variable['name']} = {variable['value']}")
    for text in expressions:
        found = adapter.ask("evaluate", expression=text, frameId=frame["id"], context="watch")
        print(f"  watch {text} = {found['result']}")
    found = adapter.ask("evaluate", expression="p id", frameId=frame["id"], context="repl")
    print(f"  console: {found['result'].strip().splitlines()[-1]}")


def interrupt_step(adapter: Adapter) -> None:
    """lldb runs no stop hook then, but the step must still clear up."""
    adapter.ask("continue", threadId=adapter.thread)
    adapter.stack_at_next_stop()
    adapter.ask("evaluate", expression="coro-next", context="repl")
    time.sleep(0.5)
    adapter.ask("pause", threadId=adapter.thread)
    adapter.stack_at_next_stop()
    command = "script print('watchpoints:', lldb.target.num_watchpoints)"
    for _ in range(20):
        found = adapter.ask("evaluate", expression=command, context="repl")["result"]
        if "watchpoints: 0" in found:
            break
        time.sleep(0.5)
    print("after a pause,", found.strip().splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("debugger", choices=["gdb", "lldb"])
    parser.add_argument("program")
    parser.add_argument("expressions", nargs="*", help="to evaluate in the first awaiter")
    options = parser.parse_args()

    if options.debugger == "gdb":
        adapter = Adapter([os.environ["GDB_WITH_DAP"], "-nx", "-q", "-i=dap", "-x", str(SCRIPT)])
    else:
        adapter = Adapter(["lldb-dap"])
    try:
        adapter.ask("initialize", adapterID="test", linesStartAt1=True, pathFormat="path")
        start = [f"command script import '{SCRIPT}'"]
        adapter.send("launch", program=options.program, disableASLR=False, initCommands=start)
        adapter.wait_for("event", "initialized")
        adapter.ask("setFunctionBreakpoints", breakpoints=[{"name": "probe_at"}])
        adapter.ask("configurationDone")
        stack = adapter.stack_at_next_stop()
        for frame in stack:
            show(frame)
        awaiter = next(frame for frame in stack if "[awaiter 1]" in frame["name"])
        inspect(adapter, awaiter, options.expressions)
        print("in the second awaiter")
        inspect(adapter, stack[stack.index(awaiter) + 1], [])
        print("in the running coroutine")
        inspect(adapter, stack[1], ["id"])
        print("after coro-next")
        adapter.ask("evaluate", expression="coro-next 1", frameId=stack[0]["id"], context="repl")
        for frame in adapter.stack_at_next_stop():
            show(frame)
        if options.debugger == "lldb":
            interrupt_step(adapter)
        adapter.ask("disconnect", terminateDebuggee=True)
    finally:
        adapter.process.kill()


if __name__ == "__main__":
    main()
