import type { Sluice } from "../../sluice.ts";
import type { Route } from "../route.ts";

export function securityRoutes({ catalog }: Sluice): Route[] {
  return [
    {
      method: "get",
      path: "/_security/_authenticate",
      access: "reader",
      summary: "The caller's key name, role and name patterns",
      handle: ({ caller: { name, role, names } }) => ({ username: name, roles: [role], names }),
    },
    {
      method: "post",
      path: "/_security/_reencrypt",
      summary: "Encrypts every stored secret anew, with the first encryption key",
      handle: async () => ({ data_sources: await catalog.edit.reencryptSecrets() }),
    },
  ];
}
