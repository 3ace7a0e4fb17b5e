//! Goes once through a block's words, and tries at each only the forms that could start there.

use irac_plugin::{Block, Text, pattern};

use crate::{
    Citation, Form, enacted, is_among, key,
    lead::{self, words_back},
    name,
    pin::{self, pins},
    record, reported,
};

/// A longer one has lost its closing bracket.
const LONGEST_PARENTHETICAL: usize = 1500;
const BEFORE_ID: &str = "see also cf accord citing quoting compare with eg generally and in but";

/// In order.
pub fn scan(block: &Block) -> Vec<Citation<'_>> {
    let (mut found, prose) = (Vec::new(), &block.prose);
    let (mut taken, mut previous) = (0, ' ');
    for sentence in Text::whole(block).sentences() {
        let count = found.len();
        for (at, letter) in
            sentence.as_str().char_indices().map(|(at, letter)| (sentence.range.start + at, letter))
        {
            let starts_word = !std::mem::replace(&mut previous, letter).is_alphanumeric()
                || at == sentence.range.start;
            if at >= taken
                && (starts_word && letter.is_ascii_alphanumeric() || matches!(letter, '§' | '¶'))
            {
                let before = Text { block, range: sentence.range.start.max(taken)..at };
                for citation in starting(&before, &Text { block, range: at..prose.len() }) {
                    taken = citation.text.range.end;
                    found.push(citation);
                }
            }
        }
        if found.len() == count
            && taken <= sentence.range.start
            && is_after_prose(&sentence)
            && is_bare_source(sentence.as_str())
        {
            found.push(Citation::new(sentence, Form::Unknown, Vec::new()));
        }
    }
    subordinate(&mut found);
    found
}

fn starting<'a>(before: &Text<'a>, rest: &Text<'a>) -> Vec<Citation<'a>> {
    let text = rest.as_str();
    let word =
        &text[..text.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(text.len())];
    let is_number = text.starts_with(|letter: char| letter.is_ascii_digit());
    let has_number =
        || text.bytes().take(6).take_while(|&byte| byte != b' ').any(|byte| byte.is_ascii_digit());
    let whole = match word {
        "Id" | "id" | "Ibid" | "ibid" => id(before, rest, word),
        "supra" => supra(before, rest),
        "Const" | "CONST" => enacted::constitution(before, rest),
        "Pub" | "Exec" | "Executive" | "Proclamation" => enacted::numbered(rest),
        "No" | "Nos" => reported::unreported(before, rest),
        _ if is_number => reported::citation(before, rest).or_else(|| record::compact(rest)),
        _ if text.starts_with(char::is_uppercase) && has_number() => record::compact(rest),
        _ => None,
    };
    let is_at = word == "at"
        && text[2..].trim_start_matches([' ', 'p', '.', '*']).starts_with(char::is_numeric);
    let is_exhibit = word.len() <= 2 && before.as_str().ends_with("Ex. ");
    let is_locator =
        is_number || is_at || is_exhibit || matches!(word, "" | "section" | "sections" | "pt");
    if whole.is_some() || !is_locator {
        return Vec::from_iter(whole);
    }
    let lead = lead::abbreviation(before);
    let sections = if is_number && lead.is_none() {
        Vec::new()
    } else {
        enacted::sections(before, lead.as_ref(), rest)
    };
    if !sections.is_empty() {
        return sections;
    }
    let unknown = || {
        let is_located =
            text.starts_with('¶') || is_at && (lead.is_some() || before.as_str().ends_with(", "));
        let pins = Some(pins(rest, false)).filter(|pins| is_located && !pins.is_empty())?;
        let start = lead.as_ref().map_or(rest.range.start, |lead| lead.range.start);
        Some(Citation::new(
            Text { block: rest.block, range: start..pin::end(&pins, 0) },
            Form::Unknown,
            pins,
        ))
    };
    Vec::from_iter(lead.as_ref().and_then(|lead| record::after_lead(lead, rest)).or_else(unknown))
}

fn id<'a>(before: &Text<'a>, rest: &Text<'a>, word: &str) -> Option<Citation<'a>> {
    let from = |at: usize| Text { block: rest.block, range: at..rest.range.end };
    let has_period = rest.as_str()[word.len()..].starts_with('.');
    let after = from(rest.range.start + word.len() + usize::from(has_period));
    let sign = pattern!(r"^,? (?:at )?§§? ?").find(after.as_str()).map(|sign| sign.end());
    let section = sign
        .and_then(|at| Some(after.part(at..at + enacted::section_length(&after.as_str()[at..])?)));
    let pins = pins(&after, false);
    // "The user's id." is none.
    let is_set_off = words_back(before).next().is_none_or(|last| {
        !last.text.ends_with(char::is_alphanumeric) || is_among(BEFORE_ID, &key(last.text))
    });
    let is_in_word = rest.block.prose[..rest.range.start].ends_with(['.', '_', '/', '-'])
        || after.as_str().starts_with(char::is_alphanumeric);
    if is_in_word
        || !(has_period && (is_set_off || section.is_some())
            || (has_period || is_set_off) && !pins.is_empty())
    {
        return None;
    }
    let end =
        section.as_ref().map_or(pin::end(&pins, after.range.start), |section| section.range.end);
    let (parallels, end) = reported::parallels(&from(end), true);
    let form = Form::Id { section: section.map(|section| section.as_str().into()), parallels };
    Some(Citation::new(Text { block: rest.block, range: rest.range.start..end }, form, pins))
}

fn supra<'a>(before: &Text<'a>, rest: &Text<'a>) -> Option<Citation<'a>> {
    let length = pattern!(r"^supra(?:,? (?:note|n\.) ?\d+)?").find(rest.as_str())?.end();
    let after = Text { block: rest.block, range: rest.range.start + length..rest.range.end };
    // "Ames, supra, 173 Cal.App.4th at p. 661" is read from its volume.
    if after.as_str().starts_with(", ") && reported::reference(&after.after(1)).is_some() {
        return None;
    }
    // "Part II, supra" and "p. 13, supra" point into the document itself.
    let is_own_part =
        pattern!(r"^(?:Parts?|Sections?|Points?|App\.|Appendix|Arguments?|Statement)\b|\d$");
    let name = name::before(before).filter(|name| !is_own_part.is_match(name.as_str()))?;
    let pins = pins(&after, false);
    let text =
        Text { block: rest.block, range: name.range.start..pin::end(&pins, after.range.start) };
    Some(Citation::new(text, Form::Supra(name), pins))
}

/// A line of a caption looks like a citation too, but supports nothing before it.
fn is_after_prose(sentence: &Text) -> bool {
    sentence.range.start > 0
        || sentence.as_str().contains(" at ")
        || ["(", "See "].iter().any(|start| sentence.as_str().starts_with(start))
}

/// A sentence with a number, and with a signal or next to no words in lower case: "Mot. to Expedite 2a."
fn is_bare_source(sentence: &str) -> bool {
    let outside = sentence.split(" (").next().unwrap_or(sentence);
    let plain_words =
        outside.split(' ').filter(|word| word.len() > 3 && word.starts_with(char::is_lowercase));
    sentence.contains(char::is_numeric)
        && sentence.ends_with(['.', ')'])
        && (["See ", "Cf. ", "Accord "].iter().any(|signal| sentence.starts_with(signal))
            || plain_words.count() == 0 && outside.contains(' '))
}

fn after_parentheticals(prose: &str, mut end: usize) -> usize {
    while prose[end..].starts_with(" (") || prose[end..].starts_with(" [") {
        let mut depth = 0;
        let length = prose[end + 1..].bytes().take(LONGEST_PARENTHETICAL).position(|byte| {
            depth +=
                i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
            depth == 0
        });
        let Some(length) = length else { break };
        end += length + 2;
    }
    end
}

fn subordinate(citations: &mut [Citation]) {
    let phrase = pattern!(
        r"^(?i)[,;]? \[?((?:cert|aff|rev|vacat|modif|overrul|abrogat|supersed|disappr|reh|appeal|app\.|lv|enf|amended|quoted in|cited in|writ|perm|alloc)[^;]{0,60}?),? $"
    );
    let (mut main_end, mut last_step) = (None, None::<Text>);
    for citation in citations {
        let (block, start) = (citation.text.block, citation.text.range.start);
        citation.end = after_parentheticals(&block.prose, citation.end);
        if main_end.is_some_and(|end| start < end) {
            citation.is_subordinate = true;
            continue;
        }
        let gap = main_end.replace(citation.end).map(|end| Text { block, range: end..start });
        if let Form::Reported(reported) = &mut citation.form {
            reported.history = gap.and_then(|gap| match gap.as_str() {
                ", and " if reported.name.is_none() => last_step.clone(),
                words => Some(gap.part(phrase.captures(words)?.get(1)?.range())),
            });
            citation.is_subordinate = reported.history.is_some();
        }
        last_step = citation.reported().and_then(|reported| reported.history.clone());
    }
}
