//! Any series of edits leaves the marks that a fresh check gives.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    client::Client,
    plugins::BAD_PIN,
    support::{MEMO, irac, run_among},
};

const PIECES: [&str; 9] = ["", "\n\n", "\r\n", "\r", "😀", "§ ", "Id. at 5. ", "# ", BAD_PIN];

/// In UTF-16.
fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn summaries(marks: &Value, range: impl Fn(&Value) -> Value) -> BTreeSet<String> {
    let summary = |mark| {
        let range = range(mark);
        let ends = ["start", "end"].map(|end| [&range[end]["line"], &range[end]["character"]]);
        format!("{ends:?} {} {}", mark["code"], mark["message"])
    };
    marks.as_array().unwrap().iter().map(summary).collect()
}

#[test]
fn random_edits_leave_the_marks_of_a_fresh_check() {
    let mut client = Client::start(&mut irac(), json!({}));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "irac": { "roles": { "show": false } } } }),
    );
    let mut random = fastrand::Rng::with_seed(0);
    for round in 0..4 {
        let (edited, mut text) =
            (format!("untitled:edited-{round}"), format!("{MEMO}\n\n{BAD_PIN}"));
        client.open(&edited, "markdown", &text);
        for version in 1..=12 {
            // No position lies between the two characters of a line's end.
            let mut place = |from: usize, to: usize| {
                let at = text.ceil_char_boundary(random.usize(from..=to.min(text.len())));
                at + usize::from(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
            };
            let start = place(0, usize::MAX);
            let end = place(start, start + 20);
            let piece = random.choice(PIECES).unwrap();
            client.edit(
                &edited,
                version,
                &json!({ "start": position(&text, start), "end": position(&text, end) }),
                piece,
            );
            text.replace_range(start..end, piece);
        }
        let fresh = run_among(&[("a.md", &text)], &["check", "--format", "json", "a.md"]).json();
        let expected = summaries(&fresh, |finding| {
            let [start, end] = ["start", "end"]
                .map(|end| position(&text, finding[end].as_u64().unwrap() as usize));
            json!({ "start": start, "end": end })
        });
        assert!(!expected.is_empty());
        // Each plugin's marks come when they are ready. If they never come right, the wait fails.
        loop {
            let published = client.published();
            let shown = summaries(&published["diagnostics"], |mark| mark["range"].clone());
            println!("{shown:?} against {expected:?}");
            if published["uri"] == edited && published["version"] == 12 && shown == expected {
                break;
            }
        }
    }
}
