//! Sentence-end F1 on a MultiLegalSBD file.

use std::{collections::BTreeSet, fs, path::PathBuf};

use anyhow::Result;
use irac_document::{Document, Format};

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON Lines with `text` and `spans`, in code points
    file: PathBuf,
    /// Print the development half's mistakes
    #[arg(long)]
    errors: bool,
}

#[derive(serde::Deserialize)]
struct Decision {
    text: String,
    spans: Vec<(usize, usize)>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let content = fs::read_to_string(&arguments.file)?;
    for (skipped, half) in
        ["development (1st, 3rd, …)", "held out (2nd, 4th, …)"].into_iter().enumerate()
    {
        let (mut right, mut found, mut wanted) = (0, 0, 0);
        for line in content.lines().skip(skipped).step_by(2) {
            let Decision { text, spans } = serde_json::from_str(line)?;
            let offsets: Vec<usize> =
                text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
            let gold: BTreeSet<usize> = spans.iter().map(|&(_, end)| offsets[end]).collect();
            let document = Document::parse(text, Format::PlainText)?;
            let ends: BTreeSet<usize> =
                document.sentences().map(|(_, sentence)| sentence.span.end).collect();
            right += ends.intersection(&gold).count();
            found += ends.len();
            wanted += gold.len();
            for &end in
                ends.symmetric_difference(&gold).filter(|_| arguments.errors && skipped == 0)
            {
                let text = &document.text;
                let before = &text[text.floor_char_boundary(end.saturating_sub(45))..end];
                let after = &text[end..text.floor_char_boundary(end + 25)];
                println!(
                    "{} {before:?} {after:?}",
                    if gold.contains(&end) { "missed" } else { "extra " }
                );
            }
        }
        let share = |part: usize, whole: usize| part as f64 / whole as f64;
        let (precision, recall, f1) =
            (share(right, found), share(right, wanted), share(2 * right, found + wanted));
        println!(
            "{half}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}, {wanted} sentences"
        );
    }
    Ok(())
}
