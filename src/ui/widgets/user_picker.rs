//! A searchable list of everyone, which stays quick with 50,000 names.

use egui::{Popup, PopupCloseBehavior, Response};

use super::list::{ChooserState, growing_chooser};
use crate::model::{KnowledgeBase, StandIn, User, UserIx, UserKind};
use crate::ui::context::Viewpoint;
use crate::ui::job::Asking;
use crate::view::Snapshot;
use crate::workspace::find::{FindPeople, describes};

/// Drops from a button: call [`Self::toggle`] when that is clicked, and `user` or `any_viewpoint` every frame.
#[derive(Default)]
pub struct UserPicker {
    /// `Some` while it is open.
    choice: Option<ChooserState>,
    /// A filter, and who fits it by their own record.
    found: Option<(String, Vec<Offer>)>,
    finding: Asking<FindPeople>,
}

#[derive(Clone)]
enum Offer {
    User(UserIx),
    /// A made-up person, or the unmasked view.
    Other(Viewpoint),
}

/// The viewpoints that are no user of the knowledge base, and that fit what was typed.
fn others(typed: &str) -> Vec<Viewpoint> {
    let of = |person: StandIn| Viewpoint::User(person.id());
    if let Some(person) = StandIn::parse(typed) {
        return vec![of(person)];
    }
    let usual = [StandIn::Anyone, StandIn::Hire(Vec::new()), StandIn::Guest(Vec::new())];
    let all = usual.map(of).into_iter().chain([Viewpoint::Unmasked]);
    let typed = typed.trim().to_lowercase();
    all.filter(|it| describe_viewpoint(&[], it).0.to_lowercase().contains(&typed)).collect()
}

/// What tells one user from another at a glance. With `kb`, groups go by name and not by id.
pub fn describe_user(user: &User, kb: Option<&KnowledgeBase>) -> String {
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
        .map(|id| kb.map_or(id, |kb| kb.group_label(id)))
        .chain(&user.region)
        .map(|name| name.as_str());
    id.into_iter().chain(standing).chain(groups).collect::<Vec<_>>().join(" · ")
}

/// A name and a detail. `users` is in id order.
pub fn describe_viewpoint(users: &[User], viewpoint: &Viewpoint) -> (String, String) {
    match viewpoint {
        Viewpoint::User(id) => match users.binary_search_by(|user| user.id.cmp(id)) {
            Ok(at) => (users[at].label().into(), describe_user(&users[at], None)),
            Err(_) => match StandIn::parse(id) {
                Some(person) => (person.label(), "made up".into()),
                None => (id.to_string(), String::new()),
            },
        },
        Viewpoint::Unmasked => ("Unmasked".into(), "every item, whatever its rules".into()),
    }
}

impl UserPicker {
    pub fn toggle(&mut self, current: Option<UserIx>) {
        let choice =
            ChooserState { filter: String::new(), cursor: current.map_or(0, UserIx::index) };
        *self = Self { choice: self.choice.is_none().then_some(choice), ..Self::default() };
    }

    /// The user chosen in this frame.
    pub fn user(&mut self, button: &Response, users: &[User]) -> Option<UserIx> {
        let filter = self.choice.as_ref()?.filter.trim().to_lowercase();
        let matches = self.found.take().filter(|(known, _)| *known == filter).map_or_else(
            || {
                let fits = (0..).zip(users).filter(|(_, user)| describes(user, &filter));
                let mut found: Vec<_> = fits.collect();
                found.sort_by_key(|(_, user)| !user.id.eq_ignore_ascii_case(&filter));
                found.into_iter().map(|(at, _)| Offer::User(UserIx(at))).collect()
            },
            |(_, matches)| matches,
        );
        let chosen = self.show(button, users, None, &matches, true);
        self.found = Some((filter, matches));
        match chosen? {
            Offer::User(user) => (user.index() < users.len()).then_some(user),
            Offer::Other(_) => None,
        }
    }

    /// Like [`Self::user`]. It also finds the members of nested groups, made-up people and the
    /// unmasked view.
    pub fn any_viewpoint(&mut self, button: &Response, snapshot: &Snapshot) -> Option<Viewpoint> {
        let (text, users) = (self.choice.as_ref()?.filter.clone(), &snapshot.kb().users);
        let others = others(&text).into_iter().map(Offer::Other);
        let request = FindPeople { snapshot: snapshot.clone(), text };
        let is_complete = self.finding.ask(&button.ctx, request).ready().is_some();
        let last = self.finding.last().filter(|(asked, _)| asked.snapshot == *snapshot);
        let found = last.into_iter().flat_map(|(_, found)| found).map(|&user| Offer::User(user));
        let matches: Vec<_> = found.chain(others).collect();
        Some(match self.show(button, users, Some(snapshot.kb()), &matches, is_complete)? {
            Offer::User(user) => Viewpoint::User(users[user.index()].id.clone()),
            Offer::Other(viewpoint) => viewpoint,
        })
    }

    fn show(
        &mut self,
        button: &Response,
        users: &[User],
        kb: Option<&KnowledgeBase>,
        matches: &[Offer],
        is_complete: bool,
    ) -> Option<Offer> {
        let (choice, mut is_open) = (self.choice.as_mut()?, true);
        let describe = |offer: &Offer| match offer {
            Offer::User(user) => users
                .get(user.index())
                .map(|it| (it.label().into(), describe_user(it, kb)))
                .unwrap_or_default(),
            Offer::Other(viewpoint) => describe_viewpoint(users, viewpoint),
        };
        let popup = Popup::from_response(button)
            .open_bool(&mut is_open)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let shown = popup.gap(4.0).show(|ui| {
            ui.set_width(400.0);
            growing_chooser(ui, "Find a user", choice, matches, is_complete, describe).cloned()
        });
        let chosen = shown.and_then(|shown| shown.inner);
        if !is_open || chosen.is_some() {
            self.choice = None;
        }
        chosen
    }
}
