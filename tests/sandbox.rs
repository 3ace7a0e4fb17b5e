//! A real component that breaks each of the sandbox's rules.

use std::{sync::Arc, time::Duration};

use irac_document::{Document, Format};
use irac_sandbox::{Failure, Finding, Limits, Sandbox, Severity};

use crate::{
    recorder::{Recorder, no_model},
    support::home,
};

const MISBEHAVING: &[u8] = include_bytes!("../plugin/built/misbehaving.wasm");

pub fn sandbox(limits: Limits) -> Sandbox {
    Sandbox::new(&home().join("cache/plugins"), limits).unwrap()
}

fn check(text: &str, limits: Limits, cancelled: bool) -> Result<Vec<Finding>, Failure> {
    let document = Document::parse(text.into(), Format::PlainText).unwrap();
    sandbox(limits)
        .load(MISBEHAVING)
        .unwrap()
        .check(&document, Arc::new(Recorder { is_cancelled: cancelled, ..Recorder::default() }))
}

#[test]
fn each_misdeed_is_stopped_and_named() {
    for (text, cause) in [
        ("allocate", "it asked for more than 512 MiB of memory"),
        ("recurse", "it recursed too deeply"),
        ("panic", "it panicked"),
        ("call the model", "it called the model more than 100 times"),
        ("label too much", "it asked about more than 50000 sentences"),
        ("no subject", "it named a subject that it had not been given"),
        ("crossed edits", "the edits of one of its fixes overlap, or are out of order"),
        ("no setting", "it asked for a setting that it had not declared"),
        ("no model", "it asked for a model by a name that none can have"),
        ("no background", "it named a background that it had not given"),
        ("many", "it returned more than 20000 findings"),
        ("a million", "it handed over more than 64 MiB at once"),
        ("outside", "it marked bytes 2 to 99999, outside the text"),
        ("§ inside", "it marked bytes 1 to 2, which splits a character"),
        ("undeclared", "it used a code that it had not declared"),
    ] {
        assert_eq!(check(text, Limits::default(), false).unwrap_err().to_string(), cause);
    }
    let brief = Limits { time: Duration::from_millis(500), ..Limits::default() };
    assert_eq!(check("loop", brief, false).unwrap_err().to_string(), "it ran for more than 500ms");
}

#[test]
fn an_outline_is_held_to_the_text() {
    let document = Document::parse("outside".into(), Format::PlainText).unwrap();
    let plugin = sandbox(Limits::default()).load(MISBEHAVING).unwrap();
    let failure = plugin.annotate(&document, no_model());
    assert_eq!(failure.unwrap_err().to_string(), "it marked bytes 0 to 99, outside the text");
}

#[test]
fn a_panics_message_reaches_the_host() {
    let failure = check("panic", Limits::default(), false).unwrap_err();
    assert!(
        matches!(failure, Failure::Panic { message } if message.contains("the client said panic"))
    );
}

#[test]
fn cancelling_stops_a_running_plugin() {
    assert!(matches!(check("loop", Limits::default(), true), Err(Failure::Host(_))));
}

#[test]
fn a_guess_is_at_most_a_warning() {
    assert_eq!(check("behave", Limits::default(), false).unwrap()[0].severity, Severity::Warning);
}

#[test]
fn a_truncated_component_or_another_interface_is_refused() {
    let refusal = |component: &[u8]| {
        format!("{:#}", sandbox(Limits::default()).load(component).err().unwrap())
    };
    assert!(
        refusal(&MISBEHAVING[..MISBEHAVING.len() / 2])
            .starts_with("it is not a whole WebAssembly component")
    );

    let mut newer = MISBEHAVING.to_vec();
    for at in (0..newer.len()).filter(|&at| MISBEHAVING[at..].starts_with(b"@0.1.0")) {
        newer[at + 3] = b'9';
    }
    let refusal = refusal(&newer);
    assert!(
        refusal.contains("does not fit the interface irac:plugin@0.1")
            && refusal.contains("@0.9.0"),
        "{refusal}"
    );
}
