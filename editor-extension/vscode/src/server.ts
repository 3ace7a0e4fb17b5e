// Starts `irac lsp`, keeps its settings up to date, and passes on what it says.

import * as path from "node:path";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  type ProgressToken,
  type Range,
  RevealOutputChannelOn,
  ShowMessageNotification,
  type ShowMessageParams,
  type StaticFeature,
} from "vscode-languageclient/node";

export interface Labels {
  uri: string;
  version: number;
  labels: { range: Range; name: string; tone: string }[];
}

export interface Progress {
  message?: string;
  percentage?: number;
}

const LANGUAGES = ["markdown", "plaintext"];
const ONE_LINE = 60;

const EXTRAS: StaticFeature = {
  fillClientCapabilities(capabilities) {
    // Semantic tokens would displace Markdown's own colours, and cannot tint a background.
    capabilities.experimental = { iracLabels: true, iracDiagnosticsInHover: true };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

/** Only what the user has set, because a default sent from here would override their irac.toml. */
function settings(): object {
  const configuration = vscode.workspace.getConfiguration("irac");
  const chosen = (key: string): unknown => {
    const { workspaceValue, globalValue } = configuration.inspect(key) ?? {};
    return workspaceValue ?? globalValue;
  };
  return {
    device: chosen("device"),
    answers: { threshold: chosen("answers.threshold"), reading: chosen("answers.reading") },
    roles: { show: chosen("roles.show") },
  };
}

/** Without a button, VS Code cuts a message off after one line. */
function show({ type, message }: ShowMessageParams): void {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const display =
    type === MessageType.Error ? showErrorMessage : type === MessageType.Warning ? showWarningMessage : showInformationMessage;
  void display(message, ...(message.length > ONE_LINE ? ["OK"] : []));
}

export class Server {
  readonly labels = new vscode.EventEmitter<Labels>();
  readonly progressChanged = new vscode.EventEmitter<void>();
  readonly running = new Map<ProgressToken, Progress>();
  private readonly log = vscode.window.createOutputChannel("irac", { log: true });
  private client?: LanguageClient;
  private started: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    const onConfigured = async (change: vscode.ConfigurationChangeEvent): Promise<void> => {
      if (change.affectsConfiguration("irac.serverPath")) {
        await this.restart();
      } else if (change.affectsConfiguration("irac")) {
        await this.client?.sendNotification(DidChangeConfigurationNotification.type, {
          settings: { irac: settings() },
        });
      }
    };
    context.subscriptions.push(this.log, vscode.workspace.onDidChangeConfiguration(onConfigured));
  }

  async restart(): Promise<void> {
    await this.stop();
    const bundled = path.join("server", process.platform === "win32" ? "irac.exe" : "irac");
    const command =
      vscode.workspace.getConfiguration("irac").get<string>("serverPath") || this.context.asAbsolutePath(bundled);
    // The default is the workspace's folder, where anyone may have planted a program or a library.
    const options = { cwd: this.context.extensionPath };
    this.client = new LanguageClient("irac", "irac", { command, args: ["lsp"], options }, this.options());
    this.client.registerFeature(EXTRAS);
    this.client.onNotification("irac/labels", (labels: Labels) => this.labels.fire(labels));
    this.client.onNotification(ShowMessageNotification.type, show);
    this.started = this.client.start();
    await this.started;
  }

  async stop(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.stop();
    }
    this.running.clear();
    this.progressChanged.fire();
  }

  /** Runs one of the server's commands in the matter that holds `document`. */
  async run<T>(command: string, document: vscode.Uri, argument: object = {}): Promise<T> {
    await this.started;
    return (await this.client?.sendRequest(ExecuteCommandRequest.type, {
      command: `irac.${command}`,
      arguments: [{ uri: document.toString(), ...argument }],
    })) as T;
  }

  /** Stops training, and any download or long check. */
  async cancel(): Promise<void> {
    for (const token of [...this.running.keys()]) {
      await this.client?.sendNotification("window/workDoneProgress/cancel", { token });
    }
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
      initializationOptions: settings,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        // The status item shows it, so the client's own display is only told to let go.
        handleWorkDoneProgress: (token, progress, next) => {
          if (progress.kind === "end") {
            this.running.delete(token);
            next(token, progress);
          } else {
            this.running.set(token, progress);
          }
          this.progressChanged.fire();
        },
      },
    };
  }
}
