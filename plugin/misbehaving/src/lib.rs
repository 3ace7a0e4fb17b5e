//! Does what the document's text says. Only the sandbox's tests load it.

use std::hint::black_box;

use irac_plugin::{
    Annotations, Code, Description, Document, Finding, Plugin, Section, Severity, Span, answers,
    roles,
};

struct Misbehaving;

irac_plugin::plugin!(Misbehaving);

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(depth + 1)) + 1 } else { depth }
}

impl Plugin for Misbehaving {
    fn describe() -> Description {
        let codes = vec![Code { id: "test/mark".into(), summary: "A mark".into() }];
        Description { name: "misbehaving".into(), version: env!("CARGO_PKG_VERSION").into(), codes }
    }

    fn annotate(_: &Document) -> Annotations {
        let span = Span { start: 0, end: 99 };
        let section = Section { span, heading: span, title: String::new(), detail: String::new() };
        Annotations { labels: Vec::new(), outline: vec![section] }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let mark = |start, end| Finding::new(Span { start, end }, "test/mark", Severity::Error, "");
        match document.text.as_str() {
            "loop" => loop {
                black_box(());
            },
            "allocate" => loop {
                black_box(Vec::<u8>::with_capacity(1 << 24).leak());
            },
            "recurse" => vec![mark(0, recurse(0) as u32)],
            "panic" => panic!("the client said {}", document.text),
            "call the model" => loop {
                answers::judge(&[], &[]);
            },
            "label too much" => loop {
                roles::label(&[vec![String::new(); 300_000]]);
            },
            "no subject" => vec![Finding { subject: Some(7), ..mark(0, 1) }],
            "no background" => {
                let question = answers::Question {
                    background: 3,
                    text: String::new(),
                    candidates: Vec::new(),
                    exactly_one: false,
                };
                answers::judge(&[], &[question]);
                Vec::new()
            }
            "many" => vec![mark(0, 1); 30_000],
            "a million" => vec![mark(0, 1); 1_000_000],
            "outside" => vec![mark(2, 99)],
            "§ inside" => vec![mark(1, 2)],
            "undeclared" => vec![Finding { code: "test/other".into(), ..mark(0, 1) }],
            _ => vec![Finding { probability: Some(0.5), ..mark(0, 1) }],
        }
    }
}
