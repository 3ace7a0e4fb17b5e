//! The pages, paragraphs and notes that a citation points to.

use irac_plugin::{Text, pattern};

use crate::reported::reference;

#[derive(Clone)]
pub struct Pin<'a> {
    pub text: Text<'a>,
    /// The first, unless it counts paragraphs or a database's screens.
    pub page: Option<u32>,
}

impl Pin<'_> {
    /// "490-91" is 490 to 491.
    pub fn pages(&self) -> Option<std::ops::RangeInclusive<u32>> {
        let first = self.page?;
        let end =
            pattern!(r"^[\d,]+ ?[-–] ?([\d,]+)").captures(self.text.as_str()).and_then(|found| {
                let scale = 10_u32.checked_pow(found[1].replace(',', "").len() as u32)?;
                (first / scale * scale).checked_add(number(&found[1])?)
            });
        Some(first..=end.unwrap_or(first).max(first))
    }
}

pub fn number(digits: &str) -> Option<u32> {
    digits.replace(',', "").parse().ok()
}

/// Those at the start of `rest`. `is_expected` says that a bare number there is one.
pub fn pins<'a>(rest: &Text<'a>, is_expected: bool) -> Vec<Pin<'a>> {
    let form = pattern!(
        r"^(?<link>,? ?(?:(?:at|and|&) )?(?:pp?\. ?)?)(?<pin>(?<mark>¶¶? ?|paras?\. ?|\*{1,2})?(?<page>\d{1,3},\d{3}\b|\d+)(?:a|:\d+)?",
        r"(?: ?[-–] ?\*?\d+(?:,\d{3}|a|:\d+)?)?(?:,? (?:& |and )?(?:nn?|fns?)\.? ?\d+(?:[-–]\d+)?)?)",
    );
    let (mut pins, mut at) = (Vec::<Pin>::new(), 0);
    while let Some(found) = form.captures(&rest.as_str()[at..]) {
        let Some(range) = found.name("pin").map(|pin| at + pin.start()..at + pin.end()) else {
            break;
        };
        let (link, after) = (&found["link"], &rest.as_str()[range.end..]);
        let is_marked =
            link.contains("at") || found.name("mark").is_some() || is_expected && pins.is_empty();
        // Otherwise it is the volume of a parallel citation, or a number in the sentence.
        let is_closed = after.is_empty()
            || after.starts_with([',', ';', '.', ')', ']', ':', '—'])
            || after.starts_with(" (")
            || after.starts_with(" [");
        let is_pin = is_marked || is_closed && link.contains([',', '&', 'd']);
        if !is_pin
            || after.starts_with(char::is_alphanumeric)
            || !is_marked && reference(&rest.after(range.start)).is_some()
        {
            break;
        }
        let counts_pages =
            found.name("mark").is_none() && pins.last().is_none_or(|last| last.page.is_some());
        at = range.end;
        pins.push(Pin {
            text: rest.part(range),
            page: number(&found["page"]).filter(|_| counts_pages),
        });
    }
    pins
}

/// Where the last of them ends, or else `start`.
pub fn end(pins: &[Pin], start: usize) -> usize {
    pins.last().map_or(start, |pin| pin.text.range.end)
}
