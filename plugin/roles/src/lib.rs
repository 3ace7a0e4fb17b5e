//! Has the host label each sentence's role, and outlines the document by its headings.

mod outline;
mod wording;

use irac_plugin::{
    Annotations, Block, BlockKind, Description, Document, Label, Plugin, Sentence,
    roles::{self, Role},
};

struct Roles;

irac_plugin::plugin!(Roles);

/// A block, with the role of each of its sentences.
pub type Labelled<'a> = (&'a Block, &'a [Role]);

impl Plugin for Roles {
    fn describe() -> Description {
        Description {
            name: "roles".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            codes: Vec::new(),
        }
    }

    fn annotate(document: &Document) -> Annotations {
        if !document.is_legal_writing() {
            return Annotations::none();
        }
        let blocks = || document.running_text().filter(|block| !block.sentences.is_empty());
        let texts =
            blocks().flat_map(|block| block.sentences.iter().map(|sentence| text(block, sentence)));
        let roles = roles::label(&[texts.collect()]).remove(0);
        let mut rest = &roles[..];
        let labelled: Vec<Labelled> = blocks()
            .map(|block| (block, rest.split_off(..block.sentences.len()).unwrap_or_default()))
            .collect();
        Annotations {
            labels: labelled.iter().flat_map(labels).collect(),
            outline: outline::sections(document, &labelled),
        }
    }
}

/// A paragraph's number tells something of its first sentence. A bullet does not.
fn text(block: &Block, sentence: &Sentence) -> String {
    let words = &block.prose[sentence.in_prose.range()];
    match &block.marker {
        Some(marker)
            if *sentence == block.sentences[0]
                && block.kind != BlockKind::Footnote
                && marker.contains(char::is_alphanumeric) =>
        {
            format!("{marker} {words}")
        }
        _ => words.into(),
    }
}

/// Only a change of role within a paragraph is spelled out in the text.
fn labels(&(block, roles): &Labelled) -> Vec<Label> {
    let mut last_shown = None;
    let label = |(sentence, role): (&Sentence, &Role)| {
        let inline =
            wording::inline(&role.label).filter(|inline| last_shown.as_ref() != Some(inline));
        last_shown = inline.clone().or(last_shown.take());
        Label {
            span: sentence.span,
            name: role.label.clone(),
            tone: wording::tone(&role.label),
            inline,
            probability: (!role.is_corrected).then_some(role.probability),
            explanation: wording::explanation(role),
            subject: Some(role.subject),
        }
    };
    block.sentences.iter().zip(roles).map(label).collect()
}
