//! Finds the name that someone probably meant.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use unicode_normalization::UnicodeNormalization;

/// Names prepared for repeated look-ups, each with the value to offer for it.
pub struct NearMisses<T> {
    candidates: Vec<(Spelling, T)>,
    asked: AtomicUsize,
    sorted: OnceLock<Vec<(Vec<char>, usize)>>,
}

/// The closest of `candidates` to `wanted`, if one is close enough to be a slip.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    NearMisses::new(candidates.into_iter().map(|name| (name, name))).closest(wanted).copied()
}

/// `; did you mean "x"?` for the end of a message, or nothing.
pub fn hint<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(wanted, candidates).map_or_else(String::new, |name| format!("; did you mean {name:?}?"))
}

/// As [`hint`], for the first few of those that fit equally well.
pub fn one_of<'a>(fitting: impl IntoIterator<Item = &'a str>) -> String {
    let shown: Vec<_> = fitting.into_iter().take(4).map(|name| format!("{name:?}")).collect();
    if shown.is_empty() { String::new() } else { format!("; did you mean {}?", shown.join(" or ")) }
}

/// Whether two names of groups are likelier one name mistyped than two names: they differ by case,
/// by what joins their words, or by one letter. `tier1` and `tier2`, or `team-a` and `team-b`, are two.
pub fn is_slip(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| name.to_lowercase().replace([' ', '_'], "-"));
    let series = |name: &str| {
        let stem = name.rsplit_once('-').filter(|(_, last)| last.chars().count() <= 2);
        stem.map_or(name, |(stem, _)| stem).replace(|c: char| c.is_ascii_digit(), "")
    };
    let is_numbered = |name: &str| series(name) != name;
    let is_series = is_numbered(&one) && is_numbered(&other) && series(&one) == series(&other);
    let is_long = one.chars().count().max(other.chars().count()) >= 3;
    one == other || (is_long && !is_series && strsim::osa_distance(&one, &other) == 1)
}

impl<T> NearMisses<T> {
    pub fn new<'a>(names: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let prepare = |(name, value)| (Spelling::of(name), value);
        let candidates = names.into_iter().map(prepare).collect();
        Self { candidates, asked: AtomicUsize::new(0), sorted: OnceLock::new() }
    }

    /// Case and letter width never count. One slip is allowed from three letters, and two from six.
    pub fn closest(&self, wanted: &str) -> Option<&T> {
        let wanted = Spelling::of(wanted);
        let best = (0..=MOST_SLIPS).find_map(|most| self.within(&wanted, most).into_iter().min());
        best.map(|at| &self.candidates[at].1)
    }

    /// The first name that is `wanted` but for case and letter width.
    pub fn exactly(&self, wanted: &str) -> Option<&T> {
        self.within(&Spelling::of(wanted), 0).into_iter().min().map(|at| &self.candidates[at].1)
    }

    /// Every name that is close enough to be a slip.
    pub fn near(&self, wanted: &str) -> impl Iterator<Item = &T> {
        self.within(&Spelling::of(wanted), MOST_SLIPS).into_iter().map(|at| &self.candidates[at].1)
    }

    /// Sorting the names pays only if they are asked about again and again.
    fn within(&self, wanted: &Spelling, most: usize) -> Vec<usize> {
        const SCANS: usize = 24;
        let fits =
            |&at: &usize| wanted.slips_from(&self.candidates[at].0).is_some_and(|it| it <= most);
        let is_scanned = self.candidates.len() <= SCANS || self.asked.fetch_add(1, Relaxed) < SCANS;
        if is_scanned || wanted.length > LONGEST_NAME {
            return (0..self.candidates.len()).filter(fits).collect();
        }
        let sorted = self.sorted.get_or_init(|| {
            let letters = self.candidates.iter().map(|(name, _)| name.lowercase.chars().collect());
            let mut sorted: Vec<(Vec<char>, usize)> = letters.zip(0..).collect();
            sorted.sort_unstable();
            sorted
        });
        let wanted: Vec<_> = wanted.lowercase.chars().collect();
        let mut walk = Walk { rows: (0..=wanted.len()).collect(), wanted, most, found: Vec::new() };
        walk.below(sorted, 0);
        walk.found.retain(fits);
        walk.found.sort_unstable();
        walk.found
    }
}

/// Follows sorted names letter by letter, and leaves a common beginning once it is too far off.
struct Walk {
    wanted: Vec<char>,
    most: usize,
    /// The table of edit distances: a row for each letter followed so far, after the first row.
    rows: Vec<usize>,
    found: Vec<usize>,
}

impl Walk {
    /// `names` share their first `depth` letters. It recurses no deeper than `wanted` is long.
    fn below(&mut self, mut names: &[(Vec<char>, usize)], depth: usize) {
        let width = self.wanted.len() + 1;
        while let Some((name, at)) = names.first() {
            let Some(&letter) = name.get(depth) else {
                self.found.extend((self.rows[(depth + 1) * width - 1] <= self.most).then_some(*at));
                names = &names[1..];
                continue;
            };
            let (same, rest) = names.split_at(names.partition_point(|it| it.0[depth] == letter));
            self.rows.truncate((depth + 1) * width);
            self.rows.push(depth + 1);
            let mut least = depth + 1;
            for (column, &own) in self.wanted.iter().enumerate() {
                let here = self.rows.len();
                let mut slips = (self.rows[here - width - 1] + usize::from(own != letter))
                    .min(self.rows[here - width] + 1)
                    .min(self.rows[here - 1] + 1);
                if depth > 0
                    && column > 0
                    && own == name[depth - 1]
                    && self.wanted[column - 1] == letter
                {
                    slips = slips.min(self.rows[here - 2 * width - 2] + 1);
                }
                least = least.min(slips);
                self.rows.push(slips);
            }
            if least <= self.most {
                self.below(same, depth + 1);
            }
            names = rest;
        }
    }
}

const MOST_SLIPS: usize = 2;

/// Longer text is not a name, and edit distance is quadratic in its length.
const LONGEST_NAME: usize = 256;

struct Spelling {
    lowercase: String,
    length: usize,
    /// One bit per letter present: a slip flips at most two, which rules out most pairs cheaply.
    letters: u64,
}

impl Spelling {
    fn of(name: &str) -> Self {
        let lowercase = if name.is_ascii() {
            name.to_ascii_lowercase()
        } else {
            name.nfkc().collect::<String>().to_lowercase()
        };
        let letters = lowercase.chars().fold(0, |bits, c| bits | 1 << (c as u32 % 64));
        Self { length: lowercase.chars().count(), letters, lowercase }
    }

    fn slips_from(&self, other: &Self) -> Option<usize> {
        let allowed = match self.length.max(other.length) {
            3..=5 => 1,
            6..=LONGEST_NAME => MOST_SLIPS,
            _ => return (self.lowercase == other.lowercase).then_some(0),
        };
        let plausible = self.length.abs_diff(other.length) <= allowed
            && (self.letters ^ other.letters).count_ones() as usize <= 2 * allowed;
        plausible
            .then(|| strsim::osa_distance(&self.lowercase, &other.lowercase))
            .filter(|&slips| slips <= allowed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sorted_walk_offers_what_a_scan_does() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut word = || (0..rng.usize(1..9)).map(|_| rng.char('a'..='d')).collect::<String>();
        let names: Vec<_> = (0..200).map(|_| word()).collect();
        let names = || names.iter().map(String::as_str);
        let prepared = NearMisses::new(names().map(|name| (name, name)));
        for wanted in (0..200).map(|_| word()) {
            assert_eq!(prepared.closest(&wanted).copied(), closest(&wanted, names()), "{wanted}");
        }
        assert!(prepared.sorted.get().is_some());
    }

    #[test]
    fn offers_slips_and_nothing_further() {
        let names = ["hr", "eng", "contractors", "sales"];
        assert_eq!(closest("HR", names), Some("hr"));
        assert_eq!(closest("egn", names), Some("eng"));
        assert_eq!(closest("contractr", names), Some("contractors"));
        assert_eq!(closest("ｓａｌｅｓ", names), Some("sales"));
        assert_eq!(closest("pr", names), None);
        assert_eq!(closest("alumni", names), None);
    }
}
