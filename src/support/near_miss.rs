//! Finds the name that someone probably meant.

use unicode_normalization::UnicodeNormalization;

/// Names prepared for repeated look-ups, each with the value to offer for it.
pub struct NearMisses<T> {
    candidates: Vec<(Spelling, T)>,
}

/// The closest of `candidates` to `wanted`, if one is close enough to be a slip.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    NearMisses::new(candidates.into_iter().map(|name| (name, name))).closest(wanted).copied()
}

/// `; did you mean "x"?` for the end of a message, or nothing.
pub fn hint<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(wanted, candidates).map_or_else(String::new, |name| format!("; did you mean {name:?}?"))
}

impl<T> NearMisses<T> {
    pub fn new<'a>(names: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let prepare = |(name, value)| (Spelling::of(name), value);
        Self { candidates: names.into_iter().map(prepare).collect() }
    }

    /// Case and letter width never count. One slip is allowed from three letters, and two from six.
    pub fn closest(&self, wanted: &str) -> Option<&T> {
        let wanted = Spelling::of(wanted);
        self.candidates
            .iter()
            .filter_map(|(name, value)| Some((wanted.slips_from(name)?, value)))
            .min_by_key(|&(slips, _)| slips)
            .map(|(_, value)| value)
    }
}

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
            6..=LONGEST_NAME => 2,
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
    use super::closest;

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
