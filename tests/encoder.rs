//! The encoder against `transformers`. Each reference file names its model.

use std::{cell::Cell, collections::BTreeMap, env, fs, path::PathBuf, sync::Mutex};

use irac_encoder::{Checkpoint, Device, Encoder, GpuFailed, Output, Precision, Tokenizer, cosine};
use irac_engine::{Engine, Home, Model, Progress, Settings, Unwatched, Watch};
use serde::Deserialize;

use crate::support::{home, repository, runtime};

#[derive(Deserialize)]
struct Reference {
    model: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    first: String,
    second: String,
    tokens: Vec<u32>,
    hidden: BTreeMap<usize, Vec<f32>>,
    logits: Option<Vec<f32>>,
}

#[test]
fn every_architecture_and_file_form_matches_transformers() {
    let references =
        env::var_os("IRAC_REFERENCES").map_or(repository().join("tests/reference"), PathBuf::from);
    let files = fs::read_dir(&references).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .collect();
    assert!(!files.is_empty());
    for file in files {
        let reference: Reference = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let mut folder = references.join(&reference.model);
        if !folder.exists() {
            folder = Model::locate(&Home::at(home().into()), &reference.model)
                .unwrap()
                .fetch(&Unwatched)
                .unwrap()
                .into();
        }
        compare(
            &reference,
            &Checkpoint::read(&folder).unwrap(),
            &Tokenizer::read(&folder).unwrap(),
        );
    }
}

fn compare(Reference { model, cases }: &Reference, checkpoint: &Checkpoint, tokenizer: &Tokenizer) {
    let width = checkpoint.config.hidden_size;
    let load = |output, precision| {
        Encoder::new(runtime(), checkpoint, output, Device::Cpu, precision).unwrap()
    };
    let sequences: Vec<_> =
        cases.iter().map(|case| tokenizer.pair(&case.first, &case.second).unwrap()).collect();
    assert!(
        sequences.iter().zip(cases).all(|(sequence, case)| sequence.tokens == case.tokens),
        "{model}"
    );

    for (precision, required) in
        [(Precision::Float, 0.9999), (Precision::Half, 0.999), (Precision::Int8, 0.98)]
    {
        let encoder = load(Output::Hidden, precision);
        let alone = encoder.run_all(&sequences).unwrap();
        let cosines = cases.iter().zip(&alone).flat_map(|(case, hidden)| {
            case.hidden
                .iter()
                .map(move |(token, expected)| cosine(&hidden[token * width..][..width], expected))
        });
        let lowest = cosines.fold(1.0, f32::min);
        println!("{model} {precision}: lowest cosine {lowest:.6}");
        assert!(lowest >= required, "{model} {precision}: {lowest}");

        let mut same_length = sequences[0].clone();
        same_length.tokens.reverse();
        let crowd = [same_length, tokenizer.single("Denied.").unwrap(), sequences[0].clone()];
        assert!(
            encoder.run_all(&crowd).unwrap()[2] == alone[0],
            "{model} {precision} depends on its batch"
        );
    }

    if cases[0].logits.is_some() {
        let outputs = load(Output::Logits, Precision::Float).run_all(&sequences).unwrap();
        // The vector that they were made from comes after them.
        let actual: Vec<f32> = outputs
            .iter()
            .flat_map(|output| &output[..cases[0].logits.as_ref().unwrap().len()])
            .copied()
            .collect();
        let expected = cases.iter().flat_map(|case| case.logits.iter().flatten());
        assert!(
            actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-3),
            "{model}: {actual:?}"
        );
    }
}

/// The failure is made by the test, because a software driver cannot be made to fail.
#[test]
fn a_gpus_failure_is_said_once_and_the_work_is_done_again_on_the_cpu() {
    #[derive(Default)]
    struct Warnings(Mutex<Vec<String>>);
    impl Watch for Warnings {
        fn progress(&self, _: Progress) {}
        fn warn(&self, message: &str) {
            self.0.lock().unwrap().push(message.into());
        }
    }
    let (engine, warnings) = (Engine::new(Home::at(home().into())).unwrap(), Warnings::default());
    let settings = Settings { device: Device::WebGpu, ..Settings::default() };
    for _ in 0..2 {
        let has_failed = Cell::new(false);
        let device = engine.surviving_the_gpu(&warnings, || {
            anyhow::ensure!(has_failed.replace(true), GpuFailed(Device::WebGpu));
            Ok(engine.device(&settings, &warnings)?.1.device)
        });
        assert_eq!(device.unwrap(), Device::Cpu);
    }
    assert_eq!(*warnings.0.lock().unwrap(), ["irac carries on with the CPU: webgpu failed"]);
}
