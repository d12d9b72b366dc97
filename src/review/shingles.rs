//! Fingerprints of runs of words, to tell whether one text repeats another.

use rustc_hash::FxHashSet;

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// One for each run of `WORDS` words. Spacing, and ASCII case and punctuation, do not count.
pub fn shingles<const WORDS: usize>(text: &str) -> impl Iterator<Item = u64> {
    let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    let hash = |word: &[u8]| {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(byte | 0x20)).wrapping_mul(BASE);
        word.iter().fold(0, step).rotate_left(29)
    };
    let oldest_weight = BASE.wrapping_pow(WORDS as u32);
    let (mut window, mut rolling) = ([0_u64; WORDS], 0_u64);
    words.filter(|word| !word.is_empty()).map(hash).enumerate().filter_map(move |(at, word)| {
        let oldest = std::mem::replace(&mut window[at % WORDS], word);
        rolling = rolling.wrapping_mul(BASE).wrapping_add(word);
        rolling = rolling.wrapping_sub(oldest.wrapping_mul(oldest_weight));
        (at + 1 >= WORDS).then_some(rolling)
    })
}

/// Tests whether at least half of a part is in `whole`. Too little text to tell passes.
pub fn is_drawn_from(whole: &str) -> impl Fn(&str) -> bool + use<> {
    const RUN: usize = 4;
    let runs: FxHashSet<_> = shingles::<RUN>(whole).collect();
    move |part| {
        let found = shingles::<RUN>(part).map(|run| if runs.contains(&run) { 1 } else { -1 });
        runs.is_empty() || found.sum::<i64>() >= 0
    }
}
