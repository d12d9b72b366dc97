use std::fs;
use std::path::{Path, PathBuf};

use crate::access::worlds::{self, NOW};
use crate::access::{Verdict, reference};
use crate::demo::{Company, DEMOS};
use crate::sources::native::{self, IfExists};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::view::search::{Options, Query};
use crate::workspace::{Location, Open, Request};

/// With whether it came from the store.
fn open(kb: &Path, store: &Path) -> (Snapshot, bool) {
    let progress = Progress::default();
    let open = Open {
        location: Location::Path(kb.into()),
        index_dir: Some(store.into()),
        focus: Default::default(),
    };
    (open.run(&progress).unwrap().snapshot, progress.stage() == "Checking the files")
}

fn cells(snapshot: &Snapshot) -> Vec<Verdict> {
    let (users, items) = (snapshot.kb().user_ixs(), snapshot.kb().item_ixs());
    snapshot.policy().block(&Vec::from_iter(users), &Vec::from_iter(items), NOW)
}

/// Debug shows every field, and the places that equality passes over.
fn everything(snapshot: &Snapshot) -> String {
    let (kb, policy, view) = (snapshot.kb(), snapshot.policy(), snapshot.unmasked());
    let query = Query::parse("\"pay review\" budget").unwrap();
    let found = view.search(&query, &Options::full(5), &Progress::default()).unwrap();
    let annotated = Vec::from_iter(view.annotated().map(|it| it.id));
    format!("{:?}", (kb, policy.problems(), policy.gaps(), cells(snapshot), found, annotated))
}

fn office(folder: &Path) -> PathBuf {
    let kb = folder.join("kb");
    fs::create_dir(&kb).unwrap();
    fs::write(kb.join("users.csv"), "id,groups,colour\nana,hr,red\nben,it,\n").unwrap();
    fs::write(kb.join("docs.csv"), "id,allow,deny,text\nd1,hr,,pay review\nd2,it,gone,budget\n")
        .unwrap();
    kb
}

#[test]
fn a_stored_snapshot_is_the_one_that_the_files_give() {
    let (scratch, progress) = (tempfile::tempdir().unwrap(), Progress::default());
    let company =
        Company { mistakes: true, ..Company::new(30, 200, 1) }.records(&progress).unwrap();
    let demo = Location::Demo(&DEMOS[0]).open(&progress).unwrap().kb().clone().into_records();
    let mut folders = vec![office(scratch.path())];
    for (at, records) in (0..6).map(worlds::world).chain([company, demo]).enumerate() {
        folders.push(scratch.path().join(at.to_string()));
        native::write(&records, &folders[at + 1], IfExists::Refuse, &progress).unwrap();
    }
    for kb in folders {
        let store = kb.with_extension("store");
        let expected = everything(&Location::Path(kb.clone()).open(&progress).unwrap());
        for is_reopening in [false, true] {
            let (snapshot, was_stored) = open(&kb, &store);
            assert_eq!((was_stored, &everything(&snapshot)), (is_reopening, &expected));
        }
        let (mut snapshot, mut rng) = (open(&kb, &store).0, fastrand::Rng::with_seed(1));
        for _ in (0..4).filter(|_| expected.contains("alias0")) {
            let edit = worlds::edit(snapshot.kb(), &mut rng);
            snapshot = snapshot.edited(&[edit], &progress).unwrap_or(snapshot);
            assert_eq!(cells(&snapshot), reference::matrix(snapshot.kb(), NOW).concat());
        }
    }
}

#[test]
fn a_change_that_keeps_size_and_time_is_noticed_and_so_is_a_new_file() {
    let scratch = tempfile::tempdir().unwrap();
    let (kb, store) = (office(scratch.path()), scratch.path().join("store"));
    assert_eq!(cells(&open(&kb, &store).0)[0], Verdict::Visible);
    let users = kb.join("users.csv");
    let time = users.metadata().unwrap().modified().unwrap();
    fs::write(&users, fs::read_to_string(&users).unwrap().replace("hr", "pr")).unwrap();
    fs::File::options().write(true).open(&users).unwrap().set_modified(time).unwrap();
    assert_eq!(cells(&open(&kb, &store).0)[0], Verdict::NotGranted);
    fs::write(kb.join("groups.csv"), "id,members\nhr,user:ana\n").unwrap();
    assert_eq!(cells(&open(&kb, &store).0)[0], Verdict::Visible);
    assert!(open(&kb, &store).1);
}

#[test]
fn a_store_that_is_damaged_anywhere_is_rebuilt() {
    let scratch = tempfile::tempdir().unwrap();
    let (kb, store) = (office(scratch.path()), scratch.path().join("store"));
    let (expected, file) = (cells(&open(&kb, &store).0), store.join("sightline.snapshot"));
    let sound = fs::read(&file).unwrap();
    for at in (0..sound.len()).step_by(sound.len() / 25).chain([8, sound.len() - 6]) {
        let mut damaged = sound.clone();
        damaged[at] ^= 0x15;
        damaged.truncate(if at % 5 == 0 { at } else { sound.len() });
        fs::write(&file, damaged).unwrap();
        let (snapshot, was_stored) = open(&kb, &store);
        assert_eq!((cells(&snapshot), was_stored), (expected.clone(), false), "byte {at}");
    }
    assert!(open(&kb, &store).1);
}

#[test]
fn a_store_that_is_damaged_while_open_ends_the_request_with_its_name() {
    let scratch = tempfile::tempdir().unwrap();
    let (kb, store) = (office(scratch.path()), scratch.path().join("store"));
    let rows: String = (0..500).map(|at| format!("d{at},hr\n")).collect();
    fs::write(kb.join("docs.csv"), format!("id,allow\n{rows}")).unwrap();
    let [_, (snapshot, _)] = [(); 2].map(|()| open(&kb, &store));
    fs::write(store.join("sightline.snapshot"), "").unwrap();
    let read =
        std::panic::AssertUnwindSafe(|| snapshot.kb().docs.iter().map(|it| it.id.len()).max());
    let cause = std::panic::catch_unwind(read).unwrap_err();
    let said = cause.downcast::<crate::support::packed::DamagedInUse>().unwrap().to_string();
    assert!(said.contains("sightline.snapshot was changed or damaged"), "{said}");
}

#[test]
#[cfg(unix)]
fn a_store_is_private_and_one_that_is_not_is_replaced() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = tempfile::tempdir().unwrap();
    let (kb, store) = (office(scratch.path()), scratch.path().join("store"));
    let file = store.join("sightline.snapshot");
    open(&kb, &store);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!open(&kb, &store).1);
    assert_eq!(
        [&store, &file].map(|it| it.metadata().unwrap().permissions().mode() & 0o77),
        [0; 2]
    );
}

#[test]
fn nothing_is_stored_among_the_files_that_are_read() {
    let scratch = tempfile::tempdir().unwrap();
    let kb = office(scratch.path());
    for (name, is_stored) in [("store", false), (".store", true)] {
        open(&kb, &kb.join(name));
        assert_eq!(kb.join(name).join("sightline.snapshot").exists(), is_stored);
        assert_eq!(open(&kb, &kb.join(name)).1, is_stored);
    }
}
