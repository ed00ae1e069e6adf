import { expect, test } from "vitest";
import { instantOf } from "../../../catalog/time-range.ts";
import { bucketsBetween } from "../../../services/console/results/empty-buckets.ts";
import { sortedRows } from "../../../services/console/results/sort-rows.ts";
import { timeTicks } from "../../../services/console/results/time-ticks.ts";
import { listZones, searchZones } from "../../../services/console/time/zone-search.ts";

test.each([
  ["now", "2025-03-10T12:00:00.000Z"],
  ["now-90m", "2025-03-10T10:30:00.000Z"],
  ["now+1w", "2025-03-17T12:00:00.000Z"],
  ["2025-03-01", "2025-03-01T00:00:00.000Z"],
  ["2025-03-01 14:30", "2025-03-01T14:30:00.000Z"],
  ["2025-03-01T14:30:05.5+01:00", "2025-03-01T13:30:05.500Z"],
  ["2025-02-31", null],
  ["yesterday", null],
])("the time %s is %s", (text, instant) => {
  expect(new Date(instantOf(text, Date.parse("2025-03-10T12:00:00Z"))).toJSON()).toBe(instant);
});

test.each([
  ["2025-02-26T10:00Z", "2025-03-03T10:00Z", ["Feb 27", "Feb 28", "Mar 1", "Mar 2", "Mar 3"]],
  ["2025-02-28T22:10Z", "2025-03-01T00:40Z", ["22:30", "23:00", "23:30", "Mar 1", "00:30"]],
  ["2020-01-01T00:00Z", "2025-01-01T00:00Z", ["2020", "2021", "2022", "2023", "2024", "2025"]],
])("an axis from %s to %s has even labels", (from, to, labels) => {
  expect([...timeTicks(Date.parse(from), Date.parse(to), "UTC").values()]).toEqual(labels);
});

const BERLIN = "Europe/Berlin";

test.each([
  ["now/d", "2025-03-31T00:30+02:00", "2025-03-31T00:00+02:00"],
  ["now-1d/d", "2025-03-31T00:30+02:00", "2025-03-30T00:00+01:00"],
  ["now+1d/d", "2025-10-26T00:30+02:00", "2025-10-27T00:00+01:00"],
  ["now/w", "2025-03-30T23:30+02:00", "2025-03-24T00:00+01:00"],
])("%s at %s in Berlin is %s", (text, now, instant) => {
  expect(instantOf(text, Date.parse(now), BERLIN)).toBe(Date.parse(instant));
});

test.each([
  [BERLIN, "2025-10-25T22:00Z", "2025-10-26T03:00Z", "Oct 26,01:00,02:00,02:00,03:00,04:00", "2025-10-25T22:00Z"],
  [BERLIN, "2025-03-28T00:00Z", "2025-04-01T22:00Z", "Mar 29,Mar 30,Mar 31,Apr 1,Apr 2", "2025-03-28T23:00Z"],
  ["Asia/Kolkata", "2025-01-01T00:00Z", "2025-01-01T05:00Z", "06:00,07:00,08:00,09:00,10:00", "2025-01-01T00:30Z"],
  ["Asia/Tokyo", "2024-10-05T00:00Z", "2025-03-05T00:00Z", "Nov,Dec,2025,Feb,Mar", "2024-10-31T15:00Z"],
])("an axis in %s from %s to %s follows its clock", (zone, from, to, labels, first) => {
  const ticks = timeTicks(Date.parse(from), Date.parse(to), zone);
  expect([[...ticks.values()].join(), [...ticks.keys()][0]]).toEqual([labels, Date.parse(first)]);
});

test.each([
  ["10-24T00:00+02 10-25T00:00+02 10-28T00:00+01", "10-26T00:00+02 10-27T00:00+01"],
  ["10-26T00:00+02 10-26T01:00+02 10-26T03:00+01", "10-26T02:00+02 10-26T02:00+01"],
  ["03-30T00:00+01 03-30T03:00+02 03-30T09:00+02", "03-30T06:00+02"],
  ["03-30T00:00+01 03-30T03:00+02 03-30T04:00+02 03-30T08:00+02", "03-30T06:00+02"],
  ["02-01T00:00+01 03-01T00:00+01 05-01T00:00+02", "04-01T00:00+02"],
])("in Berlin, the buckets between %s are %s", (times, between) => {
  const cells = (short: string) => short.split(" ").map((each) => `2025-${each.replace("+", ":00.000+")}:00`);
  expect(bucketsBetween(cells(times), BERLIN)).toEqual(cells(between));
});

test("a table sorts times by their instants", () => {
  const times = ["02:50:00.000+02:00", "02:10:00.000+01:00", "02:10:00.000001+01:00"].map((time) => [
    `2025-10-26T${time}`,
  ]);
  const columns = [{ name: "ts", type: "TIMESTAMP" }];
  expect(sortedRows({ columns, rows: times.toReversed() }, { column: 0, direction: "ascending" })).toEqual(times);
});

test.each([
  ["new york", "America/New_York"],
  ["calcutta", "Asia/Kolkata"],
  ["+05:45", "+05:45 Asia/Kathmandu"],
  ["-03:30", "-03:30 America/St_Johns"],
  ["US/Eastern", "US/Eastern"],
  ["Mars/Olympus", ""],
])("a search for the zone %s finds %s", (typed, names) => {
  const now = Date.UTC(2025, 0);
  expect(
    searchZones(listZones(now), typed, now)
      .map(({ name }) => name)
      .join(" "),
  ).toBe(names);
});
