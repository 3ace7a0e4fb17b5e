// A thin client. All that can be done in the server is done there, so that other editors have it too.

import * as vscode from "vscode";

import { registerCommands } from "./commands";
import { Roles } from "./roles";
import { Server } from "./server";
import { StatusItem } from "./status";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context);
  const roles = new Roles(context, server);
  new StatusItem(context, server, roles);
  registerCommands(context, server);
  await server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}
