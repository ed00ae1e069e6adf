import { expect, test } from "vitest";
import { parseS3Settings } from "../../../connectors/storage/s3-settings.ts";

const keys = { access_key: "key", secret_key: "secret" };
const role_arn = "arn:aws:iam::123456789012:role/reader";

test.each([
  [keys, "static_credentials"],
  [{ ...keys, session_token: "token", region: "eu-west-1", requester_pays: "true" }, "static_credentials"],
  [{ auth: "anonymous", access_key: null }, "anonymous"],
  [{ auth: "managed_identity" }, "managed_identity"],
  [{ ...keys, role_arn, external_id: "outside" }, "assume_role"],
  [{ auth: "assume_role", role_arn }, "assume_role"],
])("%j is %s", (settings, auth) => {
  expect(parseS3Settings(settings).auth).toBe(auth);
});

test.each([
  [undefined, "no credentials were given"],
  [{ access_key: "key" }, "[access_key] and [secret_key] are both required"],
  [{ session_token: "token" }, "both required"],
  [{ ...keys, auth: "anonymous" }, "[access_key] cannot be used with [auth] [anonymous]"],
  [{ ...keys, role_arn }, "[role_arn] cannot be used with [auth] [static_credentials], only with [assume_role]"],
  [{ role_arn }, "[federated_identity] needs a token issuer"],
  [{ ...keys, auth: "assume_role" }, "needs [role_arn]"],
  [{ ...keys, bucket: "b" }, "unknown setting [bucket]"],
  [{ ...keys, endpoint: "minio:9000" }, "[endpoint] must be an absolute http or https URL"],
  [{ ...keys, endpoint: "https://me:pass@minio" }, "without credentials"],
  [{ ...keys, addressing_style: "dns" }, "[addressing_style] must be one of [auto, path, virtual_hosted]"],
])("%j is refused", (settings, message) => {
  expect(() => parseS3Settings(settings)).toThrow(message);
});
