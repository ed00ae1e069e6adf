import { renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Struct, Wire } from "../../../connectors/parquet/metadata/thrift.ts";
import { chunksOf, duckFile, editFooter, int32, pagedFile } from "./files.ts";
import { describeLocalLake, describeStores } from "./lake.ts";

const good = await duckFile("SELECT i::VARCHAR AS x FROM range(100) t(i)");
const footerStart = good.length - 8 - good.readUInt32LE(good.length - 8);
const overwritten = (start: number, length: number) => Buffer.from(good).fill(0xff, start, start + length);
const page = chunksOf(good, 0)[0] as { start: number; size: number };

describeStores((lake) => {
  test.each([
    ["a few bytes", Buffer.from("PAR1"), "only 4 bytes"],
    ["a cut file", good.subarray(0, -20), "cut short or is not Parquet"],
    ["another format", Buffer.from("id,name\n1,ann\n2,bob\n"), "is not Parquet"],
    ["an encrypted footer", Buffer.concat([good.subarray(0, -4), Buffer.from("PARE")]), "encrypted"],
    ["encrypted columns", editFooter(good, (footer) => footer.set(8, Wire.struct, new Struct())), "encrypted"],
    ["a wild footer length", Buffer.concat([good.subarray(0, -8), int32(2e9), good.subarray(-4)]), "claims 2000000000"],
    ["a scrambled footer", overwritten(footerStart + 2, 30), "its metadata"],
    ["a missing chunk", editFooter(good, (footer) => footer.structs(4)[0]?.setList(1, Wire.struct, [])), "schema"],
    ["a scrambled page header", overwritten(page.start, 12), "damaged"],
    ["scrambled data", overwritten(page.start + 25, page.size - 25), "damaged"],
  ])("%s among good files is named", async (_, bad, cause) => {
    const files = { "a.parquet": good, "b.parquet": good, "c.parquet": bad, "d.parquet": good };
    const error = await lake.scan(files).catch((thrown) => thrown);
    expect(error).toMatchObject({ type: "external_client_exception", message: expect.stringContaining(cause) });
    expect(error.message).toMatch(/^Cannot read dataset \[\w+\]: \[(s3|file):[^\]]+\/c\.parquet\]/);
    expect(error.message).not.toContain("spool");
    expect((await lake.scan(good)).rows).toHaveLength(100);
  });

  test("damage that is met while converting is named too", async () => {
    const reading = lake.scan(overwritten(page.start, 12), { declare: { x: "long" } });
    await expect(reading).rejects.toThrow(/\.parquet\]: it is damaged/);
  });

  test("a string that is not UTF-8 is named", async () => {
    const file = pagedFile({ columnData: [{ name: "x", data: ["a?b"], type: "STRING" }], codec: "UNCOMPRESSED" });
    await expect(lake.scan(file.map((byte) => (byte === 63 ? 0xff : byte)) as Buffer)).rejects.toThrow(
      /\.parquet\].*UTF-?8/,
    );
  });
});

describeLocalLake((lake) => {
  test("a local file is read where it lies", async () => {
    const { result } = await lake.query(good, {}, async (table) => {
      for await (const batch of table.scan({ columns: table.columns, filters: [], keyFilters: [] }).batches())
        return batch.sql;
    });
    expect(result).toContain(await lake.pathOf(good));
  });

  test.each([
    ["a good file", duckFile("SELECT 'new' AS x"), "new"],
    ["another schema", duckFile("SELECT 'new' AS y"), "new"],
  ])("one replaced by %s in mid-query starts the query again", async (_, replacement, expected) => {
    const old = await duckFile("SELECT 'old' AS x");
    const [path, bytes] = [await lake.pathOf(old), await replacement];
    let attempts = 0;
    const { result } = await lake.query(old, {}, async (table, { database }) => {
      const values: unknown[] = [];
      for await (const batch of table.scan({ columns: table.columns, filters: [], keyFilters: [] }).batches()) {
        if (attempts++ === 0) {
          writeFileSync(`${path}.tmp`, bytes);
          renameSync(`${path}.tmp`, path);
        }
        const rows = await database.rows(batch.sql).catch(async (error) => {
          throw (await batch.explainFailure?.(error)) ?? error;
        });
        await batch.release();
        values.push(...rows.flat());
      }
      return values;
    });
    expect({ result, attempts }).toEqual({ result: [expected], attempts: 2 });
  });
});
