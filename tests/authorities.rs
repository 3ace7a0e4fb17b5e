//! The matter's `authorities` folder, and the support plugin.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    builders::{docx, line, pdf, words},
    client::Client,
    support::{Run, folder, irac_in, own_home, repository, run, strings, uri_of},
};

const MEMO: &str = include_str!("../examples/matter/memo.md");
const DUNMORE: &str = "Dunmore v. Pell Realty, Inc., 412 N.W.2d 88";

/// A copy of the example matter, with a home of its own for its index.
pub struct Matter {
    pub folder: TempDir,
    home: TempDir,
}

impl Matter {
    pub fn new() -> Self {
        let this = Self { folder: folder(&[("memo.md", MEMO)]), home: own_home("") };
        fs::create_dir(this.folder.path().join("authorities")).unwrap();
        for entry in repository().join("examples/matter/authorities").read_dir().unwrap().flatten()
        {
            this.file(entry.file_name(), &fs::read(entry.path()).unwrap());
        }
        this
    }

    fn file(&self, name: impl AsRef<Path>, bytes: &[u8]) {
        fs::write(self.folder.path().join("authorities").join(name), bytes).unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run(irac_in(self.home.path()).current_dir(self.folder.path()).args(arguments)).succeeded()
    }

    fn findings(&self, text: &str) -> Value {
        fs::write(self.folder.path().join("draft.md"), text).unwrap();
        self.run(&["check", "draft.md", "--format", "json"]).json()
    }

    /// Each paragraph, and the code that it should draw, if any.
    #[track_caller]
    fn check(&self, cases: &[(&str, &str)]) {
        let paragraphs: Vec<String> =
            cases.iter().map(|(text, _)| text.replace("DUNMORE", DUNMORE)).collect();
        let findings = self.findings(&paragraphs.join("\n\n"));
        let codes = |at: usize| {
            let own = findings
                .as_array()
                .unwrap()
                .iter()
                .filter(|one| one["line"] == 2 * at + 1 && one["plugin"] == "support");
            own.map(|one| one["code"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
        };
        for (at, (text, code)) in cases.iter().enumerate() {
            assert_eq!(codes(at), *code, "{text}");
        }
    }
}

#[test]
fn the_example_matter_draws_a_finding_of_each_kind() {
    let findings = Matter::new().findings(MEMO);
    assert_eq!(
        strings(&findings, "code"),
        [
            "answer/likely-correct",
            "answer/likely-incorrect",
            "quote/altered",
            "quote/wrong-page",
            "support/contradicted",
            "support/unchecked",
            "quote/not-found"
        ]
    );
    assert_eq!(findings[2]["message"], "The source has “trust” where this has “escrow”.");
    // The memo itself never states this rule.
    let rule = findings[1]["evidence"].as_array().unwrap().last().unwrap();
    let opinion = &findings[4]["evidence"][0];
    assert!(rule["file"].as_str().unwrap().ends_with("47-210.md") && rule["line"] == 7, "{rule}");
    assert!(
        opinion["file"].as_str().unwrap().ends_with("Dunmore.txt") && opinion["page"] == 91,
        "{opinion}"
    );
}

#[test]
fn a_quotation_may_be_altered_only_in_the_open() {
    Matter::new().check(&[
        ("“[T]he landlord bears the burden of proving each deduction.” DUNMORE, 89 (Fr. 1998).", ""),
        ("It is \"shown when [a lessor] keep[s] money that . . . it has no right to keep.\" Id. at 91.", ""),
        ("“The deposit remains the tenant’s money, which the landlord holds” for her. Id. at 89.", ""),
        ("“[T]he thirty days begin to run. Wear is what time and ordinary living do.” Id. at 89-90.", ""),
        ("She called it “a perfectly good carpet” at the hearing.", ""),
        ("“A tenant need ask for the deposit before the thirty days begin.” DUNMORE, 89 (Fr. 1998).", "quote/altered"),
        ("“The landlord always bears the burden of proving each deduction.” Id.", "quote/altered"),
        ("“Faded paint and worn flooring are the usual examples.” Id. at 91.", "quote/wrong-page"),
        ("“No court has ever thought that carpets last forever.” Id. at 90.", "quote/not-found"),
        ("“No court has ever thought that carpets last forever.” Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003).", "support/unchecked"),
    ]);
}

#[test]
fn a_statement_is_judged_by_what_its_signal_promises() {
    Matter::new().check(&[
        ("The landlord has to prove each deduction. DUNMORE, 89 (Fr. 1998).", ""),
        (
            "A tenant must ask for the deposit before the thirty days begin to run. Id.",
            "support/contradicted",
        ),
        ("Punitive damages are available in an action for a deposit. But see id. at 91.", ""),
        ("Punitive damages are available in an action for a deposit. Cf. id.", ""),
        (
            "Punitive damages are available in an action for a deposit. See id.",
            "support/contradicted",
        ),
        ("Police officers may search an automobile without any warrant. Id.", "support/not-found"),
    ]);
}

#[test]
fn word_files_and_pdfs_are_authorities_and_changes_are_noticed() {
    let matter = Matter::new();
    let draft = "“A lease must always be in writing.” Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003).";
    assert_eq!(strings(&matter.findings(draft), "code"), ["support/unchecked"]);
    matter.file(
        "scan 4.PDF",
        &pdf(&[line(72, 100, 9, "NOTICE: this text might still change before the bound volumes come from their printer.") + &line(72, 200, 12, "Ames v. Bell"),
            line(72, 300, 12, "A lease must never be in writing."),
        ]),
    );
    let findings = matter.findings(draft);
    assert_eq!(
        (strings(&findings, "code"), &findings[0]["evidence"][0]["page"]),
        (vec!["quote/altered"], &json!(2))
    );
    fs::remove_file(matter.folder.path().join("authorities/scan 4.PDF")).unwrap();
    matter.file(
        "Ames v Bell.docx",
        &docx(&format!("<w:p>{}</w:p>", words("A lease must always be in writing.")), &[]),
    );
    assert_eq!(matter.findings(draft), json!([]));

    matter.file("Ames v Bell.docx", b"PK\x03\x04");
    let run = matter.run(&["check", "draft.md"]);
    assert!(
        run.stderr.contains("Ames v Bell.docx") && run.stdout.contains("support/unchecked"),
        "{}",
        run.stderr
    );
}

#[cfg(unix)]
#[test]
fn nothing_is_read_through_a_link_or_written_in_the_matter() {
    let (matter, outside) =
        (Matter::new(), folder(&[("Ames v Bell.txt", "A lease must be in writing.")]));
    std::os::unix::fs::symlink(outside.path(), matter.folder.path().join("authorities/more"))
        .unwrap();
    matter.check(&[(
        "“A lease must be in writing.” Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003).",
        "support/unchecked",
    )]);
    assert_eq!(walkdir::WalkDir::new(matter.folder.path()).into_iter().count(), 7);
    matter.run(&["forget", "--yes"]);
    let left = walkdir::WalkDir::new(matter.home.path().join("data")).into_iter().flatten();
    assert_eq!(left.filter(|entry| entry.file_type().is_file()).count(), 0);
}

#[test]
fn the_report_is_one_page_in_which_text_stays_text() {
    let matter = Matter::new();
    matter.findings(&MEMO.replace("Harlow was late", "`<script src=//x>` Harlow was late"));
    let page = matter.run(&["check", "draft.md", "--format", "html"]).stdout;
    for words in
        ["&lt;script src=//x&gt;", "Dunmore.txt, page 91", "class='facts'", "marked warning"]
    {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("<script") && !page.contains("http:") && !page.contains("https:"));
}

#[test]
fn the_editor_notices_a_new_authority_and_jumps_to_it() {
    let matter = Matter::new();
    let draft = "“A lease must always be in writing.” Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003).";
    let uri = uri_of(&matter.folder.path().join("draft.md"));
    let mut client = Client::start(&mut irac_in(matter.home.path()), json!({}));
    client.open(&uri, "markdown", draft);
    assert_eq!(client.codes(), ["support/unchecked"]);
    matter.file("Ames v Bell.txt", b"Affirmed.\n\nA lease must never be in writing.");
    while client.codes() != ["quote/altered"] {}
    let place =
        json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 5 } });
    let target = client.request("textDocument/definition", place).to_string();
    assert!(target.contains("Ames%20v%20Bell.txt") && target.contains(r#""line":2"#), "{target}");
    client.finish();
}
