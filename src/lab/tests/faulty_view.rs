use super::kestrel;
use crate::answer::Asker;
use crate::lab::{Fault, FaultyView, OpenedCells, Pipeline, Step, Target};
use crate::support::Progress;
use crate::view::search::{Options, Query};

fn view(user: &str, fault: Fault) -> FaultyView {
    let world = kestrel();
    FaultyView::new(&world, world.kb().find_user(user).unwrap(), fault, &Progress::default())
        .unwrap()
}

#[test]
fn every_fault_shows_in_the_chat_and_the_safe_answer_never_leaks() {
    let quiet = Progress::default();
    for fault in Fault::ALL {
        let user = match fault {
            Fault::StalePermissions => "emi",
            Fault::ConflictsErased => "zoe",
            _ => "dev",
        };
        let view = view(user, fault);
        let question = view.example(&quiet).unwrap().unwrap_or_else(|| panic!("{fault:?}"));
        let answer = view.ask(&question, &quiet).unwrap();
        assert_eq!(answer.faulty.leaks(), !fault.only_withholds(), "{fault:?}: {answer:#?}");
        assert!(!answer.safe.leaks() && answer.safe != answer.faulty, "{fault:?}");
        assert!(answer.earlier.is_some() || !fault.replays_an_answer(), "{fault:?}");
    }
}

#[test]
fn a_search_gives_the_plan_away_only_under_faults_that_open_its_cell() {
    let world = kestrel();
    let (query, plan) = (Query::parse("Heron").unwrap(), world.kb().item_by_id("d20").unwrap());
    let mut leaking = 0;
    for fault in Fault::ALL {
        let view = view("dev", fault);
        let (results, _) = view.search(&query, &Options::full(10), &Progress::default()).unwrap();
        let is_shown = results.hits.iter().any(|hit| hit.id == "d20" && view.is_leaked(&hit.id));
        let cells = OpenedCells::of(&world, fault, &Progress::default()).unwrap();
        // A neighbour comes only with a hit, and Dev has none.
        let is_open = is_shown || fault == Fault::HiddenNeighbours;
        assert_eq!([is_open], *cells.block(&[view.user], &[plan]), "{fault:?}");
        assert_eq!(results.total > 0, is_shown || fault == Fault::UnmaskedCounts, "{fault:?}");
        leaking += usize::from(is_shown);
    }
    assert_eq!(leaking, 6);
}

#[test]
fn the_opened_cells_are_those_that_the_faulty_mask_adds() {
    let (world, quiet) = (kestrel(), Progress::default());
    let items: Vec<_> = world.kb().item_ixs().collect();
    for fault in Fault::ALL.into_iter().filter(|fault| fault.account().stage == Step::Mask) {
        let cells = OpenedCells::of(&world, fault, &quiet).unwrap();
        let stages = Pipeline::new(&world, &[fault].into()).assistant().unwrap().stages;
        for user in world.kb().user_ixs() {
            let (believed, allowed) =
                (stages.mask(&Asker::of(&world, user), &quiet).unwrap(), world.view(user));
            let added = |&item| believed.mask().contains(item) && !allowed.mask().contains(item);
            let added: Vec<_> = items.iter().map(added).collect();
            assert_eq!(cells.block(&[user], &items), added, "{fault:?}");
        }
    }
}

#[test]
fn a_bridge_joins_two_visible_items_through_a_hidden_one() {
    let bridges = view("dev", Fault::TraverseThenMask).bridges;
    assert!(bridges.iter().any(|it| it.from == "d18" && it.through == "d07" && it.to == "d06"));
    assert!(view("dev", Fault::PromptOnly).bridges.is_empty());
}
