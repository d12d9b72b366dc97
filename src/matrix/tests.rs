use std::collections::HashSet;

use super::*;
use crate::access::Verdict;
use crate::demo::Company;
use crate::support::Progress;
use crate::testing::{compile, now, open, real_data};
use crate::view::Snapshot;

fn company() -> Snapshot {
    compile(Company::new(150, 400, 5).records(&Progress::default()).unwrap())
}

fn arrange(snapshot: &Snapshot, layout: &Layout) -> Arrangement {
    Arrangement::new(snapshot, now(snapshot), layout, &Progress::default()).unwrap()
}

fn folded() -> Layout {
    Layout { rows: RowGrouping::Similar, columns: ColumnGrouping::Similar, ..Layout::default() }
}

#[test]
fn every_tile_equals_its_cells_under_every_grouping() {
    let snapshot = company();
    for (rows, columns) in RowGrouping::ALL.into_iter().zip(ColumnGrouping::ALL) {
        let arranged = arrange(&snapshot, &Layout { rows, columns, ..Layout::default() });
        let (height, width) = (arranged.rows.len(), arranged.columns.len());
        let users: HashSet<_> = arranged.rows.members_of(0..height).iter().collect();
        let items: HashSet<_> = arranged.columns.members_of(0..width).iter().collect();
        assert_eq!((users.len(), items.len()), (150, 400), "{rows:?} by {columns:?}");
        let part = [1..height, 1..width];
        let raster =
            arranged.raster_of(&snapshot, now(&snapshot), part, 7, &Progress::default()).unwrap();
        assert!(raster.rows.len() <= 7 && raster.columns.last().unwrap().end == width);
        for (row, users) in raster.rows.iter().enumerate() {
            for (column, items) in raster.columns.iter().enumerate() {
                let users = arranged.rows.members_of(users.clone());
                let items = arranged.columns.members_of(items.clone());
                let mut expected = Tile::default();
                for verdict in snapshot.policy().block(users, items, now(&snapshot)) {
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
fn folding_joins_exactly_the_equal_rows_and_columns() {
    let snapshot = company();
    let (kb, policy, now) = (snapshot.kb(), snapshot.policy(), now(&snapshot));
    let items: Vec<_> = kb.item_ixs().step_by(3).collect();
    let arranged = arrange(&snapshot, &Layout { items: Some(items.clone()), ..folded() });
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
    let snapshot = company();
    let by_folder = |items| {
        arrange(&snapshot, &Layout { columns: ColumnGrouping::Folder, items, ..Layout::default() })
    };
    let top = by_folder(None).columns;
    let sales = top.labels.iter().position(|label| label == "Sales").unwrap();
    let below = by_folder(Some(top.members(sales).to_vec())).columns;
    assert!(below.labels.iter().any(|label| label.starts_with("sales-team-")), "{below:?}");
    assert_eq!(below.labels.last().unwrap(), "Directly in Sales");
}

#[test]
fn nothing_to_show_is_an_empty_raster_and_cancelling_stops_the_work() {
    let (snapshot, progress) = (company(), Progress::default());
    for (users, items) in [(Some(Vec::new()), None), (None, Some(Vec::new()))] {
        let arranged = arrange(&snapshot, &Layout { users, items, ..folded() });
        let raster = arranged.raster(&snapshot, now(&snapshot), &progress).unwrap();
        assert_eq!(raster.rows.len() * raster.columns.len(), 0);
    }
    progress.cancel();
    assert!(Arrangement::new(&snapshot, now(&snapshot), &folded(), &progress).is_err());
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_real_sparse_matrix_folds_to_its_known_size_and_loses_no_mark() {
    let snapshot = open(&real_data("hp/americas_large.txt"));
    let arranged = arrange(&snapshot, &folded());
    assert_eq!((arranged.rows.len(), arranged.columns.len()), (432, 1354));
    let whole = [0..432, 0..1354];
    let raster = arranged.raster_of(&snapshot, now(&snapshot), whole, 1, &Progress::default());
    assert_eq!(raster.unwrap().tile(0, 0).visible, 185_294);
}
