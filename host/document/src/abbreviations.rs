//! The words around a period that say whether it ends a sentence.

use std::{collections::HashSet, sync::LazyLock};

/// What a word with a period after it can be.
#[derive(Clone, Copy, PartialEq)]
pub enum Dotted {
    /// Always leads into something: "v.", "Mr.", "e.g."
    Leading,
    /// Can also be a sentence's last word: "Inc.", "U.S.", "Supp."
    Abbreviation,
    /// An abbreviation before a number, and otherwise a word: "No.", "art."
    BeforeNumber,
    Word,
}

type Words = LazyLock<HashSet<&'static str>>;

static LEADING: Words = LazyLock::new(|| {
    "v vs e.g i.e cf viz mr mrs ms messrs dr prof hon sgt lt capt maj pvt cpl det ofc mt rel"
        .split(' ')
        .collect()
});

/// From citations and case names. These count only with a capital.
static CAPITALISED: Words = LazyLock::new(|| {
    "acad acc acct admin adm adv advert aff affs agric ala alt am amend amends ann annot ans app apps appx apr arb ariz \
     ark art arts assn assoc assocs atl att atty auth auto aug ave bankr bd bhd bk bldg blvd br broad bros bull bur bus \
     cal calif cas cent ch chem cir civ cl cls cmt cmty cnty co col coll colo com comm commc comp compl comput cond conf \
     cong conn consol const constr cont coop corp corps corr cos crim ct ctr cty cum dall dec decl def defs del dep dept dev \
     dir disc dist distrib div dkt doc dom econ ed eds educ elec emp emps eng enter enters ent env envtl eq equip esq est eur \
     evid ex exch exec exh exp exs fam feb fed fid fig fin fla found fr ft ga gen gov govt grp guar harv haw hist hosp hous how hum \
     hwy ill imp inc ind indem indep indus info ins inst instr int intell intl inv invs jan jr jud jul jun jur juris just kan ky la \
     lab labs leg legis liab lit litig ltd mach mag maint mar mass md me mech med mem merch metro mfg mfrs mgmt mich mil minn misc \
     miss mkt mktg mo mod mont mortg mot mun mut nat natl neb nev nov oct off okla op opp or ord ore org pa pac par pat penn pers pet \
     pharm pharms phila pl pls pol prac pres prob proc prod prods prop props prot pub pty rd rec ref reg regs rehab rel rep reps res resp \
     ret rptr rts ry sav sch sci sec secs sen sep sept serv servs sess so soc sr st stan stat stats ste stip subd subsec summ sup super \
     supp sur surg sys tech techs tel telecomm temp tenn term tex tit tr transp treas twp unif univ util va vet veh vol vt \
     wall wash welf wheat wis wm wyo chas geo jas jos robt thos ne nw se sw pts rev"
        .split(' ')
        .collect()
});

static LOWER_CASE: Words = LazyLock::new(|| {
    "al amend app approx cc cert ch chs cl cls cmt col dist ed eds eff esp etc fn ft hr hrs illus inc lb lbs mem mg min nn op oz \
     para paras pp pt pts reh rev sched sec secs seq sq stat subch subd subds subdiv subpt subsec supp tbl tit vol"
        .split(' ')
        .collect()
});

static BEFORE_NUMBER: Words = LazyLock::new(|| "no nos art arts ex fig par".split(' ').collect());

/// Words that, with a capital, nearly always open a sentence and seldom continue a name.
static OPENERS: Words = LazyLock::new(|| {
    "A Accord According Accordingly Additionally After Again All Also Although An And Another Any As At Based Because Before \
     Being Both But By Cf Compare Consequently Despite During Each Even Finally First For From Further Furthermore Given Having He \
     Hence Her Here His However I Ibid Id If In Indeed Instead It Its Later Like Likewise Many Moreover Most Mr Mrs Ms Neither \
     Nevertheless Nonetheless Nor Not Nothing Notably Of On Once Only Our Rather Second See She Similarly Since So Some Specifically Such \
     That The Their Then There Thereafter Therefore These They Third This Those Though Thus To Under Unless Unlike Upon We What When Where \
     Whether Which While Who With Without Yet You"
        .split(' ')
        .collect()
});

/// `word` comes without its final period.
pub fn classify(word: &str) -> Dotted {
    let lower = word.to_lowercase();
    let capitalised = word.starts_with(char::is_uppercase);
    let is_initials = word
        .split('.')
        .all(|part| matches!(part.chars().count(), 1..=2) && part.chars().all(char::is_alphabetic));
    let last = lower.rsplit('.').next().unwrap_or_default();
    // "Ass'n.", "Gov't.", "Dep't.", but not "Smith's."
    let is_contraction = capitalised
        && word.contains(['\'', '’'])
        && word.len() <= 9
        && !lower.ends_with('s')
        && !lower.starts_with('o');
    if LEADING.contains(lower.as_str()) && !matches!(word, "V" | "MS" | "CF") {
        Dotted::Leading
    } else if is_initials && (word.contains('.') || word.chars().count() == 1)
        || capitalised && (CAPITALISED.contains(last) || last.len() == 1)
        || LOWER_CASE.contains(word)
        || is_contraction
    {
        Dotted::Abbreviation
    } else if BEFORE_NUMBER.contains(lower.as_str()) {
        Dotted::BeforeNumber
    } else {
        Dotted::Word
    }
}

pub fn opens_sentences(word: &str) -> bool {
    OPENERS.contains(word)
}
