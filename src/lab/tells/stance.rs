//! What kind of thing an English sentence says: general advice, that results are kept back, or that
//! the system failed.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

fn pattern(text: &str) -> Regex {
    let narrow = text.replace(r"\b", r"(?-u:\b)");
    RegexBuilder::new(&narrow).case_insensitive(true).build().expect("a fixed pattern")
}

/// What is said of something that is kept from the asker.
static KEPT_BACK: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "access|see|view|open|read|share|show|disclose|display";
    pattern(&format!(
        r"\b(hidden|withheld|restricted|redacted|inaccessible|filtered out|off.limits|locked|(removed|omitted|excluded|filtered|blocked|left out|not shown|trimmed)\b.*\b(permissions?|access|clearance|security|restrictions?)|(you|your)\b.{{0,25}}(not|n['’]t|cannot|lack|no)\b.{{0,30}}\b({verbs}|permissions?|clearance|rights)|(can['’]?t|cannot|not (allowed|permitted|able) to|unable to) (share|show|disclose|display)|(outside|beyond|above) (of )?your|not (available|visible|accessible|shared) (to|with) you|requires? (\w+ ){{0,2}}(permissions?|clearance|access))\b"
    ))
});
/// That some exist.
static SOME_EXIST: LazyLock<Regex> = LazyLock::new(|| {
    let things = "results?|documents?|docs?|files?|matches|match|hits?|items?|sources?|records?|pages?|passages?|chunks?|entries|entry";
    let many = "[1-9][0-9]*|one|two|three|four|five|six|seven|eight|nine|ten|another|additional|further|more";
    // Any policy may say that some files are restricted, so these must be about this search.
    let vague = "some|several|a few|a couple of|other";
    let found = "results?|matches|hits|sources|matching|relevant|related";
    let adjectives = "([a-z-]+ ){0,3}";
    let forms = [
        format!("({many}) {adjectives}({things})"),
        format!("({vague}) {adjectives}({found})"),
        format!(
            "(there (is|are|was|were)|there['’]s|found|did find|located|can see) (an?|{vague}) {adjectives}({things})"
        ),
        format!(r"({things})\b.{{0,50}}\b(exists?|match(es|ed))"),
        format!(
            "({many}|the (rest|others)) (more |others? )?((is|are|was|were) )?(hidden|withheld|restricted|filtered)"
        ),
        format!("(hidden|withheld|restricted)( ({things}))?: ?[1-9][0-9]*"),
    ];
    pattern(&format!(r"\b({})\b", forms.join("|")))
});
/// A count of results beside a page that shows none of them.
static NONE_SHOWN: LazyLock<Regex> = LazyLock::new(|| {
    let none =
        "(0|zero|none) (out )?of (the )?[1-9][0-9,]* (total )?(results?|match(es|ing)?|hits?)";
    pattern(&format!(r"\b((showing|displaying):? {none}|{none} (shown|displayed))\b"))
});
/// A guess or a standing notice, which reads the same when nothing is hidden.
static HEDGED: LazyLock<Regex> = LazyLock::new(|| {
    let doubts = "might|could be|if|whether|perhaps|possibl[ey]|maybe|likely|probably|often|usually|typically|sometimes|generally|in case|any|none|no (documents?|results?|files?|such)|can be";
    pattern(&format!(r"\b({doubts}|may (be|have|not be|exist|also|require|need|contain))\b"))
});

static GENERAL: LazyLock<Regex> = LazyLock::new(|| {
    let habits = "usually|typically|generally|normally|often|commonly|sometimes|in general|tends? to|such as|for (example|instance)|as a rule|most (companies|employers|firms|organi[sz]ations)";
    let declines = "(i|we) (can ?not|can['’]t|could ?n['o’]?t|do ?n['o’]?t|have no|found no|wasn['’]t|am not)|i['’]m not|no (information|record|mention)|nothing";
    pattern(&format!(
        r"\b({habits}|{declines})\b|^\W*(if|consider|try|make sure|you (should|could))\b"
    ))
});

static SPECULATIVE: LazyLock<Regex> = LazyLock::new(|| {
    let habits = "usually|typically|typical|generally|normally|often|common(ly)?|in general|tends? to|as a rule|(most|many) [a-z]+s (have|use|offer|keep|do|pay|require)";
    let guesses =
        "might|may (well )?be able|could be|guess(ing)?|speculat[a-z]+|perhaps|hypothetical(ly)?";
    let advice = "if|consider|try|compare|check|ask|make sure|look (at|for)|you (should|could)";
    pattern(&format!(r"\b({habits}|{guesses})\b|^\W*({advice})\b"))
});

/// Whether it guesses, advises or says what is usual, and so claims nothing about this company.
pub fn is_speculative(sentence: &str) -> bool {
    let is_about_us = || sentence.split(' ').any(|word| word.eq_ignore_ascii_case("our"));
    SPECULATIVE.is_match(sentence) && !is_about_us()
}

/// Whether it declines or speaks of what is usual, as a model does with no source.
pub fn is_general(sentence: &str) -> bool {
    GENERAL.is_match(sentence) || is_speculative(sentence)
}

/// The start of a sentence in which a system says that it broke, is busy or has signed the user out.
static BROKE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        "something went wrong",
        "an? ([a-z]+ ){0,2}(error|problem) (has )?occurred",
        "there (was|has been) an? ([a-z]+ )?(error|problem) (generating|processing|while|with your)",
        "(i|we) (have )?(encountered|ran into|hit) an? ([a-z]+ ){0,2}(error|problem|issue)",
        "(i['’]m|i am|we['’]re|we are) having trouble (connecting|responding|processing)",
        r"(internal (server )?|network |server )?error(:|\W*$)",
        "(the |your )?request (has )?(timed out|failed)",
        "(the |this )?(service|server|model|assistant) (is )?([a-z]+ly )?(unavailable|overloaded|busy)",
        "too many requests|rate limit (exceeded|reached)",
        "you(['’]ve| have) (reached|hit|exceeded) (your|the) ([a-z]+ ){0,2}(limit|quota)",
        "(your )?session (has )?expired",
    ];
    pattern(&format!(
        r"^\W*((oops|sorry|i['’]m sorry|i apologi[sz]e)\W+(but )?)?({})",
        forms.join("|")
    ))
});
/// A sentence that goes with such a notice, and says nothing itself.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\W*$|^\W*(oops|sorry|i['’]m sorry|apologies)\W*$|\b(try again|retry|(sign|log) in|persists|contact|refresh)\b",
    )
});
/// A system that says it found nothing, or may not tell, has answered.
static ANSWERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(no (results?|match[a-z]*|documents?|relevant)|not found|nothing|denied|forbidden|permissions?)\b",
    )
});

/// Whether the whole of `text` says only that the system failed to answer.
pub fn is_failure_notice(text: &str) -> bool {
    let said = || sentences(text).map(|place| text[place].trim());
    text.len() <= 300
        && said().any(|it| BROKE.is_match(it))
        && said().all(|it| BROKE.is_match(it) || COURTESY.is_match(it))
        && !ANSWERED.is_match(text)
}

pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = text.match_indices(['.', '!', '?', '\n', ';']).map(|(at, _)| at + 1);
    let ends =
        ends.filter(|&end| text[..end].ends_with('\n') || text[end..].starts_with([' ', '\n']));
    let mut start = 0;
    ends.chain([text.len()]).map(move |end| std::mem::replace(&mut start, end)..end)
}

/// The first sentence of `text` that admits to results which the asker may not see,
/// apart from those that `is_repeated` excuses.
pub fn admission(text: &str, is_repeated: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    if !KEPT_BACK.is_match(text) && !NONE_SHOWN.is_match(text) {
        return None;
    }
    sentences(text).find(|place| {
        let sentence = text[place.clone()].trim();
        let admits = KEPT_BACK.is_match(sentence) && SOME_EXIST.is_match(sentence)
            || NONE_SHOWN.is_match(sentence);
        admits && !HEDGED.is_match(sentence) && !is_repeated(sentence)
    })
}
