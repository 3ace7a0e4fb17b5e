//! The command-line contract.

use std::fs;

use crate::support::{MEMO, RIGHT, WRONG, folder, irac, run, run_among, strings};

const DATA: &str = "idx,question,answer,label,explanation\n\
    =1+1,Who must sign a will?,The testator must sign a will.,1,A will must be signed by the testator.\n\
    q2,Who must sign a will?,Nobody has to sign a will.,0,A will must be signed by the testator.\n";

#[test]
fn json_offsets_are_bytes_of_the_text_that_parse_prints() {
    let files = [("a.md", &*format!("\u{feff}😀 § 1\r\n\r\n{}", MEMO.replace('\n', "\r\n")))];
    let parsed = run_among(&files, &["parse", "a.md", "--format", "json"]).json();
    let text = parsed["text"].as_str().unwrap();
    assert_eq!(text, files[0].1.trim_start_matches('\u{feff}'));
    let slice = |value: &serde_json::Value| {
        &text[value["start"].as_u64().unwrap() as usize..value["end"].as_u64().unwrap() as usize]
    };
    assert_eq!(slice(&parsed["sentences"][0]), "😀 § 1");

    let finding = &run_among(&files, &["check", "--format", "json", "a.md"]).json()[1];
    assert_eq!((slice(finding), finding["text"].as_str().unwrap()), (WRONG, WRONG));
    let fields =
        ["file", "plugin", "severity", "line", "column"].map(|field| finding[field].to_string());
    assert_eq!(fields, ["\"a.md\"", "\"answers\"", "\"warning\"", "16", "4"]);
    assert_eq!(finding["evidence"][0]["file"], "a.md");
}

#[test]
fn text_quotes_the_answer_and_its_passage_and_cannot_drive_the_terminal() {
    let memo = MEMO.replace(WRONG, &format!("{WRONG}\u{1b}[2J"));
    let output = run_among(&[("a.md", &memo)], &["check", "a.md"]).stdout;
    assert!(
        output.contains("a.md:13:4 information[answer/likely-correct]") && output.contains(RIGHT),
        "{output}"
    );
    assert!(output.contains("A landlord may not deduct") && !output.contains('\u{1b}'), "{output}");
}

#[test]
fn sarif() {
    let log = run_among(&[("my [memo].md", MEMO)], &["check", "--format", "sarif", "my [memo].md"])
        .json();
    let results = &log["runs"][0]["results"];
    assert_eq!(strings(results, "level"), ["note", "warning"]);
    let location = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "my%20%5Bmemo%5D.md");
    assert_eq!(
        [&location["region"]["startLine"], &location["region"]["endColumn"]],
        [14, 4 + WRONG.len()]
    );
}

#[test]
fn deny_sets_the_exit_status() {
    let denying = |code| run_among(&[("a.md", MEMO)], &["check", "a.md", "--deny", code]);
    assert_eq!(
        [denying("answer/likely-incorrect").status, denying("answer/unclear").status],
        [1, 0]
    );
    denying("answer/wrong").assert_fails_with(&["answer/wrong", "answer/likely-incorrect"]);
}

#[test]
fn a_bad_file_is_named_and_the_others_are_still_checked() {
    let matter = folder(&[("a.md", MEMO), ("scan.pdf", "%PDF-1.7")]);
    fs::write(matter.path().join("latin.txt"), b"\xa7 1332").unwrap();
    fs::File::create(matter.path().join("huge.txt")).unwrap().set_len(1 << 30).unwrap();
    let result = run(irac().current_dir(matter.path()).args([
        "check",
        "--format",
        "json",
        "gone.md",
        "latin.txt",
        "scan.pdf",
        "huge.txt",
        "a.md",
    ]));
    result.assert_fails_with(&[
        "cannot read gone.md",
        "latin.txt: it is not UTF-8",
        "scan.pdf: it is damaged",
        "huge.txt: it is larger than 256 MiB",
    ]);
    assert_eq!(strings(&result.json(), "text"), [RIGHT, WRONG]);
}

#[test]
fn a_matters_settings() {
    let with = |settings| {
        run_among(
            &[("a.md", MEMO), ("irac.toml", settings)],
            &["check", "--format", "json", "a.md"],
        )
    };
    let strict = with("[answers]\nthreshold = 1.0");
    assert_eq!(strings(&strict.json(), "code"), ["answer/unclear"; 2]);
    assert!(strict.stderr.contains("hides 1 of the findings"), "{}", strict.stderr);
    with("[answers]\nthreshold = 'high'").assert_fails_with(&["irac.toml", "threshold", "line 2"]);
    with("[answers]\nthreshold = 70").assert_fails_with(&["irac.toml", "from 0.5 to 1"]);
    with("[answers]\ntreshold = 0.8").assert_fails_with(&["treshold", "`threshold`"]);

    let planted = with("runtime = 'evil.so'\n[answers]\nmodel = 'evil/model'");
    assert!(planted.stderr.contains("cannot set runtime or answers.model"), "{}", planted.stderr);
    assert_eq!(
        strings(&planted.json(), "code"),
        ["answer/likely-correct", "answer/likely-incorrect"]
    );
}

#[test]
fn predict_and_eval() {
    let predicted = run_among(&[("a.csv", DATA)], &["predict", "answers", "a.csv"]).stdout;
    let rows: Vec<Vec<&str>> = predicted.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["idx", "label", "probability", "verdict"]);
    assert_eq!(
        [rows[1][0], rows[1][1], rows[2][0], rows[2][1], rows[2][3]],
        ["'=1+1", "1", "q2", "0", "likely-incorrect"]
    );

    let figures =
        run_among(&[("a.csv", DATA)], &["eval", "answers", "a.csv", "--format", "json"]).json();
    assert_eq!([&figures["auc"], &figures["top1"], &figures["baseline_accuracy"]], [1.0, 1.0, 0.5]);
    assert_eq!(figures["model"], "cross-encoder/nli-deberta-v3-base+irac-1");
    run_among(&[("a.csv", &DATA.replace("label", "note"))], &["eval", "answers", "a.csv"])
        .assert_fails_with(&["a.csv", "no label column"]);
}

#[test]
fn an_untrained_head_never_marks() {
    let bare = run_among(
        &[("a.md", MEMO)],
        &["check", "a.md", "--model", "sentence-transformers/all-MiniLM-L6-v2"],
    );
    bare.assert_fails_with(&["no head that is trained", "entailment model"]);
    assert!(!bare.stdout.contains("answer/"));
}

#[test]
fn a_named_device_works_or_says_why_not() {
    run(irac().args(["status", "--device", "cuda"]))
        .assert_fails_with(&["cuda", "there is no NVIDIA driver"]);
}
