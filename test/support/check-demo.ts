// Checks the built command, which the tests do not use: the demo answers, serves and stops cleanly.
import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SLUICE_AS_BUILT, spawnServer } from "./programs.ts";

const folder = await mkdtemp(join(tmpdir(), "sluice-demo-"));
const demo = await spawnServer([...SLUICE_AS_BUILT, "demo"], folder);
try {
  console.log(demo.output);
  assert.match(demo.output, /checkout +│ payments +│ +\d+/);
  assert.equal((await fetch(`${demo.url}/health`)).status, 200);
  assert.match(await (await fetch(`${demo.url}/console/`)).text(), /assets\/index-/);
  assert.equal((await fetch(`${demo.url}/_dashboard/access-logs`)).status, 200);
} finally {
  const status = await demo.stop();
  await rm(folder, { recursive: true });
  assert.equal(status, 0);
}
