// The palette's commands. Each asks the user for what one of the server's commands needs.

import * as vscode from "vscode";

import { Reports } from "./reports";
import type { Server } from "./server";
import { literal } from "./text";

/** Runs one of the server's commands in the active document's matter. */
type Run = <T>(command: string, argument?: object) => Promise<T>;

interface Version {
  number: number;
  task: string;
  description: string;
  created: string;
  active: boolean;
}

const TASKS = [
  { label: "answers", description: "which candidate answers the law supports" },
  { label: "roles", description: "each sentence's role" },
];
const DATA_FILES = { "Labelled rows": ["csv", "tsv", "jsonl"] };

async function pickTask(title: string): Promise<string | undefined> {
  return (await vscode.window.showQuickPick(TASKS, { title }))?.label;
}

function onFile(command: string, title: string): (run: Run) => Promise<void> {
  return async (run) => {
    const task = await pickTask(title);
    const files = task && (await vscode.window.showOpenDialog({ title, filters: DATA_FILES }));
    if (files) {
      await run(command, { task, file: files[0]?.fsPath });
    }
  };
}

async function corrections(run: Run): Promise<void> {
  const all = await run<{ id: number; summary: string }[]>("listCorrections");
  if (all.length === 0) {
    return void vscode.window.showInformationMessage("irac: This matter has no corrections.");
  }
  const items = all.toReversed().map(({ id, summary }) => ({ id, label: literal(summary) }));
  const picked = await vscode.window.showQuickPick(items, { title: "Tick the corrections to remove", canPickMany: true });
  if (picked?.length) {
    await run("removeCorrections", { ids: picked.map((item) => item.id) });
  }
}

async function exportCorrections(run: Run): Promise<void> {
  const task = await pickTask("Export corrections");
  if (!task) {
    return;
  }
  const lines = await run<string>("exportCorrections", { task });
  if (!lines) {
    return void vscode.window.showInformationMessage(`irac: This matter has no corrections of ${task}.`);
  }
  const file = await vscode.window.showSaveDialog({ filters: { "JSON Lines": ["jsonl"] } });
  if (file) {
    await vscode.workspace.fs.writeFile(file, Buffer.from(lines));
  }
}

async function models(run: Run): Promise<void> {
  const versions = await run<Version[]>("listModels");
  const items = TASKS.flatMap(({ label: task }) => {
    const item = (version: string, active: boolean, detail: string) => ({
      label: `${active ? "$(check)" : "$(blank)"} ${task}: ${version}`,
      detail: literal(detail),
      argument: { version, task },
    });
    const own = versions.filter((version) => version.task === task);
    return [
      item("base", !own.some((version) => version.active), "The model that the settings name"),
      ...own.map((one) => item(String(one.number), one.active, `${one.created}. ${one.description}`)),
    ];
  });
  const picked = await vscode.window.showQuickPick(items, { title: "Choose the version to use" });
  if (picked) {
    await run("useModel", picked.argument);
  }
}

async function forget(run: Run): Promise<void> {
  const detail = "This cannot be undone. Your documents are not touched.";
  const question = "Erase this matter's corrections and models?";
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Erase")) {
    await run("forget");
  }
}

async function pickReport(run: Run): Promise<string | undefined> {
  const offers = await run<{ name: string; title: string }[]>("listReports");
  return (await vscode.window.showQuickPick(offers.map(({ name, title }) => ({ name, label: literal(title) }))))?.name;
}

async function toggleRoles(): Promise<void> {
  const configuration = vscode.workspace.getConfiguration("irac");
  const isGlobal = configuration.inspect("roles.show")?.workspaceValue === undefined;
  await configuration.update("roles.show", !configuration.get("roles.show"), isGlobal);
}

/** A copy in a folder of its own, so that trying corrections on it teaches no real matter. */
async function openSample(context: vscode.ExtensionContext): Promise<void> {
  const copy = vscode.Uri.file(vscode.Uri.joinPath(context.globalStorageUri, "sample", "memo.md").fsPath);
  const original = vscode.Uri.joinPath(context.extensionUri, "walkthrough", "sample-memo.md");
  await vscode.workspace.fs.stat(copy).then(undefined, () => vscode.workspace.fs.copy(original, copy));
  await vscode.window.showTextDocument(copy, { viewColumn: vscode.ViewColumn.Beside });
}

export function registerCommands(context: vscode.ExtensionContext, server: Server): void {
  const inMatter = (command: (run: Run) => Promise<void>) => (): Promise<void> => {
    // While the walkthrough has the focus there is no active editor.
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const editor = activeTextEditor ?? (visibleTextEditors.length === 1 ? visibleTextEditors[0] : undefined);
    if (!editor) {
      throw new Error("irac: Open a document of the matter first.");
    }
    return command((name, argument) => server.run(name, editor.document.uri, argument));
  };
  const reports = new Reports(context);
  const report = async (run: Run, name?: string): Promise<void> => {
    if (name) {
      await reports.show(name, await run("report", { name }));
    }
  };
  const commands: Record<string, () => Promise<void>> = {
    authorities: inMatter((run) => report(run, "authorities")),
    report: inMatter(async (run) => report(run, await pickReport(run))),
    retrain: inMatter((run) => run("retrain")),
    fineTune: inMatter(onFile("fineTune", "Fine-tune Legal-BERT")),
    cancel: () => server.cancel(),
    corrections: inMatter(corrections),
    exportCorrections: inMatter(exportCorrections),
    importCorrections: inMatter(onFile("importCorrections", "Import corrections")),
    models: inMatter(models),
    undoModel: inMatter((run) => run("undoModel")),
    forget: inMatter(forget),
    toggleRoles,
    openSample: () => openSample(context),
    restart: () => server.restart(),
  };
  for (const [name, command] of Object.entries(commands)) {
    const reported = async (): Promise<void> => {
      try {
        await command();
      } catch (error) {
        void vscode.window.showErrorMessage(literal((error as Error).message));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`irac.editor.${name}`, reported));
  }
}
