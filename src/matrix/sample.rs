//! The users from whom a first picture is estimated, while the exact one is worked out.

use crate::model::UserIx;

/// How many users an estimate rests on. Tests have small worlds.
pub const SIZE: usize = if cfg!(test) { 16 } else { 384 };
const FEWEST_CELLS: usize = if cfg!(test) { 1 << 15 } else { 1 << 26 };

/// Whether the exact count takes long enough for anyone to notice.
pub fn is_worthwhile(users: usize, items: usize) -> bool {
    users >= 8 * SIZE && users * items >= FEWEST_CELLS
}

/// At most `most` of `users`, the same ones every time.
pub fn of(users: &[UserIx], most: usize) -> Vec<UserIx> {
    fastrand::Rng::with_seed(1).choose_multiple(users.iter().copied(), most)
}

/// The number of cells that `everyone` would have, if the `chosen` have so many.
pub fn scaled(cells: u64, chosen: usize, everyone: usize) -> u64 {
    (u128::from(cells) * everyone as u128 / chosen.max(1) as u128) as u64
}
