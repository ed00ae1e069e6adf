import { expect, test } from "vitest";
import { instantOf } from "../../../catalog/time-range.ts";
import { timeTicks } from "../../../services/console/results/time-ticks.ts";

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
  ["2020-01-01T00:00Z", "2025-01-01T00:00Z", []],
])("an axis from %s to %s has even labels", (from, to, labels) => {
  expect([...timeTicks(Date.parse(from), Date.parse(to)).values()]).toEqual(labels);
});
