import { setFlagsFromString } from "node:v8";
import { run } from "./program.ts";

// Set after the imports, since a changed flag voids Node's cache of compiled code.
// Swept in the background, dead buffers still count when V8 decides to collect its whole heap, which it then does for
// every 30 MB or so that is downloaded.
setFlagsFromString("--no-concurrent-array-buffer-sweeping");
// Young buffers count too, and V8 may let the heap grow by less than they take, so that it never stops collecting.
setFlagsFromString("--heap-growing-percent=200");

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

process.exitCode = await run(process.argv.slice(2), process);
