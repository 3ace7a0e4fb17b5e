//! A document's text, coloured by role. Each run of one role is named, so no colour is needed to read it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use irac_engine::Tone;

use super::{Checked, text::WIDTH};
use crate::terminal::inert;

const WIDEST_NAME: usize = 30;

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Facts => AnsiColor::Green.on_default(),
        Tone::Issue => AnsiColor::Magenta.on_default(),
        Tone::Rule => AnsiColor::Blue.on_default(),
        Tone::Analysis => AnsiColor::Yellow.on_default(),
        Tone::Conclusion => AnsiColor::Red.on_default(),
        Tone::Citation => Style::new().dimmed(),
        Tone::Other => Style::new(),
    }
}

pub fn print(Checked { document, labels, .. }: &Checked) -> io::Result<()> {
    let out = &mut anstream::stdout().lock();
    let margin =
        labels.iter().map(|label| label.name.chars().count()).max().unwrap_or(0).min(WIDEST_NAME);
    let block = |offset| document.blocks.partition_point(|block| block.span.end <= offset);
    for paragraph in labels.chunk_by(|a, b| block(a.span.start) == block(b.span.start)) {
        let mut marker = document
            .blocks
            .get(block(paragraph[0].span.start))
            .and_then(|block| block.marker.clone());
        for run in paragraph.chunk_by(|a, b| a.name == b.name) {
            let words: Vec<String> = marker
                .take()
                .into_iter()
                .chain(run.iter().map(|label| document.words(&label.span)))
                .collect();
            let (style, mut name) = (style(run[0].tone), inert(&run[0].name));
            for line in textwrap::wrap(&inert(&words.join(" ")), WIDTH - margin - 3) {
                writeln!(out, "{style}{:>margin$} │ {line}{style:#}", std::mem::take(&mut name))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
