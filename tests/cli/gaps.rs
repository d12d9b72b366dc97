//! Gaps from end to end: listed, accepted, imported, and in the way of `--force`.

use crate::support::{Folder, json, run};

const USERS: (&str, &str) = ("kb/users.csv", "id,groups\nida,crew\n");

fn accept(kb: &str, gap: &str) {
    json(&["accept", kb, gap, "--by", "Ida", "--why", "We have none", "--until", "2999-01-01"]);
}

fn first_gap(kb: &str) -> String {
    let check = run(&["check", kb, "--format", "json"]);
    assert_eq!(check.code, 1, "{}", check.stderr);
    check.json()["gaps"][0]["id"].as_str().unwrap().into()
}

#[test]
fn an_accepted_gap_passes_check_until_its_date_and_changes_no_cell() {
    let folder = Folder::with_files(&[USERS, ("kb/docs.csv", "id,allow,deny\nmap,crew,temps\n")]);
    let kb = folder.join("kb");
    accept(&kb, &first_gap(&kb));
    assert_eq!(json(&["check", &kb])["gaps"][0]["accepted"], "We have none");
    assert_eq!(json(&["explain", &kb, "--as", "ida", "map"])["reason"], "unresolved");
    assert_eq!(run(&["check", &kb, "--at", "2999-06-01"]).code, 1);
}

#[test]
fn an_import_keeps_its_gaps_and_an_unread_file_of_people_stops_force() {
    let folder = Folder::with_files(&[USERS, ("kb/docs.csv", "id,allow\nmap,crew\n")]);
    let (kb, out) = (folder.join("kb"), folder.join("out"));
    json(&["import", &kb, "--out", &out]);
    folder.write("kb/more users.csv", "id,active\nida,no\n");
    assert_eq!(run(&["import", &kb, "--out", &out, "--force"]).code, 2);
    json(&["check", &out]);
    let gap = first_gap(&kb);
    accept(&kb, &gap);
    json(&["import", &kb, "--out", &out, "--force"]);
    // The acceptance follows the company into the folder beside it.
    assert_eq!(json(&["check", &out])["gaps"][0]["id"], gap);
}

#[test]
fn pins_made_at_once_all_land_beside_a_table_of_probes() {
    let folder = Folder::with_files(&[]);
    let kb = folder.join("kb");
    json(&["init", &kb]);
    std::thread::scope(|scope| {
        for user in ["ana", "bo", "cy"] {
            let kb = &kb;
            scope.spawn(move || json(&["pin", kb, "--as", user, "leave"]));
        }
    });
    let probes = run(&["probe", &kb, "--format", "json"]).stdout;
    for pin in ["ana-sees-leave", "bo-sees-leave", "cy-never-sees-leave", "hr-finds-pay"] {
        assert!(probes.contains(pin), "{pin}");
    }
}
