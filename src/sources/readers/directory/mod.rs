//! Directories, which give people and groups but no items.

mod account_status;
pub mod ldif;
mod ldif_syntax;
pub mod scim;
#[cfg(test)]
mod server_tests;
#[cfg(test)]
mod tests;

pub use ldif_syntax::is_read_from_ldif;

use crate::model::{Mention, Name, Origin, Principal};
use crate::sources::import::Batch;

/// Membership is often written on both sides, so each is kept once.
fn drop_repeated_members(batch: &mut Batch) {
    for group in batch.groups.values_mut() {
        group.members.sort_by(|a, b| a.who.cmp(&b.who));
        group.members.dedup_by(|a, b| a.who == b.who);
    }
}

fn add_member(batch: &mut Batch, group: &Name, who: Principal, origin: &Origin) {
    batch.group(group, origin).members.push(Mention { who, origin: origin.clone() });
}
