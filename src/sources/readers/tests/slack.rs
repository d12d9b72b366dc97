//! Slack's accounts, and the replies of its Web API.

use serde_json::{Value, json};

use super::{Export, assert_gap, check, gaps};

fn users() -> Value {
    let guest = |id, end: i64| json!({"id": id, "is_restricted": true, "profile": {"guest_expiration_ts": end}});
    json!([
        {"id": "IDA", "is_bot": false, "is_app_user": true},
        {"id": "NEW", "is_bot": false, "is_invited_user": true},
        guest("OLD", 1_500_000_000),
        guest("GIL", 4_000_000_000),
    ])
}

#[test]
fn an_app_user_is_a_person_and_a_guests_time_ends() {
    let channels =
        json!([{"id": "C1", "name": "all", "created": 1, "members": ["NEW", "OLD", "GIL"]}]);
    let snapshot = Export::default()
        .with("users.json", users())
        .with("channels.json", channels)
        .with("integration_logs.json", json!([{"user_id": "IDA", "change_type": "added"}]))
        .with("all/2026-01-01.json", "[]")
        .open();
    check(&snapshot, "C1: GIL IDA");
    assert_eq!(gaps(&snapshot), "");
}

#[test]
fn the_web_apis_replies_are_read_with_their_cursor() {
    let reply = |key: &str, list: Value, next: &str| json!({"ok": true, key: list, "response_metadata": {"next_cursor": next}});
    let channels = json!([{"id": "C1", "name": "all", "is_private": false, "num_members": 1}, {"id": "C2", "name": "pay", "is_private": true}]);
    let export = Export::default()
        .with("users.list.json", reply("members", users(), ""))
        .with("conversations.list.json", reply("channels", channels, ""))
        .with("members/C2.json", reply("members", json!(["IDA"]), "more"));
    check(&export.open(), "C1: IDA / unknown: GIL OLD\nC2: IDA / unknown: GIL OLD");
    assert_gap(&export.open(), "conversations.members?channel=C1");
    let whole = export
        .with("members/C1.json", reply("members", json!(["IDA"]), ""))
        .with("members/C2.2.json", reply("members", json!(["GIL"]), ""));
    check(&whole.open(), "C1: IDA\nC2: GIL IDA");
    assert_eq!(gaps(&whole.open()), "");
}
