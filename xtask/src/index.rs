//! Times the indexing of a matter's authorities, and searches of them.

use std::{fs, path::PathBuf, time::Instant};

use anyhow::{Context, Result};
use irac_engine::{Home, Matter, Unwatched, authorities, read_document};

const SEARCHES: usize = 200;
const HITS: u32 = 6;

#[derive(clap::Args)]
pub struct Arguments {
    /// Copied in turn until there are enough
    #[arg(required = true)]
    documents: Vec<PathBuf>,
    #[arg(long, default_value_t = 200)]
    count: usize,
}

pub fn run(Arguments { documents, count }: Arguments) -> Result<()> {
    let (home, folder) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let copies = folder.path().join(authorities::FOLDER);
    fs::create_dir(&copies)?;
    let read =
        documents.iter().map(|path| read_document(path, None)).collect::<Result<Vec<_>>>()?;
    let mut words = 0;
    for (at, (path, document)) in documents.iter().zip(&read).cycle().take(count).enumerate() {
        fs::copy(
            path,
            copies.join(at.to_string()).with_extension(path.extension().unwrap_or_default()),
        )?;
        words += document.text.split_whitespace().count();
    }
    let matter = Matter::around(&Home::at(home.path().into()), folder.path())?;
    let open = |title: &str| {
        let start = Instant::now();
        let opened = authorities::Authorities::open(&matter, None, &Unwatched)?;
        println!("{title}: {:.1?}", start.elapsed());
        opened.context("no authorities")
    };
    open(&format!("{count} files of {words} words"))?;
    let index = open("again, with nothing changed")?;

    // A paragraph is as long as a question with its candidates.
    let paragraphs: Vec<_> = read
        .iter()
        .flat_map(|document| &document.blocks)
        .filter(|block| block.sentences.len() > 1)
        .collect();
    let mut random = fastrand::Rng::with_seed(0);
    let search = |_| {
        let (query, start) =
            (&random.choice(&paragraphs).context("no paragraphs")?.prose.text, Instant::now());
        index.search(query, HITS).map(|_| start.elapsed())
    };
    let mut times = (0..SEARCHES).map(search).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!(
        "a search: {:.1?} at the median, and {:.1?} at most",
        times[SEARCHES / 2],
        times[SEARCHES - 1]
    );
    Ok(())
}
