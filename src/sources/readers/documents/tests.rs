use crate::sources::files::tests::zipped;
use crate::sources::readers::test_helpers::{
    assert_reports, fixture, fixture_with, import, readers,
};
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::Snapshot;

const UNKNOWN: &str = "ana? bo? cy?";

fn text_of<'a>(snapshot: &'a Snapshot, id: &str) -> &'a str {
    snapshot.kb().item(snapshot.kb().find_item(id).unwrap()).text()
}

/// A PDF of one page that shows `words`.
fn pdf(words: &str) -> Vec<u8> {
    pdf_of("", &format!("BT /F 12 Tf 10 10 Td ({words}) Tj ET"))
}

/// Its page may draw its own content as the form `/X`.
fn pdf_of(filter: &str, stream: &str) -> Vec<u8> {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 4 0 R>>>>>>".into(),
        format!("<</Length {}{filter}>>\nstream\n{stream}\nendstream", stream.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".into(),
    ];
    let (mut body, mut index) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", body.len());
        body += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF", body.len());
    format!("{body}xref\n0 6\n0000000000 65535 f \n{index}{trailer}").into()
}

#[test]
fn rules_come_from_front_matter_the_table_and_folders() {
    let snapshot = import(&fixture("files"), &[]);
    assert_eq!(
        readers(&snapshot),
        [
            "eng/runbook.html: cy",
            &format!("eng/scratch.txt: {UNKNOWN}"),
            "hr/bands.md: ana",
            "hr/leave.txt: ana bo",
            "hr/private/case.txt: ana",
            "welcome.md: ana bo cy"
        ]
    );
    assert_eq!(text_of(&snapshot, "welcome.md"), "The office opens at eight.");
    let runbook = text_of(&snapshot, "eng/runbook.html");
    assert!(runbook.contains("server & wait") && !runbook.contains("track"), "{runbook}");
}

#[test]
fn a_mistake_leaves_its_document_unresolved() {
    for (file, cause) in [
        (("hr/bands.md", "---\ndenny: [user:bo]\n---\n"), "did you mean \"deny\""),
        (("hr/bands.md", "---\ndeny: [user:bo]\ndeny: []\n---\n"), "duplicate"),
        (("hr/bands.md", "---\ndeny: [user:bo]\n"), "never closed"),
        (
            ("permissions.csv", "path,allow,deny\nhr,hr,\nhr/band.md,,eng"),
            "did you mean \"hr/bands.md\"",
        ),
        (("hr/bands.md", "+++\ndeny = [\"user:bo\"]\n+++\n"), "it is TOML"),
        (("hr/bands.md", "---\ndeny: [user:boo]\n---\n"), "did you mean"),
        (
            ("permissions.csv", "path,allow,deny\nhr,hr,\nC:\\share\\hr\\bands.md,,eng"),
            "did you mean \"hr/bands.md\"",
        ),
        (("Access list.csv", "path,allow\nhr/bands.md,*"), "keep them in one place"),
        (("permissions.csv", "path,allow\nhr/bands.md,*"), "keep them in one place"),
        (("permissions.csv", "path,allow\nhr,\"hr"), "never closed"),
    ] {
        let snapshot = import(&fixture_with("files", &[file]), &[]);
        assert_eq!(readers(&snapshot)[2], format!("hr/bands.md: {UNKNOWN}"), "{cause}");
        assert_reports(&snapshot, cause);
    }
}

#[test]
fn slides_and_spreadsheets_give_their_text() {
    let slide = |text: &str| format!("<p:sld><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sld>");
    let (second, tenth) = (slide("Second"), slide("Tenth"));
    let deck = zipped(&[
        ("ppt/slides/slide10.xml", tenth.as_bytes()),
        ("ppt/slides/slide2.xml", second.as_bytes()),
    ]);
    let sheet = br#"<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>Band</t></is></c><c r="C1"><v>4</v></c></row></sheetData></worksheet>"#;
    let workbook = zipped(&[
        ("xl/workbook.xml", br#"<workbook xmlns:r="r"><sheets><sheet name="A" sheetId="1" r:id="a"/></sheets></workbook>"#.as_slice()),
        ("xl/_rels/workbook.xml.rels", br#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/a.xml"/></Relationships>"#),
        ("_rels/.rels", br#"<Relationships><Relationship Id="b" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#),
        ("xl/worksheets/a.xml", sheet),
    ]);
    let rules = "path,allow\nhr,user:ana\nrates.csv,user:ana\n";
    let files = [
        ("hr/deck.pptx", deck),
        ("hr/pay.xlsx", workbook),
        ("rates.csv", "day,900".into()),
        ("permissions.csv", rules.into()),
    ];
    let snapshot = import(&Files::in_memory(&files), &[]);
    let texts = ["hr/deck.pptx", "hr/pay.xlsx", "rates.csv"].map(|id| text_of(&snapshot, id));
    assert_eq!(texts, ["Second\nTenth", "Band\t4", "day,900"]);
}

#[test]
fn word_and_pdf_files_give_their_text_or_are_listed_without() {
    let body =
        b"<w:document><w:p><w:r><w:t>Pay &amp; </w:t><w:t>leave</w:t></w:r></w:p></w:document>";
    let snapshot = import(
        &Files::in_memory(&[
            ("a.docx", zipped(&[("word/document.xml", body)])),
            ("b.pdf", pdf("Pay bands")),
            ("c.pdf", b"%PDF-1.4 torn".into()),
            ("permissions.jsonl", br#"{"path": "c.pdf", "allow": ["user:ana"]}"#.into()),
        ]),
        &[],
    );
    assert_eq!(
        [text_of(&snapshot, "a.docx"), text_of(&snapshot, "b.pdf")],
        ["Pay & leave", "Pay bands"]
    );
    assert_eq!(readers(&snapshot)[2], "c.pdf: ana");
    assert_reports(&snapshot, "listed without text");
}

#[test]
fn a_pdf_that_unpacks_hugely_or_draws_itself_is_a_gap_and_the_rest_open() {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, &b"q ".repeat(2 << 20)).unwrap();
    let digits = |group: &[u8]| {
        let number = (0..4).fold(0, |sum, at| sum << 8 | u32::from(*group.get(at).unwrap_or(&0)));
        [4, 3, 2, 1, 0].map(|power| char::from((number / 85_u32.pow(power) % 85) as u8 + b'!'))
    };
    let packed: String = packer.finish().unwrap().chunks(4).flat_map(digits).collect();
    for hostile in
        [pdf_of("/Filter[/ASCII85Decode/FlateDecode]", &(packed + "~>")), pdf_of("", "/X Do")]
    {
        let table = b"path,allow\na.pdf,*\nb.pdf,*\n".into();
        let files = [("a.pdf", hostile), ("b.pdf", pdf("Fine")), ("permissions.csv", table)];
        let snapshot = import(&Files::in_memory(&files), &[]);
        assert_eq!(text_of(&snapshot, "b.pdf"), "Fine");
        let gaps = snapshot.policy().gaps();
        assert!(
            matches!(gaps, [gap] if gap.to_string().starts_with("a.pdf: its text cannot be read: it unpacks")),
            "{gaps:?}"
        );
    }
}

#[test]
fn a_stray_readme_is_no_knowledge_base() {
    let read = |files| {
        sources::read(&Files::in_memory(files), &Progress::default()).unwrap_err().to_string()
    };
    assert!(read(&[("README.md", "# Notes")]).contains("no front matter or permissions table"));
    assert!(
        read(&[("README.md", "# Notes"), ("users.csv", "id\nana")]).contains("has no docs table")
    );
}

#[test]
fn a_sharing_report_is_read_by_its_column_names() {
    let snapshot = import(&fixture("who-has-what.csv"), &[]);
    assert_eq!(readers(&snapshot), ["Pay bands: ana", "Runbook: ana"]);
    assert_eq!(snapshot.kb().users.len(), 3);
}

#[test]
fn unfamiliar_columns_and_levels_wait_for_the_user() {
    let files = Files::in_memory(&[("t.csv", "Wer;Was;Recht\nana;a;Sichten\nbo;a;Hochladen")]);
    let mut choices = vec![("table.layout", "rows"), ("table.who", "Wer"), ("table.what", "Was")];
    choices.extend([("table.level", "Recht"), ("table.names", "users")]);
    assert_eq!(import(&files, &[]).kb().import.as_ref().unwrap().open_questions().count(), 1);
    assert_eq!(readers(&import(&files, &choices)), ["a: ana? bo?"]);
    choices.push(("table.reads", "Sichten"));
    assert_eq!(readers(&import(&files, &choices)), ["a: ana"]);
}

#[test]
fn a_grid_is_read_either_way_round() {
    for grid in
        ["User,a,b\nana@k.test,x,\nbo@k.test,Yes,1", "Document,ana@k.test,bo@k.test\na,x,x\nb,no,x"]
    {
        assert_eq!(
            readers(&import(&Files::in_memory(&[("t.csv", grid)]), &[])),
            ["a: ana bo", "b: bo"]
        );
    }
}

#[test]
fn users_beside_the_documents_keep_their_clearance() {
    let files = Files::in_memory(&[
        ("a.md", "---\nallow: ['*']\nconfidential: true\n---\n"),
        ("users.csv", "id,clearance\nana,yes\nbo,no"),
    ]);
    assert_eq!(readers(&import(&files, &[])), ["a.md: ana"]);
}

#[test]
fn a_refusal_counts_whatever_its_column_is_called_and_a_blank_is_unknown() {
    let table = "User,Document,Granted?\nana,a,yes\nbo,a,no\ncy,a,";
    assert_eq!(readers(&import(&Files::in_memory(&[("t.csv", table)]), &[])), ["a: ana cy?"]);
}

#[test]
fn someone_whom_a_cut_directory_lacks_may_be_deactivated() {
    let page = r#"{"totalResults": 2, "Resources": [{"id": "1", "userName": "ana@k.test"}]}"#;
    let table = "User,Document,Level\nana@k.test,a,read\nbo@k.test,a,read";
    let files = Files::in_memory(&[("scim.json", page), ("t.csv", table)]);
    assert_eq!(readers(&import(&files, &[])), ["a: ana bo?"]);
}

#[test]
fn markup_past_the_depth_limit_and_a_table_about_other_files_are_refused() {
    let strays: String = (0..101).map(|at| format!("old/report-{at}.doc,*\n")).collect();
    for (file, content, cause) in [
        ("hr/deep.html", "<div>".repeat(100_000), "nested more than 500 deep"),
        ("hr/deep.md", format!("---\nallow: {}\n---\n", "[".repeat(100_000)), "more than 500 deep"),
        ("permissions.csv", format!("path,allow\n{strays}"), "more than 100 rows name no document"),
    ] {
        assert_reports(&import(&fixture_with("files", &[(file, &content)]), &[]), cause);
    }
}
