//! The files in a matter's `authorities` folder, and the index of them in its store.

mod layout;

use std::{
    fs,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use anyhow::{Context, Result, ensure};
use irac_sandbox::authorities::{Excerpt, Hit, Paragraph, Source};
use irac_store::{Index, IndexedFile, IndexedParagraph};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use self::layout::Layout;
use crate::{Matter, Task, Watch, read_document, source::scanned_warning};

pub const FOLDER: &str = "authorities";
const MOST_FILES: usize = 10_000;
/// Each lot is committed, so that a first run that is cancelled keeps its work.
const FILES_AT_ONCE: usize = 16;
const OPENING_BYTES: usize = 1500;
const MOST_SEARCH_WORDS: usize = 40;
const TEXT_FILES: [&str; 3] = ["txt", "md", "markdown"];
/// Some of these are only there to be named as unreadable.
const OTHER_FILES: [&str; 4] = ["docx", "pdf", "doc", "rtf"];

/// Words from one of the authorities.
#[derive(Clone, Debug, PartialEq)]
pub struct Quotation {
    pub file: PathBuf,
    /// The file as an editor can show it, in which `line` counts from 1.
    pub as_text: PathBuf,
    pub line: u32,
    /// A PDF's page as a viewer counts, or a text's by its star paging.
    pub page: Option<u32>,
    pub words: String,
}

impl Quotation {
    /// "mapp.pdf, page 3"
    pub fn place(&self) -> String {
        let name = self.file.file_name().unwrap_or_default().display();
        self.page.map_or_else(
            || format!("{name}, line {}", self.line),
            |page| format!("{name}, page {page}"),
        )
    }
}

pub struct Authorities {
    folder: PathBuf,
    index: Index,
    /// Those that could be read, less the document that is being checked.
    files: Vec<IndexedFile>,
}

fn is_among(name: &str, extensions: &[&str]) -> bool {
    Path::new(name)
        .extension()
        .is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// No link is followed, because one could lead out of the matter.
fn walk(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    // Word's lock files start with a tilde.
    let is_shown =
        |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with(['.', '~']);
    walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(is_shown)
        .flatten()
}

/// It and those in it, for watching.
pub fn folders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(folder)
        .take(MOST_FILES)
        .filter(|entry| entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
}

/// Each file's name and stamp.
fn listed(folder: &Path) -> Result<Vec<(String, String)>> {
    let entries = walk(folder).filter(|entry| entry.file_type().is_file());
    let stamped = |entry: walkdir::DirEntry| {
        let (name, file) =
            (entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned(), entry.metadata().ok()?);
        let stamp = format!(
            "{} {:?}",
            file.len(),
            file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default()
        );
        (is_among(&name, &TEXT_FILES) || is_among(&name, &OTHER_FILES)).then_some((name, stamp))
    };
    let files: Vec<_> = entries.filter_map(stamped).take(MOST_FILES + 1).collect();
    ensure!(files.len() <= MOST_FILES, "it has more than {MOST_FILES} files");
    Ok(files)
}

impl Authorities {
    /// Brings the index up to date. None if the matter has no such folder.
    pub fn open(
        matter: &Matter,
        checked: Option<&Path>,
        watch: &dyn Watch,
    ) -> Result<Option<Self>> {
        let folder = matter.store.matter.join(FOLDER);
        let Ok(kind) = folder.symlink_metadata() else { return Ok(None) };
        if !kind.is_dir() {
            watch.warn(&format!(
                "{} is a link or a file, so irac reads no authorities from it",
                folder.display()
            ));
            return Ok(None);
        }
        let open = || {
            let mut this =
                Self { folder: folder.clone(), index: matter.store.index()?, files: Vec::new() };
            this.update(watch)?;
            let (checked, files) =
                (checked.and_then(|path| path.canonicalize().ok()), this.index.files()?);
            files
                .iter()
                .filter_map(|file| file.problem.as_deref())
                .for_each(|problem| watch.warn(problem));
            this.files = files
                .into_iter()
                .filter(|file| !file.opening.is_empty() && Some(folder.join(&file.name)) != checked)
                .collect();
            anyhow::Ok(this)
        };
        open().map(Some).with_context(|| format!("cannot index {}", folder.display()))
    }

    fn update(&mut self, watch: &dyn Watch) -> Result<()> {
        let (known, mut now) = (self.index.files()?, listed(&self.folder)?);
        now.sort();
        let stamp = |name: &str| {
            now.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok().map(|at| &now[at].1)
        };
        let stale: Vec<&str> = known
            .iter()
            .filter(|file| stamp(&file.name) != Some(&file.stamp))
            .map(|file| file.name.as_str())
            .collect();
        if !stale.is_empty() {
            self.index.change(&stale, &[])?;
            stale.iter().for_each(|name| _ = fs::remove_file(text_copy(&self.index.folder, name)));
        }
        let fresh: std::collections::HashSet<_> =
            known.iter().map(|file| (&file.name, &file.stamp)).collect();
        let new: Vec<_> =
            now.iter().filter(|(name, stamp)| !fresh.contains(&(name, stamp))).collect();
        for (lot, done) in new.chunks(FILES_AT_ONCE).zip((0..).step_by(FILES_AT_ONCE)) {
            watch.step(Task::Index, done, new.len() as u64)?;
            let (folder, copies) = (&self.folder, &self.index.folder);
            let read = lot
                .par_iter()
                .map(|(name, stamp)| read(folder, copies, name, stamp))
                .collect::<Result<Vec<_>>>()?;
            self.index.change(&[], &read)?;
        }
        Ok(())
    }

    pub fn sources(&self) -> Vec<Source> {
        self.files
            .iter()
            .map(|file| Source {
                id: file.id,
                name: file.name.clone(),
                opening: file.opening.clone(),
            })
            .collect()
    }

    fn file(&self, id: u32) -> Option<&IndexedFile> {
        self.files.iter().find(|file| file.id == id)
    }

    pub fn read(&self, source: u32, first: u32, count: u32) -> Result<Vec<Paragraph>> {
        let paragraphs = self
            .file(source)
            .map(|file| self.index.paragraphs(file.id, first, count))
            .transpose()?
            .unwrap_or_default();
        paragraphs
            .into_iter()
            .map(|paragraph| Ok(Layout::of(&paragraph)?.paragraph(paragraph.text)))
            .collect()
    }

    pub fn search(&self, query: &str, limit: u32) -> Result<Vec<Hit>> {
        let mut words = irac_classify::telling_words(query);
        words.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        words.dedup();
        // Longer words are rarer, so they tell more and cost less.
        words.truncate(MOST_SEARCH_WORDS);
        let found = self
            .index
            .search(&words, limit)?
            .into_iter()
            .filter(|&(source, _)| self.file(source).is_some());
        Ok(found.map(|(source, paragraph)| Hit { source, paragraph }).collect())
    }

    /// None if there are no such words.
    pub fn quotation(&self, &Excerpt { source, paragraph, span }: &Excerpt) -> Option<Quotation> {
        let (name, paragraph) =
            (&self.file(source)?.name, self.index.paragraphs(source, paragraph, 1).ok()?.pop()?);
        let (file, (line, page)) =
            (self.folder.join(name), Layout::of(&paragraph).ok()?.line_and_page(span.start));
        let as_text = if is_among(name, &TEXT_FILES) {
            file.clone()
        } else {
            text_copy(&self.index.folder, name)
        };
        Some(Quotation {
            file,
            as_text,
            line,
            page,
            words: paragraph.text.get(irac_document::Span::from(span))?.into(),
        })
    }
}

fn text_copy(copies: &Path, name: &str) -> PathBuf {
    let stem: String = Path::new(name)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .take(50)
        .collect();
    copies.join(format!("{stem}.{}.txt", hex::encode(&Sha256::digest(name)[..4])))
}

/// A file that cannot be read is indexed too, with why, so that it is not tried at every keystroke.
fn read(
    folder: &Path,
    copies: &Path,
    name: &str,
    stamp: &str,
) -> Result<(IndexedFile, Vec<IndexedParagraph>)> {
    let path = folder.join(name);
    let mut file = IndexedFile {
        id: 0,
        name: name.into(),
        stamp: stamp.into(),
        problem: None,
        opening: String::new(),
    };
    let document = match read_document(&path, None) {
        Ok(document) => document,
        Err(error) => {
            return Ok((IndexedFile { problem: Some(format!("{error:#}")), ..file }, Vec::new()));
        }
    };
    if !is_among(name, &TEXT_FILES) {
        fs::write(text_copy(copies, name), &document.text)?;
    }
    let paragraphs = layout::paragraphs(&document)?;
    for paragraph in &paragraphs {
        let room =
            paragraph.text.floor_char_boundary(OPENING_BYTES.saturating_sub(file.opening.len()));
        file.opening.extend([&paragraph.text[..room], if room > 0 { "\n" } else { "" }]);
    }
    Ok((IndexedFile { problem: scanned_warning(&path, &document), ..file }, paragraphs))
}
