//! What most plugins ask of a document first.

use std::collections::HashSet;

use crate::{
    Block, BlockKind, Document, Sentence,
    roles::{self, Role},
};

const ENOUGH_LEGAL_WORDS: usize = 2;
const LEGAL_WORDS: &str = "appellant appellee attorney breach claimant clause complaint constitution counsel court courts damages deed \
    defendant doctrine easement employer enforceable felony hearsay injunction judge judgment jurisdiction jury landlord lawsuit \
    lease liable negligence ordinance petitioner plaintiff plaintiffs prosecution respondent statute statutory sue sued tenant testator \
    tort trial unconstitutional unlawful venue";

impl Document {
    /// The blocks that a reader reads: no page numbers, tables of contents or code.
    pub fn running_text(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|block| {
            !matches!(block.kind, BlockKind::PageNumber | BlockKind::Contents | BlockKind::Code)
        })
    }

    /// The running text, with the role of each sentence. Plugins that ask this way share the work.
    pub fn roles(&self) -> Vec<(&Block, Vec<Role>)> {
        let blocks = || self.running_text().filter(|block| !block.sentences.is_empty());
        let texts = blocks()
            .flat_map(|block| block.sentences.iter().map(|sentence| as_read(block, sentence)));
        let mut roles = roles::label(&[texts.collect()]).remove(0).into_iter();
        blocks()
            .map(|block| (block, roles.by_ref().take(block.sentences.len()).collect()))
            .collect()
    }

    /// False for a README or a shopping list, which should get no marks.
    pub fn is_legal_writing(&self) -> bool {
        let legal: HashSet<&str> = LEGAL_WORDS.split_whitespace().collect();
        let mut seen = HashSet::new();
        self.running_text().any(|Block { prose, .. }| {
            let words = prose.split(|character: char| !character.is_alphanumeric());
            seen.extend(words.filter_map(|word| legal.get(word.to_lowercase().as_str()).copied()));
            seen.extend(["§", " v. "].into_iter().filter(|mark| prose.contains(mark)));
            seen.len() >= ENOUGH_LEGAL_WORDS
        })
    }
}

/// A paragraph's number tells something of its first sentence. A bullet does not.
fn as_read(block: &Block, sentence: &Sentence) -> String {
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
