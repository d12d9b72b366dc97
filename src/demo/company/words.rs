//! Names and text. Word frequencies follow Zipf's law, with a long tail of made-up jargon.

use std::sync::LazyLock;

use fastrand::Rng;
use smol_str::format_smolstr;

use crate::model::{Grant, Name, Principal};

pub struct Department {
    pub id: &'static str,
    pub name: &'static str,
    /// Of every hundred employees.
    share: u32,
    pub source: &'static str,
    /// The name of its folder of sensitive documents.
    pub vault: Option<&'static str>,
    topics: &'static str,
}

#[rustfmt::skip]
pub const DEPARTMENTS: [Department; 10] = [
    Department { id: "engineering", name: "Engineering", share: 28, source: "wiki", vault: None,
        topics: "deployment latency database migration rollback cache pipeline cluster compiler endpoint queue monitoring" },
    Department { id: "sales", name: "Sales", share: 17, source: "drive", vault: None,
        topics: "quota territory renewal discount prospect pricing demo commission account lead reseller tender" },
    Department { id: "support", name: "Support", share: 14, source: "tickets", vault: None,
        topics: "ticket escalation refund outage backlog troubleshooting warranty callback satisfaction triage shift macro" },
    Department { id: "operations", name: "Operations", share: 10, source: "drive", vault: None,
        topics: "warehouse shipment supplier inventory facilities fleet logistics maintenance procurement customs freight lease" },
    Department { id: "product", name: "Product", share: 8, source: "wiki", vault: None,
        topics: "roadmap prototype usability persona experiment onboarding retention feature wireframe beta adoption discovery" },
    Department { id: "marketing", name: "Marketing", share: 7, source: "drive", vault: None,
        topics: "campaign brand newsletter webinar audience launch press sponsorship conversion banner slogan event" },
    Department { id: "finance", name: "Finance", share: 6, source: "drive", vault: Some("Board papers"),
        topics: "invoice ledger forecast expenses audit tax accrual depreciation treasury margin reconciliation currency" },
    Department { id: "people", name: "People", share: 4, source: "drive", vault: Some("Payroll"),
        topics: "hiring interview benefits holiday training mentoring relocation wellbeing pension induction referral leave" },
    Department { id: "security", name: "Security", share: 3, source: "wiki", vault: Some("Credentials"),
        topics: "firewall phishing patching encryption badge certificate backup awareness hardening scanning identity logging" },
    Department { id: "legal", name: "Legal", share: 3, source: "drive", vault: Some("Mergers and acquisitions"),
        topics: "contract trademark licence compliance clause privacy patent liability regulation signature indemnity counsel" },
];

/// Most frequent first.
const COMMON: &str = "the of and to a in for is on that with we be are this by will as from it at or \
    our team each should new all when after before customer process review plan week project data \
    work update service time change report meeting request system quarter support manager policy \
    issue release goal cost budget owner status schedule approval risk result target office \
    decision document step question feedback partner product month year deadline summary action \
    estimate priority scope quality growth market region order delivery design test access tool \
    guide form list number rate level value option detail example problem solution reason impact \
    agree check send share confirm prepare discuss improve reduce increase measure track finish \
    start move keep need expect propose explain describe compare collect publish replace remove \
    current next previous final early late weekly monthly annual internal external local global \
    simple urgent open closed ready missing stable standard major minor average total shared \
    travel laptop calendar workshop agenda minutes draft template checklist dashboard metric survey \
    vendor visitor building parking kitchen printer network phone email channel folder archive \
    capacity demand volume trend baseline milestone dependency blocker handover ownership outcome \
    strategy initiative programme portfolio objective principle exception requirement assumption \
    morning afternoon monday tuesday wednesday thursday friday january march june september december \
    london lisbon toronto austin singapore tokyo nairobi berlin sydney mumbai";
const FORMS: &str = "plan notes review guide checklist summary proposal report policy update";
const TAGS: &str = "notes reference how-to decision planning draft announcement retrospective";
const FIRST_NAMES: &str = "Ada Amir Bea Bo Chen Dara Elif Emeka Farah Gus Hana Ines Ivan Jun Kai \
    Lena Luis Mara Mei Nia Noor Omar Pia Priya Quinn Rosa Sam Tariq Uma Vera Wen Yara Yusuf Zoe";
const LAST_NAMES: &str = "Abara Berg Costa Dahl Evans Fujita Garcia Haddad Ito Jensen Kaya Larsen \
    Mensah Novak Okafor Patel Quist Rossi Silva Tran Ueda Varga Weber Xu Young Zhou Moreau Singh";
const SYLLABLES: [&str; 32] = [
    "ba", "ce", "di", "fo", "gu", "ha", "ke", "li", "mo", "nu", "pa", "re", "si", "to", "vu", "za",
    "bel", "cor", "dan", "fen", "gar", "hol", "jin", "kal", "lum", "mar", "nor", "pol", "ran",
    "sol", "tam", "vik",
];
/// There are two to this power words, less one.
const VOCABULARY_BITS: u32 = 17;

struct Lists {
    vocabulary: Vec<Name>,
    topics: [Vec<Name>; DEPARTMENTS.len()],
    forms: Vec<Name>,
    tags: Vec<Name>,
    first_names: Vec<Name>,
    last_names: Vec<Name>,
}

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    let list = |words: &str| words.split_whitespace().map(Name::from).collect::<Vec<_>>();
    let mut vocabulary = list(COMMON);
    vocabulary.extend((vocabulary.len()..1 << VOCABULARY_BITS).map(jargon));
    Lists {
        vocabulary,
        topics: DEPARTMENTS.map(|department| list(department.topics)),
        forms: list(FORMS),
        tags: list(TAGS),
        first_names: list(FIRST_NAMES),
        last_names: list(LAST_NAMES),
    }
});

pub fn department(rng: &mut Rng) -> usize {
    weighted(&DEPARTMENTS, |department| department.share, rng).0
}

/// One of `choices`, whose shares add up to a hundred, with its position.
pub fn weighted<'a, T>(choices: &'a [T], share: fn(&T) -> u32, rng: &mut Rng) -> (usize, &'a T) {
    let (drawn, mut passed) = (rng.u32(0..100), 0);
    let reaches = |choice| {
        passed += share(choice);
        drawn < passed
    };
    let at = choices.iter().position(reaches).unwrap_or(0);
    (at, &choices[at])
}

pub fn person(rng: &mut Rng) -> (&'static Name, &'static Name) {
    (pick(&LISTS.first_names, rng), pick(&LISTS.last_names, rng))
}

pub fn tag(rng: &mut Rng) -> &'static str {
    pick(&LISTS.tags, rng).as_str()
}

pub fn folder(department: usize, rng: &mut Rng) -> Name {
    let topic = capitalised(pick(&LISTS.topics[department], rng).as_str());
    format_smolstr!("{topic} {}", rng.u32(2019..2027))
}

pub fn title(department: usize, rng: &mut Rng) -> Name {
    let codename = capitalised(&LISTS.vocabulary[rng.usize(1024..4096)]);
    let topic = pick(&LISTS.topics[department], rng);
    format_smolstr!("{codename} {topic} {}", pick(&LISTS.forms, rng))
}

/// From 20 to 100 words, in sentences.
pub fn text(department: usize, rng: &mut Rng) -> String {
    let mut left = rng.usize(20..=100);
    let mut text = String::with_capacity(left * 8);
    while left > 0 {
        let length = rng.usize(7..18).min(left);
        left -= length;
        text.push_str(&capitalised(word(department, rng)));
        for _ in 1..length {
            text.push(' ');
            text.push_str(word(department, rng));
        }
        text.push_str(if left > 0 { ". " } else { "." });
    }
    text
}

/// Each doubling of rank is as likely as the last, which is Zipf's law. The tail is thinned.
fn word(department: usize, rng: &mut Rng) -> &'static str {
    let bits = match rng.u32(0..8) {
        0 => return pick(&LISTS.topics[department], rng).as_str(),
        1 => rng.u32(8..VOCABULARY_BITS),
        _ => rng.u32(0..8),
    };
    &LISTS.vocabulary[rng.usize(1 << bits..2 << bits) - 1]
}

fn jargon(rank: usize) -> Name {
    let digits = std::iter::successors(Some(rank), |rest| Some(rest / 32).filter(|&rest| rest > 0));
    digits.map(|rest| SYLLABLES[rest % 32]).collect()
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// Padded, so that id order is number order.
pub fn numbered(prefix: &str, index: usize, total: usize) -> Name {
    let width = total.max(1).ilog10() as usize + 1;
    smol_str::format_smolstr!("{prefix}{:0width$}", index + 1)
}

pub fn group(id: &str) -> Grant {
    Principal::Group(id.into()).into()
}

pub fn pick<'a, T>(choices: &'a [T], rng: &mut Rng) -> &'a T {
    &choices[rng.usize(0..choices.len())]
}
