// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references in sluice.yaml look like placeholders.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { ConfigError } from "../../config/config-error.ts";
import { defaultSettings } from "../../config/defaults.ts";
import { loadConfig } from "../../config/load-config.ts";
import { parseDuration, parseSize } from "../../config/units.ts";
import { scratchFolder } from "../support/scratch.ts";

function load(yaml, { environment = {}, flags = {}, files = {} } = {}) {
  const folder = scratchFolder({ "sluice.yaml": yaml, ...files });
  const { settings, ...config } = loadConfig({ file: join(folder, "sluice.yaml"), environment, flags });
  // Loading adds the file itself, whose folder is never the same twice.
  const private_paths = settings.private_paths.filter((path) => !path.startsWith(folder));
  return { folder, ...config, settings: { ...settings, private_paths } };
}

function problemWith(yaml, options?) {
  try {
    load(yaml, options);
  } catch (error) {
    expect(error).toBeInstanceOf(ConfigError);
    return error.message.replaceAll(/\/\S*\/sluice\.yaml/g, "sluice.yaml");
  }
  throw new Error("It was accepted");
}

describe("units", () => {
  test.each([
    ["0", 0],
    ["512", 512],
    ["1.5kb", 1536],
    ["2 GB", 2 * 1024 ** 3],
    ["4Gi", 4 * 1024 ** 3],
    ["64MiB", 64 * 1024 ** 2],
    ["1,5gb", undefined],
    ["-1kb", undefined],
    ["2 gigs", undefined],
    ["99999999tb", undefined],
  ])("the size %s is %s", (text, bytes) => expect(parseSize(text)).toBe(bytes));

  test.each([
    ["0", 0],
    ["250ms", 250],
    ["1.5s", 1500],
    ["5m", 300_000],
    ["1d", 86_400_000],
    ["30", undefined],
    ["1h30m", undefined],
  ])("the duration %s is %s", (text, millis) => expect(parseDuration(text)).toBe(millis));
});

describe("settings", () => {
  test.each(["", "# nothing\n", "cache:\n  # size: 1gb\ndatasets:\n"])("%j gives the defaults", (yaml) => {
    expect(load(yaml)).toMatchObject({ settings: defaultSettings({ data_dir: resolve(".sluice") }), datasets: [] });
  });

  test("every setting can be set, from the file and from the environment", () => {
    const spell = (key, value) => (/ttl|duration|timeout|interval|_time$|^grace$/.test(key) ? `${value}ms` : value);
    const settings = defaultSettings({
      data_dir: "/state",
      local_roots: ["/a", "/b"],
      allowed_endpoint_hosts: ["a:1"],
    });
    const yaml = JSON.stringify(settings, spell);
    expect(load(yaml).settings).toEqual(settings);

    const variables = Object.entries(JSON.parse(yaml)).flatMap(([key, value]) =>
      value.constructor === Object
        ? Object.entries(value).map(([inner, item]) => [`${key}_${inner}`, item])
        : [[key, value]],
    );
    const environment = Object.fromEntries(
      variables.map(([key, value]) => [`SLUICE_${key}`.toUpperCase(), `${value}`]),
    );
    expect(load("port: 1\ncache: { size: 1mb }", { environment }).settings).toEqual(settings);
  });

  test("flags beat the environment, which beats the file, key by key", () => {
    const { settings } = load("port: 1\nhost: localhost\ncache: { listing_ttl: 1m, schema_ttl: 2m }", {
      environment: { SLUICE_PORT: "2", SLUICE_CACHE_SCHEMA_TTL: "3m", SLUICE_HOST: "", SLUICE_OTHER: "x" },
      flags: { port: "3", host: undefined },
    });
    expect(settings).toMatchObject({ port: 3, host: "localhost", cache: { listing_ttl: 60_000, schema_ttl: 180_000 } });
  });

  test("paths in the file start at its folder, and others at the working folder", () => {
    const { folder, settings } = load("local_roots: [./data, ~/lake]", { flags: { data_dir: "state" } });
    expect(settings.local_roots).toEqual([join(folder, "data"), join(homedir(), "lake")]);
    expect(settings.data_dir).toBe(resolve("state"));
  });

  test("a byte-order mark and CRLF change nothing", () => {
    expect(load("\uFEFFport: 1\r\nlimits:\r\n  spool: 1gb\r\n").settings).toEqual(
      load("port: 1\nlimits: {spool: 1gb}").settings,
    );
  });

  test("lines may end in CR alone, also after a comment", () => {
    expect(load("# Ours\rport: 1\rlimits:\r  spool: 1gb\r").settings).toMatchObject({
      port: 1,
      limits: { spool: 2 ** 30 },
    });
  });

  test.each([
    ["port: 70000", "sluice.yaml, line 1: [port] must be a whole number from 0 to 65535"],
    [
      "port: 1\ncache:\n  listing_ttl: 30",
      "line 3: [cache.listing_ttl] must be a duration from 0 to 24d with its unit",
    ],
    ["limits:\n  memory: 4", "line 2: [limits.memory] must be a size of at least 64mb"],
    [
      "cache:\n\n  listing_tll: 5m",
      "line 3: [cache.listing_tll] is not a setting. The keys here are enabled, size, listing_ttl",
    ],
    ["dataset: {}", "line 1: [dataset] is not a setting"],
    ["__proto__: { port: 1 }", "line 1: [__proto__] is not a setting"],
    ["cache: { enabled: yes }", "[cache.enabled] must be one of true, false"],
    ["cache: 5", "line 1: [cache] must hold keys and values"],
    ["local_roots: ./data", "line 1: [local_roots] must be a list"],
    ["allowed_endpoint_hosts:\n  - a:1\n  - http://b:2", "line 3: [allowed_endpoint_hosts.1] must be host:port"],
    ["datasets: [a]", "line 1: [datasets] must hold keys and values"],
    ["port=1", "line 1: the file must hold keys and values"],
    ["port: 1\nport: 2", "line 2: not valid YAML: Map keys must be unique"],
    ["cache:\n\tsize: 1gb", "line 2: not valid YAML: Tabs are not allowed"],
    ["port: 1\napi_keys: [{ name: a, key: b }]", "line 2: [api_keys.0.role] must be admin or reader"],
    ["port: &a 1\ndata_dir: *a\nhost: *b", "line 3: not valid YAML: an alias has no anchor"],
    ["cache: &a { size: *a }", "line 1: [cache.size] contains itself"],
    [
      Buffer.from("\uFEFFport: 1", "utf16le"),
      "Cannot read sluice.yaml: The encoded data was not valid for encoding utf-8",
    ],
  ])("%j is refused", (yaml, message) => expect(problemWith(yaml)).toContain(message));

  test("all mistakes are reported at once", () => {
    expect(problemWith("port: x\nlog_level: loud").split("\n")).toHaveLength(2);
  });

  test("a mistake outside the file names its variable or flag", () => {
    expect(problemWith("", { environment: { SLUICE_LIMITS_SPOOL: "big" } })).toMatch(
      /^SLUICE_LIMITS_SPOOL: \[limits.spool\]/,
    );
    expect(problemWith("", { flags: { port: "http" } })).toMatch(/^--port: /);
  });
});

describe("definitions and references", () => {
  const options = { environment: { KEY: "k${env:KEY}", PORT: "9300" }, files: { "run/secret": "s3cret\r\n" } };

  test("definitions keep their bodies and their lines", () => {
    const { dataSources, datasets } = load(
      "data_sources:\n  disk: { type: local }\ndatasets:\n  2024: { resource: x }",
    );
    expect(dataSources).toMatchObject([
      { name: "disk", body: { type: "local" }, origin: expect.stringMatching(/yaml, line 2$/) },
    ]);
    expect(datasets).toMatchObject([{ name: "2024", body: { resource: "x" } }]);
  });

  test.each([
    ["${env:KEY}", "k${env:KEY}"],
    ["${file:run/secret}", "s3cret"],
    ["http://host:${env:PORT}/${env:PORT}", "http://host:9300/9300"],
    ["pa$$word$", "pa$$word$"],
    ["$${env:KEY}", "${env:KEY}"],
  ])("%s is %s", (written, value) => {
    expect(load(`data_sources: { a: { b: ['${written}'] } }`, options).dataSources[0].body).toEqual({ b: [value] });
  });

  test("a setting can be a reference", () => {
    expect(load("port: ${env:PORT}", options).settings.port).toBe(9300);
  });

  test.each([
    [
      "${env:MISSING}",
      "line 3: [data_sources.a.password] refers to the environment variable MISSING, which is not set",
    ],
    ["${env:constructor}", "constructor, which is not set"],
    ["${file:none}", "none, which cannot be read"],
    ["${KEY}", "neither ${env:NAME} nor ${file:PATH}"],
    ["{ a: ${env:KEY} }", "put quotes around"],
  ])("%s is refused", (written, message) => {
    expect(problemWith(`data_sources:\n  a:\n    password: ${written}`, options)).toContain(message);
  });

  test.each([
    "!hunter2",
    "*hunter2",
    "@hunter2",
    '"hunter2',
    '"\\uhunter2"',
    "|hunter2",
    "hunter2: x",
    "x${hunter2}",
    "[hunter2",
  ])("the password %s is refused without being shown", (password) =>
    expect(problemWith(`data_sources:\n  a:\n    password: ${password}`)).not.toContain("hunt"),
  );
});
