//! A page's letters, gathered into words as they are drawn.

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RenderContent, SoftMask, TransformExt,
    font::{Glyph, GlyphRun},
    hayro_cmap::BfString,
    hayro_syntax::page::Page,
    interpret_page,
    kurbo::{BezPath, Rect, Shape},
};
use unicode_normalization::UnicodeNormalization;

const UNITS_PER_EM: f64 = 1000.0;
/// Of the type's size. A wider gap parts two words.
pub const SPACE: f64 = 0.14;
/// The line above a page's footnotes is about two inches long.
const SEPARATOR_WIDTHS: std::ops::Range<f64> = 50.0..230.0;

/// On one page. A dense one has 2,000.
pub const MOST_WORDS: usize = 100_000;

/// What is thrown past [`MOST_WORDS`], because hayro can be stopped in no other way.
pub struct Overfull;

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub is_bold: bool,
}

#[derive(Default)]
pub struct Sheet {
    pub words: Vec<Word>,
    /// Short horizontal lines.
    pub rules: Vec<Rect>,
    pub height: f64,
    pub has_picture: bool,
    /// Its fonts do not say which letters they draw.
    pub is_garbled: bool,
    unknown_letters: usize,
    is_in_word: bool,
}

pub fn of_page<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Sheet {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    // Annotations are a reader's notes, and not what the document says.
    let settings = InterpreterSettings {
        render_content: RenderContent::PAGE,
        ..InterpreterSettings::default()
    };
    let mut context =
        Context::new(page.initial_transform(true).to_kurbo(), bounds, cache, page.xref(), settings);
    let mut sheet = Sheet { height: height.into(), ..Sheet::default() };
    interpret_page(page, &mut context, &mut sheet);
    sheet.is_garbled = sheet.unknown_letters > 2 * sheet.words.len();
    sheet.words.retain(|word| !sheet.is_garbled && bounds.contains((word.left, word.baseline)));
    sheet
}

impl Sheet {
    fn add(&mut self, letter: Word) {
        if self.words.len() > MOST_WORDS {
            std::panic::resume_unwind(Box::new(Overfull));
        }
        match self.words.last_mut().filter(|_| self.is_in_word) {
            Some(word)
                if (word.baseline - letter.baseline).abs() < 0.1 * word.size
                    && (word.left..word.right + SPACE * word.size).contains(&letter.left) =>
            {
                word.text += &letter.text;
                (word.right, word.size) = (letter.right, word.size.max(letter.size));
            }
            _ => self.words.push(letter),
        }
    }
}

impl<'a> Device<'a> for Sheet {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let font = run.glyphs().first().and_then(|glyph| {
            if let Glyph::Outline(outline) = &**glyph { outline.font_data() } else { None }
        });
        let is_bold =
            font.is_some_and(|font| font.postscript_name.is_some_and(|name| name.contains("Bold")));
        for glyph in run.glyphs() {
            let [across, tilt, _, up, left, baseline] =
                (props.transform * glyph.transform()).as_coeffs();
            // A watermark, or a firm's name up the margin.
            if across <= 0.0 || tilt.abs() > 0.1 * across {
                continue;
            }
            let text = match glyph.as_unicode() {
                Some(BfString::Char('\u{ad}' | '\u{2010}' | '\u{2011}')) => "-".into(),
                Some(BfString::Char(ligature @ '\u{fb00}'..='\u{fb06}')) => {
                    ligature.nfkc().collect()
                }
                // Word's bullets are in a symbol font.
                Some(BfString::Char('\u{f0a7}' | '\u{f0b7}')) => "•".into(),
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(letters)) => letters,
                None => {
                    self.unknown_letters += 1;
                    continue;
                }
            };
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let is_visible =
                text.contains(|letter: char| !letter.is_whitespace() && !letter.is_control());
            if is_visible {
                let right = left + across * advance.map_or(UNITS_PER_EM / 2.0, f64::from);
                self.add(Word {
                    text,
                    left,
                    right,
                    baseline,
                    size: up.abs() * UNITS_PER_EM,
                    is_bold,
                });
            }
            self.is_in_word = is_visible;
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        let bounds = props.transform.transform_rect_bbox(path.bounding_box());
        self.rules.extend(
            Some(bounds).filter(|bounds| {
                bounds.height() < 2.0 && SEPARATOR_WIDTHS.contains(&bounds.width())
            }),
        );
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_picture = true;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}
