//! A checkpoint's tokenizer, from `tokenizer.json` or, as Legal-BERT ships it, `vocab.txt`.

use std::{fs, ops::Range, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use tokenizers::{
    EncodeInput, models::wordpiece::WordPiece, normalizers::BertNormalizer,
    pre_tokenizers::bert::BertPreTokenizer, processors::bert::BertProcessing,
};

use crate::Sequence;

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// The files that may hold the vocabulary, the preferred one first.
    pub const FILES: [&str; 2] = ["tokenizer.json", "vocab.txt"];
    /// Says whether a `vocab.txt` is cased.
    pub const SETTINGS_FILE: &str = "tokenizer_config.json";
    /// All that `transformers` may want beside a model.
    pub const COPIED_FILES: [&str; 7] = [
        "tokenizer.json",
        "vocab.txt",
        Self::SETTINGS_FILE,
        "special_tokens_map.json",
        "vocab.json",
        "merges.txt",
        "spm.model",
    ];
    /// The most special tokens that a pair needs: RoBERTa's four.
    pub const PAIR_OVERHEAD: usize = 4;

    pub fn read(folder: &Path) -> Result<Self> {
        let [json, vocabulary] = Self::FILES.map(|file| folder.join(file));
        ensure!(
            json.exists() || vocabulary.exists(),
            "{} holds neither {}",
            folder.display(),
            Self::FILES.join(" nor ")
        );
        let read = || -> tokenizers::Result<Self> {
            let mut tokenizer = if json.exists() {
                tokenizers::Tokenizer::from_file(&json)?
            } else {
                word_piece(&vocabulary, &folder.join(Self::SETTINGS_FILE))?
            };
            tokenizer.with_truncation(None)?.with_padding(None);
            // A "[SEP]" in a document is the user's text, not the end of the premise.
            tokenizer.set_encode_special_tokens(true);
            Ok(Self(tokenizer))
        };
        read()
            .map_err(|error| anyhow!(error))
            .with_context(|| format!("the tokenizer in {} is damaged", folder.display()))
    }

    pub fn single(&self, text: &str) -> Result<Sequence> {
        self.encode(text.into())
    }

    pub fn pair(&self, first: &str, second: &str) -> Result<Sequence> {
        self.encode((first, second).into())
    }

    /// The bytes of each token of `text`, special tokens aside.
    pub fn token_spans(&self, text: &str) -> Result<Vec<Range<usize>>> {
        let encoding = self.0.encode(text, false).map_err(|error| anyhow!(error))?;
        Ok(encoding.get_offsets().iter().map(|&(start, end)| start..end).collect())
    }

    fn encode(&self, input: EncodeInput) -> Result<Sequence> {
        let encoding = self.0.encode_fast(input, true).map_err(|error| anyhow!(error))?;
        Ok(Sequence {
            tokens: encoding.get_ids().to_vec(),
            segments: encoding.get_type_ids().to_vec(),
        })
    }
}

fn word_piece(vocabulary: &Path, settings: &Path) -> tokenizers::Result<tokenizers::Tokenizer> {
    let lowercase = !settings.exists()
        || serde_json::from_slice::<serde_json::Value>(&fs::read(settings)?)?["do_lower_case"]
            != false;
    let model = WordPiece::from_file(&vocabulary.to_string_lossy()).build()?;
    let mut tokenizer = tokenizers::Tokenizer::new(model);
    let special = |token: &str| {
        let id = tokenizer.token_to_id(token).ok_or_else(|| format!("it has no {token}"))?;
        tokenizers::Result::Ok((token.to_owned(), id))
    };
    let processor = BertProcessing::new(special("[SEP]")?, special("[CLS]")?);
    tokenizer.with_normalizer(Some(BertNormalizer::new(true, true, None, lowercase)))?;
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer)).with_post_processor(Some(processor));
    Ok(tokenizer)
}
