//! Training. The small BERT is sentence-transformers/all-MiniLM-L6-v2, and the tiny one has random
//! weights in Legal-BERT's file form. In the learnable task, the wrong answers are the negated ones.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use irac_encoder::{
    Architecture, Checkpoint, Config, Device, Encoder, Output, Precision, Sequence, Tensor,
};
use irac_train::{
    Example, Input, Network, Optimizer, Recipe, TrainingDevice, add_head, random_task,
};
use serde_json::Value;

use crate::support::{
    MEMO, RIGHT, Run, SMALL_BERT, WRONG, folder, irac, repository, run, runtime, strings, tiny_bert,
};

const LEARNABLE: &str = include_str!("reference/training/learnable.csv");

fn network(checkpoint: &Checkpoint, recipe: &str, examples: &[Example]) -> (Network, Recipe) {
    let (recipe, cpu) = (
        Recipe::new(recipe, Default::default()).unwrap(),
        TrainingDevice::choose(Device::Cpu).unwrap(),
    );
    (
        Network::new(
            checkpoint,
            &recipe,
            examples.iter().flat_map(|example| &example.inputs),
            &cpu.burn,
        )
        .unwrap(),
        recipe,
    )
}

/// The learnable task's rows in this range, which is in whole questions.
fn rows(range: std::ops::Range<usize>) -> String {
    let lines: Vec<&str> = LEARNABLE.lines().collect();
    format!("{}\n{}\n", lines[0], lines[1..][range].join("\n"))
}

fn tiny_bert_command(work: &Path, flags: &[&str]) -> Command {
    if !work.join("data.csv").exists() {
        fs::write(work.join("data.csv"), rows(0..30)).unwrap();
    }
    let mut command = irac();
    command
        .current_dir(work)
        .args(["train", "answers", "data.csv", "--recipe", "ynu", "--out", "model", "--base"])
        .arg(tiny_bert());
    command.args(flags).args(if flags.contains(&"--epochs") {
        &[][..]
    } else {
        &["--epochs", "2"]
    });
    command
}

pub fn train_tiny_bert(work: &Path, flags: &[&str]) -> Run {
    run(&mut tiny_bert_command(work, flags))
}

fn weights(work: &Path) -> Vec<Vec<f32>> {
    let checkpoint = Checkpoint::read(&work.join("model")).unwrap();
    checkpoint
        .used_names()
        .iter()
        .map(|name| checkpoint.weights.get(name).unwrap().values())
        .collect()
}

#[test]
fn twenty_steps_of_the_tiny_bert_follow_pytorchs_loss_curve() {
    let curve: Value = serde_json::from_str(include_str!("reference/training/curve.json")).unwrap();
    let numbers = |values: &Value| serde_json::from_value::<Vec<f32>>(values.clone()).unwrap();
    let mut checkpoint = Checkpoint::read(&tiny_bert()).unwrap();
    add_head(&mut checkpoint, 0);
    checkpoint
        .weights
        .set("classifier.weight", Tensor::new(vec![2, 32], &numbers(&curve["head"]["weight"])));
    checkpoint
        .weights
        .set("classifier.bias", Tensor::new(vec![2], &numbers(&curve["head"]["bias"])));
    let example = |at: usize| {
        let tokens: Vec<u32> = serde_json::from_value(curve["rows"][at].clone()).unwrap();
        let sequence = Sequence { segments: vec![0; tokens.len()], tokens };
        Example {
            inputs: vec![Input { sequence, weight: 1.0, frozen: Vec::new() }],
            label: curve["labels"][at] == 1,
            group: at,
        }
    };
    let examples: Vec<Example> = (0..8).map(example).collect();
    let (mut network, recipe) = network(
        &checkpoint,
        "depth = 'whole'\nloss = 'focal'\ndropout = false\nlearning-rate = 3e-3\nclip-norm = 0.2",
        &examples,
    );
    let mut optimizer = Optimizer::default();
    for ((step, expected), batch) in
        numbers(&curve["losses"]).into_iter().enumerate().zip(examples.chunks(4).cycle())
    {
        let loss = optimizer
            .step(&mut network, &batch.iter().collect::<Vec<_>>(), &recipe, step, 20)
            .unwrap();
        println!("step {step}: {loss:.6} against {expected:.6}");
        assert!((loss - expected).abs() < 1e-4);
    }
}

#[test]
fn after_training_random_weights_burn_and_onnx_runtime_agree() {
    let sigmoid = |score: f32| 1.0 / (1.0 + (-score).exp());
    for architecture in Architecture::ALL {
        for depth in ["head", "top-layers", "adapters", "whole"] {
            let config = Config {
                hidden_size: 64,
                intermediate_size: 96,
                num_attention_heads: 4,
                num_hidden_layers: 3,
                ..Config::small(architecture)
            };
            let (mut checkpoint, mut examples) = random_task(config, &[90, 17, 40, 33]);
            let text =
                format!("depth = '{depth}'\nlayers = 2\nlearning-rate = 3e-3\nwarmup-steps = 1");
            let (mut network, recipe) = network(&checkpoint, &text, &examples);
            let frozen = (runtime(), Device::Cpu, Precision::Float);
            irac_train::run_frozen_layers(
                examples.iter_mut(),
                &checkpoint,
                network.first_layer,
                frozen,
                &|_, _| Ok(()),
            )
            .unwrap();
            let (before, mut optimizer) =
                (network.scores(&examples).unwrap(), Optimizer::default());
            for step in 0..8 {
                optimizer
                    .step(&mut network, &examples.iter().collect::<Vec<_>>(), &recipe, step, 100)
                    .unwrap();
            }
            checkpoint.weights.change(&network.changes(&checkpoint).unwrap()).unwrap();

            let sequences: Vec<_> =
                examples.iter().map(|example| example.inputs[0].sequence.clone()).collect();
            let served =
                Encoder::new(runtime(), &checkpoint, Output::Logits, Device::Cpu, Precision::Float)
                    .unwrap()
                    .run_all(&sequences)
                    .unwrap();
            let trained = network.scores(&examples).unwrap();
            let gap = |others: Vec<f32>| {
                trained
                    .iter()
                    .zip(others)
                    .map(|(&a, b)| (sigmoid(a) - sigmoid(b)).abs())
                    .fold(0.0, f32::max)
            };
            let (moved, apart) =
                (gap(before), gap(served.iter().map(|logits| logits[1] - logits[0]).collect()));
            println!("{architecture} {depth}: moved {moved:.4}, apart {apart:.6}");
            assert!(moved > 0.01 && apart < 0.001);
        }
    }
}

#[test]
fn the_small_bert_learns_a_held_out_task() {
    let work = folder(&[("train.csv", &rows(0..135)), ("test.csv", &rows(135..180))]);
    let irac = |arguments: &[&str]| run(irac().current_dir(work.path()).args(arguments));
    for (loss, regularizer, depth) in [
        ("cross-entropy", "none", "adapters"),
        ("focal", "r-drop", "top-layers"),
        ("dice", "scl", "adapters"),
    ] {
        let flags = [
            "--base",
            SMALL_BERT,
            "--out",
            "model",
            "--loss",
            loss,
            "--regularizer",
            regularizer,
            "--depth",
            depth,
        ];
        let trained = irac(&[&["train", "answers", "train.csv"][..], &flags].concat());
        assert_eq!(trained.status, 0, "{}", trained.stderr);
        let figures =
            irac(&["eval", "answers", "test.csv", "--model", "model", "--format", "json"]).json();
        assert!(
            figures["macro_f1"].as_f64().unwrap() >= 0.9,
            "{loss} {regularizer}: {}",
            trained.stderr
        );
    }
}

#[test]
fn the_papers_recipe_on_the_tiny_bert_marks_a_memo_and_repeats_from_its_seed() {
    let work = folder(&[("memo.md", MEMO)]);
    let trained = train_tiny_bert(work.path(), &[]);
    assert!(
        trained.status == 0 && trained.stderr.contains("An epoch takes about"),
        "{}",
        trained.stderr
    );
    let findings = run(irac()
        .current_dir(work.path())
        .args(["check", "memo.md", "--model", "model", "--format", "json"]))
    .json();
    assert_eq!(strings(&findings, "text"), [RIGHT, WRONG]);
    let read = |name: &str| fs::read_to_string(work.path().join("model").join(name)).unwrap();
    assert!(
        read("README.md").contains("regularizer = \"r-drop\"")
            && read("irac.json").contains("complex-windows-equal")
    );
    assert!(
        read("report.html").matches("<svg").count() == 3 && !read("report.html").contains("http")
    );

    let first = weights(work.path());
    fs::write(work.path().join("model/notes.txt"), "mine").unwrap();
    train_tiny_bert(work.path(), &[]);
    assert!(weights(work.path()) == first && read("notes.txt") == "mine");
    train_tiny_bert(work.path(), &["--seed", "1"]);
    assert!(weights(work.path()) != first);
    assert!(!work.path().join("model.irac-training").exists());
}

#[test]
fn a_tiny_bert_that_was_saved_in_format_1_still_judges() {
    let model = repository().join("tests/reference/trained-format-1");
    let work = folder(&[("data.csv", &rows(0..30))]);
    let figures = run(irac()
        .current_dir(work.path())
        .args(["eval", "answers", "data.csv", "--format", "json", "--model"])
        .arg(model))
    .json();
    assert!(
        figures["reading"] == "complex-windows-equal" && figures["macro_f1"] == 1.0,
        "{figures}"
    );
}

#[test]
fn a_run_that_fails_says_why_and_leaves_the_earlier_model() {
    let work = folder(&[]);
    train_tiny_bert(work.path(), &[]);
    let earlier = weights(work.path());
    train_tiny_bert(work.path(), &["--learning-rate", "1e30"])
        .assert_fails_with(&["NaN", "--learning-rate"]);
    for (data, cause) in [
        (rows(0..3), "too few rows"),
        (rows(0..30).replace(",1,", ",0,"), "one class only"),
        (rows(0..30) + "Q,A,perhaps,Law", "line 32"),
    ] {
        fs::write(work.path().join("data.csv"), data).unwrap();
        train_tiny_bert(work.path(), &[]).assert_fails_with(&[cause]);
    }
    assert!(weights(work.path()) == earlier);

    fs::write(work.path().join("data.csv"), rows(0..30)).unwrap();
    fs::remove_file(work.path().join("model/irac.json")).unwrap();
    train_tiny_bert(work.path(), &[]).assert_fails_with(&["choose another --out"]);
}

/// Sends Ctrl-C once stderr shows `cue`, and returns the rest of stderr.
#[cfg(unix)]
fn interrupt(command: &mut Command, cue: &str) -> String {
    let mut child = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with(cue)));
    run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    let rest = lines.collect();
    assert_eq!(child.wait().unwrap().code(), Some(2), "{rest}");
    rest
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_best_model_and_resuming_ends_where_an_unbroken_run_does() {
    let (broken, unbroken, flags) =
        (folder(&[]), folder(&[]), ["--epochs", "40", "--learning-rate", "1e-3"]);
    assert!(
        interrupt(&mut tiny_bert_command(broken.path(), &flags), "Epoch 2")
            .contains("the best model so far was kept")
    );
    assert!(!weights(broken.path()).is_empty());
    assert!(train_tiny_bert(broken.path(), &flags).stderr.contains("Resuming after step"));
    train_tiny_bert(unbroken.path(), &flags);
    assert!(weights(broken.path()) == weights(unbroken.path()));
}

#[cfg(unix)]
#[test]
fn a_grid_on_the_tiny_bert_picks_up_where_it_stopped() {
    let (work, flags) = (folder(&[]), ["--grid", "--seeds", "2", "--epochs", "3"]);
    interrupt(&mut tiny_bert_command(work.path(), &flags), "Run 3 of 18");
    let rest = train_tiny_bert(work.path(), &flags);
    assert!(
        !rest.stderr.contains("Run 2 of") && rest.stderr.contains("Run 18 of 18"),
        "{}",
        rest.stderr
    );
    assert_eq!([rest.stdout.matches("Table ").count(), rest.stdout.matches('±').count()], [3, 18]);
}
