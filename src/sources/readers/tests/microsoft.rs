//! Microsoft 365, on an export that is complete until a test changes it.

use serde_json::{Value, json};

use super::{Export, assert_gap, check, gaps};

fn user(id: &str, login: &str, mail: &str) -> Value {
    json!({"id": id, "userPrincipalName": login, "mail": mail, "accountEnabled": true})
}

fn drive(id: &str, file: &str) -> Value {
    let place = json!({"driveId": id, "id": "top"});
    let url = format!("https://fen.test/sites/{id}/{file}");
    json!({"value": [{"id": "top", "root": {}, "parentReference": {"driveId": id}}, {"id": file, "file": {}, "webUrl": url, "parentReference": place}]})
}

fn granting(holder: Value) -> Value {
    json!({"value": [{"roles": ["read"], "grantedToV2": holder}]})
}

fn login(name: &str) -> String {
    format!("i:0#.f|membership|{name}")
}

/// One library, whose file `map` is granted to `holder`.
fn export(holder: Value) -> Export {
    let mut rob = user("u2", "rob@fen.test", "rob@fen.test");
    rob["proxyAddresses"] = json!(["smtp:gone@fen.test"]);
    let guest = user("u3", "kim_moor.test#EXT#@fen.test", "kim@moor.test");
    Export::default()
        .with(
            "users.json",
            json!({"value": [user("u1", "ida@fen.test", "ida@fen.test"), rob, guest]}),
        )
        .with("delta/one.json", drive("d1", "map"))
        .with("permissions/d1/top.json", granting(json!({"user": {"id": "u1"}})))
        .with("permissions/d1/map.json", granting(holder))
}

#[test]
fn libraries_whose_roots_share_an_id_keep_their_own_readers() {
    let export = export(json!({"user": {"id": "u1"}}))
        .with("delta/two.json", drive("d2", "pay"))
        .choosing("m365.hierarchical", "yes");
    check(&export.open(), "map: ida\npay: / unknown: others");
    let snapshot =
        export.with("permissions/d2/top.json", granting(json!({"user": {"id": "u2"}}))).open();
    check(&snapshot, "map: ida\npay: rob");
    assert_eq!(gaps(&snapshot), "");
}

#[test]
fn an_item_that_left_one_drive_stays_in_the_other() {
    let left =
        json!({"value": [{"id": "map", "deleted": {}, "parentReference": {"driveId": "d0"}}]});
    check(&export(json!({"user": {"id": "u1"}})).with("delta/zero.json", left).open(), "map: ida");
}

#[test]
fn a_deleted_users_permission_lets_nobody_in() {
    for holder in [
        json!({"siteUser": {"loginName": login("gone@fen.test")}}),
        json!({"user": {"id": "u9", "email": "rob@fen.test"}, "siteUser": {"loginName": login("rob@fen.test")}}),
    ] {
        let snapshot = export(holder).open();
        check(&snapshot, "map:");
        assert_eq!(snapshot.kb().users.len(), 3);
    }
    let reused = export(json!({"siteUser": {"loginName": login("rob@fen.test")}}));
    check(&reused.open(), "map: / unknown: rob");
}

#[test]
fn a_login_is_a_principal_name_or_an_old_guests_address() {
    let members = json!({"value": [{"LoginName": login("IDA@fen.test")}, {"LoginName": login("live.com#k@home.test"), "Email": "kim@moor.test"}]});
    let export = export(json!({"siteGroup": {"id": "3"}})).with("sitegroups/d1/3.json", members);
    check(&export.open(), "map: ida kim");
    let admin = format!("[{},", user("u0", "admin@fen.test", "ida@fen.test"));
    let snapshot =
        export.replacing("users.json", "{\"value\":[", &format!("{{\"value\":{admin}")).open();
    check(&snapshot, "map: kim u1");
}

#[test]
fn restricted_access_control_shuts_out_all_but_its_group() {
    let everyone = json!({"siteUser": {"loginName": "c:0(.s|true"}});
    let site = json!({"Url": "https://fen.test/sites/d1", "RestrictedAccessControl": true, "RestrictedAccessControlGroups": ["g1"], "DisableFlows": "Disabled"});
    let export = export(everyone).with("members/g1.json", json!({"value": [{"id": "u2"}]}));
    check(&export.open(), "map: ida kim rob");
    check(&export.with("sites/one.json", site).open(), "map: rob");
}

#[test]
fn an_empty_list_of_hidden_members_is_not_believed() {
    let groups = |visibility| json!({"value": [{"id": "g1", "displayName": "Pay", "visibility": visibility}]});
    let export =
        export(json!({"group": {"id": "g1"}})).with("members/g1.json", json!({"value": []}));
    check(&export.clone().with("groups.json", groups("Private")).open(), "map:");
    let snapshot = export.with("groups.json", groups("HiddenMembership")).open();
    check(&snapshot, "map: / unknown: others");
    assert_gap(&snapshot, "Member.Read.Hidden");
}

#[test]
fn a_sensitivity_label_is_carried() {
    let label = "\"file\":{},\"sensitivityLabel\":{\"displayName\":\"Secret\"}";
    let snapshot = export(json!({"user": {"id": "u1"}}))
        .replacing("delta/one.json", "\"file\":{}", label)
        .open();
    let kb = snapshot.kb();
    assert_eq!(kb.doc(kb.doc_by_id("map").unwrap()).content.labels, ["Secret"]);
}
