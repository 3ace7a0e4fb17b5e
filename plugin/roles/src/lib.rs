//! Has the host label each sentence's role, and outlines the document by its headings.

mod outline;
mod wording;

use irac_plugin::{
    Annotations, Block, Description, Document, Label, Plugin, Sentence, roles::Role,
};

struct Roles;

irac_plugin::plugin!(Roles);

/// A block, with the role of each of its sentences.
pub type Labelled<'a> = (&'a Block, &'a [Role]);

impl Plugin for Roles {
    fn describe() -> Description {
        irac_plugin::description!()
    }

    fn annotate(document: &Document) -> Annotations {
        if !document.is_legal_writing() {
            return Annotations::none();
        }
        let roles = document.roles();
        let labelled: Vec<Labelled> =
            roles.iter().map(|(block, roles)| (*block, &roles[..])).collect();
        Annotations {
            labels: labelled.iter().flat_map(labels).collect(),
            outline: outline::sections(document, &labelled),
        }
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
