import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    env: { AWS_EC2_METADATA_DISABLED: "true" },
    // Only a guard against hangs: the servers under test share the machine with the tests.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
