//! One file to send to a colleague: each document with its marks and roles, and the evidence beside it.
//! It has no scripts and fetches nothing.

use html_escape::encode_text as escaped;
use irac_document::{Block, BlockKind, Span};
use irac_engine::{Finding, Tone};
use strum::VariantNames;

use super::{Checked, summary};

const STYLE: &str = include_str!("report.css");

pub fn page(files: &[Checked], errors: &[anyhow::Error]) -> String {
    let legend: String =
        Tone::VARIANTS.iter().map(|tone| format!("<span class={tone}>{tone}</span> ")).collect();
    let errors: String = errors
        .iter()
        .map(|error| format!("<p class='note error'>{}</p>", escaped(&format!("{error:#}"))))
        .collect();
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>irac report</title><style>{STYLE}</style>\n<header><h1>irac report</h1><p>{}</p>{errors}<p>{legend}</p>\
         <p>Verdicts and roles are a model's guesses. irac does not check that a case exists or is good law.</p></header>\n{}</html>",
        escaped(&summary(files)),
        files.iter().map(document).collect::<String>()
    )
}

fn document(file: &Checked) -> String {
    let (mut rows, mut rest) = (String::new(), &file.findings[..]);
    let blocks: Vec<&Block> =
        file.document.blocks.iter().filter(|block| block.kind != BlockKind::PageNumber).collect();
    // Those that began in an earlier block, and go on.
    let mut open: Vec<&Finding> = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let count = if at + 1 == blocks.len() {
            rest.len()
        } else {
            rest.partition_point(|finding| finding.span.start < block.span.end)
        };
        let own = rest.split_off(..count).unwrap_or_default();
        open.retain(|finding| finding.span.end > block.span.start);
        open.extend(own);
        let (tag, class) = match block.kind {
            BlockKind::Heading { .. } => ("h3", ""),
            BlockKind::Quotation => ("blockquote", ""),
            BlockKind::Footnote | BlockKind::Contents => ("p", " class=small"),
            _ => ("p", ""),
        };
        let marker = block
            .marker
            .as_deref()
            .map(|marker| format!("{} ", escaped(marker)))
            .unwrap_or_default();
        let notes: String = own.iter().map(|finding| note(file, finding)).collect();
        rows += &format!(
            "<{tag}{class}>{marker}{}</{tag}><aside>{notes}</aside>\n",
            marked(file, block, &open)
        );
    }
    // The folders above it may name a client.
    format!(
        "<h2>{}</h2><article>\n{rows}</article>\n",
        escaped(&file.path.file_name().unwrap_or_default().to_string_lossy())
    )
}

fn marked(file: &Checked, block: &Block, findings: &[&Finding]) -> String {
    let first = file.labels.partition_point(|label| label.span.start < block.span.start);
    let labels = file.labels[first..]
        .iter()
        .take_while(|label| label.span.start < block.span.end)
        .map(|label| (&label.span, <&str>::from(label.tone).to_owned()));
    let marks =
        findings.iter().map(|finding| (&finding.span, format!("marked {}", finding.severity)));
    let classes: Vec<(Span, String)> =
        labels.chain(marks).map(|(span, class)| (block.prose.part_from(span), class)).collect();
    let mut edges: Vec<(usize, usize)> = classes
        .iter()
        .enumerate()
        .flat_map(|(at, (span, _))| [(span.start, at), (span.end, at)])
        .collect();
    edges.sort_unstable();
    let (mut html, mut written, mut active) =
        (String::new(), 0, std::collections::BTreeSet::<usize>::new());
    for (edge, toggled) in edges.into_iter().chain([(block.prose.text.len(), usize::MAX)]) {
        let words = escaped(&block.prose.text[written..edge]);
        let class = active.iter().map(|&at| classes[at].1.as_str()).collect::<Vec<_>>().join(" ");
        html += &if class.is_empty() || words.is_empty() {
            words.into_owned()
        } else {
            format!("<span class='{class}'>{words}</span>")
        };
        written = edge;
        if !active.remove(&toggled) {
            active.insert(toggled);
        }
    }
    html
}

fn note(file: &Checked, finding: &Finding) -> String {
    const SHOWN_CHARACTERS: usize = 60;
    let words = file.document.words(&finding.span);
    let start = words
        .char_indices()
        .nth(SHOWN_CHARACTERS)
        .map_or(words.clone(), |(cut, _)| format!("{}…", &words[..cut]));
    let page = file
        .document
        .page_at(finding.span.start)
        .map(|page| format!(", page {}", page.number))
        .unwrap_or_default();
    let quoted = |(title, words): (String, String)| {
        format!("<p><b>{}:</b> {}</p>", escaped(&title), escaped(&words))
    };
    let evidence: String = finding.quoted(&file.document, None).into_iter().map(quoted).collect();
    format!(
        "<div class='note {}'><p class=small>{}{page}: {}</p><p>{}</p>{evidence}</div>",
        finding.severity,
        finding.code,
        escaped(&start),
        escaped(&finding.message)
    )
}
