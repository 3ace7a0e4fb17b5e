//! A run's report: one HTML file, with no script and nothing to fetch.

use html_escape::encode_text;
use itertools::Itertools;

use crate::{CAVEAT, Summary, metrics::Scores};

const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;max-width:60em;margin:2em auto;padding:0 1em;color:#222;background:#fff}\
    th{text-align:left;font-weight:600}td,th{padding:.15em 1.2em .15em 0}main{display:flex;flex-wrap:wrap;gap:1em 3em;margin:1.5em 0}\
    figure{margin:0;width:420px}figcaption{font-weight:600}svg text{font-size:12px;fill:#555}pre{background:#f4f4f4;padding:1em}";
const COLOURS: [&str; 2] = ["#1f6fb2", "#c4530a"];
/// A long run's steps are averaged down to this many points.
const MOST_POINTS: usize = 60;

type Points = Vec<(f64, f64)>;

pub fn html(summary: &Summary) -> String {
    let (history, dev) = (&summary.history, &summary.dev);
    let facts = summary
        .facts()
        .iter()
        .map(|(name, value)| format!("<tr><th>{name}<td>{}", encode_text(value)))
        .join("");
    let stride = history.losses.len().div_ceil(MOST_POINTS).max(1);
    let mean = |(at, losses): (usize, &[f32])| {
        (
            (at * stride + losses.len()) as f64,
            f64::from(losses.iter().sum::<f32>()) / losses.len() as f64,
        )
    };
    let by_epoch = |figure: fn(&crate::Figures) -> f64| {
        history.epochs.iter().map(|epoch| (epoch.steps_done as f64, figure(&epoch.dev))).collect()
    };
    let figures = [
        chart(
            "Loss",
            "step",
            &[
                ("training", history.losses.chunks(stride).enumerate().map(mean).collect()),
                ("dev cross-entropy", by_epoch(|dev| dev.loss)),
            ],
        ),
        chart(
            "Dev, before calibration",
            "step",
            &[
                ("macro-F1", by_epoch(|dev| dev.macro_f1)),
                ("accuracy", by_epoch(|dev| dev.accuracy)),
            ],
        ),
        chart(
            "Calibration on dev",
            "probability given",
            &[
                ("share that is correct", dev.reliability.clone()),
                ("ideal", vec![(0.0, 0.0), (1.0, 1.0)]),
            ],
        ),
        confusion(dev),
    ];
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><title>irac training report</title><style>{STYLE}</style>\
         <h1>Training report</h1><table>{facts}</table><p>{}</p><main>{}</main><h2>Recipe</h2><pre>{}</pre></html>\n",
        CAVEAT,
        figures.concat(),
        encode_text(&summary.recipe),
    )
}

fn confusion(dev: &Scores) -> String {
    let names =
        dev.labels.iter().map(|label| format!("<th>{}", encode_text(&label.label))).collect_vec();
    let rows = names
        .iter()
        .zip(&dev.confusion)
        .map(|(name, counts)| format!("<tr>{name}<td>{}", counts.iter().format("<td>")));
    format!(
        "<figure style='width:auto'><figcaption>Confusion matrix on dev: labels down, guesses across</figcaption>\
         <table><tr><td>{}{}</table></figure>",
        names.concat(),
        rows.format(""),
    )
}

/// Both axes start at 0.
fn chart(title: &str, x_name: &str, series: &[(&str, Points)]) -> String {
    let (left, right, top, bottom) = (40.0, 405.0, 28.0, 215.0);
    let reach = |coordinate: fn(&(f64, f64)) -> f64| {
        series.iter().flat_map(|(_, points)| points).map(coordinate).fold(1.0, f64::max)
    };
    let (x_reach, y_reach) = (reach(|point| point.0), reach(|point| point.1));
    let place = |&(x, y): &(f64, f64)| {
        (left + (right - left) * x / x_reach, bottom - (bottom - top) * y / y_reach)
    };
    let ticks = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
        let ((x, y), x_digits) = (place(&(share * x_reach, share * y_reach)), if x_reach > 4.0 { 0 } else { 2 });
        format!(
            "<path d='M{left} {y:.1}H{right}' stroke='#ddd'/><text x='34' y='{:.1}' text-anchor='end'>{:.2}</text>\
             <text x='{x:.1}' y='231' text-anchor='middle'>{:.x_digits$}</text>",
            y + 4.0,
            share * y_reach,
            share * x_reach,
        )
    });
    let lines = series.iter().zip(COLOURS).enumerate().map(|(at, ((name, points), colour))| {
        let places = points.iter().map(place).collect_vec();
        let dots = places.iter().map(|(x, y)| format!("<circle cx='{x:.1}' cy='{y:.1}' r='2' fill='{colour}'/>")).join("");
        let path = places.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).join(" ");
        format!("<polyline points='{path}' fill='none' stroke='{colour}'/>{dots}<text x='{}' y='16' style='fill:{colour}'>● {name}</text>", 40 + 160 * at)
    });
    format!(
        "<figure><figcaption>{title}</figcaption><svg viewBox='0 0 420 252' role='img' aria-label='{title}'>{}{}\
         <text x='222' y='248' text-anchor='middle'>{x_name}</text></svg></figure>",
        ticks.concat(),
        lines.format(""),
    )
}
