//! A checkpoint's tensors, read on demand and named the same whichever way they were saved.

use std::{borrow::Cow, collections::HashMap, fs::File, ops::Range, path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use half::{bf16, f16};
use memmap2::{Mmap, MmapOptions};
use pytorch_reader::{DType, PytorchReader};
use safetensors::{Dtype, SafeTensors};

#[derive(Clone, Copy)]
enum Float {
    F32,
    F16,
    Bf16,
}

#[derive(Clone)]
pub struct Tensor {
    pub shape: Vec<usize>,
    float: Float,
    bytes: Bytes,
}

impl Tensor {
    pub fn new(shape: Vec<usize>, values: &[f32]) -> Self {
        let bytes = Bytes::copy_from_slice(bytemuck::cast_slice(values));
        Self { shape, float: Float::F32, bytes }
    }

    pub fn values(&self) -> Vec<f32> {
        self.decode(&self.bytes)
    }

    /// Of a matrix.
    pub fn transposed(&self) -> Self {
        Self::new(vec![self.shape[1], self.shape[0]], &transposed(&self.values(), self.shape[1]))
    }

    /// One row of a matrix, without touching the rest: most of a vocabulary is never paged in.
    pub fn row(&self, index: usize) -> Option<Vec<f32>> {
        let row_bytes = self.bytes.len().checked_div(*self.shape.first()?)?;
        Some(self.decode(self.bytes.get(index * row_bytes..(index + 1) * row_bytes)?))
    }

    fn decode(&self, bytes: &[u8]) -> Vec<f32> {
        let halves = bytes.as_chunks().0.iter().copied();
        match self.float {
            Float::F32 => bytemuck::pod_collect_to_vec(bytes),
            Float::F16 => halves.map(|half| f16::from_le_bytes(half).to_f32()).collect(),
            Float::Bf16 => halves.map(|half| bf16::from_le_bytes(half).to_f32()).collect(),
        }
    }
}

pub(crate) fn transposed<T: bytemuck::Pod>(matrix: &[T], width: usize) -> Vec<T> {
    let mut transposed = bytemuck::zeroed_vec(matrix.len());
    transpose::transpose(matrix, &mut transposed, width, matrix.len() / width);
    transposed
}

impl safetensors::View for Tensor {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        match self.float {
            Float::F32 => Cow::Borrowed(&self.bytes),
            Float::F16 | Float::Bf16 => bytemuck::cast_slice(&self.values()).to_vec().into(),
        }
    }

    fn data_len(&self) -> usize {
        self.shape.iter().product::<usize>() * size_of::<f32>()
    }
}

const NOTE: &str = "irac";

type Loader = Arc<dyn Fn() -> Result<Tensor> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Weights(HashMap<String, Loader>);

impl Weights {
    /// The files that may hold the weights, the preferred one first.
    pub const FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];

    pub fn read(folder: &Path) -> Result<Self> {
        let [safetensors, pickle] = Self::FILES.map(|file| folder.join(file));
        let (weights, path) = if safetensors.exists() {
            (Self::read_safetensors(&safetensors).map(|(weights, _)| weights), safetensors)
        } else if pickle.exists() {
            (Self::read_pickle(&pickle), pickle)
        } else {
            bail!("{} holds neither {}", folder.display(), Self::FILES.join(" nor "));
        };
        weights.with_context(|| format!("{} is damaged or incomplete", path.display()))
    }

    /// In fp32, with a `note` that [`Self::read_safetensors`] gives back.
    pub fn write(
        path: &Path,
        tensors: impl IntoIterator<Item = (String, Tensor)>,
        note: &str,
    ) -> Result<()> {
        let metadata =
            [("format", "pt"), (NOTE, note)].map(|(key, value)| (key.into(), value.into()));
        safetensors::serialize_to_file(tensors, Some(metadata.into()), path)?;
        Ok(File::options().write(true).open(path)?.sync_all()?)
    }

    pub fn read_safetensors(path: &Path) -> Result<(Self, String)> {
        let file = Arc::new(File::open(path)?);
        // SAFETY (both maps): irac replaces a checkpoint by renaming, and never writes into one.
        let whole = unsafe { Mmap::map(&*file)? };
        // A map for each tensor, so that its pages are let go as soon as it has been used.
        Self::in_safetensors(&whole, move |part| {
            let mut options = MmapOptions::new();
            options.offset(part.start as u64).len(part.len());
            Ok(Bytes::from_owner(unsafe { options.map(&*file)? }))
        })
    }

    /// From safetensors that are compiled in.
    pub fn bundled(whole: &'static [u8]) -> Result<Self> {
        Ok(Self::in_safetensors(whole, |part| Ok(Bytes::from_static(&whole[part])))?.0)
    }

    fn in_safetensors(
        whole: &[u8],
        bytes: impl Fn(Range<usize>) -> Result<Bytes> + Clone + Send + Sync + 'static,
    ) -> Result<(Self, String)> {
        let (header_size, header) = SafeTensors::read_metadata(whole)?;
        let offset = size_of::<u64>() + header_size;
        let mut weights = Self::default();
        for (name, info) in header.tensors() {
            let float = match info.dtype {
                Dtype::F32 => Float::F32,
                Dtype::F16 => Float::F16,
                Dtype::BF16 => Float::Bf16,
                _ => continue,
            };
            let (bytes, shape, (start, end)) =
                (bytes.clone(), info.shape.clone(), info.data_offsets);
            weights.insert(&name, move || {
                Ok(Tensor {
                    shape: shape.clone(),
                    float,
                    bytes: bytes(offset + start..offset + end)?,
                })
            });
        }
        let note = header.metadata().as_ref().and_then(|metadata| metadata.get(NOTE));
        Ok((weights, note.cloned().unwrap_or_default()))
    }

    fn read_pickle(path: &Path) -> Result<Self> {
        let mut weights = Self::default();
        for (name, tensor) in PytorchReader::new(path)?.into_tensors() {
            let float = match tensor.dtype() {
                DType::F32 => Float::F32,
                DType::F16 => Float::F16,
                DType::BF16 => Float::Bf16,
                _ => continue,
            };
            weights.insert(&name, move || {
                Ok(Tensor { shape: tensor.shape().to_vec(), float, bytes: tensor.read()?.into() })
            });
        }
        Ok(weights)
    }

    pub fn set(&mut self, name: &str, tensor: Tensor) {
        self.insert(name, move || Ok(tensor.clone()));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn insert(
        &mut self,
        name: &str,
        load: impl Fn() -> Result<Tensor> + Send + Sync + 'static,
    ) {
        let name = ["bert.", "roberta.", "deberta."]
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))
            .unwrap_or(name)
            .replace("LayerNorm.gamma", "LayerNorm.weight")
            .replace("LayerNorm.beta", "LayerNorm.bias");
        self.0.insert(name, Arc::new(load));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Result<Tensor> {
        self.0.get(name).with_context(|| format!("the checkpoint has no tensor {name}"))?()
    }

    pub fn matrix(&self, name: &str) -> Result<(Tensor, [usize; 2])> {
        let tensor = self.get(name)?;
        ensure!(
            tensor.shape.len() == 2 && !tensor.shape.contains(&0),
            "the checkpoint's tensor {name} is not a matrix"
        );
        let shape = [tensor.shape[0], tensor.shape[1]];
        Ok((tensor, shape))
    }
}
