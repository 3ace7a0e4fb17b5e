//! Text without its markup and line breaks, in which each character keeps its source position.

use crate::Span;

/// Starts at byte `at` of the prose and runs to the next piece. If it is as long as its source, it
/// maps byte for byte; otherwise (an entity, a line break) it maps as a whole.
#[derive(Clone, Debug)]
pub struct Piece {
    pub at: usize,
    pub source: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Prose {
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Prose {
    /// Appends `text`, with each run of white space made one space and invisible characters dropped.
    pub(crate) fn push(&mut self, text: &str, source: Span) {
        let verbatim = text.len() == source.len();
        let source_of = |part: Span| {
            if verbatim {
                source.start + part.start..source.start + part.end
            } else {
                source.clone()
            }
        };
        let is_invisible = |c: char| matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}');
        let mut start = 0;
        for (at, gap) in text.match_indices(|c: char| c.is_whitespace() || is_invisible(c)) {
            self.push_piece(&text[start..at], source_of(start..at));
            start = at + gap.len();
            if !gap.starts_with(is_invisible) {
                self.push_space(source_of(at..start));
            }
        }
        self.push_piece(&text[start..], source_of(start..text.len()));
    }

    pub(crate) fn push_space(&mut self, source: Span) {
        if !self.text.is_empty() && !self.text.ends_with(' ') {
            self.push_piece(" ", source);
        }
    }

    fn push_piece(&mut self, text: &str, source: Span) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last)
                if last.source.end == source.start
                    && last.source.len() == self.text.len() - last.at
                    && source.len() == text.len() =>
            {
                last.source.end = source.end;
            }
            _ => self.pieces.push(Piece { at: self.text.len(), source }),
        }
        self.text.push_str(text);
    }

    /// Appends `part` of `other`.
    pub(crate) fn append(&mut self, other: &Self, part: Span) {
        for index in other.piece_at(part.start)..other.pieces.len() {
            let extent = other.extent(index);
            let shared = extent.start.max(part.start)..extent.end.min(part.end);
            if shared.is_empty() {
                break;
            }
            self.push_piece(&other.text[shared.clone()], other.source(&shared));
        }
    }

    /// Where a non-empty `part` of the prose lies in the source.
    pub fn source(&self, part: &Span) -> Span {
        let (first, last) = (self.piece_at(part.start), self.piece_at(part.end - 1));
        let start =
            self.verbatim_source(first, part.start).unwrap_or(self.pieces[first].source.start);
        let end = self.verbatim_source(last, part.end).unwrap_or(self.pieces[last].source.end);
        start..end
    }

    /// The prose that came from `source`.
    pub(crate) fn within_source(&self, source: &Span) -> &str {
        &self.text[self.part_from(source)]
    }

    /// Where that lies in the prose.
    pub fn part_from(&self, source: &Span) -> Span {
        let offset = |at: usize| {
            let index = self.pieces.partition_point(|piece| piece.source.end <= at);
            self.pieces.get(index).map_or(self.text.len(), |piece| {
                let verbatim = piece.source.len() == self.extent(index).len();
                piece.at + if verbatim { at.saturating_sub(piece.source.start) } else { 0 }
            })
        };
        Some(offset(source.start)..offset(source.end))
            .filter(|part| self.text.get(part.clone()).is_some())
            .unwrap_or_default()
    }

    fn piece_at(&self, at: usize) -> usize {
        self.pieces.partition_point(|piece| piece.at <= at).saturating_sub(1)
    }

    fn extent(&self, index: usize) -> Span {
        self.pieces[index].at..self.pieces.get(index + 1).map_or(self.text.len(), |next| next.at)
    }

    fn verbatim_source(&self, index: usize, at: usize) -> Option<usize> {
        let piece = &self.pieces[index];
        (piece.source.len() == self.extent(index).len()).then(|| piece.source.start + at - piece.at)
    }
}
