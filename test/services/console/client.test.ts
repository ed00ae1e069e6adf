import { afterAll, expect, test, vi } from "vitest";
import { keepKey, needsKey } from "../../../services/console/api/api-key.ts";
import { parseExactly, send } from "../../../services/console/api/client.ts";

afterAll(() => vi.unstubAllGlobals());

test.each(["123456789012345", "9007199254740993", "-9007199254740993", "0.12345678901234567891", "1E999", "1.5e-999"])(
  "an answer keeps the digits of %s",
  (digits) => expect(String((parseExactly(`{"values": [[${digits}]]}`) as { values: unknown }).values)).toBe(digits),
);

test.each([
  ["the key in use asks for another", "old", true],
  ["an earlier key does not undo a sign-in", "new", false],
])("a refusal of %s", async (_, keyByThen, asks) => {
  vi.stubGlobal("location", { href: "http://localhost/console/" });
  vi.stubGlobal("fetch", async () => new Response(null, { status: 401 }));
  keepKey("old", false);
  const late = send("GET", "/_dashboard");
  keepKey(keyByThen, false);
  await expect(late).rejects.toThrow("does not accept this API key");
  expect(needsKey.value).toBe(asks);
});
