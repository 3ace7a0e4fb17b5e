//! Roles. The default head is on the encoder that set-up fetched, and the small BERT is
//! sentence-transformers/all-MiniLM-L6-v2.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    client::Client,
    support::{MEMO, Run, SMALL_BERT, folder, irac, range, run, run_among, strings},
};

const URI: &str = "untitled:Untitled-1";

/// Contract clauses of three kinds, in documents of six.
pub fn clauses(documents: std::ops::Range<usize>) -> String {
    let rows = documents.flat_map(|at| (0..6).map(move |place| (at, place))).map(|(at, place)| {
        let (party, days) =
            (["Buyer", "Tenant", "Licensee", "Borrower"][at % 4], 10 + 6 * at + place);
        let (label, text) = [
            ("payment", format!("{party} shall pay each invoice within {days} days.")),
            ("termination", format!("{party} may end this agreement on {days} days' notice.")),
            ("secrecy", format!("{party} must keep all data confidential for {days} months.")),
        ][(at + place * place + place / 2) % 3]
            .clone();
        format!("{}\n", json!({ "document": at, "text": text, "label": label }))
    });
    rows.collect()
}

fn in_folder(work: &Path, arguments: &[&str]) -> Run {
    run(irac().current_dir(work).args(arguments))
}

fn lines(printed: &str) -> Value {
    printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[test]
fn the_default_head_labels_the_memo_and_no_role_is_a_problem() {
    let check = |flags: &[&str]| {
        run_among(
            &[("memo.md", MEMO)],
            &[&["check", "memo.md", "--format", "json"], flags].concat(),
        )
        .json()
    };
    assert!(strings(&check(&[]), "code").iter().all(|code| !code.starts_with("role/")));
    let shown = check(&["--show", "roles"]);
    let labelled: Vec<_> =
        strings(&shown, "text").into_iter().zip(strings(&shown, "code")).collect();
    for (start, role) in [
        ("Whether a landlord must", "role/issue"),
        ("She moved out", "role/facts"),
        ("A tenant who proves", "role/rule"),
        ("Fr. Rev. Stat. § 47-210(a).", "role/citation"),
    ] {
        assert!(
            labelled.iter().any(|(text, code)| text.starts_with(start) && *code == role),
            "{start} is not {role}: {labelled:#?}"
        );
    }
}

#[test]
fn the_server_offers_hints_tokens_an_outline_and_a_hover() {
    let mut client = Client::start(&mut irac(), json!({}));
    client.open(URI, "markdown", MEMO);
    assert_eq!(client.codes().len(), 2);
    let about = json!({ "textDocument": { "uri": URI }, "range": range(17, 0, 99) });
    assert_eq!(strings(&client.request("textDocument/inlayHint", about.clone()), "label"), ["F"]);
    let tokens = client.request("textDocument/semanticTokens/full", about.clone());
    assert!(tokens["data"].as_array().unwrap().len() > 5 * 20);

    let outline = client.request("textDocument/documentSymbol", about);
    let sections = &outline[0]["children"];
    assert_eq!(strings(sections, "name")[2..], ["Facts", "Discussion", "Conclusion"]);
    assert_eq!(sections[2]["detail"], "3 facts");

    let hover = client.hover(URI, &range(18, 3, 3)["start"])["contents"]["value"].to_string();
    assert!(
        hover.contains("Role: facts (") && hover.contains("Nearest labelled examples"),
        "{hover}"
    );
    client.finish();
}

#[test]
fn a_shopping_list_gets_no_labels() {
    let mut client = Client::start(&mut irac(), json!({ "experimental": { "iracLabels": true } }));
    client.open(URI, "markdown", "# Saturday\n\nBuy eggs. Then fix the gate.\n");
    assert!(client.codes().is_empty());
    assert_eq!(client.next("irac/labels")["labels"], json!([]));
    client.finish();
}

#[test]
fn the_small_bert_learns_labels_of_the_users_own_with_each_recipe() {
    let work = folder(&[("train.jsonl", &clauses(0..15)), ("test.jsonl", &clauses(15..19))]);
    fs::write(
        work.path().join("paper.toml"),
        "pooling = 'attention'\nwidth = 32\ncues = false\nshortcut = false",
    )
    .unwrap();
    for flags in [
        &[][..],
        &["--recipe", "paper.toml", "--contrast", "discourse", "--memory-bank", "32"],
        &["--prototypes", "multiple", "--neighbours", "nearest"],
    ] {
        let train = ["train", "roles", "train.jsonl", "--base", SMALL_BERT, "--out", "model"];
        let quick = ["--layers", "2", "--batch-size", "1", "--learning-rate", "5e-3"];
        in_folder(work.path(), &[&train[..], &quick, flags].concat()).succeeded();
        let figures = in_folder(
            work.path(),
            &["eval", "roles", "test.jsonl", "--model", "model", "--format", "json"],
        );
        assert_eq!(figures.json()["macro_f1"], 1.0, "{flags:?}");
    }
    let predicted = in_folder(work.path(), &["predict", "roles", "test.jsonl", "--model", "model"]);
    let (predicted, given) = (lines(&predicted.stdout), lines(&clauses(15..19)));
    for field in ["text", "label"] {
        assert_eq!(strings(&predicted, field), strings(&given, field));
    }
    assert!(predicted[0]["probability"].as_f64().unwrap() > 0.5 && predicted[0]["document"] == 15);
}

#[test]
fn a_spreadsheet_as_people_save_it_reads_as_the_json_lines_do() {
    let rows = [("She moved out, on March 31.", "facts"), ("Id. at 4.", "citation")];
    let json: String =
        rows.map(|(text, label)| format!("{}\n", json!({ "text": text, "label": label }))).concat();
    let sheet = "\u{feff}Our sentences;\r\n\r\nLABEL;Sentence\r\n".to_owned()
        + &rows.map(|(text, label)| format!("{label};{text}\r\n;\r\n")).concat();
    let [from_json, from_sheet] = [("a.jsonl", json), ("a.csv", sheet)].map(|(name, text)| {
        run_among(&[(name, &text)], &["eval", "roles", name, "--format", "json"]).json()
    });
    assert_eq!(from_json["sentences"], 2);
    assert_eq!(from_json, from_sheet);
}

#[test]
fn bad_training_data_is_refused_with_its_cause() {
    let one_label = clauses(0..15).replace("payment", "secrecy").replace("termination", "secrecy");
    for (data, cause) in [
        (one_label, "one class only"),
        (clauses(0..15) + "{\"text\": \"No label.\"}\n", "line 91"),
        (String::new(), "a.jsonl"),
    ] {
        run_among(&[("a.jsonl", &data)], &["train", "roles", "a.jsonl", "--out", "model"])
            .assert_fails_with(&[cause]);
    }
}
