//! Salesforce's private records, parents and assignments, on the company's export.
//!
//! Dee is above Fay and Bo, and Fay above Eli and Hal. Cy has View All on opportunities.

use super::{Export, assert_gap, check};

fn org(tables: &[(&str, &str)]) -> Export {
    let add = |export: Export, &(name, rows): &(&str, &str)| {
        export.with(&format!("salesforce/{name}.csv"), rows)
    };
    tables.iter().fold(Export::of_company("salesforce/"), add)
}

/// Gives everyone Read on more objects, each of which its parent controls.
fn with_children(export: Export, objects: &[&str]) -> Export {
    objects.iter().fold(export, |export, object| {
        let (default, read) = (
            format!("{object},ControlledByParent,ControlledByParent\n\"Lead\""),
            format!("0PS000000000stdAAA,{object},true,false\n\"0PS0000000auditAAA\""),
        );
        export.replacing("salesforce/EntityDefinition.csv", "\"Lead\"", &default).replacing(
            "salesforce/ObjectPermissions.csv",
            "\"0PS0000000auditAAA\"",
            &read,
        )
    })
}

#[test]
fn private_records_are_not_shared() {
    let export = org(&[
        ("Contact", "Id,OwnerId,AccountId\n00300000000000p,005000000000eli,\n"),
        ("Opportunity", "Id,OwnerId,AccountId,IsPrivate\n00600000000000c,005000000000fay,,true\n"),
    ]);
    let open = export.replacing(
        "salesforce/EntityDefinition.csv",
        "\"ControlledByParent\",\"ControlledByParent\"",
        "Read,Read",
    );
    check(&open.open(), "00300000000000p: eli\n00600000000000c: cy dee fay");
}

#[test]
fn view_all_on_accounts_does_not_open_their_contacts() {
    let export = org(&[]).replacing(
        "salesforce/ObjectPermissions.csv",
        "\"Opportunity\",\"true\",\"true\"",
        "Account,true,true",
    );
    check(
        &export.open(),
        "00100000000000aAAA: cy dee eli fay ivy\n00300000000000aAAA: dee eli fay ivy",
    );
}

#[test]
fn a_junction_needs_both_masters() {
    let rows = "Id,One__c,Two__c\na0100000000000j,00100000000000a,00100000000000b\n";
    let export = with_children(org(&[("Pair__c", rows)]), &["Pair__c"])
        .choosing("salesforce.parent.Pair__c", "one__c");
    let second =
        |answer| export.clone().choosing("salesforce.second-parent.Pair__c", answer).open();
    check(&export.open(), "a0100000000000j: dee / unknown: eli fay ivy");
    check(&second("two__c"), "a0100000000000j: dee");
    check(&second("(none)"), "a0100000000000j: dee eli fay ivy");
}

#[test]
fn a_task_follows_both_its_records_and_a_quote_perhaps_its_opportunity() {
    let tasks = "Id,OwnerId,AccountId,WhatId,WhoId\n00T00000000000t,005000000000dee,00100000000000a,00600000000000a,00300000000000a\n";
    let quotes = "Id,OwnerId,AccountId,OpportunityId\n0Q000000000000q,005000000000dee,00100000000000a,00600000000000b\n";
    let export = with_children(org(&[("Task", tasks), ("Quote", quotes)]), &["Task", "Quote"]);
    check(&export.open(), "00T00000000000t: dee eli fay\n0Q000000000000q: dee / unknown: cy hal");
}

#[test]
fn an_assignment_may_be_inactive_expired_or_for_a_session() {
    let assigned = |rest: &str| {
        let rows = format!(
            "AssigneeId,PermissionSetId,IsActive,ExpirationDate\n0050000000000cy,0PS0000000audit,{rest}\n"
        );
        org(&[("PermissionSetAssignment", &rows)])
    };
    check(&assigned("true,2999-01-01T00:00:00.000+0000").open(), "00600000000000bAAA: cy dee hal");
    check(&assigned("true,2020-01-01T00:00:00.000+0000").open(), "00600000000000bAAA: dee hal");
    check(&assigned("false,").open(), "00600000000000bAAA: dee hal");
    let sets = "Id,ProfileId,PermissionsViewAllData,HasActivationRequired\n0PS000000000std,00e000000000std,0,0\n0PS0000000audit,,0,1\n";
    check(
        &assigned("true,").with("salesforce/PermissionSet.csv", sets).open(),
        "00600000000000bAAA: dee hal / unknown: cy",
    );
}

#[test]
fn a_high_volume_portal_user_reads_their_own_account_and_contact() {
    let users = |columns: &str, cells: &str| {
        let rows = format!(
            "Id,Email,IsActive,UserType,UserRoleId,ProfileId{columns}\n005000000000pat,pat@alder.test,true,CspLitePortal,,00e000000000std{cells}\n"
        );
        org(&[]).with("salesforce/portal/User.csv", rows).open()
    };
    let placed = users(",ContactId", ",00300000000000a");
    check(
        &placed,
        "00100000000000aAAA: dee eli fay ivy pat\n00300000000000aAAA: dee eli fay ivy pat\n00100000000000bAAA: dee hal",
    );
    check(&users("", ""), "00100000000000bAAA: dee hal / unknown: pat");
}

#[test]
fn a_table_that_stops_at_the_query_limit_is_cut() {
    let members: String = (0..50_000).map(|at| format!("00G{at:012},005000000000hal\n")).collect();
    let rows = format!("GroupId,UserOrGroupId\n{members}");
    assert_gap(&org(&[("GroupMember", &rows)]).open(), "SF_ORG_MAX_QUERY_LIMIT");
}

#[test]
fn an_older_copy_of_a_table_does_not_bring_back_a_share() {
    let older = "OpportunityId,UserOrGroupId,OpportunityAccessLevel,RowCause\n00600000000000cAAA,00G0000000salesAAA,Edit,Rule\n00600000000000cAAA,0050000000000boAAA,Read,Manual\n";
    let snapshot = org(&[]).with("old/OpportunityShare.csv", older).open();
    check(&snapshot, "00600000000000cAAA: cy dee eli fay hal / unknown: bo ivy");
}
