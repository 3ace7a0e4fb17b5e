// Tints each sentence by its role, and lists the active document's roles as a legend.

import * as vscode from "vscode";

import type { Labels, Server } from "./server";
import { literal } from "./text";

const TONES = ["facts", "issue", "rule", "analysis", "conclusion", "citation", "other"];

export class Roles implements vscode.TreeDataProvider<vscode.TreeItem> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  /** By URI. Only legal writing gets labels, and it stays here while they are hidden. */
  private readonly documents = new Map<string, Labels>();
  private readonly tints = TONES.map((tone) => ({
    tone,
    decoration: vscode.window.createTextEditorDecorationType({
      backgroundColor: new vscode.ThemeColor(`irac.${tone}Background`),
      rangeBehavior: vscode.DecorationRangeBehavior.OpenClosed,
    }),
  }));

  constructor(context: vscode.ExtensionContext, server: Server) {
    context.subscriptions.push(
      ...this.tints.map((tint) => tint.decoration),
      vscode.window.registerTreeDataProvider("irac.legend", this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.paint()),
      vscode.window.onDidChangeActiveTextEditor(() => this.paint()),
      vscode.workspace.onDidCloseTextDocument((document) => this.documents.delete(document.uri.toString())),
      server.labels.event((labels) => {
        if (labels.labels.length > 0 || this.documents.has(labels.uri)) {
          this.documents.set(labels.uri, labels);
          this.paint();
        }
      }),
    );
  }

  has(document: vscode.Uri): boolean {
    return this.documents.has(document.toString());
  }

  private paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const known = this.documents.get(editor.document.uri.toString());
      // Until the labels catch up with an edit, the editor moves the old tints along.
      if (known?.version !== editor.document.version) {
        continue;
      }
      for (const { tone, decoration } of this.tints) {
        const ranges = known.labels
          .filter((label) => label.tone === tone)
          .map(({ range: { start, end } }) => new vscode.Range(start.line, start.character, end.line, end.character));
        editor.setDecorations(decoration, ranges);
      }
    }
    this.changed.fire();
  }

  getChildren(): vscode.TreeItem[] {
    const labels = this.documents.get(vscode.window.activeTextEditor?.document.uri.toString() ?? "")?.labels ?? [];
    const inOrder = labels.toSorted((one, other) => TONES.indexOf(one.tone) - TONES.indexOf(other.tone));
    return [...Map.groupBy(inOrder, (label) => label.name)].map(([name, alike]) => ({
      label: literal(name),
      description: String(alike.length),
      iconPath: new vscode.ThemeIcon("circle-large-filled", new vscode.ThemeColor(`irac.${alike[0]?.tone}`)),
    }));
  }

  getTreeItem(item: vscode.TreeItem): vscode.TreeItem {
    return item;
  }
}
