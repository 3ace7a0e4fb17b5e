//! Tells a sentence that is only a citation, which then needs no encoder.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

type Words = LazyLock<HashSet<&'static str>>;

/// The only words that a citation has in lower case, outside its parentheticals.
static LINKS: Words = LazyLock::new(|| {
    "v vs at see also e.g generally accord compare with but cf of the and for in re ex rel parte on to et al seq \
     supra infra ante post id ibid nn note notes pp para paras art amend cl ch pt tit sec subd subds cmt illus app \
     slip op cert lv appeal review denied granted dismissed aff'd rev'd enf'd vacated overruled abrogated modified \
     reh'g other grounds part by sub nom quoting citing ed tbl fig col fn vol line lines ll italics omitted added \
     de la van von"
        .split(' ')
        .collect()
});

/// These make a claim of a heading whose every word has a capital.
static VERBS: Words = LazyLock::new(|| {
    "is are was were not does did has have cannot must should under because whether fails that"
        .split(' ')
        .collect()
});

static LOCATOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"[§¶]|\b(?:[Ii]d\.|[Ii]bid|supra|at \*?\d)|[A-Za-z](?:\.|'x) ?\d|\d [A-Z]\w{0,4} \d",
        r"|^(?:See )?(?:\d+[- ]?)?[A-Z]{1,4}[- ]?\d",
    ))
    .expect("a valid pattern")
});

/// `text` has straight quotation marks. When in doubt it says no, and the model decides.
pub fn is_citation(text: &str) -> bool {
    let is_enclosed = text.trim_end_matches('.').ends_with([')', ']']);
    let inner = text.strip_prefix(['(', '[']).filter(|_| is_enclosed).unwrap_or(text);
    let mut depth = 0_usize;
    let outside = |&character: &char| {
        depth += usize::from(matches!(character, '(' | '['));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(matches!(character, ')' | ']')));
        is_outside
    };
    let bare: String = inner.chars().filter(outside).collect();
    let belongs = |word: &str| {
        let word = word.trim_matches(['.', ',', ';', ':', '*', ')', ']']);
        if word.starts_with(char::is_lowercase) {
            word.len() == 1 || LINKS.contains(word)
        } else {
            !VERBS.contains(word.to_lowercase().as_str())
        }
    };
    text.ends_with(['.', ')', ']'])
        && !bare.contains('"')
        && bare.split_whitespace().all(belongs)
        && LOCATOR.is_match(&bare)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_citation_is_one() {
        for text in [
            "Id.",
            "See Ames v. Bell, Inc., 1 F.3d 2, 4 (2d Cir. 1993) (holding that \"notice\" is due).",
            "(2 CT 301; Compl. ¶¶ 4-9.)",
            "People v Lindgren, 486 Mich 214, 221; 782 NW2d 605 (2010).",
            "2-ER-118.",
        ] {
            assert!(is_citation(text), "{text}");
        }
        for text in [
            "Venue lies under 28 U.S.C. § 1391.",
            "B. Plaintiff Fails To State A Claim Under 42 U.S.C. § 1983.",
            "Ames v. Bell, 1 F.3d 2 (2d Cir. 1993), controls.",
            "Affirmed.",
            "",
        ] {
            assert!(!is_citation(text), "{text}");
        }
    }
}
