//! The users from whom a first picture is estimated, while the exact one is worked out.

use crate::model::UserIx;

/// How many users an estimate rests on.
pub const SIZE: usize = 384;

/// Whether the exact count takes long enough for anyone to notice.
pub fn is_worthwhile(users: usize, items: usize) -> bool {
    users >= 8 * SIZE && users * items >= 1 << 26
}

/// At most `most` of `users`, the same ones every time.
pub fn of(users: &[UserIx], most: usize) -> Vec<UserIx> {
    fastrand::Rng::with_seed(1).choose_multiple(users.iter().copied(), most)
}

/// The number of cells that `everyone` would have, if the `chosen` have so many.
pub fn scaled(cells: u64, chosen: usize, everyone: usize) -> u64 {
    (u128::from(cells) * everyone as u128 / chosen.max(1) as u128) as u64
}
