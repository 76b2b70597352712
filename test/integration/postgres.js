// A PostgreSQL server of Debian's, on loopback, in a folder that goes when it stops.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startPostgres() {
  const bin =
    process.env.POSTGRES_BIN ??
    `/usr/lib/postgresql/${readdirSync("/usr/lib/postgresql").at(-1)}/bin`;
  const folder = mkdtempSync(join(tmpdir(), "evolink-postgres-"));
  chmodSync(folder, 0o777);
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  const user = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
  const run = (name, ...args) =>
    execFileSync(join(bin, name), ["-D", "data", ...args], {
      cwd: folder,
      stdio: "ignore",
      ...user,
    });
  const port = await freePort();
  run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync");
  run("pg_ctl", "start", "--wait", "-l", "log", "-o", `-h 127.0.0.1 -p ${port} -k '' -F`);
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: () => {
      run("pg_ctl", "stop", "--mode=immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
