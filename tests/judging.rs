//! Verdicts from the real model, through `irac check`.

use serde_json::Value;

use crate::support::{MEMO, RIGHT, WRONG, run_among, strings};

const LAW: &str =
    "A landlord may not deduct the cost of ordinary wear and tear from a security deposit.";

fn check(text: &str, flags: &[&str]) -> Value {
    run_among(&[("a.md", text)], &[&["check", "--format", "json", "a.md"], flags].concat()).json()
}

fn memo(question: &str, answer: &str, law: &str) -> String {
    format!(
        "# Question Presented\n\n{question}\n\n# Brief Answer\n\n{answer}\n\n# Discussion\n\n{law}"
    )
}

fn probabilities(findings: &Value) -> Vec<f64> {
    findings
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["probability"].as_f64().unwrap())
        .collect()
}

fn best(findings: &Value) -> &str {
    let probabilities = probabilities(findings);
    strings(findings, "text")[(0..probabilities.len())
        .max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]))
        .unwrap()]
}

/// About 14 tokens for each of `count`, none of which bears on deposits.
fn filler(count: usize) -> String {
    (0..count)
        .map(|at| {
            format!("Ferry number {at} sails from the northern harbour at dawn on weekdays. ")
        })
        .collect()
}

#[test]
fn the_example_memo_has_a_right_answer_and_a_wrong_one() {
    let findings = check(MEMO, &[]);
    assert_eq!(strings(&findings, "text"), [RIGHT, WRONG]);
    assert_eq!(strings(&findings, "code"), ["answer/likely-correct", "answer/likely-incorrect"]);
    assert_eq!(strings(&findings[1]["evidence"], "text"), [LAW]);
}

#[test]
fn a_bare_yes_or_no_is_judged_with_its_question() {
    let question = "Whether a landlord may deduct the cost of ordinary wear and tear.";
    assert_eq!(
        strings(&check(&memo(question, "Yes.", LAW), &[]), "code"),
        ["answer/likely-incorrect"]
    );
    assert_eq!(
        strings(&check(&memo(question, "No.", LAW), &[]), "code"),
        ["answer/likely-correct"]
    );
}

#[test]
fn with_no_relevant_law_the_verdict_is_unclear() {
    for law in [filler(3), String::new(), format!("# Conclusion\n\n{LAW}")] {
        let findings = check(&memo("May a landlord deduct for wear and tear?", "No.", &law), &[]);
        assert_eq!(strings(&findings, "code"), ["answer/unclear"]);
        assert!(strings(&findings[0]["evidence"], "text").is_empty());
    }
}

#[test]
fn nothing_is_cut_off_at_512_tokens() {
    let answer = "A landlord may deduct the cost of ordinary wear and tear from the deposit.";
    let long_question =
        format!("{}What may a landlord deduct from a security deposit?", filler(50));
    let late_clause = format!("{}{LAW}", filler(50).replace("Ferry", "Barge"));
    let findings = check(&memo(&long_question, answer, &late_clause), &[]);
    assert!(probabilities(&findings)[0] < 0.4);
    assert!(strings(&findings[0]["evidence"], "text").concat().contains(LAW));

    let long_answer = format!("{}{answer}", filler(50));
    assert!(
        probabilities(&check(&memo("What may a landlord deduct?", &long_answer, LAW), &[]))[0]
            < 0.5
    );
}

#[test]
fn every_reading_finds_a_late_clause() {
    let quiz = format!(
        "{}{LAW}\n\n1. May a landlord deduct for wear and tear?\n\na. A landlord may deduct for ordinary wear and tear.\nb. A landlord may not deduct for ordinary wear and tear.",
        filler(25)
    );
    for reading in ["simple-windows", "complex-windows", "complex-windows-equal"] {
        let findings = check(&quiz, &["--reading", reading]);
        assert_eq!(
            best(&findings),
            "A landlord may not deduct for ordinary wear and tear.",
            "{reading}"
        );
        assert!(strings(&findings[0]["evidence"], "text").concat().contains(LAW), "{reading}");
    }
}

#[test]
fn except_and_dependent_options() {
    let quiz = |question: &str| {
        check(
            &format!(
                "A will must be in writing. A will must be signed. A will need not be sealed.\n\n1. {question}"
            ),
            &[],
        )
    };
    let except = quiz(
        "All of the following are true EXCEPT:\n\na. A will must be in writing.\nb. A will must be sealed.\nc. A will must be signed.",
    );
    assert_eq!(best(&except), "A will must be sealed.");
    let none = quiz(
        "Which is true of a will?\n\na. A will may be oral.\nb. A will must be sealed.\nc. None of the above",
    );
    assert_eq!(best(&none), "None of the above");
    let both = quiz(
        "Which is true of a will?\n\na. A will must be in writing.\nb. A will must be signed.\nc. A will must be sealed.\nd. (A) and (B)",
    );
    assert_eq!(best(&both), "(A) and (B)");
    assert!((probabilities(&both).iter().sum::<f64>() - 1.0).abs() < 1e-4);
}
