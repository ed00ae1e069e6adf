// Runs a command with MinIO and OpenSearch up, and named in its environment.
import { runProgram } from "../programs.ts";
import { startTestServers } from "./test-servers.ts";

const [command = "", ...args] = process.argv.slice(2);
const servers = await startTestServers({ required: true });
process.exitCode = await runProgram(command, args, servers.environment).finally(servers.stop);
