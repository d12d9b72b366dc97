//! Every way of saving a table gives the same records.

use super::*;
use crate::model::Principal;
use crate::sources::files::tests::zipped;

const CLEAN: &str = r#"{"id": "3", "title": "Café, menu", "allow": ["eng", "user:zoë"], "confidential": true, "expires": "2026-03-25"}
{"id": "d2", "deny": ["eng"]}"#;

const CSV: &str = "id,title,allow,deny,confidential,expires
3,\"Café, menu\",eng;user:zoë,,true,2026-03-25
d2,,,eng,,
";

fn assert_clean(name: &str, content: impl AsRef<[u8]>) {
    let kb = try_read(&[(USERS.0, USERS.1.as_bytes()), (name, content.as_ref())]).unwrap();
    assert_eq!(kb.problems, [], "{name}");
    assert_eq!(kb.docs, read(&[USERS, ("docs.jsonl", CLEAN)]).docs, "{name}");
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn workbook(worksheet: &str) -> Vec<u8> {
    workbook_of(&[("A", worksheet)])
}

/// A workbook of named worksheets. Style 1 is a date.
pub fn workbook_of(worksheets: &[(&str, &str)]) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |id: &str, name: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{kind}/{name}" Target="{target}"/>"#)
    };
    let (mut sheets, mut relations, mut parts) = (String::new(), String::new(), Vec::new());
    for (at, (name, worksheet)) in (1..).zip(worksheets) {
        sheets += &format!(r#"<sheet name="{name}" sheetId="{at}" r:id="r{at}"/>"#);
        relations += &relation(&format!("r{at}"), "worksheet", &format!("{at}.xml"));
        parts.push((format!("xl/{at}.xml"), format!("<worksheet>{worksheet}</worksheet>")));
    }
    let root = relation("r1", "officeDocument", "xl/workbook.xml");
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{kind}"><sheets>{sheets}</sheets></workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!("<Relationships>{relations}</Relationships>"),
        ),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    zipped(&parts.iter().map(|(name, xml)| (name.as_str(), xml.as_bytes())).collect::<Vec<_>>())
}

pub fn sheet_data(rows: &[&[&str]]) -> String {
    let row = |(line, cells): (u32, &&[&str])| {
        let cell = |(column, value): (char, &&str)| match value.split_once('=') {
            Some((attribute, value)) => {
                format!(r#"<c r="{column}{line}" {attribute}={value}</v></c>"#)
            }
            None => format!(r#"<c r="{column}{line}" t="str"><v>{value}</v></c>"#),
        };
        format!(r#"<row r="{line}">{}</row>"#, ('A'..).zip(*cells).map(cell).collect::<String>())
    };
    format!("<sheetData>{}</sheetData>", (1..).zip(rows).map(row).collect::<String>())
}

#[test]
fn json_in_every_shape() {
    let array = format!("[{}]", CLEAN.replace('\n', ",\n"));
    let keyed = r#"{"3": {"Title": "Cafe\u0301, menu", "meta": {"ALLOW": [" eng ", "USER:zoe\u0308"],
        "confidential": "Yes", "expires": "25 March 2026"}}, "d2": {"deny": ["group:eng",], "allow": null},}"#;
    for table in [&*array, keyed, &array.replace("\"3\"", "3.0")] {
        assert_clean("docs.json", table);
        assert_clean("Docs.JSON", format!("{{\"docs\": {table}}}"));
    }
    assert_clean("docs.jsonl", format!("\u{feff}\r\n{}\r\n\r\n", CLEAN.replace('\n', ",\r\n")));
    assert_clean("docs.json", format!("// Café\n{}", array.replace(",\n", ", /* next */\n")));
    assert_clean("docs.jsonl", format!("// Documents\n{CLEAN} // the last"));
    assert_clean("docs.jsonl", utf16(CLEAN));
    assert_clean("docs.jsonl", encoding_rs::WINDOWS_1252.encode(CLEAN).0);
}

#[test]
fn sheets_as_spreadsheets_save_them() {
    assert_clean("docs.csv", CSV);
    assert_clean("docs.csv", format!("```csv\n{CSV}```"));
    assert_clean("docs.csv", utf16(&CSV.replace('\n', "\r\n")));
    assert_clean("docs.csv", encoding_rs::WINDOWS_1252.encode(CSV).0);
    assert_clean(
        "docs.csv",
        format!("Documents, March\n,,,,,\n\n{CSV}\n,,,,,\n").replace('\n', "\r"),
    );
    let semicolons = "sep=;\n ID ;Title;meta.allow;Deny;Confidential;Expires\n\
        3.0;Café, menu;eng, user:zoë;;1;25.03.2026\nd2;;;\"[\"\"eng\"\"]\"\n";
    assert_clean("docs.csv", semicolons);
    assert_clean("docs.tsv", semicolons.replace(';', "\t").replace("eng, ", "eng|"));
    let cells = sheet_data(&[
        &["Documents"],
        &[],
        &["Id", "Title", "Allow", "Deny", "Confidential", "Expires"],
        &["t=\"n\"><v>3", "Café, menu", "eng; user:zoë", "", "t=\"b\"><v>1", "s=\"1\"><v>46106"],
        &["d2", "", "", "eng"],
    ]);
    assert_clean("docs.xlsx", workbook(&cells));
}

#[test]
fn a_merged_cell_fills_its_rows_and_a_failed_one_puts_its_row_in_error() {
    let cells = sheet_data(&[
        &["id", "deny"],
        &["d1", "eng"],
        &["d2"],
        &["d3", "t=\"e\"><v>#N/A"],
        &["d4"],
    ]);
    let merged = workbook(&format!(r#"{cells}<mergeCells><mergeCell ref="B2:B3"/></mergeCells>"#));
    let kb = try_read(&[(USERS.0, USERS.1.as_bytes()), ("docs.xlsx", &merged)]).unwrap();
    let flawed: Vec<_> = kb.docs.iter().map(|doc| doc.flaw.is_some()).collect();
    assert_eq!(flawed, [false, false, true, false]);
    assert_eq!(Vec::from_iter(kb.docs.iter().take(2).map(|it| it.access.deny.len())), [1, 1]);
    let block = workbook(&format!(r#"{cells}<mergeCells><mergeCell ref="B2:C3"/></mergeCells>"#));
    let kb = try_read(&[(USERS.0, USERS.1.as_bytes()), ("docs.xlsx", &block)]).unwrap();
    assert!(kb.docs[1].flaw.is_some());
}

#[test]
fn a_known_name_is_not_split() {
    let kb = read(&[
        ("groups.csv", "id\n\"Sales, EMEA\""),
        ("users.csv", "id,groups\nana,\"Sales, EMEA\"\nbo,\"a, b;c\""),
        ("docs.csv", "id,title,deny\nd1,[Draft] a; b,\"group:Sales, EMEA\"\nd2,,\"a, b\""),
    ]);
    assert_eq!(kb.users[0].groups, ["Sales, EMEA"]);
    assert_eq!(kb.users[1].groups, ["a, b", "c"]);
    assert_eq!(kb.docs[0].label(), "[Draft] a; b");
    assert_eq!(kb.docs[0].access.deny[0].who, Principal::Group("Sales, EMEA".into()));
    assert_eq!(kb.docs[1].access.deny.len(), 1);
}

#[test]
fn a_record_may_have_the_tables_name_as_its_id() {
    for docs in [r#"{"docs": {"meta": {"allow": []}}}"#, r#"{"docs": {}, "e": {}}"#] {
        assert_eq!(read(&[USERS, ("docs.json", docs)]).docs[0].id, "docs");
    }
}

#[test]
fn an_empty_docs_table_is_still_a_table() {
    for docs in [DOCS, ("docs.json", "[]"), ("docs.json", "{\"docs\": {}}"), ("docs.csv", "id\n")] {
        let kb = read(&[USERS, docs]);
        assert!(kb.docs.is_empty() && !kb.no_docs_table && kb.problems.is_empty());
    }
}

#[test]
fn records_and_entries_know_their_lines() {
    let json = "[\n{\"id\": \"d1\",\n\"deny\": [\n\"eng\"]}]";
    let doc = &read(&[USERS, ("docs.json", json)]).docs[0];
    assert_eq!((doc.origin.line, doc.access.deny[0].origin.line), (Some(2), Some(4)));
    let kb = read(&[USERS, ("docs.csv", "id,text\r\n\r\nd1,\"a\r\nb\"\r\nd2,c\r\n")]);
    assert_eq!((kb.docs[0].origin.line, kb.docs[1].origin.line), (Some(3), Some(5)));
}

#[test]
fn lines_are_counted_across_blocks() {
    let text = "x".repeat(100_000);
    let line = |at| format!("{{\"id\": \"{at:03}\", \"text\": \"{text}\"}}\n\n");
    let kb = read(&[USERS, ("docs.jsonl", &(0..100).map(line).collect::<String>())]);
    let lines = kb.docs.iter().map(|doc| (doc.origin.line.unwrap(), doc.content.text.len()));
    assert!(lines.eq((0..100).map(|at| (2 * at + 1, text.len()))));
}

#[test]
fn pair_files_in_every_spelling() {
    for pairs in [
        "  1   7\n 2  7\n1 8\n",
        "user,item\n1,7\n2,7\n1,8",
        "Sharing report\rUser e-mail,Document\r1,7\r2,7\r1,8",
        "Access list for March\nDocument ID\tUser ID\r\n7\t1\r\n7\t2\r\n\r\n8\t1\r\n",
        "left right\n\"1\" \"7\"\n2 7\n1 8",
    ] {
        let kb = read(&[("pairs.txt", pairs)]);
        let readers = |doc: &std::sync::Arc<crate::model::Doc>| {
            let grants = doc.access.allow.iter().flatten().map(|grant| grant.who.to_string());
            format!("{}: {}", doc.id, grants.collect::<Vec<_>>().join(" "))
        };
        assert_eq!(
            kb.docs.iter().map(readers).collect::<Vec<_>>(),
            ["7: user:1 user:2", "8: user:1"]
        );
    }
    assert_eq!(read(&[("pairs", "ana pay\nbo pay")]).users.len(), 2);
    let refusal = try_read(&[("p.txt", "1 7\n2 7\n3 7 9\n")]).unwrap_err().to_string();
    assert!(refusal.starts_with("p.txt:3: a pair file has two fields"), "{refusal}");
}

#[test]
fn a_revision_in_a_cell_equals_the_same_text_in_the_settings() {
    let settings = ("kb.json", r#"{"published": {"d": "1.0"}}"#);
    let kb = read(&[USERS, settings, ("chunks.csv", "id,document,revision\nc,d,1.0")]);
    assert_eq!(kb.chunks[0].revision.as_ref(), kb.published.get("d"));
}
