//! What the real answers plugin finds, and what it asks the host. No model runs here, because these
//! tests are about the questions and not their answers.

use std::sync::{Arc, LazyLock};

use irac_document::{Document, Format};
use irac_sandbox::{Finding, Limits, Plugin};

use crate::{
    recorder::{Asked, Recorder},
    sandbox::sandbox,
};

static PLUGIN: LazyLock<Plugin> = LazyLock::new(|| {
    sandbox(Limits::default()).load(include_bytes!("../plugin/built/answers.wasm")).unwrap()
});

fn find(text: &str, format: Format) -> (Vec<Finding>, Vec<Asked>) {
    let recorder = Arc::new(Recorder::default());
    let found = PLUGIN.check(&Document::parse(text.into(), format).unwrap(), recorder.clone());
    let mut findings = found.unwrap_or_else(|failure| panic!("{failure:?} on {text:?}"));
    findings.sort_by_key(|finding| finding.span.start);
    (findings, std::mem::take(&mut recorder.asked.lock().unwrap()))
}

/// The fixture has each candidate between `«` and `»`. It is Markdown if it has a `#` or a `**`.
#[track_caller]
fn check(fixture: &str) -> (Vec<Finding>, Vec<Asked>) {
    let format = if fixture.contains('#') || fixture.contains("**") {
        Format::Markdown
    } else {
        Format::PlainText
    };
    let in_form = |mark: &str, ending: &str| {
        let fixture = format!("{mark}{}", fixture.replace('\n', ending));
        let mut marked = fixture.replace(['«', '»'], "");
        let (findings, asked) = find(&marked, format);
        for finding in findings.iter().rev() {
            marked.insert(finding.span.end as usize, '»');
            marked.insert(finding.span.start as usize, '«');
        }
        assert_eq!(marked, fixture);
        (findings, asked)
    };
    in_form("\u{feff}", "\r\n");
    in_form("", "\r");
    in_form("", "\n")
}

#[track_caller]
fn check_asks(fixture: &str, questions: &[&str], backgrounds: &[&str]) {
    let (_, asked) = check(fixture);
    assert_eq!(asked.iter().map(|asked| &asked.question).collect::<Vec<_>>(), questions);
    let mut found: Vec<_> = asked.iter().map(|asked| &asked.background).collect();
    found.dedup();
    assert_eq!(found, backgrounds);
}

const LAW: &str = "The statute says that a lease must be signed by the tenant.";

#[test]
fn a_memo_and_what_its_background_leaves_out() {
    let memo = format!(
        "# Memo\n\nRe: the lease\n\n## I. Question Presented\n\nWhether the lease is void.\n\n## II. Brief Answer\n\n«Probably not, because it\nwas signed.\n\nThe tenant signed it twice.»\n\n\
         ## III. Facts\n\nAmes signed.\n\n## IV. Discussion\n\n### A. The Lease Is Valid\n\n{LAW} Bell argues that it is void. It was signed. Therefore it stands.\n\n## V. Conclusion\n\nThe lease is not void."
    );
    check_asks(&memo, &["Whether the lease is void."], &[LAW]);
}

#[test]
fn answers_are_matched_to_their_questions() {
    let questions = ["Is the lease void?", "Whether rent is owed."];
    let [first, second] = questions;
    check_asks(
        &format!(
            "ISSUES\n1. {first}\n2. {second}\nSHORT ANSWERS\n1. «No.»\n2. «Rent is owed.»\nANALYSIS\n{LAW}"
        ),
        &questions,
        &[LAW],
    );
    check_asks(
        &format!(
            "Questions Presented\n\nI. {first}\n\n2\n\nII. {second}\n\nBrief Answers\n\nII. «Yes.»\n\nDiscussion\n\n{LAW}"
        ),
        &[second],
        &[LAW],
    );
    check_asks(
        &format!(
            "# Issues\n\n{first}\n\n{second}\n\n# Short Answers\n\n«It is not.»\n\n«It is.»\n\n# Law\n\n{LAW}"
        ),
        &questions,
        &[LAW],
    );
    check_asks(
        &format!(
            "**Issue 1:** {first}\n\n**Short Answer:** «No.»\n\n**Issue 2.** {second}\n**Short Answer:** «Yes.»\n\n{LAW}"
        ),
        &questions,
        &[LAW],
    );
    check_asks(
        &format!(
            "# Questions Presented\n\n1. {first}\n2. {second}\n\n# Brief Answers\n\n### 1. {first}\n\n«No.»\n\n### 2. {second}\n\n«Yes.»\n\n# Discussion\n\n{LAW}"
        ),
        &questions,
        &[LAW],
    );
    check_asks(
        &format!(
            "# Question Presented\n\nAmes signed.\n\n{first}\n\n# Brief Answer\n\n«No.»\n\n{LAW}"
        ),
        &["Ames signed. Is the lease void?"],
        &[LAW],
    );
}

#[test]
fn state_forms() {
    let questions = ["Did the trial court err?", "Whether rent is owed."];
    let [first, second] = questions;
    let suggested = format!(
        "STATEMENT OF QUESTIONS INVOLVED\n\n1. {first}\nAnswer below: No.\nSuggested Answer: «Yes»\n\n2. {second}\n\nThe court below answered \"no\".\n\nSuggested Answer: «No.»\n\nARGUMENT\n\n{LAW}"
    );
    check_asks(&suggested, &questions, &[LAW]);
    let both_sides = format!(
        "(COUNTER-)STATEMENT OF QUESTIONS INVOLVED\n\nI. {first}\n\nAppellant answers \"yes\".\nAppellee answers «\"no\".»\nThe trial court would answer \"no\".\n\nARGUMENT\n\n{LAW}"
    );
    check_asks(&both_sides, &[first], &[LAW]);
    check_asks(
        &format!(
            "# Questions Presented\n\n1. {first}\n   Appellant answers «“yes”.»\n   The court below answered “no”.\n\n# Argument\n\n{LAW}"
        ),
        &[first],
        &[LAW],
    );
}

#[test]
fn point_headings_assert_something() {
    let brief = format!(
        "TABLE OF CONTENTS\nARGUMENT ........ 3\nI. The lease is void ........ 3\n\nSTATEMENT OF THE ISSUES\n\nWhether the lease is void.\n\nSTATEMENT OF THE CASE\n\nA. Ames Signed The Lease\n\nShe did.\n\n\
         SUMMARY OF ARGUMENT\n\nI. The lease is void.\n\nARGUMENT\n\nI. «THE LEASE IS VOID»\n\nA. Standard of Review\n\nB. «The tenant never signed the lease.»\n\n{LAW}\n\n1. «Plaintiffs Lack Standing»\n\n\
         The elements are:\n\nA. The tenant has signed.\n\nIII. Balance of the Harms\n\nPOINT IV\n\n«THE EQUITIES FAVOR THE LANDLORD»\n\nCONCLUSION\n\nThe lease is void."
    );
    let (findings, asked) = check(&brief);
    let question = findings[0].related[0].span;
    assert_eq!(
        &brief[question.start as usize..question.end as usize],
        "Whether the lease is void."
    );
    assert_eq!(asked[0].background, format!("{LAW} The elements are: A. The tenant has signed."));
    check(&format!(
        "# Argument\n\nThe question presented is whether the lease is void.\n\n## POINT I: «The Statute Voids the Lease»\n\n{LAW}\n\n### A. Relevant Precedents"
    ));
}

#[test]
fn quizzes() {
    let stem = "Ames signed. The court";
    for options in [
        "a. «must void it.»\nb. «may not.»",
        "(A) «must void it.»\n\n(B) «may not.»",
        "- «must void it.»\n- «may not.»",
        "1. «must void it.»\n2. «may not.»",
        "- **A.** «must void it.»\n- **B.** «may not.»",
    ] {
        check_asks(
            &format!(
                "# Leases\n\n{LAW}\n\n### Question 1\n\nAmes signed.\n\nThe court\n\n{options}"
            ),
            &[stem],
            &[LAW],
        );
    }
    let facts = "Ames rents. She may leave, she thinks, on May 1.";
    check_asks(
        &format!("{LAW}\n\n### Question 1\n\n{facts}\n\nWho signs?\n\na. «Ames»\nb. «Bell»"),
        &[&format!("{facts} Who signs?")],
        &[LAW],
    );
    let numbered = format!(
        "{LAW}\n\n1. Who signs?\na. «Ames»\nb. «Bell»\n\n7\n\n2. {stem}\n(A) «must void it.»\n(B) «None of the above»"
    );
    check_asks(&numbered, &["Who signs?", stem], &[LAW]);
    check_asks(
        &format!(
            "# Quiz\n\n{LAW}\n\n1. Who signs?\n   - «Ames»\n   - «Bell»\n2. Who pays?\n\n    a. «Ames»\n    b. «Bell»"
        ),
        &["Who signs?", "Who pays?"],
        &[LAW],
    );
    check_asks(
        &format!("{LAW}\n\nWho signs? (A) «Ames» (B) «Bell» (C) «Cole»"),
        &["Who signs?"],
        &[LAW],
    );
    let (_, asked) = check(&format!(
        "{LAW}\n\n1. Who signs? Select all that apply.\na. «Ames»\nb. «Bell»\n\n2. Who pays?\na. «Ames»\nb. «Bell»"
    ));
    assert_eq!([asked[0].exactly_one, asked[1].exactly_one], [false, true]);
}

#[test]
fn each_quiz_question_has_the_law_nearest_to_it() {
    let laws = [LAW, "(c) Rent. Rent falls due monthly."];
    let quiz = |layout: &str| {
        let question = |at: usize| {
            layout
                .replace("LAW", laws[at])
                .replace('N', &(at + 1).to_string())
                .replace("ASK", "Who?\n\na. «Ames»\nb. «Bell»")
        };
        check_asks(
            &format!("# Quiz\n\n{}\n\n{}", question(0), question(1)),
            &["Who?", "Who?"],
            &laws,
        );
    };
    quiz("## Rule N\n\nLAW\n\n### Question N\n\nASK");
    quiz("LAW\n\n### Question N\n\nASK");
    quiz("### Question N\n\nLAW\n\nASK");
    quiz("### Question N\n\n> LAW\n\nASK");
    quiz("### Question N\n\n**Background:** LAW\n\n**Question:** ASK");
    quiz("## Question N\n\n### Background\n\nLAW\n\n### Question\n\nASK");
    quiz("### Question N\n\nASK\n\n**Explanation.** LAW");
    quiz("## Background\n\nLAW\n\nN. ASK");
}

#[test]
fn an_answer_key_overrides_the_model_and_is_hidden_from_it() {
    for (beside, at_end) in [
        ("The correct answer is B. Ames is not a tenant.\n\nChoice A is wrong.", ""),
        ("**Answer:** (b)", ""),
        ("", "## Answer Key\n\n1. B"),
        ("", "## Answers\n\n1-B"),
    ] {
        let (findings, asked) = check(&format!(
            "{LAW}\n\n### Question 1\n\nWho signs?\n\na. «Ames»\nb. «Bell»\n\n{beside}\n\n### Question 2\n\nWho pays?\n\na. «Ames»\nb. «Bell»\n\n{at_end}"
        ));
        assert_eq!(
            [&*findings[0].code, &findings[1].code],
            ["answer/likely-incorrect", "answer/likely-correct"],
            "{beside}{at_end}"
        );
        assert_eq!(
            asked.iter().map(|asked| (&*asked.question, &*asked.background)).collect::<Vec<_>>(),
            [("Who pays?", LAW)]
        );
    }
}

#[test]
fn a_rules_elements_are_not_options() {
    check(
        "# Torts\n\nWhat must a plaintiff prove to the court?\n\n(1) duty\n(2) breach\n(3) cause\n(4) damages",
    );
    check(
        "1. Use. The tenant under this lease shall not:\n(a) keep pets.\n(b) sublet.\n(c) smoke.\n\n2. The landlord must:\n(a) repair; and\n(b) insure.",
    );
    let quiz = "### Question 1\n\nA lease must be:\n\n(a) written; and\n(b) signed.\n\nWhat must it be?\n\nA. «Signed»\nB. «Sealed»";
    check_asks(quiz, &["What must it be?"], &["A lease must be: (a) written; and (b) signed."]);
}

#[test]
fn other_writing_gets_no_marks() {
    check(
        "# tool\n\n## Arguments\n\n### The path is required\n\n## Issues\n\nDoes it run on Windows?\n\n## Answers\n\nYes.\n\nWhich shells work?\n\n- bash\n- zsh",
    );
    check(
        "# Changelog\n\n## 1.2.0\n\n1. Faster start\n   a. on Linux\n   b. on macOS\n   c. on Windows",
    );
    check("What do we need?\na. milk\nb. eggs\nc. bread");
    check(include_str!("../README.md"));
}

#[test]
fn no_jumble_of_parts_breaks_the_plugin() {
    const PARTS: [&str; 30] = [
        "\n",
        "\n",
        "\n\n",
        "\n\n",
        " ",
        "# ",
        "1. ",
        "2. ",
        "a. ",
        "b. ",
        "- ",
        "I. ",
        "Question 1",
        "Questions Presented",
        "Brief Answer",
        "Answer: ",
        "B",
        "ARGUMENT",
        "POINT I",
        "Is the lease void?",
        "Yes.",
        "Appellant answers “yes”",
        "(1) whether é",
        "(correct)",
        LAW,
        "Answer Key",
        "1-A",
        "**",
        "? (A) x (B) y (C) ",
        "Facts: ",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut found = 0;
    for _ in 0..1500 {
        let text: String = (0..40).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
        found +=
            find(&text, if random.bool() { Format::Markdown } else { Format::PlainText }).0.len();
    }
    assert!(found > 0);
}
