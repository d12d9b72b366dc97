//! A searchable list of everyone, which stays quick with 50,000 names.

use egui::{Popup, PopupCloseBehavior, Response};

use super::list::{Choice, chooser};
use crate::model::{User, UserIx, UserKind};
use crate::ui::context::Viewpoint;

/// Drops from a button: call [`Self::toggle`] when that is clicked, and `user` or `any_viewpoint` every frame.
#[derive(Default)]
pub struct UserPicker {
    open: Option<Open>,
}

struct Open {
    choice: Choice,
    /// The filter that the matches were found for.
    found: Option<(String, Vec<Viewpoint>)>,
}

/// What tells one user from another at a glance.
pub fn describe_user(user: &User) -> String {
    let id = user.name.is_some().then_some(user.id.as_str());
    let standing = [
        (!user.active, "inactive"),
        (user.kind != UserKind::Staff, user.kind.name()),
        (user.clearance, "cleared"),
    ];
    let standing = standing.into_iter().filter_map(|(applies, word)| applies.then_some(word));
    // A role of a pack is a member of itself.
    let groups = user
        .groups
        .iter()
        .filter(|group| **group != user.id)
        .take(3)
        .chain(&user.region)
        .map(|name| name.as_str());
    id.into_iter().chain(standing).chain(groups).collect::<Vec<_>>().join(" · ")
}

/// A name and a detail. `users` is in id order.
pub fn describe_viewpoint(users: &[User], viewpoint: &Viewpoint) -> (String, String) {
    match viewpoint {
        Viewpoint::User(id) => match users.binary_search_by(|user| user.id.cmp(id)) {
            Ok(at) => (users[at].label().into(), describe_user(&users[at])),
            Err(_) => (id.to_string(), String::new()),
        },
        Viewpoint::Unmasked => ("Unmasked".into(), "every item, whatever its rules".into()),
    }
}

impl UserPicker {
    pub fn toggle(&mut self, current: Option<UserIx>) {
        let choice = Choice { filter: String::new(), cursor: current.map_or(0, UserIx::index) };
        self.open = self.open.is_none().then_some(Open { choice, found: None });
    }

    /// The user chosen in this frame.
    pub fn user(&mut self, button: &Response, users: &[User]) -> Option<UserIx> {
        let Viewpoint::User(id) = self.show(button, users, |_| None)? else { return None };
        Some(UserIx(users.binary_search_by(|user| user.id.cmp(&id)).ok()? as u32))
    }

    /// Like [`Self::user`], and offers the unmasked view too.
    pub fn any_viewpoint(&mut self, button: &Response, users: &[User]) -> Option<Viewpoint> {
        self.show(button, users, |filter| {
            "unmasked".contains(filter).then_some(Viewpoint::Unmasked)
        })
    }

    fn show(
        &mut self,
        button: &Response,
        users: &[User],
        extra: impl Fn(&str) -> Option<Viewpoint>,
    ) -> Option<Viewpoint> {
        let Open { choice, found } = self.open.as_mut()?;
        let filter = choice.filter.trim().to_lowercase();
        found.take_if(|(known, _)| *known != filter);
        let (_, matches) = found.get_or_insert_with(|| {
            (filter.clone(), matching(users, &filter).chain(extra(&filter)).collect())
        });
        let mut is_open = true;
        let popup = Popup::from_response(button)
            .open_bool(&mut is_open)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let shown = popup.gap(4.0).show(|ui| {
            ui.set_width(380.0);
            chooser(ui, "Find a user", choice, matches, |viewpoint| {
                describe_viewpoint(users, viewpoint)
            })
            .cloned()
        });
        let chosen = shown.and_then(|shown| shown.inner);
        if !is_open || chosen.is_some() {
            self.open = None;
        }
        chosen
    }
}

/// Users whose names, address or groups hold `filter`; an exact id comes first.
fn matching<'a>(users: &'a [User], filter: &str) -> impl Iterator<Item = Viewpoint> + use<'a> {
    let fits = |user: &&User| {
        let mut names =
            std::iter::once(&user.id).chain(&user.name).chain(&user.email).chain(&user.groups);
        filter.is_empty() || names.any(|name| name.to_lowercase().contains(filter))
    };
    let mut found: Vec<_> = users.iter().filter(fits).collect();
    if !filter.is_empty() {
        found.sort_by_cached_key(|user| {
            (
                !user.id.eq_ignore_ascii_case(filter),
                !user.label().to_lowercase().starts_with(filter),
            )
        });
    }
    found.into_iter().map(|user| Viewpoint::User(user.id.clone()))
}
