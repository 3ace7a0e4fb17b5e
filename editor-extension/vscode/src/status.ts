// The status item: the models and the device, or what irac is busy with.

import * as vscode from "vscode";

import type { Roles } from "./roles";
import type { Server } from "./server";
import { literal } from "./text";

interface Model {
  model: string;
  version: number | null;
}

interface Status {
  matter: string | null;
  corrections: number;
  answers: Model;
  roles: Model;
  device: string | null;
}

function named({ model, version }: Model): string {
  return version === null ? model : `${model} v${version}`;
}

export class StatusItem {
  private readonly item = vscode.window.createStatusBarItem("irac", vscode.StatusBarAlignment.Right);
  private generation = 0;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly roles: Roles,
  ) {
    this.item.name = "irac";
    this.item.command = { command: "workbench.action.quickOpen", title: "Commands", arguments: [">irac: "] };
    const events: vscode.Event<unknown>[] = [
      server.progressChanged.event,
      roles.onDidChangeTreeData,
      vscode.languages.onDidChangeDiagnostics,
      vscode.window.onDidChangeActiveTextEditor,
    ];
    context.subscriptions.push(this.item, ...events.map((event) => event(() => this.update())));
  }

  private isLegalWriting(document: vscode.Uri): boolean {
    return this.roles.has(document) || vscode.languages.getDiagnostics(document).some((mark) => mark.source === "irac");
  }

  private async update(): Promise<void> {
    const generation = ++this.generation;
    const document = vscode.window.activeTextEditor?.document.uri;
    const isLegal = document !== undefined && this.isLegalWriting(document);
    void vscode.commands.executeCommand("setContext", "irac.isLegalWriting", isLegal);
    const [progress] = this.server.running.values();
    if (progress) {
      const share = progress.percentage ? ` (${progress.percentage}%)` : "";
      return this.show("$(sync~spin)", `${progress.message}${share}`, "Run “irac: Cancel” to stop it.");
    }
    if (!isLegal) {
      return this.item.hide();
    }
    const status = await this.server.run<Status>("status", document).catch((error: Error) => error);
    if (generation !== this.generation) {
      return;
    }
    if (status instanceof Error) {
      return this.show("$(warning)", "needs attention", status.message);
    }
    const lines = [
      `Answers: ${named(status.answers)}`,
      `Roles: ${named(status.roles)}`,
      `Device: ${status.device ?? "not chosen yet"}`,
      `Matter: ${status.matter ?? "none, until this is saved"}`,
      `Corrections: ${status.corrections}`,
    ];
    const parts = [named(status.answers).split(/[/\\]/).pop(), status.device];
    this.show("$(law)", parts.filter(Boolean).join(" · "), lines.join("\n"));
  }

  private show(icon: string, text: string, tooltip: string): void {
    this.item.text = `${icon} irac: ${literal(text)}`;
    this.item.tooltip = tooltip;
    this.item.show();
  }
}
