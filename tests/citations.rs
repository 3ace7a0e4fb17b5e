//! The bundled citation and structure plugins. Their findings are in the fixtures beside their sources.

use irac_document::{Document, Format};
use irac_sandbox::Limits;
use serde_json::{Value, json};

use crate::{
    client::Client,
    recorder::no_model,
    sandbox::sandbox,
    support::{irac, range, repository, run, run_among, strings},
};

const URI: &str = "untitled:Untitled-1";

#[test]
fn the_bundled_plugins_pass_their_fixtures() {
    for name in ["citations", "structure"] {
        let component = format!("built/{name}.wasm");
        run(irac().current_dir(repository().join("plugin")).args([
            "plugin",
            "test",
            name,
            "--component",
            &component,
        ]))
        .succeeded();
    }
}

/// Each is "kind | name | citation", and then each mention with its pin after an "@".
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let table = run_among(&[("a.md", text)], &["authorities", "a.md", "--format", "json"]).json();
    let row = |row: &Value| {
        let mentions = row["mentions"].as_array().unwrap().iter().map(|mention| {
            let [start, end] = ["start", "end"].map(|at| mention[at].as_u64().unwrap() as usize);
            assert_eq!(mention["text"], text[start..end]);
            text[start..end].to_owned()
                + &mention["pin"].as_str().map(|pin| format!(" @{pin}")).unwrap_or_default()
        });
        let mut cells = ["kind", "name", "citation"]
            .map(|field| row[field].as_str().unwrap().to_owned())
            .to_vec();
        cells.dedup();
        format!("{}: {}", cells.join(" | "), mentions.collect::<Vec<_>>().join(" + "))
    };
    assert_eq!(table.as_array().unwrap().iter().map(row).collect::<Vec<_>>(), expected);
}

#[test]
fn an_id_means_the_last_main_citation() {
    check(
        "Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003). She alleges fraud, Compl. ¶ 4, and loss, id. ¶ 9.",
        &[
            "case | Ames v. Bell | 317 F.3d 1097 (9th Cir. 2003): Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003)",
            "record | Compl.: Compl. ¶ 4 @¶ 4 + id. ¶ 9 @¶ 9",
        ],
    );
    check(
        "See 28 U.S.C. § 1332. Id. § 1367(a).",
        &[
            "statute | 28 U.S.C. § 1332: 28 U.S.C. § 1332",
            "statute | 28 U.S.C. § 1367(a): Id. § 1367(a)",
        ],
    );
    check(
        "In re Gray, 690 F.2d 380 (4th Cir. 1982) (citing U.S. Const. art. I, § 8), cert. denied, 461 U.S. 914 (1983). Id. at 390. Gray, supra, at 391.",
        &[
            "case | In re Gray | 690 F.2d 380 (4th Cir. 1982), cert. denied, 461 U.S. 914 (1983): In re Gray, 690 F.2d 380 (4th Cir. 1982) + 461 U.S. 914 (1983) + Id. at 390 @390 + Gray, supra, at 391 @391",
            "constitution | U.S. Const. art. I, § 8: U.S. Const. art. I, § 8",
        ],
    );
}

#[test]
fn statutes_regulations_and_rules_are_whole() {
    check(
        "18 U.S.C. § 1028A and 17 C.F.R. § 240.10b-5",
        &[
            "statute | 18 U.S.C. § 1028A: 18 U.S.C. § 1028A",
            "regulation | 17 C.F.R. § 240.10b-5: 17 C.F.R. § 240.10b-5",
        ],
    );
    check(
        "28 U.S.C. 1254(1); Fed. R. Civ. P. 12(b)(6); Rule 56(a)",
        &[
            "statute | 28 U.S.C. § 1254(1): 28 U.S.C. 1254(1)",
            "rule | Fed. R. Civ. P. 12(b)(6): Fed. R. Civ. P. 12(b)(6)",
            "rule | Rule 56(a): Rule 56(a)",
        ],
    );
    check(
        "Under Cal. Civ. Code §§ 1714, 3333, and again in § 1714, it is due.",
        &[
            "statute | Cal. Civ. Code § 1714: Cal. Civ. Code §§ 1714 + § 1714",
            "statute | Cal. Civ. Code § 3333: 3333",
        ],
    );
}

#[test]
fn each_case_has_its_own_name_year_and_parallels() {
    check(
        "Ames v. Bell, 347 U.S. 999 (1954). Compare Cole v. Dunn, 350 U.S. 483 (1956).",
        &[
            "case | Ames v. Bell | 347 U.S. 999 (1954): Ames v. Bell, 347 U.S. 999 (1954)",
            "case | Cole v. Dunn | 350 U.S. 483 (1956): Cole v. Dunn, 350 U.S. 483 (1956)",
        ],
    );
    check(
        "(Ames v. Bell (2009) 173 Cal.App.4th 655, 661 [92 Cal.Rptr.3d 784].)",
        &[
            "case | Ames v. Bell | 173 Cal.App.4th 655, 92 Cal.Rptr.3d 784 (2009): Ames v. Bell (2009) 173 Cal.App.4th 655, 661 [92 Cal.Rptr.3d 784] @661",
        ],
    );
}

#[test]
fn the_editor_gets_a_fix_a_hover_a_definition_and_the_table() {
    let mut client = Client::start(&mut irac(), json!({}));
    client.open(
        URI,
        "markdown",
        "😀 Ames v. Bell, 317 F. 3d 1097 (9th Cir. 2003).\n\nId. at 1100.",
    );
    assert_eq!(client.codes(), ["citation/reporter-spelling"]);
    // What is known follows an edit, even before the next check.
    client.edit(URI, 1, &range(0, 0, 0), "\n");
    let fix = &client.actions(URI, &range(1, 22, 22))[0]["edit"]["changes"][URI];
    assert_eq!(*fix, json!([{ "range": range(1, 21, 26), "newText": "F.3d" }]));
    let at = json!({ "textDocument": { "uri": URI }, "position": range(3, 1, 1)["start"] });
    assert_eq!(client.request("textDocument/definition", at)["range"], range(1, 3, 47));
    assert!(client.hover(URI, &range(3, 1, 1)["start"]).to_string().contains("Ames v. Bell, 317"));
    client.published();

    assert_eq!(
        strings(&client.command("irac.listReports", json!({})), "name"),
        ["authorities", "sources"]
    );
    let table = client.command("irac.report", json!({ "uri": URI, "name": "authorities" }));
    assert!(
        table
            .as_str()
            .unwrap()
            .ends_with("Cases\n  Ames v. Bell, 317 F. 3d 1097 (9th Cir. 2003) .... lines 2, 4\n"),
        "{table}"
    );
    client.finish();
}

#[test]
fn no_jumble_of_citations_breaks_the_plugin() {
    let plugin =
        sandbox(Limits::default()).load(include_bytes!("../plugin/built/citations.wasm")).unwrap();
    let fixtures = [
        include_str!("../plugin/citations/tests/sound.md"),
        include_str!("../plugin/citations/tests/faults.md"),
    ]
    .concat();
    let odd = [
        "😀",
        "é",
        "§",
        "¶",
        "(",
        ")",
        "[",
        "“",
        ",",
        "\n\n",
        "99999999999999999999",
        "—",
        "_",
        "[^1]",
        "\n\n[^1]: ",
        "٣",
    ];
    let (words, mut random): (Vec<&str>, _) =
        (fixtures.split_inclusive(' ').collect(), fastrand::Rng::with_seed(6));
    for _ in 0..400 {
        let part = |_| {
            let (at, length) = (random.usize(..words.len() - 8), random.usize(1..8));
            let run = words[at..at + length].concat();
            let cut = run.floor_char_boundary(run.len() - random.usize(..3).min(run.len()));
            run[..cut].to_owned() + if random.bool() { odd[random.usize(..odd.len())] } else { "" }
        };
        let text: String = (0..40).map(part).collect();
        let document = Document::parse(text, Format::Markdown).unwrap();
        let failure = (plugin.check(&document, no_model()).err())
            .or(plugin.links(&document, no_model()).err())
            .or(plugin.report("authorities", &document, no_model()).err());
        assert!(failure.is_none(), "{failure:?} on {:?}", document.text);
    }
}
