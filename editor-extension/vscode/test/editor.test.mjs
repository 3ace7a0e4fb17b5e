// The models are the defaults. Screenshots go to target/screenshots.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { REPOSITORY, openWorkbench } from "./workbench.mjs";

test("a lawyer checks a memo, corrects it and retrains", async (context) => {
  const page = await openWorkbench(context, {
    "memo.md": fs.readFileSync(`${REPOSITORY}/examples/memo.md`),
    "errands.md": "# Saturday\n\nBuy eggs. Then fix the gate.\n",
    // The folder is not trusted, so this must not hide the verdicts.
    ".vscode/settings.json": '{ "irac.answers.threshold": 1 }',
  });
  const screenshot = (name) => page.screenshot({ path: `${REPOSITORY}/target/screenshots/${name}.png` });
  const open = (name) => page.getByRole("treeitem", { name }).dblclick();
  const line = (words) => page.locator(".view-line", { hasText: words });
  const told = (words) => page.locator(".notification-list-item-message", { hasText: words }).first().waitFor();
  const status = page.locator(".statusbar-item", { hasText: "irac:" });
  const legend = page.getByRole("tree", { name: "Sentence Roles" });
  const warning = page.locator(".squiggly-warning").first();
  const inText = { position: { x: 120, y: 8 } };

  async function palette(command) {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(`>${command}`);
    await page.locator(".quick-input-list-entry", { hasText: command }).first().click();
  }

  async function correct(words, title) {
    await line(words).click(inText);
    // The editor asks for code actions by itself just after a click, which can cancel a request by key.
    await page.waitForTimeout(1000);
    await page.keyboard.press("Control+.");
    await page.locator(".action-widget .monaco-list-row", { hasText: title }).waitFor();
    while (!(await page.locator(".action-widget .focused").innerText()).includes(title)) {
      await page.keyboard.press("ArrowDown");
    }
    await screenshot("correct");
    await page.keyboard.press("Enter");
  }

  async function hover(words, expected) {
    await line(words).click(inText);
    await palette("Show or Focus Hover");
    const shown = page.locator(".monaco-hover:visible", { hasText: expected });
    await shown.waitFor();
    return shown.innerText();
  }

  try {
    await open("memo.md");
    await warning.waitFor();
    await page.getByRole("button", { name: "Sentence Roles" }).click();
    await legend.getByText("rule").waitFor();
    await status.getByText("nli-deberta-v3-base").waitFor();
    await hover("Yes, because a landlord", "A landlord may not deduct");
    await screenshot("check");
    await page.keyboard.press("Escape");

    const before = await hover("A tenant who proves", "Role: rule");
    await page.keyboard.press("Escape");
    await correct("Yes, because a landlord", "Mark this answer correct");
    await warning.waitFor({ state: "detached" });
    await page.emulateMedia({ colorScheme: "dark" });
    await correct("She moved out", "role to analysis");
    await line(/^A\s*She.moved.out/).waitFor();

    await palette("irac: Retrain");
    await status.locator(".codicon-sync").waitFor();
    await hover("She moved out", "by your correction");
    await page.keyboard.press("Escape");
    await told("Version 1 of the answers model is switched on");
    await told("Version 2 of the roles model is switched on");
    await status.getByText("nli-deberta-v3-base+irac-1 v1").waitFor();
    await screenshot("retrain");
    await palette("Notifications: Clear All Notifications");
    assert.notEqual(await hover("A tenant who proves", "Role: rule"), before);
    await page.keyboard.press("Escape");

    await palette("irac: Show the table of authorities");
    await line("Fr. Rev. Stat. § 47-212 ....").waitFor();
    await palette("View: Close Editor");

    await palette("irac: Forget this matter");
    await page.getByRole("button", { name: "Erase" }).click();
    await warning.waitFor();
    await palette("irac: Show or hide roles");
    await page.getByText("Roles are hidden").waitFor();
    await open("errands.md");
    await status.waitFor({ state: "hidden" });
    await palette("irac: Open the sample memo");
    await warning.waitFor();
  } finally {
    await screenshot("last");
  }
});
