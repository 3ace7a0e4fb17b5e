//! Does what the document's first line says. Only tests load it.

use std::hint::black_box;

use irac_plugin::{
    Annotations, Code, Description, Document, Edit, Finding, Plugin, Section, Severity, Span,
    answers, models, roles, settings,
};

struct Misbehaving;

irac_plugin::plugin!(Misbehaving);

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(depth + 1)) + 1 } else { depth }
}

impl Plugin for Misbehaving {
    fn describe() -> Description {
        Description { codes: vec![Code::new("test/mark", "A mark")], ..irac_plugin::description!() }
    }

    fn annotate(document: &Document) -> Annotations {
        if document.text != "outside" {
            return Annotations::none();
        }
        let span = Span { start: 0, end: 99 };
        let section = Section { span, heading: span, title: String::new(), detail: String::new() };
        Annotations { labels: Vec::new(), outline: vec![section] }
    }

    fn check(document: &Document) -> Vec<Finding> {
        let mark = |start, end| Finding::new(Span { start, end }, "test/mark", Severity::Error, "");
        let order = document.text.lines().next().unwrap_or_default();
        match order {
            "loop" => loop {
                black_box(());
            },
            "allocate" => loop {
                black_box(Vec::<u8>::with_capacity(1 << 24).leak());
            },
            "recurse" => vec![mark(0, recurse(0) as u32)],
            "panic" => {
                irac_plugin::log("about to panic");
                panic!("the client said {order}")
            }
            "crossed edits" => {
                let mut finding = mark(0, 1).with_fix(Span { start: 0, end: 5 }, "");
                finding.fixes[0]
                    .edits
                    .push(Edit { span: Span { start: 3, end: 4 }, text: String::new() });
                vec![finding]
            }
            "no setting" => vec![mark(0, settings::number("absent") as u32)],
            "no model" => vec![mark(0, models::classify("../absent", &[]).len() as u32)],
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
            "outside" => vec![mark(2, 99_999)],
            "§ inside" => vec![mark(1, 2)],
            "undeclared" => vec![Finding { code: "test/other".into(), ..mark(0, 1) }],
            _ => vec![Finding { probability: Some(0.5), ..mark(0, 1) }],
        }
    }
}
