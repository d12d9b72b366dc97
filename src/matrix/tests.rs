use std::collections::HashSet;

use serde_json::json;

use super::*;
use crate::access::Verdict;
use crate::demo::Company;
use crate::model::UserIx;
use crate::support::Progress;
use crate::testing::{self, compile, open, real_data};
use crate::view::World;

fn company() -> World {
    World::at(compile(Company::new(150, 400, 5).records(&Progress::default()).unwrap()), None)
}

fn arrange(world: &World, scope: Extent, shape: Shape) -> Arrangement {
    Arrangement::new(world.clone(), scope, shape, None, &Progress::default()).unwrap()
}

fn folded() -> Shape {
    Shape { rows: RowGrouping::Similar, columns: ColumnGrouping::Similar, ..Shape::default() }
}

#[test]
fn every_tile_equals_its_cells_under_every_grouping() {
    let world = company();
    for (rows, columns) in RowGrouping::ALL.into_iter().zip(ColumnGrouping::ALL) {
        let arranged =
            arrange(&world, Extent::default(), Shape { rows, columns, ..Shape::default() });
        let (height, width) = (arranged.rows.len(), arranged.columns.len());
        let users: HashSet<_> = arranged.rows.members_of(0..height).iter().collect();
        let items: HashSet<_> = arranged.columns.members_of(0..width).iter().collect();
        assert_eq!((users.len(), items.len()), (150, 400), "{rows:?} by {columns:?}");
        let part = [1..width, 1..height];
        let raster = arranged.raster(part, 7, &Progress::default()).unwrap();
        assert!(raster.rows.len() <= 7 && raster.columns.last().unwrap().end == width);
        for (row, users) in raster.rows.iter().enumerate() {
            for (column, items) in raster.columns.iter().enumerate() {
                let users = arranged.rows.members_of(users.clone());
                let items = arranged.columns.members_of(items.clone());
                let mut expected = Tile::default();
                for verdict in world.snapshot.policy().block(users, items, world.now) {
                    expected.cells += 1;
                    expected.visible += u64::from(verdict == Verdict::Visible);
                    expected.verdicts.insert(verdict);
                }
                assert_eq!(raster.tile(row, column), expected, "{rows:?} by {columns:?}");
            }
        }
    }
}

#[test]
fn the_census_equals_its_cells() {
    let world = company();
    let census = Census::of(&world, &Extent::default(), &Progress::default()).unwrap();
    let (users, items): (Vec<_>, Vec<_>) =
        (world.kb().user_ixs().collect(), world.kb().item_ixs().collect());
    let cells = world.snapshot.policy().block(&users, &items, world.now);
    let line = |cells: &mut dyn Iterator<Item = &Verdict>| {
        cells.fold(Tile::default(), |mut line, &verdict| {
            line.verdicts.insert(verdict);
            Tile { visible: line.visible + u64::from(verdict == Verdict::Visible), ..line }
        })
    };
    for (&(_, row), cells) in census.users.iter().zip(cells.chunks(items.len())) {
        assert_eq!(row, line(&mut cells.iter()));
    }
    for (at, &(_, column)) in census.items.iter().enumerate() {
        assert_eq!(column, line(&mut cells.iter().skip(at).step_by(items.len())));
    }
    for verdict in Verdict::ALL {
        assert_eq!(
            census.tally.of(verdict),
            cells.iter().filter(|&&it| it == verdict).count() as u64
        );
    }
}

#[test]
fn an_estimate_comes_first_and_is_near_the_exact_counts() {
    let (world, progress) = (company(), Progress::default());
    let is_near = |guess: u64, exact: u64| guess != exact && guess.abs_diff(exact) < exact / 3;
    let exact = Census::of(&world, &Extent::default(), &progress).unwrap().tally;
    let guess = progress.partial::<crate::access::Tally>().unwrap();
    assert!(is_near(guess.of(Verdict::Visible), exact.of(Verdict::Visible)));

    let shape =
        Shape { rows: RowGrouping::Kind, columns: ColumnGrouping::Source, ..Shape::default() };
    let arranged = arrange(&world, Extent::default(), shape);
    let guess = arranged.estimate(arranged.whole(), 9, &progress).unwrap().unwrap();
    let exact = arranged.raster(arranged.whole(), 9, &progress).unwrap();
    assert!(guess.tiles.iter().map(|it| it.cells).eq(exact.tiles.iter().map(|it| it.cells)));
    let visible = |raster: &Raster| raster.tiles.iter().map(|tile| tile.visible).sum();
    assert!(is_near(visible(&guess), visible(&exact)));
}

#[test]
fn folding_joins_exactly_the_equal_rows_and_columns() {
    let world = company();
    let (kb, policy, now) = (world.kb(), world.snapshot.policy(), world.now);
    let items: Vec<_> = kb.item_ixs().step_by(3).collect();
    let arranged =
        arrange(&world, Extent { items: Some(items[..].into()), ..Extent::default() }, folded());
    fn check<T: Copy>(bands: &Bands<T>, cells: impl Fn(T) -> Vec<Verdict>) {
        let distinct = |members: &[T]| members.iter().map(|&m| cells(m)).collect::<HashSet<_>>();
        assert!((0..bands.len()).all(|band| distinct(bands.members(band)).len() == 1));
        assert_eq!(distinct(&bands.members).len(), bands.len());
        assert!(bands.len() < bands.members.len());
    }
    check(&arranged.rows, |user| policy.block(&[user], &items, now));
    check(&arranged.columns, |item| policy.column(item, now));
}

#[test]
fn a_folder_band_opens_into_the_folders_below_it() {
    let world = company();
    let shape = Shape { columns: ColumnGrouping::Folder, ..Shape::default() };
    let by_folder = |items| arrange(&world, Extent { items, ..Extent::default() }, shape);
    let top = by_folder(None).columns;
    let sales = top.labels.iter().position(|label| label == "Sales").unwrap();
    let below = by_folder(Some(top.members(sales).into())).columns;
    assert!(below.labels.iter().any(|label| label.starts_with("sales-team-")), "{below:?}");
    assert_eq!(below.labels.last().unwrap(), "Directly in Sales");
}

#[test]
fn nothing_to_show_is_an_empty_raster_and_cancelling_stops_the_work() {
    let (world, progress) = (company(), Progress::default());
    for (users, items) in [(Some([].into()), None), (None, Some([].into()))] {
        let arranged = arrange(&world, Extent { users, items, ..Extent::default() }, folded());
        let raster = arranged.raster(arranged.whole(), Raster::SIDE, &progress).unwrap();
        assert_eq!(raster.rows.len() * raster.columns.len(), 0);
    }
    progress.cancel();
    assert!(Arrangement::new(world, Extent::default(), folded(), None, &progress).is_err());
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_real_sparse_matrix_folds_to_its_known_size_and_loses_no_mark() {
    let world = World::at(open(&real_data("hp/americas_large.txt")), None);
    let arranged = arrange(&world, Extent::default(), folded());
    assert_eq!((arranged.rows.len(), arranged.columns.len()), (432, 1354));
    let raster = arranged.raster(arranged.whole(), 1, &Progress::default());
    assert_eq!(raster.unwrap().tile(0, 0).visible, 185_294);
}

fn office() -> World {
    let snapshot = testing::snapshot(json!({
        "users": [{"id": "ana", "groups": ["hr"]}, {"id": "ben"}, {"id": "cy", "groups": ["hr"], "clearance": true}],
        "docs": [
            {"id": "d1", "title": "Welcome", "allow": ["*"]},
            {"id": "d2", "title": "Pay", "allow": ["hr"], "confidential": true},
            {"id": "d3", "title": "Leave", "allow": ["*"], "deny": ["user:ben"]},
        ],
    }));
    World::at(snapshot, None)
}

fn shown(scope: &Extent, shape: Shape) -> String {
    let (world, progress) = (office(), Progress::default());
    let census = shape.needs_census().then(|| Census::of(&world, scope, &progress).unwrap());
    let Arrangement { rows, columns, .. } =
        Arrangement::new(world, scope.clone(), shape, census.as_ref(), &progress).unwrap();
    let rows = (0..rows.len()).map(|row| rows.label(row).as_str());
    let columns = (0..columns.len()).map(|column| columns.label(column).as_str());
    rows.chain(["x"]).chain(columns).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_legend_counts_every_cell_once() {
    let census = Census::of(&office(), &Extent::default(), &Progress::default()).unwrap();
    let counts = [Verdict::Visible, Verdict::Confidential, Verdict::Deny, Verdict::NotGranted]
        .map(|verdict| census.tally.of(verdict));
    assert_eq!(counts, [6, 2, 1, 0]);
}

#[test]
fn filters_and_orders_choose_the_rows_and_columns() {
    let (all, plain) = (Extent::default(), Shape::default());
    let mut denies = Verdicts::default();
    denies.insert(Verdict::Deny);
    assert_eq!(shown(&all, Shape { verdicts: denies, ..plain }), "ben x Leave");
    let ordered = Shape { row_order: Order::MostVisible, column_order: Order::Name, ..plain };
    assert_eq!(shown(&all, ordered), "cy ana ben x Leave Pay Welcome");
    assert_eq!(
        shown(&Extent { text: "HR".into(), ..all.clone() }, plain),
        "ana cy x Welcome Pay Leave"
    );
    assert_eq!(shown(&Extent { text: "pay".into(), ..all.clone() }, plain), "ana ben cy x Pay");
    let pair = Extent { users: Some([UserIx(0), UserIx(1)].into()), only_differences: true, ..all };
    assert_eq!(shown(&pair, plain), "ana ben x Leave");
}

#[test]
fn readers_summed_by_broad_rule_sets_are_those_of_each_column() {
    let progress = Progress::default();
    let world = World::at(compile(Company::new(600, 300, 5).records(&progress).unwrap()), None);
    let (kb, policy) = (world.kb(), world.snapshot.policy());
    let users = Vec::from_iter(kb.user_ixs());
    let rule_sets = Vec::from_iter(kb.item_ixs().map(|item| policy.rule_set(item)));
    let sweep = policy.factored_sweep(rule_sets.iter().copied(), [], users.len(), world.now);
    let sums = sweep.sum_columns(&rule_sets, &users, &progress, |_, verdicts| {
        [verdicts[Verdict::Visible as usize].count_ones().into()]
    });
    for (item, [readers]) in kb.item_ixs().zip(sums.unwrap()) {
        let column = policy.column(item, world.now);
        assert_eq!(readers, column.iter().filter(|&&it| it == Verdict::Visible).count() as u64);
    }
}
