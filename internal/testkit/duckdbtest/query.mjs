// @ts-check
// Runs the SQL on standard input, in the directory that the argument names.
import { readFileSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";

process.chdir(process.argv[1]);
const instance = await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" });
const connection = await instance.connect();
await connection.run("SET TimeZone = 'UTC'");
const before = process.cpuUsage();
const result = await connection.run(readFileSync(0, "utf8"));
const { user, system } = process.cpuUsage(before);
const rows = (await result.getRowsJson()).map((row) => row.map((cell) => (typeof cell === "string" ? cell : JSON.stringify(cell))));
console.log(JSON.stringify({ rows, microseconds: user + system }));
