//! The palette: every action, fault and demo, and any person or item, by what is typed.

use egui::Ui;

use crate::demo::{DEMOS, Demo};
use crate::lab::Fault;
use crate::model::{ItemIx, UserIx};
use crate::ui::action::Action;
use crate::ui::command::{Command, Viewpoint};
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::widgets::{self, ChooserState};
use crate::workspace::Location;
use crate::workspace::find::{FindItems, FindPeople};

const MOST_PEOPLE: usize = 8;
const MOST_ITEMS: usize = 50;

#[derive(Default)]
pub struct Palette {
    choice: ChooserState,
    people: Asking<FindPeople>,
    items: Asking<FindItems>,
}

#[derive(Clone, Copy)]
enum Offer {
    Action(Action),
    Fault(Fault),
    Demo(&'static Demo),
    Person(UserIx),
    Item(ItemIx),
}

impl Palette {
    /// Returns what was chosen.
    pub fn show(&mut self, ui: &mut Ui, cx: Option<&Inspector>) -> Option<Command> {
        ui.set_width(560.0);
        ui.set_min_height(350.0);
        let (ctx, filter) = (ui.ctx().clone(), self.choice.filter.to_lowercase());
        let describe = |offer: &Offer| match (*offer, cx) {
            (Offer::Action(action), _) => (action.label(), action.keys(&ctx)),
            (Offer::Fault(fault), _) => {
                (format!("Fault: {}", fault.account().title), fault.name().into())
            }
            (Offer::Demo(demo), _) => (format!("Open the demo {}", demo.title), "fictional".into()),
            (Offer::Person(user), Some(cx)) => {
                let user = cx.snapshot.kb().user(user);
                (
                    format!("View as {}", user.label()),
                    widgets::describe_user(user, Some(cx.snapshot.kb())),
                )
            }
            (Offer::Item(item), Some(cx)) => {
                (cx.title(item).into(), cx.snapshot.kb().item(item).id().to_string())
            }
            (_, None) => Default::default(),
        };
        let fits = |offer: &Offer| {
            let (label, detail) = describe(offer);
            let words = format!("{label} {detail}").to_lowercase();
            filter.split_whitespace().all(|word| words.contains(word))
        };
        let fixed = Action::all().map(Offer::Action).chain(Fault::ALL.map(Offer::Fault));
        let mut offers: Vec<_> = fixed.chain(DEMOS.iter().map(Offer::Demo)).filter(fits).collect();
        let mut is_complete = true;
        if let Some(cx) = cx.filter(|_| !filter.trim().is_empty()) {
            let (snapshot, text) = (cx.snapshot.clone(), self.choice.filter.clone());
            let people = self
                .people
                .ask(&ctx, FindPeople { snapshot: snapshot.clone(), text: text.clone() });
            let people = people.ready().map_or(&[][..], Vec::as_slice);
            offers.extend(people.iter().take(MOST_PEOPLE).map(|&user| Offer::Person(user)));
            let items =
                self.items.ask(&ctx, FindItems { snapshot, text, limit: MOST_ITEMS }).ready();
            // That a blanked title matches would give it away.
            let may_show = |item: &&ItemIx| !cx.blanks_titles() || cx.viewer_sees(**item);
            offers.extend(
                items.into_iter().flatten().filter(may_show).map(|&item| Offer::Item(item)),
            );
            is_complete = self.people.pending().is_none() && self.items.pending().is_none();
        }
        // What is called so comes before what only has it in a group or an id.
        offers.sort_by_cached_key(|offer| {
            let label = describe(offer).0.to_lowercase();
            let starts_a_word = |typed: &str| label.split(' ').any(|word| word.starts_with(typed));
            !filter.split_whitespace().all(starts_a_word)
        });
        let hint = "Find an action, a person, an item or a fault";
        Some(
            match *widgets::growing_chooser(
                ui,
                hint,
                &mut self.choice,
                &offers,
                is_complete,
                describe,
            )? {
                Offer::Action(action) => Command::Do(action),
                Offer::Fault(fault) => Command::SetFaults([fault].into()),
                Offer::Demo(demo) => Command::Open(Location::Demo(demo)),
                Offer::Person(user) => {
                    Command::ViewAs(Viewpoint::User(cx?.snapshot.kb().user(user).id.clone()))
                }
                Offer::Item(item) if cx?.viewer.is_some() => Command::Why(item),
                Offer::Item(item) => Command::SelectItem(item),
            },
        )
    }
}
