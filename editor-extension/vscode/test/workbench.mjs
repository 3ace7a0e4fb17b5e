// Real VS Code: code-server on loopback, with the built package installed, in headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

import { chromium } from "playwright-core";

export const REPOSITORY = path.resolve(import.meta.dirname, "../../..");

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "window.autoDetectColorScheme": true,
  "editor.minimap.enabled": false,
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
};

function onPath(program) {
  const found = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, program));
  return found.find((file) => fs.existsSync(file)) ?? program;
}

/** Opens an untrusted folder that holds `files`. It is all gone after the test. */
export async function openWorkbench(test, files) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "irac-"));
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), text);
  };
  Object.entries(files).forEach(([name, text]) => write(`okafor/${name}`, text));
  write("data/User/settings.json", JSON.stringify(SETTINGS));

  const flags = ["--user-data-dir", `${root}/data`, "--extensions-dir", `${root}/extensions`];
  // code-server's extensions start only on the Node that is installed beside it.
  const PATH = [path.dirname(onPath("code-server")), process.env.PATH].join(path.delimiter);
  const env = { ...process.env, PATH, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: root, XDG_DATA_HOME: root };
  const [vsix] = fs.globSync(`${REPOSITORY}/target/dist/*.vsix`);
  execFileSync("code-server", [...flags, "--install-extension", vsix], { env });
  flags.push("--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check");
  const server = spawn("code-server", flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const browser = await chromium.launch({ executablePath: onPath("chromium") });
  test.after(async () => {
    await browser.close();
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  let address;
  for await (const line of readline.createInterface(server.stdout)) {
    if ((address = line.match(/listening on (http:\S+)/)?.[1])) {
      break;
    }
  }
  server.stdout.resume();
  const page = await browser.newPage({ viewport: { width: 1280, height: 880 }, colorScheme: "light" });
  page.setDefaultTimeout(180_000);
  await page.route((url) => url.protocol.startsWith("http") && url.hostname !== "127.0.0.1", (route) => route.abort());
  await page.goto(`${address}?folder=${root}/okafor`);
  return page;
}
